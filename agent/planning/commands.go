package planning

import (
	"context"
	"errors"
	"strings"

	"ultraplan/agent/job"
	"ultraplan/plan/ask"
	"ultraplan/plan/check"
	"ultraplan/plan/comment"
	"ultraplan/plan/decide"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/track"
)

// This file has what a user can ask of planning. Each command takes the lock.

// Task is a plan to begin.
type Task struct {
	Text      string
	Quick     bool
	Size      state.Size // empty to let the lead judge
	Reference string     // an earlier plan, as context
	// Plan, if set, is a finished plan to take up, and Decision the record behind it.
	Plan     string
	Decision *decide.Session
	Stages   *state.Stages // if it is a later stage of a task
}

func (t Task) events() []state.Event {
	events := []state.Event{state.Started{
		Task: t.Text, Quick: t.Quick, Size: t.Size, DecisionID: decide.NewWorkbenchID(), Adopted: t.Plan != "" && t.Decision == nil,
	}}
	if t.Stages != nil {
		events = append(events, state.StageBegan(*t.Stages))
	}
	if t.Reference != "" {
		events = append(events, state.Referenced{Text: t.Reference})
	}
	if t.Decision != nil {
		events = append(events, state.Imported{Decision: state.Decision(*t.Decision)})
	}
	return events
}

// ErrNoPlan means that the store holds no plan to work on.
var ErrNoPlan = errors.New(`there is no plan here; start one with: ultraplan "your task"`)

var errExecuting = errors.New("the plan is being executed; go back to planning from the Execute tab first")

// Start begins a plan. The store must hold none.
func (e *Engine) Start(task Task) error {
	return e.file.command(func() error {
		if e.core.now().Task != "" {
			return errors.New("there is a plan here already; continue it with --resume, or archive it with --fresh")
		}
		if err := e.core.record(task.events()...); err != nil {
			return err
		}
		e.running = true
		if notes := e.core.now().Stages.Notes; notes != "" {
			if err := e.file.store.Folder.Write(track.NotesFile, []byte(notes)); err != nil {
				return err
			}
		}
		if task.Plan == "" {
			return e.file.redraft()
		}
		if err := e.file.rewrite(state.ByUser, task.Plan); err != nil {
			return err
		}
		return e.core.record(state.Presented{})
	})
}

// Continue takes up the work where the plan stands.
func (e *Engine) Continue() error {
	return e.file.command(func() error {
		s := e.core.now()
		if s.Task == "" {
			return ErrNoPlan
		}
		e.running = true
		if e.crew.absent() {
			return nil
		}
		// What was put before the user only for want of an agent goes on, unless they have finished it.
		if e.file.outlineUnfinished() && !s.Approved() {
			return e.core.record(state.Deepened{})
		}
		return e.lanes.retryFailed()
	})
}

// Retry goes on after a halt.
func (e *Engine) Retry() error {
	return e.file.command(func() error {
		e.core.GoOn()
		return e.lanes.retryFailed()
	})
}

// Interrupt stops every agent's turn. Nothing is lost, and Retry or a message goes on.
func (e *Engine) Interrupt() error {
	return e.file.command(func() error {
		if !e.lanes.working() {
			return errors.New("no agent is at work")
		}
		e.core.ClearHalt()
		e.core.HaltOn(job.ErrInterrupted)
		e.stopAgents()
		return nil
	})
}

// GoAlone goes on without the agent: with the plan as far as it is written, or else with the outline.
func (e *Engine) GoAlone() error {
	return e.file.command(func() error {
		e.dismissAgents()
		e.crew.roles = nil
		return nil
	})
}

// Deepen turns a quick plan into a full run, which starts from it.
func (e *Engine) Deepen() error {
	return e.file.command(func() error {
		switch s := e.core.now(); {
		case e.crew.absent():
			return errNoAgent
		case !s.Quick || s.Executing:
			return errors.New("only a quick plan that is not being executed can become a full run")
		}
		e.dismissAgents()
		return e.core.record(state.Deepened{Full: true})
	})
}

// Answer answers the pending questions.
func (e *Engine) Answer(answers []ask.Answer) error {
	return e.file.command(func() error { return e.interview.answer(answers) })
}

// GiveLeave allows or refuses the very thing that the user was shown. A folder stays open for the whole plan.
func (e *Engine) GiveLeave(shown Leave, allow bool) error {
	return e.file.command(func() error { return e.reach.answer(shown, allow) })
}

// staffing runs a command that needs an agent and a brief, and a plan that is not being executed.
func (e *Engine) staffing(change func() error) error {
	return e.file.command(func() error {
		switch s := e.core.now(); {
		case e.crew.absent():
			return errNoAgent
		case s.Brief == nil:
			return errors.New("the size and the missions come at the end of an interview")
		case s.Executing:
			return errExecuting
		}
		return change()
	})
}

