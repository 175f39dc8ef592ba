package planning

import (
	"context"
	"errors"
	"syscall"
)

// gate is the way of every host tool into the engine.
type gate struct {
	core       *core
	file       *planFile
	stopAgents func()
}

// call takes the lock and runs a tool's change. A call whose turn or lane was stopped changes
// nothing. While plan.md is missing it waits, since git may be about to bring that back.
func (g *gate) call(ctx context.Context, change func() (string, error)) (result string, err error) {
	g.file.waitOut(ctx, errSaving, ErrPlanMissing)
	err = g.file.command(func() (err error) {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		result, err = change()
		return err
	})
	// A model can do nothing about the disk, so the work stops and the user is told.
	if _, ofDisk := errors.AsType[syscall.Errno](err); ofDisk {
		g.core.Update(func() error {
			g.stopAgents()
			return err
		})
	}
	return result, err
}
