package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// This file merges the branch of a worktree into the one that it came from.

// Merge brings a worktree's branch into the one that it came from.
type Merge struct {
	Work *Work
	Base string
	// Branching is how the worktree was made, or nil if the user made it.
	Branching *state.Branched
	// Squash gives Base one commit in place of the branch's.
	Squash bool
	// UserState is the user's state folder, in which the files that a merge overwrites are kept.
	UserState disk.Folder

	replaced []checkpoint.Kept
	begun    string // the worktree's commit and index, once the base branch was brought in
	// made is the worktree's commit that holds the merge, if this has made one, and before its commit until then.
	made, before string
}

// Merged is a merge that is done.
type Merged struct {
	*Check
	// Replaced are the files of the user's, which git did not track, that it overwrote.
	Replaced []checkpoint.Kept
}

// Blocked is why a branch was not merged. The branch that it came from has not moved.
type Blocked struct {
	Base      string
	Conflicts []string // or else the merged code is not verified, as Failure says
	Failure   string
	Output    string // of the command that failed
	Sandboxed bool   // that ran in the sandbox
}

func (b *Blocked) Error() string {
	if len(b.Conflicts) > 0 {
		return fmt.Sprintf("%s conflicts with this plan in %s", b.Base, text.Few(b.Conflicts))
	}
	return fmt.Sprintf("with %s merged in, the %s", b.Base, b.Failure)
}

// Do merges the base branch into the worktree, verifies exactly that tree, and only then moves the base
// branch to it. A merge that is blocked is taken back, unless it was under way before. It is slow work.
func (m *Merge) Do(ctx context.Context, verify Verifier) (Merged, error) {
	resumed := m.Work.Repo.Merging()
	check, err := m.verifiedMerge(ctx, verify)
	if err == nil {
		err = m.advance(ctx, check.tree.commit)
	}
	switch {
	case err == nil:
		check = m.afterHooks(ctx, check)
	case !resumed:
		err = errors.Join(err, m.takeBack(context.WithoutCancel(ctx)))
	}
	return Merged{Check: check, Replaced: m.replaced}, err
}

// verifiedMerge commits the merge in the worktree, unless it conflicts or its verification fails.
func (m *Merge) verifiedMerge(ctx context.Context, verify Verifier) (*Check, error) {
	conflicts, err := m.Begin(ctx)
	m.begun = m.position(context.WithoutCancel(ctx))
	if err != nil {
		return nil, err
	}
	if len(conflicts) > 0 {
		return nil, &Blocked{Base: m.Base, Conflicts: conflicts}
	}
	check, err := m.verifyIndex(ctx, verify)
	if err == nil && m.position(ctx) != m.begun {
		err = errors.New("something was staged or committed in the worktree while it was verified; look at that, and merge again")
	}
	if err != nil || !m.Work.Repo.Merging() {
		return check, err
	}
	m.before = check.tree.commit
	commit := func(bool) error { return m.Work.Repo.AsUser().EndMerge(ctx, true) }
	if err := m.Work.Committer().keepingFromHooks(ctx, m.Work.Repo, "a hook of a commit", commit); err != nil {
		return check, err
	}
	if _, m.made, err = m.Work.Repo.Head(ctx); err != nil {
		return check, err
	}
	// A hook may have changed what the merge committed. If none has, nothing runs twice.
	return m.verifyIndex(ctx, verify)
}

// position changes with the worktree's commit and with what is staged there.
func (m *Merge) position(ctx context.Context) string {
	_, head, _ := m.Work.Repo.Head(ctx) // a failure makes it differ
	staged, _ := m.Work.Repo.Inert().Run(ctx, "", "diff-index", "--cached", "-z", "HEAD")
	return head + staged
}

