package planning

import (
	"errors"
	"fmt"
	"strings"

	"ultraplan/plan/check"
	"ultraplan/plan/comment"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// This file has what a reader of the plan can do to it.

// ReadRevision returns the text of a revision, counted from 1.
func (e *Engine) ReadRevision(number int) (string, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch revisions := e.state.Revisions; {
	case number < 1 || number > len(revisions):
		return "", fmt.Errorf("there is no revision %d", number)
	case number == len(revisions):
		return e.file.Text, nil
	default:
		return e.journal.Versions().Load(revisions[number-1].Hash)
	}
}

// Edit changes the plan for the user, if it still is revision base.
func (e *Engine) Edit(base int, edits []text.Edit) error {
	return e.command(func() error {
		if base != e.state.Current().Number {
			return e.onDisk.Changed()
		}
		return e.write(state.ByUser, edits...)
	})
}

// MarkSeen records the revision that the user has read.
func (e *Engine) MarkSeen(revision int) error {
	if e.watching() {
		return nil
	}
	return e.command(func() error { return e.record(state.Looked{Revision: revision}) })
}

// SaveComment adds a comment, or replaces the one with its id.
func (e *Engine) SaveComment(c comment.Comment) error {
	return e.command(func() error { return e.record(state.Commented{Comments: comment.With(e.state.Comments, c)}) })
}

// DeleteComment removes a comment.
func (e *Engine) DeleteComment(id string) error {
	return e.command(func() error { return e.record(state.Commented{Comments: comment.Without(e.state.Comments, id)}) })
}

// RequestChange sends the plan back to the lead, which withdraws its approval.
func (e *Engine) RequestChange(request string) error {
	return e.toLead(request, func() error {
		return e.record(state.Looked{Revision: e.state.Current().Number}, state.ChangeRequested{Text: request})
	})
}

// SendDrift asks the lead to bring the plan up to date with code that has changed.
func (e *Engine) SendDrift(changed []check.Reference) error {
	if len(changed) == 0 {
		return errors.New("no cited line has changed")
	}
	var request strings.Builder
	request.WriteString("The code has changed at these references since the plan was written. Read each again, and bring the plan up to date:")
	for _, reference := range changed {
		fmt.Fprintf(&request, "\n- %s (line %d of the plan)", reference.Text, reference.PlanLine)
	}
	return e.toLead(request.String(), func() error {
		e.rebasing = true
		return e.record(state.ChangeRequested{Text: request.String()})
	})
}
