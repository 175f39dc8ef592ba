// Package job is what the planning and the execution engine stand on: one lock, named
// jobs in the background, the halt that waits for the user, and the questions put to them.
//
// An engine changes only inside Do, Try, Command or Update. Each ends by calling the
// engine's settle function, which starts what has fallen due and publishes the snapshot,
// and then signals the journal's readers. So no reader of a snapshot needs the lock.
package job

import (
	"context"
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