// takeBack aborts the merge in the worktree, or drops its commit, unless that would take along something that the user has done since.
func (m *Merge) takeBack(ctx context.Context) error {
	in := m.Work.Repo
	if _, head, _ := in.Head(ctx); head != "" && head == m.made {
		if _, err := in.AsUser().Run(ctx, "", "reset", "--quiet", "--keep", m.before); err != nil {
			return fmt.Errorf("the plan's branch keeps its merge of %s: %w", m.Base, err)
		}
		return m.restoreReplaced(ctx)
	}
	if !in.Merging() {
		return nil
	}
	if m.position(ctx) == m.begun && in.AsUser().EndMerge(ctx, false) == nil {
		return m.restoreReplaced(ctx)
	}
	return fmt.Errorf("the merge of %s stays under way in %s, since files were changed there meanwhile; 'git add' those that belong to it, and merge again", m.Base, in.Top())
}

// restoreReplaced brings back the ignored files that a merge overwrote, and that its abort has removed.
func (m *Merge) restoreReplaced(ctx context.Context) error {
	for _, kept := range m.replaced {
		restoring, err := PlanRestore(ctx, m.Work.Repo, m.UserState, kept.ID, nil)
		if err != nil {
			return err
		}
		if _, err := restoring.Restore(ctx); err != nil {
			return err
		}
	}
	m.replaced = nil
	return nil
}

func (m *Merge) verifyIndex(ctx context.Context, verify Verifier) (*Check, error) {
	check, err := m.Work.Committer().verifyHead(ctx, true, verify)
	if err == nil && check.Verification.Failed() {
		err = &Blocked{Base: m.Base, Failure: check.Doubt(), Output: check.Verification.Last().Output, Sandboxed: check.Verification.Sandboxed}
	}
	return check, err
}

// Begin brings the base branch's commits into the worktree's files, or stages the merge that is under
// way there. It lists the files that conflict.
func (m *Merge) Begin(ctx context.Context) (conflicts []string, err error) {
	w := m.Work
	tip, err := w.Repo.History().Tip(ctx, m.Base)
	switch unfinished := w.Repo.Unfinished(); {
	case err != nil:
		return nil, err
	case tip == "":
		return nil, fmt.Errorf("the branch %s is gone; keep this plan's branch, and merge it yourself", m.Base)
	case unfinished != "" && !w.Repo.Merging():
		return nil, fmt.Errorf("git is in the middle of %s in the worktree; finish or abort it, then merge", unfinished)
	}
	if _, err := checkoutOf(w.Repo, m.Base); err != nil {
		return nil, err
	}
	if err := m.checkBranch(ctx); err != nil {
		return nil, err
	}
	created := w.UncommittedFiles()
	ignored, err := w.Store.Ignored(ctx, checkpoint.Tree{}, created)
	if err != nil {
		return nil, err
	}
	created = slices.DeleteFunc(created, func(file string) bool { return ignored[file] || w.Picks[file] == state.Out })
	if w.Repo.Merging() {
		return w.Repo.AsUser().Resolve(ctx, created)
	}
	if err := checkCommitted(ctx, w.Repo, created); err != nil {
		return nil, err
	}
	if err := m.keepUntracked(ctx, w.Repo, tip); err != nil {
		return nil, err
	}
	return w.Repo.AsUser().BeginMerge(ctx, m.Base)
}

// checkBranch refuses a worktree that is neither on the plan's branch nor where the run last committed.
func (m *Merge) checkBranch(ctx context.Context) error {
	in := m.Work.Repo
	branch, head, err := in.Head(ctx)
	own := ownBranch(ctx, in, branch, m.Branching)
	if err != nil || branch == own {
		return err
	}
	if commits := m.Work.Commits; len(commits) > 0 {
		last := commits[len(commits)-1]
		if last.Branch == branch && in.History().Descends(ctx, head, last.ID) {
			return nil
		}
	}
	return fmt.Errorf("the worktree is on %s, not on this plan's branch; run 'git switch %s' in %s, then merge",
		text.Line(cmp.Or(branch, "a detached HEAD")), text.Line(own), in.Top())
}

// checkCommitted refuses a worktree with uncommitted changes. A file that git does not track counts only if the run made it.
func checkCommitted(ctx context.Context, in *repo.Repo, created []string) error {
	status, err := in.Uncommitted(ctx)
	var files []string
	for _, line := range status {
		name, untracked := line[3:], strings.HasPrefix(line, "??")
		if !untracked || slices.ContainsFunc(created, func(file string) bool { return covers(name, file) }) {
			files = append(files, name)
		}
	}
	if len(files) > 0 {
		return fmt.Errorf("the worktree has uncommitted changes (%s); commit them with 'ultraplan commit --with PATH' or with git, or take them back", text.Few(slices.Compact(files)))
	}
	return err
}

