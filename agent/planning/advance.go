package planning

import (
	"errors"
	"maps"
	"slices"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/plan/state"
)

// HaltKind is why the work has stopped.
type HaltKind int

// The kinds of halt. Retry goes on after any of them.
const (
	Faulted     HaltKind = iota // an agent or the disk failed
	LoggedOut                   // the agent cannot be used; the outline still can
	Limited                     // a rate or usage limit
	OverBudget                  // Retry allows the budget once more
	Interrupted                 // by the user
	Stalled                     // the lead would not call its closing tool; see State.Reply
	NoProgress                  // an agent's turn went round in circles
)

// Halt is a stop that waits for the user. Nothing new starts during one.
type Halt struct {
	Kind    HaltKind
	Message string
	Err     error // what caused it, if an error did
}

func (e *Engine) haltOn(err error) {
	if err == nil || e.halt != nil {
		return
	}
	e.halt = &Halt{Kind: Faulted, Message: err.Error(), Err: err}
	if conversation.IsOverBudget(err) {
		e.halt.Kind = OverBudget
	} else if conversation.IsPause(err) {
		e.halt.Kind = NoProgress
	}
	if failure, ok := errors.AsType[*agent.Failure](err); ok {
		switch failure.Cause {
		case agent.LoggedOut, agent.NotInstalled, agent.TooOld:
			e.halt.Kind = LoggedOut
		case agent.RateLimited:
			e.halt.Kind = Limited
		}
	}
}

// advance starts whatever the state calls for.
func (e *Engine) advance() error {
	if e.halt != nil || e.problem != nil {
		return nil
	}
	if ready := e.prepare(); !ready {
		return nil
	}
	if e.options.Roles == nil {
		return e.advanceAlone()
	}
	if err := e.advanceInterview(); err != nil {
		return err
	}
	e.prove()
	for _, step := range []func() error{e.advanceExplorers, e.advanceDesigners, e.advanceReview, e.advanceLead} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// affordable is asked before any agent is set to work. It halts the engine once the budget is reached.
func (e *Engine) affordable() bool {
	e.haltOn(e.options.Meter.Check())
	return e.halt == nil
}

// Retry goes on after a halt.
func (e *Engine) Retry() error {
	return e.command(func() error {
		if e.halt != nil && e.halt.Kind == OverBudget {
			e.options.Meter.Extend()
		}
		e.halt = nil
		return e.retryFailedLanes()
	})
}

// Interrupt stops every agent's turn. Nothing is lost, and Retry or a message goes on.
func (e *Engine) Interrupt() error {
	return e.command(func() error {
		if !e.working() {
			return errors.New("no agent is at work")
		}
		e.halt = &Halt{Kind: Interrupted, Message: "you interrupted the work"}
		e.stopAgents()
		return nil
	})
}

// stopAgents ends every turn, and keeps the lead's conversation open.
func (e *Engine) stopAgents() {
	e.stopLanes()
	e.interruptLead()
}

// working reports whether an agent is at work, rather than waiting for the user.
func (e *Engine) working() bool { return anyBusy(e.busyLanes()) }

func anyBusy(lanes map[string]bool) bool {
	return slices.Contains(slices.Collect(maps.Values(lanes)), true)
}

func (e *Engine) busyLanes() map[string]bool {
	busy := map[string]bool{state.Lead: e.leadInTurn() && e.state.Asking() == nil}
	for name := range e.jobs {
		_, isLane := e.state.Lane(name)
		reviewing := name == state.Reviewer && e.state.ReviewWanted
		if isLane || reviewing {
			busy[name] = true
		}
	}
	for _, waiting := range e.asks {
		busy[waiting.Lane] = false
	}
	return busy
}
