package planning

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/plan/state"
)

// lanes runs the agents that work beside the lead, each for one assignment.
type lanes struct {
	core  *core
	crew  *crew
	reach *reach
}

// assignment is the work of an explorer, a designer or the reviewer.
type assignment struct {
	role    state.Role
	system  string // the name of its system prompt
	tools   []agent.Tool
	prompt  string
	cited   func() []agent.Citation // may be nil; called without the lock
	closing string                  // the tool that it must call
	closed  func() bool             // whether it has; called with the lock held
}

// start sets a lane to work. End records how that ended, unless it was stopped or the failure is one for all agents.
func (l *lanes) start(lane string, a assignment, end func(status state.LaneStatus, note string) error) {
	options := l.crew.conversationOptions(a.role, lane, l.crew.spec(a.role, a.system, a.tools...))
	options.OnStart = func(_ string, account agent.Account) error {
		l.core.Read(func() { l.crew.cheaper[a.role] = account.Cheaper })
		return nil
	}
	turn := conversation.Turn{
		Message: func(bool) (string, error) { return a.prompt, nil },
		Cited:   a.cited,
		Reminder: func() (reminder string) {
			l.core.Read(func() {
				if !a.closed() {
					reminder = prompt("reminder.md", a.closing)
				}
			})
			return reminder
		},
	}
	work := func(ctx context.Context) (string, error) {
		talk := conversation.New(ctx, options)
		defer talk.Close()
		return talk.Run(ctx, turn)
	}
	startJob(l.core, lane, work, func(words string, err error) error {
		switch {
		case err == nil && a.closed():
			return end(state.Finished, conversation.Head(words))
		case err == nil:
			return end(state.Stalled, conversation.Head(words))
		case conversation.IsOverBudget(err):
			return nil // advance halts if the lane has work left
		case stopsEveryLane(err):
			return err
		}
		return end(state.Failed, err.Error())
	})
}

// stopsEveryLane tells an error that needs the user from one that ends only its own lane.
func stopsEveryLane(err error) bool {
	if failure, known := errors.AsType[*agent.Failure](err); known {
		return !slices.Contains([]agent.Cause{agent.Crashed, agent.Unavailable, agent.Refused, agent.Rejected}, failure.Cause)
	}
	return conversation.IsPause(err)
}

// run starts the unfinished lanes of a phase, and fails if all are over and none succeeded.
func (l *lanes) run(staff []state.Lane, succeeded bool, assign func(state.Lane) assignment) error {
	for _, lane := range staff {
		due := lane.Status == state.Unfinished && !l.core.Running(lane.ID)
		if due && l.crew.affordable() {
			l.start(lane.ID, assign(lane), func(status state.LaneStatus, note string) error {
				return l.core.record(state.LaneEnded{Lane: lane.ID, Status: status, Note: note})
			})
		}
	}
	if state.Open(staff) == 0 && !succeeded {
		first := staff[0]
		return fmt.Errorf("no agent finished (%s %s: %s); retry them, or choose a smaller size", first.ID, first.Status, clip(first.Note, 200))
	}
	return nil
}

// running names the lanes beside the lead that have work in hand. A reviewer who has given a verdict has none.
func (l *lanes) running() []string {
	s := l.core.now()
	return slices.DeleteFunc(l.core.Names(), func(name string) bool {
		_, staffed := s.Lane(name)
		reviewing := name == state.Reviewer && s.ReviewWanted
		return !staffed && !reviewing
	})
}

// busy says of each lane, and of the lead, whether it is at work rather than waiting for the user.
func (l *lanes) busy() map[string]bool {
	busy := map[string]bool{state.Lead: l.core.Running(state.Lead) && l.core.now().Asking() == nil}
	for _, lane := range l.running() {
		busy[lane] = true
	}
	for _, waiting := range l.reach.asks.Waiting() {
		busy[waiting.Lane] = false
	}
	return busy
}

// working reports whether any agent is busy.
func (l *lanes) working() bool { return anyBusy(l.busy()) }

func anyBusy(busy map[string]bool) bool {
	return slices.Contains(slices.Collect(maps.Values(busy)), true)
}

// stopAll ends the lanes' agents and leaves their work unfinished.
func (l *lanes) stopAll() {
	for _, lane := range l.running() {
		l.core.Cancel(lane, nil)
	}
}

func (l *lanes) stop(id string) error {
	if lane, staffed := l.core.now().Lane(id); !staffed || lane.Status != state.Unfinished {
		return fmt.Errorf("%s is not at work", id)
	}
	l.core.Cancel(id, nil)
	return l.core.record(state.LaneEnded{Lane: id, Status: state.Stopped})
}

func (l *lanes) retry(id, reply string) error {
	if lane, staffed := l.core.now().Lane(id); !staffed || lane.Status == state.Unfinished {
		return fmt.Errorf("%s has not ended yet", id)
	}
	l.core.ClearHalt()
	return l.core.record(state.LaneRetried{Lane: id, Reply: reply})
}

// retryFailed reopens the present phase's lanes that did not finish, other
// than those that the user stopped while the rest could go on.
func (l *lanes) retryFailed() error {
	var staff []state.Lane
	switch s := l.core.now(); s.Phase() {
	case state.Explore:
		staff = s.Explorers
	case state.Design:
		staff = s.Designers
	}
	hopeless := state.Open(staff)+state.Succeeded(staff) == 0
	for _, lane := range staff {
		if hopeless || lane.Status == state.Failed {
			if err := l.core.record(state.LaneRetried{Lane: lane.ID}); err != nil {
				return err
			}
		}
	}
	return nil
}
