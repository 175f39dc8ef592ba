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
	f.mu.Change(func() { f.unread++ })
	return f.markRead
}

func (f *Feed) markRead() { f.mu.Change(func() { f.unread-- }) }

// AwaitReader returns when the reader has handled every event so far, or when ctx
// ends. A driver calls it before it lets its agent go on, so that a reader who
// interrupts at a cost or a call is never outrun.
func (f *Feed) AwaitReader(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, readerPatience)
	defer cancel()
	allRead := func() bool { return f.unread <= 0 }
	f.mu.Await(ctx, allRead)
	f.Emit(agent.Held{}) // a reader that takes this is done with the event before
	f.mu.Await(ctx, allRead)
}

// AwaitEnd returns when a turn that was interrupted has ended, or when ctx does.
func (f *Feed) AwaitEnd(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, endPatience)
	defer cancel()
	f.mu.Await(ctx, f.undisturbed)
}

// answer is what is known of the calls since a driver last asked EndsHere.
type answer struct {
	calls  []string
	failed bool
	closes bool
}

// EndAfterCalls notes that the latest answer has made a closing call.
func (f *Feed) EndAfterCalls() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.turn != nil {
		f.turn.answer.closes = true
	}
}

// EndsHere reports whether the latest answer made a closing call, and no call of it
// failed. A driver asks once before each request, while it holds its agent.
func (f *Feed) EndsHere(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, endPatience)
	defer cancel()
	f.mu.Await(ctx, func() bool { return f.turn == nil || !f.turn.answer.closes || len(f.turn.calls) == 0 })
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.turn == nil {
		return false
	}
	latest := f.turn.answer
	f.turn.answer = answer{}
	return latest.closes && !latest.failed
}
