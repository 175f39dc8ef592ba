package feed

import "context"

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
	f.hold(ctx, endPatience, func() bool { return f.turn != nil && f.turn.answer.closes && len(f.turn.calls) > 0 })
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.turn == nil {
		return false
	}
	latest := f.turn.answer
	f.turn.answer = answer{}
	return latest.closes && !latest.failed
}
