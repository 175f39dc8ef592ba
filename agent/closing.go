package agent

import "context"

// This file has closing tools: host tools whose success ends the turn, so that no
// request is made only to show the model their result. It gets that with the next message.

type endingKey struct{}

// EndTurn makes the call of a host tool, whose context is ctx, a closing one if it succeeds.
// The model is asked again all the same if another call of its answer fails, or a message waits.
func EndTurn(ctx context.Context) {
	if closes, heeded := ctx.Value(endingKey{}).(*bool); heeded {
		*closes = true
	}
}

// ForCall gives the context of one call of a host tool. Once the call is over,
// closes says whether it called EndTurn.
func ForCall(ctx context.Context) (_ context.Context, closes *bool) {
	closes = new(bool)
	return context.WithValue(ctx, endingKey{}, closes), closes
}
