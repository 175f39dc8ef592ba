package conversation

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"ultraplan/agent"
)

// resetMargin is waited beyond a limit's reset, since the service's clock is not ours.
const resetMargin = 5 * time.Second

// usageWaits are the waits for a usage limit among the conversations that share a Meter.
type usageWaits struct {
	wanted atomic.Bool
	open   sync.Map // of each *usageWait
}

type usageWait struct {
	until time.Time
	stop  context.CancelFunc
}

func (w *usageWaits) all(yield func(*usageWait) bool) {
	w.open.Range(func(wait, _ any) bool { return yield(wait.(*usageWait)) })
}

// WaitForLimits has every conversation of the meter wait out a usage limit that says when it lifts.
func (m *Meter) WaitForLimits(wanted bool) { m.waits.wanted.Store(wanted) }

// LimitedUntil is when the first conversation that waits out a usage limit goes on, or zero if none waits.
func (m *Meter) LimitedUntil() (until time.Time) {
	for wait := range m.waits.all {
		if until.IsZero() || wait.until.Before(until) {
			until = wait.until
		}
	}
	return until
}

// StopWaiting ends the waits under way. Their turns fail with the limit, and can be tried again.
func (m *Meter) StopWaiting() {
	for wait := range m.waits.all {
		wait.stop()
	}
}

// isUsageLimit tells a limit that lifts later from one that a few tries outlast.
func isUsageLimit(failure *agent.Failure) bool {
	return failure.Cause == agent.RateLimited && time.Until(failure.ResetAt) > longestWait
}

// waitOut reports whether it has waited until a usage limit lifted.
func (c *Conversation) waitOut(ctx context.Context, failure *agent.Failure) bool {
	meter := c.options.Meter
	// Without its monotonic reading the time is the wall clock's, which runs on while a laptop sleeps.
	until := failure.ResetAt.Add(resetMargin).Round(0)
	if deadline, bounded := ctx.Deadline(); (bounded && deadline.Before(until)) || !meter.waits.wanted.Load() {
		return false
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	wait := &usageWait{until: until, stop: stop}
	meter.waits.open.Store(wait, true)
	defer meter.journal.Signal()
	defer meter.waits.open.Delete(wait)
	if c.options.OnLimit != nil {
		defer c.options.OnLimit()()
	}
	c.options.Log.Add(Warning, fmt.Sprintf("A usage limit is reached. Waiting until %s.", Clock(until)))
	meter.journal.Signal()
	for time.Now().Before(until) {
		select {
		case <-time.After(min(time.Until(until), 10*time.Second)):
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// Clock spells a time to come, with its day if that is in doubt.
func Clock(at time.Time) string {
	if time.Until(at) > 12*time.Hour {
		return at.Local().Format("Mon 15:04")
	}
	return at.Local().Format("15:04")
}
