package job

import (
	"context"
	"maps"
	"slices"

	"ultraplan/agent/conversation"
)

// Result is how a job ended.
type Result struct {
	// Err is what the work returned.
	Err error
	// Stopped is why the work was cut short, or nil: the cause of its cancellation, or its panic.
	Stopped error
}

// Start runs work in the background, unless a job of that name is running or the core
// is closing, and reports whether it did. It needs the lock, and the work begins once that is released.
//
// However the work ends, end is called once, with the lock held, in the change that frees
// the name. An error of end halts, and so does a panic of the work.
func (c *Core) Start(name string, work func(context.Context) error, end func(Result) error) (started bool) {
	if c.Running(name) || c.Closing() {
		return false
	}
	ctx, cancel := context.WithCancelCause(c.ctx)
	c.jobs[name] = cancel
	c.Go(func() {
		defer cancel(nil)
		c.Read(func() {}) // so that nobody sees the work before the snapshot that tells of it
		var result Result
		fault := conversation.Recover(func() error {
			result.Err = work(ctx)
			return nil
		})
		c.Do(func() {
			delete(c.jobs, name)
			result.Stopped = context.Cause(ctx)
			if fault != nil {
				result.Stopped = fault
				c.HaltOn(fault)
			}
			c.HaltOn(end(result))
		})
	})
	return true
}

// Cancel asks a job to stop for a cause, which may be nil. The job runs until its work returns. It needs the lock.
func (c *Core) Cancel(name string, cause error) {
	if c.Running(name) {
		c.jobs[name](cause)
	}
}

// Running reports whether a job of that name has yet to end. It needs the lock.
func (c *Core) Running(name string) bool { return c.jobs[name] != nil }

// Names lists the running jobs, in no order. It needs the lock.
func (c *Core) Names() []string { return slices.Collect(maps.Keys(c.jobs)) }

// Go runs a goroutine that is no job, such as a watcher. Close waits for it, and a panic in it halts.
func (c *Core) Go(run func()) {
	c.goroutines.Go(func() {
		fault := conversation.Recover(func() error {
			run()
			return nil
		})
		if fault != nil {
			c.Update(func() error { return fault })
		}
	})
}
