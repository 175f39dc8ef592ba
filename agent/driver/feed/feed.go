// Package feed carries a session's events to their reader, and watches each turn
// for an agent that hangs or floods.
package feed

import (
	"context"
	"slices"
	"sync"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/fault"
)

// Feed is the state that the sessions of all agents share. No method but
// AwaitReader waits for the reader.
type Feed struct {
	program fault.Program
	events  chan agent.Event
	life    context.Context
	end     context.CancelFunc

	mu     Monitor
	queue  []agent.Event
	unread int // events that are queued or expected
	turns  int // begun so far
	closed bool
	turn   *turn // nil between turns
	waits  int   // calls that the agent is waiting on this program for
}

type turn struct {
	ctx     context.Context
	cancel  context.CancelFunc
	silence *time.Timer
	calls   []string // started and not ended
	answer  answer
	said    int
	heard   int
}

// New opens a feed, which closes when ctx ends.
func New(ctx context.Context, program fault.Program) *Feed {
	f := &Feed{program: program, events: make(chan agent.Event)}
	f.life, f.end = context.WithCancel(ctx)
	context.AfterFunc(f.life, func() { f.Close(nil) })
	go f.deliver()
	return f
}

// Events is for Session.Events.
func (f *Feed) Events() <-chan agent.Event { return f.events }

// Life ends when the feed closes.
func (f *Feed) Life() context.Context { return f.life }

func (f *Feed) deliver() {
	defer close(f.events)
	for {
		f.mu.Await(context.Background(), func() bool { return len(f.queue) > 0 || f.closed })
		f.mu.Lock()
		batch := f.queue
		f.queue = nil
		f.mu.Unlock()
		if len(batch) == 0 {
			return
		}
		for _, event := range batch {
			f.events <- event
			f.markRead()
		}
	}
}

func (f *Feed) push(event agent.Event) {
	if !f.closed {
		f.queue = append(f.queue, event)
		f.unread++
		f.mu.Wake()
	}
}

// Emit reports an event of the open turn, other than Spent, Compacted and TurnEnded. The end
// of a call whose start was not reported is dropped.
func (f *Feed) Emit(event agent.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	t := f.turn
	if t == nil {
		return
	}
	switch event := event.(type) {
	case agent.Text:
		t.said += len(event.Delta)
	case agent.ToolStarted:
		t.calls = append(t.calls, event.Call.ID)
		t.answer.calls = append(t.answer.calls, event.Call.ID)
		t.said, t.heard = 0, 0
	case agent.ToolEnded:
		i := slices.Index(t.calls, event.ID)
		if i < 0 {
			return
		}
		t.calls = slices.Delete(t.calls, i, i+1)
		if event.Failed && slices.Contains(t.answer.calls, event.ID) {
			t.answer.failed = true
		}
	}
	f.push(event)
	f.watch()
}

// Report reports Spent or Compacted, in a turn or not.
func (f *Feed) Report(event agent.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if event != (agent.Spent{}) {
		f.push(event)
	}
}

// undisturbed reports whether no interrupted turn has yet to end. It needs the lock.
func (f *Feed) undisturbed() bool { return f.turn == nil || f.turn.ctx.Err() == nil }

// Begin opens a turn, unless one is open. It fails once the feed is closed. A turn that was
// interrupted ends first: the session's lock, which the caller holds, is let go for that long.
func (f *Feed) Begin(held sync.Locker) error {
	for f.Interrupted() {
		held.Unlock()
		f.mu.Await(context.Background(), f.undisturbed)
		held.Lock()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return f.program.Crashed("its session is over")
	}
	if f.turn == nil {
		f.turns++
		f.turn = &turn{}
		f.turn.ctx, f.turn.cancel = context.WithCancel(f.life)
		f.watch()
	}
	return nil
}

// Turns is for Session.Turns.
func (f *Feed) Turns() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.turns
}

// Interrupt cancels the calls of the open turn, and reports whether there is one.
func (f *Feed) Interrupt() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.turn != nil {
		f.turn.cancel()
		f.watch()
	}
	return f.turn != nil
}

// Interrupted reports whether the open turn was interrupted.
func (f *Feed) Interrupted() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return !f.undisturbed()
}

// End closes the open turn, if there is one.
func (f *Feed) End(ended agent.TurnEnded) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.turn != nil {
		f.endTurn(ended)
	}
}

func (f *Feed) endTurn(ended agent.TurnEnded) {
	if t := f.turn; t != nil {
		t.cancel()
		t.silence.Stop()
		for _, id := range t.calls {
			f.push(agent.ToolEnded{ID: id, Output: "interrupted", Failed: true})
		}
	}
	f.turn = nil
	f.push(ended)
}

// Close ends the session, with the failure that killed it if any. Only the first call counts.
func (f *Feed) Close(failure *agent.Failure) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.close(failure)
}

func (f *Feed) close(failure *agent.Failure) {
	if f.life.Err() != nil {
		failure = nil // it was stopped on purpose, and what follows from that is no news
	}
	if f.turn != nil || failure != nil {
		f.endTurn(agent.TurnEnded{Interrupted: failure == nil, Failure: failure})
	}
	f.closed = true
	f.mu.Wake()
	f.end()
}
