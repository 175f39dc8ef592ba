package execute

import (
	"context"
	"errors"
	"fmt"

	"ultraplan/agent/conversation"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/track"
	"ultraplan/plan/work"
)

// PlanUndo says what an undo would do, and changes nothing. It is slow work.
func (r *Run) PlanUndo(ctx context.Context, target work.Target) (*work.Undo, error) {
	if r.Snapshot().Busy() {
		return nil, errBusy
	}
	return r.Work().PlanUndo(ctx, target)
}

// Undo carries out an undo as it was planned, and opens the boxes of the steps that it takes back. It waits until that is done.
func (r *Run) Undo(u *work.Undo) error {
	return r.exclusively("Restoring the files", func(ctx context.Context) error {
		w := r.Work()
		if w.IsRepeat(u) {
			return nil
		}
		if err := w.Ready(ctx, u); err != nil {
			return fmt.Errorf("nothing was undone: %w", err)
		}
		// The boxes open first and close last, so that a crash leaves them open.
		if err := r.try(func() error { return r.openBoxes(u) }); err != nil {
			return err
		}
		if err := w.Undo(ctx, u); err != nil {
			return err
		}
		r.log.Add(conversation.Success, u.Result())
		r.endConversation() // the agent remembers files that are no longer so
		return r.try(func() error { return r.afterUndo(u) })
	})
}

func (r *Run) openBoxes(u *work.Undo) error {
	if u.Redo {
		return nil
	}
	for _, step := range u.Steps {
		if step > len(r.steps) {
			break
		}
		ticked := r.boxes()[step-1].Done
		if ticked {
			u.Ticked = append(u.Ticked, step)
		}
		if ticked || r.history.Work[step].Started {
			if err := r.mark(step, Pending, "Undid"); err != nil {
				return err
			}
		}
	}
	if len(u.Ticked) > 0 {
		return nil
	}
	return r.addStatus("Undid "+text.Line(u.What), false)
}

// afterUndo closes the boxes of a redo. Of an undo that opens none, it tells the next agent through notes.md.
func (r *Run) afterUndo(u *work.Undo) (err error) {
	r.halt = nil
	told := "The user took back " + u.What + ". Do not make that change again."
	if u.Redo {
		told = "The user brought back " + u.What + "."
		for _, step := range u.Ticked {
			err = errors.Join(err, r.mark(step, Done, "Brought back"))
		}
	}
	if len(u.Steps) > 0 {
		return err
	}
	if u.Lines != "" && !u.Redo {
		told += " It was:\n" + u.Lines
	}
	return r.note(func(notes string) text.Edit { return track.AddFinding(notes, "Taken back by the user", told) })
}

// Pick takes a file into the commit, or out of it.
func (r *Run) Pick(file work.File, pick state.Pick) error { return r.Work().Pick(file, pick) }
