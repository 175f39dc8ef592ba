package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// This file records what the work does to the tree. A checkpoint is taken before
// and after each call that may change a file. What changes between two calls, as
// while the model thinks or a prompt waits, is the user's.

// harmless are the tools that change no file.
var harmless = []string{"Read", "Glob", "Grep", "Skill", "WebSearch", "WebFetch"}

var inBackground = text.NewPattern(`(^|[^&|<>])&($|[^&>])|\b(nohup|setsid|disown|coproc)\b`)

// openCheckpoints goes on with the store that the execution has, if it has begun.
func (r *Run) openCheckpoints() {
	r.storeName = checkpoint.StoreName(r.job.Dir, time.Now())
	if origin := r.history.Origin; origin != nil && origin.Dir == r.job.Dir {
		r.storeName = cmp.Or(origin.Store, r.storeName)
	}
	r.checkpoints = checkpoint.Open(r.repo, checkpoint.Shelf(r.job.State).Sub(r.storeName), r.ownPaths()...)
}

// ownPaths are the files that the program keeps within the working directory.
func (r *Run) ownPaths() (own []string) {
	for _, protected := range r.protectedPaths(r.job.Dir) {
		if path, inside := disk.Within(r.job.Dir, protected); inside {
			own = append(own, strings.TrimSuffix(filepath.ToSlash(path), "**"))
		}
	}
	return own
}

// Work is the execution as it stands, with its checkpoints.
func (r *Run) Work() Work {
	r.mu.Lock()
	defer r.mu.Unlock()
	return Work{Execution: r.history, Store: r.checkpoints, plan: r.job.Plan}
}

// look takes a checkpoint. It is due even when the run is being ended.
func (r *Run) look() (checkpoint.Checkpoint, error) {
	now, err := r.checkpoints.Record(context.WithoutCancel(r.ctx))
	if err != nil {
		return now, fmt.Errorf("the files cannot be saved for undo: %w", err)
	}
	return now, nil
}

// beginChange is called before a call runs, and endChange with its ID after it. Calls
// that overlap make one piece of work. After an error the call must not run.
func (r *Run) beginChange(t *turn, call agent.Call) error {
	if slices.Contains(harmless, call.Tool) {
		return nil
	}
	r.recording.Lock()
	defer r.recording.Unlock()
	if len(t.calls) == 0 {
		now, err := r.lookInPlace()
		if err == nil {
			err = r.try(func() error { return r.record(state.ChangeBegan{Step: t.step, Tree: now}) })
		}
		if err != nil {
			return err
		}
	}
	t.calls = append(t.calls, call.ID)
	if inBackground().MatchString(call.Command) {
		t.calls = append(t.calls, "what it leaves running") // so the piece lasts as long as the turn
	}
	return nil
}

// endChange ends the piece of work with the last of its calls. A failure ends the turn.
func (r *Run) endChange(t *turn, over func(id string) bool) error {
	r.recording.Lock()
	defer r.recording.Unlock()
	if len(t.calls) == 0 {
		return nil
	}
	t.calls = slices.DeleteFunc(t.calls, over)
	if len(t.calls) > 0 {
		return nil
	}
	err := r.closePiece()
	if err != nil {
		t.cancel(err)
	}
	return err
}

// closePiece journals and shows the piece that is under way, if there is one.
func (r *Run) closePiece() error {
	open := r.Work().Changing
	if open == nil {
		return nil
	}
	now, err := r.look()
	if err != nil {
		return err
	}
	if err := r.recordPiece(open.Step, open.From, now); err != nil {
		return err
	}
	if reason := r.checkpoints.Switched(r.ctx, open.From, now); reason != "" {
		return r.noteMove(open.From, now, reason)
	}
	return nil
}

func (r *Run) recordPiece(step int, from, to checkpoint.Checkpoint) error {
	piece := state.Changed{Step: step, Span: checkpoint.Span{From: from, To: to}}
	changes, err := r.checkpoints.Changes(from, to)
	if err != nil { // the store was deleted meanwhile
		r.log.Add(conversation.Warning, "What this changed can be neither shown nor undone: "+err.Error()+".")
		piece.From = to
	}
	for _, change := range changes {
		piece.Files = append(piece.Files, change.Path)
	}
	if err := r.try(func() error { return r.record(piece) }); err != nil {
		return err
	}
	r.logDiffs(piece.Span)
	return nil
}

// errMoved is in the error of a pause for a swapped branch or tree.
var errMoved = errors.New("put that right and go on, or go on as it is")

// lookInPlace takes a checkpoint, and fails if the branch or the tree has been swapped
// since the last. It fails once for each place, so that going on accepts it.
func (r *Run) lookInPlace() (checkpoint.Checkpoint, error) {
	now, err := r.look()
	work := r.Work()
	if err != nil || now == work.Last || work.Last.IsZero() {
		return now, err
	}
	if to := work.MovedTo; to != nil && to.Branch == now.Branch && to.Commit == now.Commit {
		return now, nil
	}
	reason := r.checkpoints.Switched(r.ctx, work.Last, now)
	if reason == "" && now.Tree != work.Last.Tree {
		// Without its copies, nothing is known of the work.
		if gone, _ := r.checkpoints.Vanished(now, state.Spans(work.Pieces)); gone {
			reason = "the run's changes are no longer in the files, as after git stash"
		}
	}
	if reason != "" {
		return now, r.noteMove(work.Last, now, reason)
	}
	return now, nil
}

func (r *Run) noteMove(from, to checkpoint.Checkpoint, reason string) error {
	err := r.try(func() error { return r.record(state.TreeMoved{From: from, To: to, Reason: reason}) })
	return errors.Join(fmt.Errorf("%s; %w", reason, errMoved), err)
}

// checkTree comes before each step and each verification.
func (r *Run) checkTree() error {
	r.recording.Lock()
	defer r.recording.Unlock()
	if err := r.closePiece(); err != nil {
		return err
	}
	now, err := r.lookInPlace()
	work := r.Work()
	switch {
	case err != nil || now == work.Last && work.MovedTo == nil:
		return err
	case r.job.Agent == nil && now.Tree != work.Last.Tree && work.MovedTo == nil && work.isByHand():
		step := work.Latest(state.ByHand)
		if step == 0 {
			step = work.Count() + 1
		}
		if err := r.try(func() error { return r.record(state.DoneByHand{Step: step}) }); err != nil {
			return err
		}
		return r.recordPiece(step, work.Last, now)
	}
	return r.try(func() error { return r.record(state.Checkpointed{Tree: now}) })
}

// isByHand reports whether no agent has been given a step, so that the user's changes are the work.
func (w Work) isByHand() bool {
	for step, work := range w.Work {
		if work.Started && w.Extra(step).Kind != state.ByHand {
			return false
		}
	}
	return !w.Last.IsZero()
}

// finishCutShort ends a piece of work or an undo that a kill interrupted.
func (r *Run) finishCutShort() error {
	if err := r.closePiece(); errors.Is(err, errMoved) {
		r.halt = err
	} else if err != nil {
		return err
	}
	if span := r.history.Restoring; span != nil {
		r.log.Add(conversation.Warning, "An undo was cut short, and is finished now.")
		if _, err := r.restore(*span); !errors.Is(err, checkpoint.ErrLost) {
			return err
		}
		return r.record(state.Restored{})
	}
	return nil
}