// Launch lets the explorers start, once the user has seen the size and the missions.
func (e *Engine) Launch() error { return e.staffing(e.exploration.launch) }

// Resize changes the size, and with it the numbers of explorers and designers.
func (e *Engine) Resize(size state.Size) error {
	return e.staffing(func() error { return e.exploration.resize(size) })
}

// SetMissions replaces the explorers' missions. An explorer whose mission changes starts again.
func (e *Engine) SetMissions(missions []string) error {
	return e.staffing(func() error { return e.exploration.setMissions(missions) })
}

// RetryLane runs an explorer or a designer again, with a reply from the user that may be empty.
func (e *Engine) RetryLane(id, reply string) error {
	return e.staffing(func() error { return e.lanes.retry(id, reply) })
}

// StopLane stops one explorer or designer. What it has found stays.
func (e *Engine) StopLane(id string) error {
	return e.file.command(func() error { return e.lanes.stop(id) })
}

// Choose overrules the lead's choice of approach, and has the plan rewritten.
func (e *Engine) Choose(id string) error {
	return e.file.command(func() error { return e.designs.overrule(id) })
}

// EditStages replaces the later stages that the user was shown with the lines of a text.
func (e *Engine) EditStages(shown []string, lines string) error {
	var later []string
	for line := range strings.Lines(lines) {
		later = append(later, text.Line(line))
	}
	return e.file.command(func() error { return e.core.record(state.StagesEdited{Shown: shown, Later: withoutBlanks(later)}) })
}

// Check checks the plan as it stands, against the repository as it is now.
func (e *Engine) Check(ctx context.Context) (check.Report, error) { return e.checker.check(ctx) }

// ReadRevision returns the text of a revision, counted from 1. It takes no lock.
func (e *Engine) ReadRevision(number int) (string, error) { return e.file.readRevision(number) }

// PutPlanBack writes the last recorded text to a plan.md that is missing.
func (e *Engine) PutPlanBack() error { return e.file.command(e.file.putBack) }

// Edit changes the plan for the user, if it still is revision base.
func (e *Engine) Edit(base int, edits []text.Edit) error {
	return e.file.command(func() error {
		if base != e.core.now().Current().Number {
			return e.file.onDisk.Changed()
		}
		return e.file.write(state.ByUser, edits...)
	})
}

// MarkSeen records the revision that the user has read.
func (e *Engine) MarkSeen(revision int) error {
	if e.core.watching() {
		return nil
	}
	return e.file.command(func() error { return e.core.record(state.Looked{Revision: revision}) })
}

// SaveComment adds a comment, or replaces the one with its id.
func (e *Engine) SaveComment(c comment.Comment) error {
	return e.file.command(func() error {
		return e.core.record(state.Commented{Comments: state.WithComment(e.core.now().Comments, c)})
	})
}

// DeleteComment removes a comment.
func (e *Engine) DeleteComment(id string) error {
	return e.file.command(func() error {
		return e.core.record(state.Commented{Comments: state.WithoutComment(e.core.now().Comments, id)})
	})
}

// SendComments gives the lead a batch of comments, and marks them as sent.
func (e *Engine) SendComments(ids []string, batch string) error {
	return e.file.command(func() error { return e.talk.sendComments(ids, batch) })
}

// Tell sends the lead a message, at any time before execution. It ends a halt. An
// approval stands unless the lead then changes the plan.
func (e *Engine) Tell(message string) error {
	return e.file.command(func() error { return e.talk.tell(message) })
}

// RequestChange sends the plan back to the lead, which withdraws its approval.
func (e *Engine) RequestChange(request string) error {
	return e.file.command(func() error {
		return e.talk.send(request, state.Looked{Revision: e.core.now().Current().Number}, state.ChangeRequested{Text: request})
	})
}

// SendDrift asks the lead to bring the plan up to date with code that has changed.
func (e *Engine) SendDrift(changed []check.Reference) error {
	if len(changed) == 0 {
		return errors.New("no cited line has changed")
	}
	request := driftRequest(changed)
	return e.file.command(func() error {
		if err := e.talk.send(request, state.ChangeRequested{Text: request}); err != nil {
			return err
		}
		e.checker.rebasing = true
		return nil
	})
}

// AcceptNoChange ends the work on the lead's conclusion that no change is needed.
func (e *Engine) AcceptNoChange() error {
	return e.file.command(func() error {
		if e.core.now().NoChange == nil {
			return errors.New("the lead is at work again")
		}
		return e.core.record(state.NoChangeAccepted{})
	})
}

// RequestReview starts an adversarial review of the plan as it stands.
func (e *Engine) RequestReview() error { return e.file.command(e.validation.requestReview) }

// Approve approves the text with that hash, if the plan still has it. With
// overrule it does so in spite of a review that did not clear it, or is still due.
func (e *Engine) Approve(hash string, overrule bool) error {
	return e.file.command(func() error { return e.validation.approve(hash, overrule) })
}
