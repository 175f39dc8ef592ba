package frame

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"
)

// callback carries the end of a command back into the frame's Update.
type callback func() tea.Cmd

// Go runs slow work in the background, and then done where state may change.
func Go[T any](work func() (T, error), done func(T, error) tea.Cmd) tea.Cmd {
	return func() tea.Msg {
		result, err := work()
		return callback(func() tea.Cmd { return done(result, err) })
	}
}

// Do runs slow work that has no result in the background, and then done where state may change.
func Do(work func(), done func() tea.Cmd) tea.Cmd {
	return func() tea.Msg {
		work()
		return callback(done)
	}
}

// burstGap is the least time between two redraws for a burst of changes.
const burstGap = 25 * time.Millisecond

// Follow calls changed, where state may change, after each signal until changes is
// closed or ctx ends. The first signal of a burst is passed on at once.
func Follow(ctx context.Context, changes <-chan struct{}, changed func() tea.Cmd) tea.Cmd {
	var last time.Time
	wait := func() (open bool, _ error) {
		select {
		case _, open = <-changes:
			time.Sleep(time.Until(last.Add(burstGap)))
			last = time.Now()
		case <-ctx.Done():
		}
		return open, nil
	}
	var next tea.Cmd
	next = Go(wait, func(open bool, _ error) tea.Cmd {
		if !open || ctx.Err() != nil {
			return nil
		}
		return tea.Batch(changed(), next)
	})
	return next
}

// Redraw has the screen refreshed after each signal, until ctx ends.
func Redraw(ctx context.Context, changes <-chan struct{}) tea.Cmd {
	return Follow(ctx, changes, func() tea.Cmd { return nil })
}
