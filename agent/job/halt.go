package job

import (
	"errors"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
)

// Kind is why the work has stopped.
type Kind int

// The kinds of halt.
const (
	Faulted     Kind = iota // an agent or the disk failed
	LoggedOut               // the agent cannot be used
	Limited                 // a rate or usage limit
	OverBudget              // going on allows the budget once more
	Interrupted             // by the user
	Stalled                 // an agent would not call its closing tool
	NoProgress              // an agent's turn went round in circles
)

// The errors that make a halt Interrupted or Stalled. Either may be wrapped.
var (
	ErrInterrupted = errors.New("you interrupted the work")
	ErrStalled     = errors.New("stopped without calling")
)

// Halt is a stop that waits for the user. It never changes, so a new pointer is a new halt.
type Halt struct {
	Kind    Kind
	Message string
	Err     error // the cause; never nil
}

// HaltOf is the halt that an error causes, or nil for no error.
func HaltOf(err error) *Halt {
	if err == nil {
		return nil
	}
	return &Halt{Kind: kindOf(err), Message: err.Error(), Err: err}
}

func kindOf(err error) Kind {
	if failure, ofAgent := errors.AsType[*agent.Failure](err); ofAgent {
		switch failure.Cause {
		case agent.LoggedOut, agent.NotInstalled, agent.TooOld:
			return LoggedOut
		case agent.RateLimited:
			return Limited
		}
	}
	switch {
	case errors.Is(err, ErrInterrupted):
		return Interrupted
	case errors.Is(err, ErrStalled):
		return Stalled
	case conversation.IsOverBudget(err):
		return OverBudget
	case conversation.IsPause(err):
		return NoProgress
	}
	return Faulted
}

// Is reports whether there is a halt, and it is of that kind.
func (h *Halt) Is(kind Kind) bool { return h != nil && h.Kind == kind }

// Cause is the halt's error, or nil if there is no halt.
func (h *Halt) Cause() error {
	if h == nil {
		return nil
	}
	return h.Err
}

// Halt is the present halt, or nil. It needs the lock.
func (c *Core) Halt() *Halt { return c.halt }

// HaltOn halts for an error, unless that is nil or an earlier halt stands. It cancels no job, and needs the lock.
func (c *Core) HaltOn(err error) {
	if c.halt == nil {
		c.halt = HaltOf(err)
	}
}

// ClearHalt ends the halt, and leaves the budget as it is. It needs the lock.
func (c *Core) ClearHalt() { c.halt = nil }

// GoOn ends the halt at the user's wish, which allows a budget that was reached once more. It needs the lock.
func (c *Core) GoOn() {
	if c.halt.Is(OverBudget) {
		c.meter.Extend()
	}
	c.halt = nil
}
