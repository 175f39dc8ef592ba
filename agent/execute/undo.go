package execute

import (
	"context"
	"errors"
	"fmt"

	"ultraplan/agent/conversation"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
)

// undoer takes work back, and keeps the checklist and the notes true to that. It needs no approval and no agent.
type undoer struct {
	*core
	list  *checklist
	notes *notebook
}

// undo carries out an undo as it was planned, and reports whether it has restored the files.
func (un undoer) undo(ctx context.Context, u *work.Undo) (restored bool, err error) {
	w := un.work()
	if w.Undoer().IsRepeat(u) {
		return false, nil
	}
	if err := w.Undoer().Ready(ctx, u); err != nil {
		return false, fmt.Errorf("nothing was undone: %w", err)
	}
	// The boxes open first and close last, so that a crash leaves them open.
	if err := un.openBoxes(u); err != nil {
		return false, err
	}
	if err := w.Undoer().Do(ctx, u); err != nil {
		return false, err
	}
	un.log.Add(conversation.Success, u.Result())
	return true, un.afterUndo(u)
}

func (un undoer) openBoxes(u *work.Undo) error {
	if u.Redo {
		return nil
	}
	for _, step := range u.Steps {
		if step > len(un.plan.steps) {
			break
		}
		ticked := un.list.view().boxes[step-1].Done
		if ticked {
			u.Ticked = append(u.Ticked, step)
		}
		if ticked || un.execution().Work[step].Started {
			if err := un.list.mark(step, Pending, "Undid"); err != nil {
				return err
			}
		}
	}
	if len(u.Ticked) > 0 {
		return nil
	}
	return un.list.addUpdate("Undid "+text.Line(u.What), false)
}

// afterUndo closes the boxes of a redo. Of an undo that opens none, it tells the next agent through notes.md.
func (un undoer) afterUndo(u *work.Undo) (err error) {
	told := "The user took back " + u.What + ". Do not make that change again."
	if u.Redo {
		told = "The user brought back " + u.What + "."
		for _, step := range u.Ticked {
			err = errors.Join(err, un.list.mark(step, Done, "Brought back"))
		}
	}
	if len(u.Steps) > 0 {
		return err
	}
	if u.Lines != "" && !u.Redo {
		told += " It was:\n" + u.Lines
	}
	return un.notes.addFinding("Taken back by the user", told)
}
