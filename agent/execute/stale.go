package execute

import (
	"context"
	"time"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
)

// staleness is what a look at the tree found, and the verification that it is about.
type staleness struct {
	of      checkpoint.Checkpoint
	changed string
	inGit   bool
}

func (s staleness) about(v *state.Verification) (changed string, inGit bool) {
	if !v.Passed() || v.Tree != s.of {
		return "", false
	}
	return s.changed, s.inGit
}

// staleWatch notices that a file has changed since the verification passed.
type staleWatch struct{ *core }

// refresh brings Snapshot.Stale and InGit up to date.
func (s staleWatch) refresh(ctx context.Context) {
	w := s.work()
	if !w.Verification.Passed() {
		return
	}
	changed := w.Basis().StaleNow(ctx)
	inGit, known := w.IsInGit(ctx), s.status.snapshot()
	if ctx.Err() != nil || (changed == known.Stale && inGit == known.InGit) {
		return
	}
	s.status.change(func(m *moment) { m.stale = staleness{w.Verification.Tree, changed, inGit} })
}

// follow looks again and again while the run is idle. In a large tree it looks less often:
// it takes a twentieth of a processor at first, and a hundredth once the run has been idle for long.
func (s staleWatch) follow() {
	const fewest, most = 20, 100 // times as long as a look took, before the next
	ctx, wait, rests := s.jobs.Context(), time.Second, time.Duration(fewest)
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		start := time.Now()
		if now := s.status.snapshot(); now.Busy() || !now.Verification.Passed() {
			wait, rests = time.Second, fewest
			continue
		}
		s.refresh(ctx)
		wait = max(time.Second, rests*time.Since(start))
		rests = min(rests+2, most)
	}
}
