package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// This file removes a worktree. It keeps every file that no commit holds, and strands no commit.

// Removal is what removing a worktree would take away.
type Removal struct {
	repo.Worktree
	// Own is the plan's branch, under the name that it has now. Tip is its last commit, or "" if it is gone.
	Own, Tip string
	// Uncommitted and Ignored are the files that no commit holds. They will be kept.
	Uncommitted, Ignored []string

	origin   *repo.Repo
	there    *repo.Repo // nil if the folder is gone
	store    *checkpoint.Store
	detached []string // the commits at which HEAD is detached, or was until a checkout
	files    []checkpoint.Change
	remade   []string // the folders of dependencies and build output
}

// PlanRemoval looks at a plan's worktree from another checkout, and changes nothing. It refuses what it could not keep.
func PlanRemoval(ctx context.Context, origin *repo.Repo, tree repo.Worktree, s state.State, userState disk.Folder) (*Removal, error) {
	r := &Removal{Worktree: tree, Own: ownBranch(ctx, origin, tree.Branch, s.Branching), origin: origin, store: openStore(origin, userState)}
	var err error
	if r.Tip, err = origin.History().Tip(ctx, r.Own); err != nil || tree.Missing {
		return r, err
	}
	if r.there, err = repo.At(tree.Top); err != nil {
		return nil, err
	}
	if err := repo.OwnDataOf(r.there).Adrift(); err != nil {
		return nil, err
	}
	if unfinished := r.there.Unfinished(); unfinished != "" && (!r.there.Merging() || repo.OwnDataOf(r.there).HoldsAutostash(ctx)) {
		return nil, fmt.Errorf("git is in the middle of %s in the worktree; finish or abort it first", unfinished)
	}
	r.store = openStore(r.there, userState)
	for file := range Net(s.Execution.Pieces) {
		r.store.Follow(origin.Prefix() + file)
	}
	return r, r.look(ctx)
}

// ownBranch is the branch that was made for a plan, or else the one that its worktree has now, as after a rename.
func ownBranch(ctx context.Context, in *repo.Repo, now string, made *state.Branched) string {
	if made == nil {
		return now
	}
	if tip, _ := in.History().Tip(ctx, made.Branch); tip != "" || now == made.Base {
		return made.Branch
	}
	return cmp.Or(now, made.Branch)
}

// IsOnOwnBranch reports whether the worktree has every commit of the plan's branch.
func (r *Removal) IsOnOwnBranch(ctx context.Context) bool {
	if r.there == nil {
		return false
	}
	_, head, _ := r.there.Head(ctx) // in doubt the branch stays
	return r.there.History().Descends(ctx, head, r.Tip)
}

