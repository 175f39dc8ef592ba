package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ultraplan/agent/execute"
	"ultraplan/plan/state"
	"ultraplan/plan/store"
	"ultraplan/plan/sys/repo"
)

// This file ends a plan that has a worktree: it merges the branch, and removes the worktree.

// MergeBlocked is why a branch was not merged. The branch that it came from has not moved.
type MergeBlocked struct {
	Base      string
	Conflicts []string // or else the merged code fails its verification, as Failure says
	Failure   string
}

func (m *MergeBlocked) Error() string {
	if len(m.Conflicts) > 0 {
		return fmt.Sprintf("%s conflicts with this plan in %s", m.Base, few(m.Conflicts))
	}
	return fmt.Sprintf("with %s merged in, the %s", m.Base, m.Failure)
}

// Unmergeable says why a plan's branch cannot be merged, as far as its journal tells, or is nil.
func Unmergeable(s state.State) error {
	switch {
	case s.Branching == nil:
		return errors.New("this plan has no branch of its own")
	case s.Branching.Base == "":
		return fmt.Errorf("it began on a detached HEAD; keep the branch %s, and merge it yourself", s.Branching.Branch)
	case len(s.Execution.Commits) == 0 && len(s.Execution.Pieces) == 0: // the user may have committed the work with their own git
		return errors.New("it has changed no file yet")
	}
	return nil
}

// Merge merges the plan's base branch into its worktree, verifies the result there, and only then
// moves the base branch to it. It says how that result stands, and is slow. A merge that is
// blocked is taken back, unless it was under way before.
func (w *Workspace) Merge(ctx context.Context) (standing string, err error) {
	now, r := w.journal.State(), w.options.Repo
	run, err := w.mergeable(ctx)
	if err != nil {
		return "", err
	}
	git, base, resumed := r.AsUser(), now.Branching.Base, r.Merging()
	blocked := &MergeBlocked{Base: base}
	if resumed {
		blocked.Conflicts, err = git.Resolve(ctx, uncommittedFiles(now.Execution))
	} else {
		blocked.Conflicts, err = git.BeginMerge(ctx, base)
	}
	if err == nil && len(blocked.Conflicts) == 0 {
		standing, blocked.Failure, err = verifyNow(ctx, run)
	}
	if err == nil && (len(blocked.Conflicts) > 0 || blocked.Failure != "") {
		err = blocked
	}
	if err != nil && !resumed {
		return "", errors.Join(err, git.EndMerge(context.WithoutCancel(ctx), false))
	}
	if err == nil {
		err = git.EndMerge(ctx, true)
	}
	if err != nil {
		return "", err
	}
	return standing, git.Advance(ctx, base)
}

// mergeable gives the run of a plan whose worktree holds just its commits, or a merge under way.
func (w *Workspace) mergeable(ctx context.Context) (*execute.Run, error) {
	now, r := w.journal.State(), w.options.Repo
	if err := Unmergeable(now); err != nil {
		return nil, err
	}
	run, err := w.Execution()
	if err != nil {
		return nil, err
	}
	tip, err := r.Tip(ctx, now.Branching.Base)
	changes, unread := r.Uncommitted(ctx)
	// A file that git does not track counts only if the run made it.
	changes = slices.DeleteFunc(changes, func(line string) bool {
		name, untracked := strings.CutPrefix(line, "?? ")
		return untracked && !slices.ContainsFunc(uncommittedFiles(now.Execution), func(file string) bool {
			return file == name || strings.HasSuffix(name, "/") && strings.HasPrefix(file, name)
		})
	})
	switch s := run.Snapshot(); {
	case err != nil || unread != nil:
		return nil, cmp.Or(err, unread)
	case s.Busy():
		return nil, errors.New("an agent is at work on this plan; merge when it is done")
	case tip == "":
		return nil, fmt.Errorf("the branch %s is gone; keep this plan's branch, and merge it yourself", now.Branching.Base)
	case r.Merging():
	case len(changes) > 0:
		return nil, fmt.Errorf("the worktree has uncommitted changes (%s); commit or undo them first", few(paths(changes)))
	}
	return run, nil
}

// paths takes the codes off the lines of git's status.
func paths(status []string) (files []string) {
	for _, line := range status {
		files = append(files, line[3:])
	}
	return files
}

func uncommittedFiles(x state.Execution) (files []string) {
	for _, piece := range x.Uncommitted {
		files = append(files, piece.Files...)
	}
	return files
}

