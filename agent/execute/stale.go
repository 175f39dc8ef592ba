package execute

import (
	"context"
	"time"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
)

// This file notices that a file has changed since the verification passed.

// staleness is what a look at the tree found, and the verification that it is about.
type staleness struct {
	of      checkpoint.Checkpoint
	changed string
}

func (s staleness) about(v *state.Verification) string {
	if !v.Passed() || v.Tree != s.of {
		return ""
	}
	return s.changed
}

// lookForStale brings Snapshot.Stale up to date.
func (r *Run) lookForStale(ctx context.Context) {
	w := r.Work()
	changed := w.StaleNow(ctx)
	if ctx.Err() != nil || !w.Verification.Passed() {
		return
	}
	if found := (staleness{w.Verification.Tree, changed}); found.changed != r.idle().Stale {
		r.with(func() { r.stale = found })
	}
}

// followStale looks again and again while the run is idle. In a large tree it looks less often:
// it takes a twentieth of a processor at first, and a hundredth once the run has been idle for long.
func (r *Run) followStale() {
	const fewest, most = 20, 100 // times as long as a look took, before the next
	for wait, rests := time.Second, time.Duration(fewest); ; {
		select {
		case <-r.ctx.Done():
			return
		case <-time.After(wait):
		}
		start := time.Now()
		r.mu.Lock()
		due := r.activity == nil && r.history.Verification.Passed()
		r.mu.Unlock()
		if !due {
			wait, rests = time.Second, fewest
			continue
		}
		r.lookForStale(r.ctx)
		wait = max(time.Second, rests*time.Since(start))
		rests = min(rests+2, most)
	}
}

// Verified reports whether the verification has passed on the files as they are now.
func (s Snapshot) Verified() bool { return s.Verification.Passed() && s.Stale == "" }
