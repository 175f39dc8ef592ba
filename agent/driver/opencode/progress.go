package opencode

import (
	"context"
	"sync"

	"ultraplan/agent"
)

// progress is how far the event stream has come with a turn.
type progress struct {
	mu      sync.Mutex
	changed chan struct{}   // closed and replaced at each change
	busy    bool            // opencode is at work, or has not said otherwise since the turn began
	unpaid  bool            // a request has made a call, and its cost is yet to come
	settled map[string]bool // the IDs of the messages that it is done with
	failure *agent.Failure  // of the latest request
}

func newProgress() *progress {
	return &progress{changed: make(chan struct{}), settled: map[string]bool{}}
}

func (p *progress) change(do func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	do()
	close(p.changed)
	p.changed = make(chan struct{})
}

func (p *progress) beginTurn() {
	p.change(func() {
		p.busy = true
		p.unpaid = false
		p.failure = nil
		clear(p.settled)
	})
}

func (p *progress) setBusy(busy bool) { p.change(func() { p.busy = busy }) }

func (p *progress) setUnpaid(unpaid bool) { p.change(func() { p.unpaid = unpaid }) }

func (p *progress) settle(message string) { p.change(func() { p.settled[message] = true }) }

func (p *progress) setFailure(failure *agent.Failure) { p.change(func() { p.failure = failure }) }

func (p *progress) lastFailure() *agent.Failure {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failure
}

func (p *progress) idle() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !p.busy
}

// await returns once opencode is idle and done with a message, or with "" merely idle, or when ctx ends.
func (p *progress) await(ctx context.Context, message string) {
	p.until(ctx, func() bool { return !p.busy && (message == "" || p.settled[message]) })
}

// awaitCost returns once the cost of the latest request has been reported, or when ctx ends.
func (p *progress) awaitCost(ctx context.Context) {
	p.until(ctx, func() bool { return !p.unpaid })
}

// until tests its condition under the lock.
func (p *progress) until(ctx context.Context, reached func() bool) {
	for ctx.Err() == nil {
		p.mu.Lock()
		done := reached()
		changed := p.changed
		p.mu.Unlock()
		if done {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}
