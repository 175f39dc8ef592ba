// Package job is what the planning and the execution engine stand on: one lock, named
// jobs in the background, the halt that waits for the user, and the questions put to them.
//
// An engine changes only inside Do, Try, Command or Update. Each ends by calling the
// engine's settle function, which starts what has fallen due and publishes the snapshot,
// and then signals the journal's readers. So no reader of a snapshot needs the lock.
package job

import (
	"context"
	"maps"
	"slices"
	"sync"

	"ultraplan/agent/conversation"
	"ultraplan/plan/journal"
)

// Core is the part of an engine that all of its owners share.
type Core struct {
	journal *journal.Journal
	meter   *conversation.Meter
	settle  func()

	ctx        context.Context
	cancel     context.CancelFunc
	goroutines sync.WaitGroup

	mu   sync.Mutex
	jobs map[string]context.CancelCauseFunc
	halt *Halt
}

// New makes a core that lasts until Close or the end of the journal's lease.
// It calls settle after each change, with the lock still held, and also while closing.
func New(j *journal.Journal, meter *conversation.Meter, settle func()) *Core {
	c := &Core{journal: j, meter: meter, settle: settle, jobs: map[string]context.CancelCauseFunc{}}
	c.ctx, c.cancel = context.WithCancel(j.Context())
	return c
}

// Context ends when the core begins to close.
func (c *Core) Context() context.Context { return c.ctx }

// Closing reports whether the Context has ended.
func (c *Core) Closing() bool { return c.ctx.Err() != nil }

// Close cancels every job, and returns once all goroutines have ended. It may be called twice.
func (c *Core) Close() {
	c.Read(c.cancel)
	c.goroutines.Wait()
}

// Read runs look with the lock held. It publishes nothing, so look must change nothing that is shown.
func (c *Core) Read(look func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	look()
}

// Do runs a change with the lock held, settles, and signals.
func (c *Core) Do(change func()) {
	defer c.journal.Signal()
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	c.settle()
}

// Try makes a change that can fail, and returns its error.
func (c *Core) Try(change func() error) (err error) {
	c.Do(func() { err = change() })
	return err
}

// Command makes a change that someone has asked for. A core that is closing refuses it with journal.ErrClosed.
func (c *Core) Command(change func() error) error {
	return c.Try(func() error {
		if c.Closing() {
			return journal.ErrClosed
		}
		return change()
	})
}

// Update makes a change for background work, and halts on its error. A core that is closing drops it.
func (c *Core) Update(change func() error) {
	c.Do(func() {
		if !c.Closing() {
			c.HaltOn(change())
		}
	})
}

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
