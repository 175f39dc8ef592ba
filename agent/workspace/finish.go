package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ultraplan/plan/state"
	"ultraplan/plan/store"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
)

// This file ends a plan that has a worktree: it merges the branch, and removes the worktree.

// Unmergeable says why a plan's branch cannot be merged, as far as the board tells, or is nil.
func (e Entry) Unmergeable() error {
	switch {
	case e.Missing:
		return errors.New("its worktree is gone; if it has moved, run 'git worktree repair FOLDER', or else keep the branch and merge it yourself")
	case e.Branching == nil:
		return errors.New("this plan has no branch of its own")
	case e.Branching.Base == "":
		return fmt.Errorf("it began on a detached HEAD; keep the branch %s, and merge it yourself", e.Branching.Branch)
	case len(e.Execution.Commits) == 0 && len(e.Execution.Pieces) == 0: // the user may have committed the work with their own git
		return errors.New("it has changed no file yet")
	}
	return nil
}

// Merge merges the plan's base branch into its worktree, verifies exactly that tree, and only then
// moves the base branch to it. It says how that went, in sentences, and is slow. The error may be a *work.Blocked.
func (w *Workspace) Merge(ctx context.Context, squash bool) (outcome string, err error) {
	if err := w.OpenWork(); err != nil {
		return "", err
	}
	base := w.journal.State().Branching.Base
	merged, standing, err := w.Execution().Merge(ctx, base, squash)
	if err != nil {
		return "", err
	}
	outcome = fmt.Sprintf("Merged into %s: %s.", text.Line(base), text.Line(standing))
	for _, kept := range merged.Replaced {
		outcome += fmt.Sprintf(" It overwrote your ignored %s; 'ultraplan undo --restore %s' brings that back.", text.Few(checkpoint.Paths(kept.Files)), kept.ID)
	}
	return outcome, nil
}

// HandMergeToAgent begins the merge again in the worktree, and has the executing agent mend what blocked it.
func (w *Workspace) HandMergeToAgent(ctx context.Context, blocked *work.Blocked) error {
	if err := w.OpenRun(); err != nil {
		return err
	}
	run := w.Execution()
	if !w.options.Repo.Merging() {
		merge := work.Merge{Work: run.Work(), Base: blocked.Base, Branching: w.journal.State().Branching, UserState: w.options.UserState}
		if _, err := merge.Begin(ctx); err != nil {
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

// Ending is what becomes of a plan's branch.
type Ending int

// A branch that has been Merged is deleted, unless it has commits that the worktree had left behind.
const (
	Merged Ending = iota
	Kept
	Discarded
)

// Removal is what ending a plan that has a worktree would take away.
type Removal struct {
	*work.Removal
	Ending Ending

	title  string
	stages state.Stages
	origin *repo.Repo
}

// PlanRemoval changes nothing. It refuses a worktree that holds what cannot be kept.
func (o Options) PlanRemoval(ctx context.Context, entry Entry, ending Ending) (Removal, error) {
	origin, err := o.checkoutFor(entry.Root, entry.State)
	if err != nil {
		return Removal{}, err
	}
	removal, err := work.PlanRemoval(ctx, origin, entry.Worktree, entry.State, o.UserState)
	return Removal{Removal: removal, Ending: ending, title: entry.Plan.Title, stages: entry.Stages, origin: origin}, err
}

// Warning says what the user should agree to first, or is "".
func (r Removal) Warning() (warning string) {
	if r.Ending == Discarded && r.Tip != "" {
		warning = fmt.Sprintf("The branch %s is deleted. Its last commit is %.10s. ", text.Line(r.Own), r.Tip)
	}
	if len(r.Uncommitted) > 0 {
		warning += "The worktree has uncommitted work: " + text.Few(r.Uncommitted) + ". "
	}
	if warning == "" {
		return ""
	}
	return warning + "All that can be brought back for 90 days: see 'ultraplan undo --list'."
}

// Remove archives a worktree's plans in the checkout that it came from, and deletes the worktree. It says
// what it did, in sentences. This process must not have its plan open.
func (o Options) Remove(ctx context.Context, r Removal) (outcome string, err error) {
	plans := store.At(r.Root, o.Trust())
	if plans.Holder() != nil {
		if err := plans.TakeOver(ctx); err != nil {
			return "", err
		}
	}
	archived, err := o.archive(ctx, r, plans)
	if err != nil {
		return "", err
	}
	var sentences []string
	deleteBranch := r.Ending == Discarded || (r.Ending == Merged && r.IsOnOwnBranch(ctx))
	switch {
	case r.Tip == "":
	case r.Ending == Discarded:
		sentences = []string{fmt.Sprintf("Discarded %s, which was at %.10s.", text.Line(r.Own), r.Tip)}
	case !deleteBranch:
		sentences = []string{"Kept the branch " + text.Line(r.Own) + "."}
		if archived != "" {
			sentences = append(sentences, "'ultraplan --resume="+archived+"' reopens it.")
		}
	}
	if later := r.stages.Later; len(later) > 0 && r.Ending == Merged {
		sentences = append(sentences, "'ultraplan next' plans the next stage: "+text.Line(later[0])+".")
	}
	notes, err := r.Remove(ctx, deleteBranch)
	return strings.Join(slices.Concat(sentences, []string{"The plan is archived."}, notes), " "), err
}

// archive gives the name of the worktree's plan in the archive of the checkout that it came from, or "" if it is gone.
func (o Options) archive(ctx context.Context, r Removal, plans store.Store) (name string, err error) {
	if r.Missing {
		return "", nil
	}
	if r.Ending == Discarded && r.stages.Label() != "" {
		if err := recordIn(ctx, plans, state.Discarded{}); err != nil {
			return "", err
		}
	}
	return plans.ArchiveIn(store.At(r.origin.Root, o.Trust()), r.title, time.Now())
}

// checkoutFor is the checkout that the plan at a root came from, or if that is gone any other.
func (o Options) checkoutFor(root string, s state.State) (*repo.Repo, error) {
	others := slices.DeleteFunc(o.Repo.Worktrees(), func(tree repo.Worktree) bool { return tree.Missing || tree.Root == root })
	if len(others) == 0 {
		return nil, errors.New("this is the repository's only working tree, so it stays")
	}
	at := slices.IndexFunc(others, func(tree repo.Worktree) bool { return s.Branching != nil && tree.Root == s.Branching.Origin })
	return repo.At(others[max(at, 0)].Root)
}
