package cli

import (
	"cmp"
	"context"
	"errors"

	"ultraplan/plan/journal"
)

const (
	exitFailed      = 1
	exitBadInput    = 2
	exitInterrupted = 130
)

// errReported ends a command with exit code 1 after it has printed why.
var errReported = errors.New("reported")

type inputError struct{ error }

func (e inputError) Unwrap() error { return e.error }

// badInput marks wrong usage or unreadable input, which exit with 2. It keeps nil.
func badInput(err error) error {
	if err == nil {
		return nil
	}
	return inputError{err}
}

// finish is the one place that prints an error and picks the exit code.
func (c *console) finish(err error) int {
	if c.unwritten != nil {
		c.warn("ultraplan: the result could not be written: %v", c.unwritten)
		err = cmp.Or(err, errReported)
	}
	switch {
	case err == nil:
		return 0
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	case errors.Is(err, errReported):
		return exitFailed
	}
	c.warn("ultraplan: %v", err)
	_, marked := errors.AsType[inputError](err)
	if _, unreadable := errors.AsType[journal.Unreadable](err); marked || unreadable {
		return exitBadInput
	}
	return exitFailed
}