// checkoutOf gives the working tree that has a branch checked out, or nil. It fails if the branch is being rebased.
func checkoutOf(in *repo.Repo, branch string) (found *repo.Repo, err error) {
	for _, tree := range in.Worktrees() {
		there, err := repo.At(tree.Top)
		switch {
		case err != nil:
		case there.Rebasing(branch):
			return nil, fmt.Errorf("%s is in the middle of %s in %s; finish or abort that, then merge", branch, there.Unfinished(), tree.Top)
		case tree.Branch == branch:
			found = there
		}
	}
	return found, nil
}

// keepUntracked keeps the files of a working tree that a commit would bring, and that its own lacks. git overwrites those that it ignores.
func (m *Merge) keepUntracked(ctx context.Context, in *repo.Repo, commit string) error {
	top, err := repo.At(in.Top())
	if err != nil {
		return err
	}
	differences, err := top.History().Between(ctx, "HEAD", commit)
	if err != nil {
		return err
	}
	store := openStore(top, m.UserState)
	if err := m.keepFiltered(ctx, store, top, differences); err != nil {
		return err
	}
	var inTheWay []string
	brought := entries{}
	for _, d := range differences {
		if d.Old == (repo.Entry{}) {
			inTheWay, brought[d.Path] = append(inTheWay, filesInTheWay(top.Root, d.Path)...), d.New
		}
	}
	if len(inTheWay) == 0 {
		return nil
	}
	now, err := openStore(top, m.UserState).LookAt(ctx, inTheWay)
	if err != nil {
		return err
	}
	ignored, err := store.Ignored(ctx, checkpoint.Tree{}, inTheWay)
	var files []checkpoint.Change
	for file, version := range now.Files() {
		if version.Unheld {
			return fmt.Errorf("the merge would overwrite %s, which is too large to keep; move it away first", text.Line(file))
		}
		if ignored[file] && !isExactly(brought[file], version) {
			files = append(files, checkpoint.Change{Path: file, Old: version})
		}
	}
	kept := checkpoint.NewKept("a merge with "+m.Base, top.Root, files)
	if !kept.IsEmpty() {
		m.replaced = append(m.replaced, kept)
	}
	return cmp.Or(err, store.Keep(ctx, kept))
}

// keepFiltered keeps the tracked files that a merge replaces, if git holds other bytes of them, as of a notebook whose output a filter strips.
func (m *Merge) keepFiltered(ctx context.Context, store *checkpoint.Store, top *repo.Repo, differences []repo.Difference) error {
	held := entries{}
	for _, d := range differences {
		held.set(d.Path, d.Old)
	}
	now, err := store.LookAt(ctx, slices.Collect(maps.Keys(held)))
	var files []checkpoint.Change
	for file, version := range now.Files() {
		if !isExactly(held[file], version) {
			files = append(files, checkpoint.Change{Path: file, Old: version})
		}
	}
	return cmp.Or(err, store.Keep(ctx, checkpoint.NewKept("a merge with "+m.Base, top.Root, files)))
}

// filesInTheWay lists what must go for a file to be written: the file there, those in a folder there, or one where it needs a folder.
func filesInTheWay(root, name string) (files []string) {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := os.Lstat(filepath.Join(root, dir)); err == nil && !info.IsDir() {
			return []string{dir}
		}
	}
	_ = filepath.WalkDir(filepath.Join(root, name), func(file string, entry fs.DirEntry, err error) error {
		if within, _ := disk.Within(root, file); err == nil && !entry.IsDir() {
			files = append(files, filepath.ToSlash(within))
		}
		return nil // what cannot be listed cannot be removed either
	})
	return files
}

// openStore gives the store of a tree that has no execution of its own.
func openStore(in *repo.Repo, userState disk.Folder) *checkpoint.Store {
	in.Mark()
	return checkpoint.Open(in, checkpoint.Shelf(userState).Sub(checkpoint.StoreName(in, time.Now())))
}