// verifyNow runs the plan's verification on the files as they are, unless it has passed on just those.
func verifyNow(ctx context.Context, run *execute.Run) (standing, failure string, err error) {
	if v := run.Snapshot().Verification; v.Passed() && run.Work().Stale(ctx) == "" {
		return v.Standing(""), "", nil
	}
	s, err := run.VerifyMerged(ctx)
	switch {
	case err != nil:
		return "", "", err
	case s.Failed():
		return "", s.Verdict(), nil
	}
	return s.Verdict(), "", nil
}

// HandMergeToAgent begins the merge again in the worktree, and has the executing agent mend what blocked it.
func (w *Workspace) HandMergeToAgent(ctx context.Context, blocked *MergeBlocked) error {
	run, err := w.mergeable(ctx)
	if err != nil {
		return err
	}
	if !w.options.Repo.Merging() {
		if _, err := w.options.Repo.AsUser().BeginMerge(ctx, blocked.Base); err != nil {
			return err
		}
	}
	message := fmt.Sprintf("Make this work with the latest commits of %s, which are being merged into the files now: the %s.", blocked.Base, blocked.Failure)
	if len(blocked.Conflicts) > 0 {
		message = fmt.Sprintf("Resolve the conflicts with %s, which is being merged into the files now. Keep what both sides intend, "+
			"and leave no conflict marker. They are in: %s.", blocked.Base, strings.Join(blocked.Conflicts, ", "))
	}
	return run.Tell(message)
}

// Removal is what removing a plan's worktree would take away.
type Removal struct {
	Entry
	DeleteBranch bool
	// Uncommitted are the files that would be lost, other than those that git ignores.
	Uncommitted []string
	// Tip is the last commit of the branch.
	Tip string
}

// PlanRemoval changes nothing.
func (o Options) PlanRemoval(ctx context.Context, entry Entry, deleteBranch bool) (Removal, error) {
	removal := Removal{Entry: entry, DeleteBranch: deleteBranch}
	var err error
	if removal.Tip, err = o.Repo.Tip(ctx, entry.OwnBranch()); err != nil || entry.Missing {
		return removal, err
	}
	there, err := repo.At(entry.Root)
	if err != nil {
		return removal, err
	}
	changes, err := there.Uncommitted(ctx)
	removal.Uncommitted = paths(changes)
	return removal, err
}

// OwnBranch is the branch that was made for the plan, which its worktree may have left.
func (e Entry) OwnBranch() string {
	if e.Branching != nil {
		return e.Branching.Branch
	}
	return e.Branch
}

// Remove archives a worktree's plans in the checkout that it came from, and deletes the worktree.
// This process must not have its plan open. It refuses if more is uncommitted than the removal names.
func (o Options) Remove(ctx context.Context, removal Removal) error {
	origin, err := o.checkoutFor(removal.Entry)
	if err != nil {
		return err
	}
	plans := store.At(removal.Root, o.Trust())
	if plans.Holder() != nil {
		if err := plans.TakeOver(ctx); err != nil {
			return err
		}
	}
	now, err := o.PlanRemoval(ctx, removal.Entry, removal.DeleteBranch)
	if err != nil {
		return err
	}
	if len(common(now.Uncommitted, removal.Uncommitted)) < len(now.Uncommitted) || now.Tip != removal.Tip {
		return errors.New("it has changed since you were asked; try again")
	}
	if !removal.Missing {
		if err := plans.ArchiveIn(store.At(origin.Root, o.Trust()), removal.Plan.Title, time.Now()); err != nil {
			return err
		}
	}
	if err := origin.RemoveWorktree(ctx, removal.Top); err != nil {
		return err
	}
	_ = os.Remove(filepath.Dir(removal.Top)) // it stays if it holds other worktrees
	if removal.DeleteBranch && removal.Tip != "" {
		_, err = origin.AsUser().Run(ctx, "", "branch", "--delete", "--force", removal.OwnBranch())
	}
	return err
}

// checkoutFor is the checkout that a plan came from, or if that is gone any other.
func (o Options) checkoutFor(entry Entry) (*repo.Repo, error) {
	others := slices.DeleteFunc(o.Repo.Worktrees(), func(tree repo.Worktree) bool { return tree.Missing || tree.Root == entry.Root })
	if len(others) == 0 {
		return nil, errors.New("this is the repository's only working tree, so it stays")
	}
	at := slices.IndexFunc(others, func(tree repo.Worktree) bool { return entry.Branching != nil && tree.Root == entry.Branching.Origin })
	return repo.At(others[max(at, 0)].Root)
}