func (r *Removal) look(ctx context.Context) error {
	now, err := r.store.Look(ctx)
	if err != nil {
		return err
	}
	r.files, r.remade, r.detached = now.Uncommitted(), now.Remade(), repo.OwnDataOf(r.there).LeftDetached(ctx)
	if now.Branch == "" {
		r.detached = slices.Insert(r.detached, 0, now.Commit)
	}
	if err := r.checkKeepable(ctx); err != nil {
		return err
	}
	ignored, err := r.store.Ignored(ctx, now, checkpoint.Paths(r.files))
	if err != nil {
		return err
	}
	r.Ignored = slices.DeleteFunc(checkpoint.Paths(r.files), func(file string) bool { return !ignored[file] || checkpoint.IsLitter(file) })
	status, err := r.there.AsUser().Run(ctx, "", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=none")
	r.Uncommitted = nil
	for _, record := range repo.Records(status) {
		if name := record[3:]; !r.store.Owns(name) && !slices.Contains(r.Uncommitted, name) {
			r.Uncommitted = append(r.Uncommitted, name)
		}
	}
	return err
}

// Remove deletes the worktree, and with deleteBranch the plan's branch. It says what it kept, a sentence each.
func (r *Removal) Remove(ctx context.Context, deleteBranch bool) (notes []string, err error) {
	if tip, err := r.origin.History().Tip(ctx, r.Own); err != nil || tip != r.Tip {
		return nil, cmp.Or(err, errors.New("its branch has moved since you were asked; try again"))
	}
	by := "the removal of the worktree " + filepath.Base(r.Top)
	var staged checkpoint.Kept
	if r.there != nil {
		if err := r.look(ctx); err != nil {
			return nil, err
		}
		if staged, err = r.keepIndex(ctx, by); err != nil {
			return nil, err
		}
	}
	for _, commit := range r.detached {
		if !r.strands(ctx, commit, "") {
			continue
		}
		branch := fmt.Sprintf("%s-%.7s", r.Own, commit)
		if _, err := r.origin.AsUser().Run(ctx, "", "branch", "--", branch, commit); err != nil {
			return nil, err
		}
		notes = append(notes, "The commits of its detached HEAD are on the branch "+text.Line(branch)+".")
	}
	deleteBranch = deleteBranch && r.Tip != ""
	kept := checkpoint.NewKept(by, r.Top, r.files)
	if deleteBranch && r.strands(ctx, r.Tip, r.Own) {
		kept.Head = checkpoint.Head{Branch: r.Own, Commit: r.Tip}
		if _, err := r.origin.AsUser().Run(ctx, "", "update-ref", keptRefs+kept.ID, r.Tip); err != nil {
			return nil, err
		}
	}
	if err := r.store.Keep(ctx, kept); err != nil {
		return nil, err
	}
	if err := r.origin.RemoveWorktree(ctx, r.Top); err != nil {
		return nil, err
	}
	_ = os.Remove(filepath.Dir(r.Top)) // it stays if it holds other worktrees
	onlyStaged := func(file string) bool {
		return slices.Contains(checkpoint.Paths(staged.Files), file) && !slices.Contains(checkpoint.Paths(kept.Files), file)
	}
	if named := slices.DeleteFunc(slices.Concat(r.Uncommitted, r.Ignored), onlyStaged); len(named) > 0 || kept.Commit != "" {
		what := slices.DeleteFunc([]string{text.Line(kept.Branch), text.Few(named)}, func(words string) bool { return words == "" })
		notes = append(notes, fmt.Sprintf("'ultraplan undo --restore %s' brings back %s.", kept.ID, strings.Join(what, " and ")))
	}
	if !staged.IsEmpty() {
		notes = append(notes, fmt.Sprintf("'ultraplan undo --restore %s' brings back what was staged of %s.", staged.ID, text.Few(checkpoint.Paths(staged.Files))))
	}
	if len(r.remade) > 0 {
		notes = append(notes, "No copy is kept of what can be made again: "+text.Few(r.remade)+".")
	}
	if deleteBranch {
		err = r.deleteBranch(ctx)
	}
	return notes, err
}

// deleteBranch first moves the commits that only its reflog holds to keptLog, where git keeps them as long as it would have.
func (r *Removal) deleteBranch(ctx context.Context) error {
	git := r.origin.AsUser()
	visited, _ := git.Run(ctx, "", "rev-list", "--walk-reflogs", "refs/heads/"+r.Own, "--") // it may have no reflog
	only, _ := git.Run(ctx, visited, "rev-list", "--reverse", "--stdin", "--not", "--all")
	for commit := range strings.FieldsSeq(only) {
		if _, err := git.Run(ctx, "", "update-ref", "--create-reflog", "-m", r.Own, keptLog, commit); err != nil {
			return err
		}
	}
	_, err := git.Run(ctx, "", "branch", "--delete", "--force", "--", r.Own)
	return err
}

// strands reports whether a commit is under no tag, and on no branch but one.
func (r *Removal) strands(ctx context.Context, commit, but string) bool {
	out, _ := r.origin.Inert().Run(ctx, "", "for-each-ref", "--format=%(refname:lstrip=2)", "--contains", commit, "refs/heads", "refs/remotes", "refs/tags") // in doubt it does
	return !slices.ContainsFunc(strings.Fields(out), func(branch string) bool { return branch != but })
}

// keepIndex keeps the versions that are staged in the worktree, and have been changed again since.
func (r *Removal) keepIndex(ctx context.Context, by string) (checkpoint.Kept, error) {
	git := r.there.AsUser()
	staged, errStaged := git.Run(ctx, "", "diff-index", "--cached", "-z", "--no-renames", "HEAD")
	unstaged, errUnstaged := git.Run(ctx, "", "diff-files", "-z", "--name-only")
	only, changed := entries{}, setOf(repo.Records(unstaged))
	for _, d := range repo.Differences(staged) {
		if changed[d.Path] {
			only.set(d.Path, d.New)
		}
	}
	kept, err := keepStaged(ctx, r.store, r.there, by, only)
	return kept, cmp.Or(errStaged, errUnstaged, err)
}
