package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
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

// Merge says how.
type Merge struct {
	Base string
	// Squash, if set, is the message of the one commit that Base gets in place of the branch's.
	Squash string
	// UserState is the user's state folder, in which the files that a merge overwrites are kept.
	UserState disk.Folder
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
}

func (b *Blocked) Error() string {
	if len(b.Conflicts) > 0 {
		return fmt.Sprintf("%s conflicts with this plan in %s", b.Base, text.Few(b.Conflicts))
	}
	return fmt.Sprintf("with %s merged in, the %s", b.Base, b.Failure)
}

// Merge merges the base branch into the worktree, verifies exactly that tree, and only then moves the base
// branch to it. A merge that is blocked is taken back, unless it was under way before. It is slow work.
func (w *Work) Merge(ctx context.Context, m Merge, verify Verifier) (merged Merged, err error) {
	git, resumed := w.Repo.AsUser(), w.Repo.Merging()
	blocked := &Blocked{Base: m.Base}
	blocked.Conflicts, err = w.BeginMerge(ctx, m, &merged)
	if err == nil && len(blocked.Conflicts) > 0 {
		err = blocked
	}
	check := func() error {
		var err error
		if merged.Check, err = w.verifyHead(ctx, true, verify); err == nil && merged.Verification.Failed() {
			blocked.Failure, blocked.Output = merged.Doubt(), merged.Verification.Last().Output
			return blocked
		}
		return err
	}
	if err == nil {
		err = check()
	}
	if err == nil && w.Repo.Merging() {
		// A hook may change what the merge commits. If none does, nothing runs twice.
		if err = git.EndMerge(ctx, true); err == nil {
			err = check()
		}
	}
	if err != nil && !resumed {
		return merged, errors.Join(err, git.EndMerge(context.WithoutCancel(ctx), false))
	}
	if err != nil {
		return merged, err
	}
	return merged, w.advance(ctx, m, &merged)
}

// BeginMerge brings the base branch's commits into the worktree's files, or stages the merge that is under
// way there. It lists the files that conflict.
func (w *Work) BeginMerge(ctx context.Context, m Merge, merged *Merged) (conflicts []string, err error) {
	tip, err := w.Repo.Tip(ctx, m.Base)
	switch unfinished := w.Repo.Unfinished(); {
	case err != nil:
		return nil, err
	case tip == "":
		return nil, fmt.Errorf("the branch %s is gone; keep this plan's branch, and merge it yourself", m.Base)
	case unfinished != "" && !w.Repo.Merging():
		return nil, fmt.Errorf("git is in the middle of %s in the worktree; finish or abort it, then merge", unfinished)
	}
	if _, err := w.checkoutOf(m.Base); err != nil {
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
	if err := w.checkCommitted(ctx, created); err != nil {
		return nil, err
	}
	if err := merged.keepUntracked(ctx, w.Repo, tip, m); err != nil {
		return nil, err
	}
	return w.Repo.AsUser().BeginMerge(ctx, m.Base)
}

// checkCommitted refuses a worktree with uncommitted changes. A file that git does not track counts only if the run made it.
func (w *Work) checkCommitted(ctx context.Context, created []string) error {
	status, err := w.Repo.Uncommitted(ctx)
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
func (w *Work) checkoutOf(branch string) (found *repo.Repo, err error) {
	for _, tree := range w.Repo.Worktrees() {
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
func (merged *Merged) keepUntracked(ctx context.Context, in *repo.Repo, commit string, m Merge) error {
	top, err := repo.At(in.Top())
	if err != nil {
		return err
	}
	differences, err := top.Between(ctx, "HEAD", commit)
	if err != nil {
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
	store := openStore(top, m.UserState)
	now, err := store.LookAt(ctx, inTheWay)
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
		merged.Replaced = append(merged.Replaced, kept)
	}
	return cmp.Or(err, store.Keep(ctx, kept))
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

// advance moves the base branch to the verified tree. Where it is checked out, git updates the files,
// and refuses rather than touch uncommitted work.
func (w *Work) advance(ctx context.Context, m Merge, merged *Merged) error {
	git, head := w.Repo.AsUser(), merged.tree.commit
	old, err := w.Repo.Tip(ctx, m.Base)
	if err != nil {
		return err
	}
	if !w.Repo.Descends(ctx, head, old) {
		return fmt.Errorf("%s has moved on meanwhile; merge again", m.Base)
	}
	if m.Squash != "" {
		if head, err = w.squash(ctx, m.Squash, old, head); err != nil {
			return err
		}
	}
	there, err := w.checkoutOf(m.Base)
	switch {
	case err != nil:
	case there == nil:
		_, err = git.Run(ctx, "", "update-ref", "-m", "merge a plan", "refs/heads/"+m.Base, head, old)
	default:
		if err = merged.keepUntracked(ctx, there, head, m); err == nil {
			_, err = there.AsUser().Run(ctx, "", "merge", "--ff-only", "--no-autostash", "--no-squash", head)
		}
	}
	return err
}

// squash gives one commit with the tree of head on top of base, or base itself if that has the tree already.
func (w *Work) squash(ctx context.Context, message, base, head string) (string, error) {
	if differences, err := w.Repo.Between(ctx, base, head); err != nil || len(differences) == 0 {
		return base, err
	}
	git := w.Repo.AsUser()
	args := []string{"commit-tree", "-p", base, head + "^{tree}"}
	if git.Signs(ctx) {
		args = append(args, "--gpg-sign")
	}
	id, err := git.Run(ctx, message, args...)
	return strings.TrimSpace(id), err
}
