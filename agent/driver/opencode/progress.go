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
		p.failure = nil
		clear(p.settled)
	})
}

func (p *progress) setBusy(busy bool) { p.change(func() { p.busy = busy }) }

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
	for ctx.Err() == nil {
		p.mu.Lock()
		done := !p.busy && (message == "" || p.settled[message])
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
