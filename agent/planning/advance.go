package planning

import (
	"errors"
	"maps"
	"slices"

	"ultraplan/agent/job"
	"ultraplan/plan/state"
)

func (e *Engine) haltOn(err error) {
	if e.halt == nil {
		e.halt = job.HaltOf(err)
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
		if e.halt.Is(job.OverBudget) {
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
		e.halt = job.HaltOf(job.ErrInterrupted)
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
