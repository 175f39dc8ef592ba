package feed

import (
	"context"
	"time"
)

// How long an agent may be silent. Time spent waiting for this program, and so for
// a person, never counts.
const (
	// Startup is for an agent to become ready.
	Startup = 2 * time.Minute

	// working is for a turn. An agent shows nothing of a long thought, and drops a dead stream itself.
	working  = 30 * time.Minute
	stopping = 20 * time.Second // after an interrupt
	// catchUp is added to each, since it may be this program that was suspended.
	catchUp = 3 * time.Second
)

// How much an agent may write between two tool calls. No model comes near either.
const (
	maxSaid  = 4 << 20
	maxHeard = 128 << 20
)

// Heard notes a sign of life of that many bytes.
func (f *Feed) Heard(bytes int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.turn != nil {
		f.turn.heard += bytes
		f.watch()
	}
}

// Serve marks the agent as waiting for this program until done is called. The
// context ends with the call, and at once with the turn; outside a turn it has ended already.
func (f *Feed) Serve(call context.Context) (_ context.Context, done func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.turn == nil || f.turn.ctx.Err() != nil || call.Err() != nil {
		ended, cancel := context.WithCancel(call)
		cancel()
		return ended, cancel
	}
	ctx, cancel := context.WithCancel(f.turn.ctx)
	unlink := context.AfterFunc(call, cancel)
	f.waits++
	f.watch()
	return ctx, func() {
		unlink()
		cancel()
		f.mu.Lock()
		defer f.mu.Unlock()
		f.waits--
		f.watch()
	}
}

// watch applies the limits to the open turn, and restarts its clock.
func (f *Feed) watch() {
	t := f.turn
	if t == nil {
		return
	}
	if t.said > maxSaid || t.heard > maxHeard {
		f.close(f.program.Flooded())
		return
	}
	limit := working
	if t.ctx.Err() != nil {
		limit = stopping
	}
	if t.silence != nil {
		t.silence.Stop()
	}
	var timer *time.Timer
	suspected := false
	timer = time.AfterFunc(limit, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		switch {
		case f.turn != t || t.silence != timer || f.waits > 0:
		case suspected:
			f.close(f.program.Silent(limit))
		default:
			suspected = true
			timer.Reset(catchUp)
		}
	})
	t.silence = timer
}
