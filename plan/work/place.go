package work

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// This file notices that the branch or the files were swapped under the work.

// ErrMoved is in the error of a pause for that.
var ErrMoved = errors.New("put that right and go on, or go on as it is")

// Note looks at the tree between two steps, and journals that. With byHand, and as long as no agent has
// been given a step, what has changed since the last look is the work.
func (w *Work) Note(ctx context.Context, byHand bool) error {
	now, err := w.Look(ctx)
	if err != nil {
		return err
	}
	if err := w.checkPlace(ctx, now); err != nil {
		return err
	}
	saved, err := w.Store.Save(ctx, now)
	if err != nil || (saved == w.Last && w.MovedTo == nil) {
		return err
	}
	var events []state.Event
	if byHand && w.IsByHand() && w.MovedTo == nil {
		if events, err = w.workByHand(ctx, now); err != nil {
			return err
		}
	}
	return w.record(append(events, state.TreeSeen{Tree: saved})...)
}

// IsByHand reports whether no agent has been given a step.
func (w *Work) IsByHand() bool {
	for step, work := range w.Work {
		if work.Started && w.Extra(step).Kind != state.ByHand {
			return false
		}
	}
	return !w.Last.IsZero()
}

func (w *Work) workByHand(ctx context.Context, now checkpoint.Tree) ([]state.Event, error) {
	last, err := w.Store.At(ctx, w.Last, now)
	if err != nil {
		return nil, err
	}
	changes := checkpoint.Between(last, now)
	ignored, err := w.Store.Ignored(ctx, now, checkpoint.Paths(changes))
	changes = slices.DeleteFunc(changes, func(c checkpoint.Change) bool { return ignored[c.Path] && !w.IsPlanned(c.Path) })
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	step := w.Latest(state.ByHand)
	if step == 0 {
		step = w.Count() + 1
	}
	return []state.Event{state.DoneByHand{Step: step}, state.CallsEnded{Step: step, Own: changes}}, nil
}

// checkPlace fails if the branch or the files have been swapped since the last look. It fails once for
// each place, so that going on accepts it.
func (w *Work) checkPlace(ctx context.Context, now checkpoint.Tree) error {
	if w.Last.IsZero() || (w.MovedTo != nil && *w.MovedTo == now.Head) {
		return nil
	}
	if reason := switched(ctx, w.Repo, w.Last.Head, now.Head); reason != "" && !w.survivesRewriting(ctx, now) {
		return w.noteMove(now.Head, reason)
	}
	if vanished(w.Pieces[min(w.Accounted, len(w.Pieces)):], now) {
		return w.noteMove(now.Head, "the run's changes are no longer in the files, as after git stash")
	}
	return nil
}

// survivesRewriting reports whether the branch is the same or is gone, and every file still has the work, as after an amend, a rebase or a squash.
func (w *Work) survivesRewriting(ctx context.Context, now checkpoint.Tree) bool {
	onOtherBranch := now.Branch != w.Last.Branch && !isRenamed(ctx, w.Repo, w.Last.Head, now.Head)
	if onOtherBranch || !w.HasWork() {
		return false
	}
	without, err := w.rewind(ctx, now, w.Pieces, true)
	if err != nil {
		return false
	}
	renamed := slices.Collect(maps.Values(without.formerly))
	for file, c := range Net(w.Pieces) {
		if c.Old != c.New && now.Get(file) == without.Get(file) && !slices.Contains(renamed, file) {
			return false
		}
	}
	return true
}

func (w *Work) noteMove(to checkpoint.Head, reason string) error {
	return errors.Join(fmt.Errorf("%s; %w", reason, ErrMoved), w.record(state.HeadMoved{To: to, Reason: reason}))
}

// switched says in a sentence how git was moved from under the work, or gives "". Further commits on the
// same branch are no such move, and nor is a new name for the branch.
func switched(ctx context.Context, in *repo.Repo, last, now checkpoint.Head) string {
	switch {
	case last.Branch != now.Branch && !isRenamed(ctx, in, last, now):
		return fmt.Sprintf("git has gone from %s to %s", placeOf(last), placeOf(now))
	case last.Commit == now.Commit, last.Commit == "":
		return ""
	case now.Commit == "" || !in.History().Descends(ctx, now.Commit, last.Commit):
		return fmt.Sprintf("%s no longer holds commit %.7s, as after a reset or a rebase", placeOf(now), last.Commit)
	}
	return ""
}

func isRenamed(ctx context.Context, in *repo.Repo, last, now checkpoint.Head) bool {
	if last.Branch == "" || now.Branch == "" {
		return false
	}
	tip, err := in.History().Tip(ctx, last.Branch)
	return err == nil && tip == ""
}

func placeOf(head checkpoint.Head) string {
	switch {
	case head.Branch != "":
		return "the branch " + text.Line(head.Branch)
	case head.Commit != "":
		return fmt.Sprintf("commit %.7s", head.Commit)
	}
	return "no repository"
}

// vanished reports whether the work has been taken out of a tree, as git stash or git restore would. Those
// commands leave new files, so these count only where the work did nothing else.
func vanished(pieces []state.Piece, now checkpoint.Tree) bool {
	type tally struct{ gone, there int }
	var modified, created tally
	for path, c := range Net(pieces) {
		count := &modified
		if !c.Old.Exists() {
			count = &created
		}
		switch version := now.Get(path); {
		case c.Old == c.New:
		case version.ID == c.Old.ID && version != c.New:
			count.gone++
		default:
			count.there++
		}
	}
	if modified.gone+modified.there > 0 {
		return modified.there == 0
	}
	return created.gone > 0 && created.there == 0
}

// IsTakenBack reports whether git has gone back from an execution's last commit, as after git reset HEAD~.
func IsTakenBack(ctx context.Context, in *repo.Repo, x state.Execution) bool {
	if len(x.Commits) == 0 {
		return false
	}
	last := x.Commits[len(x.Commits)-1].ID
	_, head, err := in.Head(ctx)
	return err == nil && head != last && in.History().Descends(ctx, last, head)
}

// Lacking lists the files that an execution changed and that a checkout has as they were before it, and counts all that it changed.
// Those that git ignores are in neither.
func Lacking(ctx context.Context, in *repo.Repo, x state.Execution) (lacking []string, all int) {
	changes := Net(x.Pieces)
	files := slices.Sorted(maps.Keys(changes))
	ignored := in.Ignored(ctx, files)
	committed, _ := in.History().Between(ctx, x.First.Commit, "HEAD") // in doubt nothing was
	isRenamedSince := func(made checkpoint.Version) bool {
		return slices.ContainsFunc(committed, func(d repo.Difference) bool { return isExactly(d.New, made) })
	}
	for _, file := range files {
		c := changes[file]
		if ignored[file] || c.Old.ID == c.New.ID {
			continue
		}
		var now checkpoint.ID
		if data, err := in.ReadFile(file); err == nil {
			now = checkpoint.Identify(data)
		} else if disk.Exists(filepath.Join(in.Root, file)) {
			continue
		}
		all++
		if now == c.Old.ID && (c.Old.Exists() || !isRenamedSince(c.New)) {
			lacking = append(lacking, file)
		}
	}
	return lacking, all
}
