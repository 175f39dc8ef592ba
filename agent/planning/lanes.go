package planning

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/plan/state"
)

// This file runs the agents that work beside the lead, each for one assignment.

// assignment is the work of an explorer, a designer or the reviewer.
type assignment struct {
	lane    string
	role    state.Role
	spec    agent.Spec
	prompt  string
	closing string      // the tool that it must call
	closed  func() bool // whether it has; called with the mutex held
	// end records how the work ended, unless it was stopped or the failure is one for all agents.
	end func(status state.LaneStatus, note string) error
}

func (e *Engine) assign(a assignment) {
	options := e.conversationOptions(a.role, a.lane, a.spec)
	turn := conversation.Turn{
		Message: func(bool) (string, error) { return a.prompt, nil },
		Reminder: func() string {
			defer e.lock()()
			if a.closed() {
				return ""
			}
			return prompt("reminder.md", a.closing)
		},
	}
	e.job(a.lane, func(ctx context.Context) func() error {
		talk := conversation.New(ctx, options)
		defer talk.Close()
		words, err := talk.Run(ctx, turn)
		return func() error {
			switch {
			case err == nil && a.closed():
				return a.end(state.Finished, conversation.Head(words))
			case err == nil:
				return a.end(state.Stalled, conversation.Head(words))
			case conversation.IsOverBudget(err):
				return nil // advance halts if the lane has work left
			case stopsEveryLane(err):
				return err
			}
			return a.end(state.Failed, err.Error())
		}
	})
}

// stopsEveryLane tells an error that needs the user from one that ends only its own lane.
func stopsEveryLane(err error) bool {
	if failure, known := errors.AsType[*agent.Failure](err); known {
		return !slices.Contains([]agent.Cause{agent.Crashed, agent.Unavailable, agent.Refused, agent.Rejected}, failure.Cause)
	}
	return conversation.IsPause(err)
}

// runLanes starts the unfinished lanes, and halts if all are over and none succeeded.
func (e *Engine) runLanes(lanes []state.Lane, succeeded bool, assign func(state.Lane) assignment) error {
	for _, lane := range lanes {
		if lane.Status == state.Unfinished && e.jobs[lane.ID] == nil && e.affordable() {
			a := assign(lane)
			a.lane = lane.ID
			a.end = func(status state.LaneStatus, note string) error {
				return e.record(state.LaneEnded{Lane: lane.ID, Status: status, Note: note})
			}
			e.assign(a)
		}
	}
	if state.Open(lanes) == 0 && !succeeded {
		return fmt.Errorf("no agent finished (%s %s: %s); retry them, or choose a smaller size", lanes[0].ID, lanes[0].Status, clip(lanes[0].Note, 200))
	}
	return nil
}

// stopLanes ends the lanes' agents and leaves their work unfinished.
func (e *Engine) stopLanes() {
	for lane := range e.busyLanes() {
		if cancel := e.jobs[lane]; cancel != nil && lane != state.Lead {
			cancel()
		}
	}
}

// retryFailedLanes reopens the present phase's lanes that did not finish, other
// than those that the user stopped while the rest could go on.
func (e *Engine) retryFailedLanes() error {
	lanes := map[state.Phase][]state.Lane{state.Explore: e.state.Explorers, state.Design: e.state.Designers}[e.state.Phase()]
	hopeless := state.Open(lanes)+state.Succeeded(lanes) == 0
	for _, lane := range lanes {
		if hopeless || lane.Status == state.Failed {
			if err := e.record(state.LaneRetried{Lane: lane.ID}); err != nil {
				return err
			}
		}
	}
	return nil
}

// StopLane stops one explorer or designer. What it has found stays.
func (e *Engine) StopLane(id string) error {
	return e.command(func() error {
		if lane, ok := e.state.Lane(id); !ok || lane.Status != state.Unfinished {
			return fmt.Errorf("%s is not at work", id)
		}
		if cancel := e.jobs[id]; cancel != nil {
			cancel()
		}
		return e.record(state.LaneEnded{Lane: id, Status: state.Stopped})
	})
}

// RetryLane runs an explorer or a designer again, with a reply from the user that may be empty.
func (e *Engine) RetryLane(id, reply string) error {
	return e.command(func() error {
		if err := e.canRestaff(); err != nil {
			return err
		}
		if lane, ok := e.state.Lane(id); !ok || lane.Status == state.Unfinished {
			return fmt.Errorf("%s has not ended yet", id)
		}
		e.halt = nil
		return e.record(state.LaneRetried{Lane: id, Reply: reply})
	})
}

// restaff changes the size or the missions, and stops the lanes that this makes obsolete.
func (e *Engine) restaff(size state.Size, missions []string) error {
	before := slices.Concat(e.state.Explorers, e.state.Designers)
	if err := e.record(e.staffFor(size, e.state.Brief.Kind, missions)); err != nil {
		return err
	}
	for _, old := range before {
		if now, _ := e.state.Lane(old.ID); now.Mission != old.Mission && e.jobs[old.ID] != nil {
			e.jobs[old.ID]()
		}
	}
	e.halt = nil
	return nil
}

func (e *Engine) canRestaff() error {
	switch {
	case e.options.Roles == nil:
		return errNoAgent
	case e.state.Brief == nil:
		return errors.New("the size and the missions come at the end of an interview")
	case e.state.Executing:
		return errExecuting
	}
	return nil
}

var errExecuting = errors.New("the plan is being executed; go back to planning from the Execute tab first")
