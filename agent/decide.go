package agent

import (
	"cmp"
	"context"
)

// Decide asks the Judge. With no Judge, or once ctx has ended, the call is refused.
func (g Grant) Decide(ctx context.Context, call Call) Verdict {
	var verdict Verdict
	if g.Judge != nil {
		verdict = g.Judge(ctx, call)
	}
	if verdict.Allow && ctx.Err() == nil {
		return Verdict{Allow: true}
	}
	return Verdict{Reason: cmp.Or(verdict.Reason, "This call was not permitted.")}
}
