package feed

import (
	"context"
	"time"

	"ultraplan/agent"
)

const (
	// readerPatience is how long an agent is held for a reader that has stopped reading.
	readerPatience = 5 * time.Second
	// endPatience is how long a call is held from an agent that wants its answer before it stops.
	endPatience = 2 * time.Second
)

// Expect announces events that a driver has yet to ask its agent for. AwaitReader
// waits until done is called, once they are emitted.
func (f *Feed) Expect() (done func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.unread++
	return f.markRead
}

func (f *Feed) markRead() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.unread--
	f.changed.Broadcast()
}

// AwaitReader returns when the reader has handled every event so far, or when ctx
// ends. A driver calls it before it lets its agent go on, so that a reader who
// interrupts at a cost or a call is never outrun.
func (f *Feed) AwaitReader(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, readerPatience)
	defer cancel()
	unread := func() bool { return f.unread > 0 }
	f.hold(ctx, readerPatience, unread)
	f.Emit(agent.Held{}) // a reader that takes this is done with the event before
	f.hold(ctx, readerPatience, unread)
}

// AwaitEnd returns when a turn that was interrupted has ended, or when ctx does.
func (f *Feed) AwaitEnd(ctx context.Context) {
	f.hold(ctx, endPatience, func() bool { return f.turn != nil && f.turn.ctx.Err() != nil })
}

// hold waits while a condition, which is tested under the lock, is true.
func (f *Feed) hold(ctx context.Context, patience time.Duration, waiting func() bool) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.changed.Broadcast()
	})()
	f.mu.Lock()
	defer f.mu.Unlock()
	for waiting() && ctx.Err() == nil {
		f.changed.Wait()
	}
}
