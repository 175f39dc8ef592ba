package frame

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"
)

// This file runs work in the background. What follows that work is called where state may change.

// callback carries the end of such work back into the frame's Update.
type callback func()

// later hands Bubble Tea a command once the present key or message is dealt with.
func (h *Host) later(cmd tea.Cmd) { h.pending = append(h.pending, cmd) }

// TakePending gives what has been started since the last call, for Bubble Tea to run.
func (h *Host) TakePending() tea.Cmd {
	pending := h.pending
	h.pending = nil
	return tea.Batch(pending...)
}

// Quit ends the screen.
func (h *Host) Quit() { h.later(tea.Quit) }

// Do runs slow work that has no result, and then done.
func (h *Host) Do(work, done func()) {
	h.later(func() tea.Msg {
		work()
		return callback(done)
	})
}

// Go runs slow work, and then done.
func Go[T any](h *Host, work func() (T, error), done func(T, error)) {
	var result T
	var err error
	h.Do(func() { result, err = work() }, func() { done(result, err) })
}

// burstGap is the least time between two redraws for a burst of changes.
const burstGap = 25 * time.Millisecond

// Follow calls changed after each signal until changes is closed or ctx ends. The first signal of a burst is passed on at once.
func (h *Host) Follow(ctx context.Context, changes <-chan struct{}, changed func()) {
	quietUntil := time.Now().Add(burstGap)
	open := false
	h.Do(func() {
		select {
		case _, open = <-changes:
			time.Sleep(time.Until(quietUntil))
		case <-ctx.Done():
		}
	}, func() {
		if open && ctx.Err() == nil {
			changed()
			h.Follow(ctx, changes, changed)
		}
	})
}

// Redraw has the screen refreshed after each signal, until ctx ends.
func (h *Host) Redraw(ctx context.Context, changes <-chan struct{}) {
	h.Follow(ctx, changes, func() {})
}
