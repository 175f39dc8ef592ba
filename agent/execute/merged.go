package execute

import (
	"context"
	"time"

	"ultraplan/agent/conversation"
	"ultraplan/plan/state"
)

// VerifyMerged runs the plan's commands on the files as they are now, with other commits merged
// into them, and waits for that. It records nothing, since the merge may be taken back.
func (r *Run) VerifyMerged(ctx context.Context) (v *state.Verification, err error) {
	err = r.exclusively("Verifying the merged code", func(own context.Context) error {
		own, cancel := context.WithCancel(own)
		defer cancel()
		defer context.AfterFunc(ctx, cancel)()
		if err := r.intact(); err != nil {
			return err
		}
		r.log.Add(conversation.Heading, "Verification of the merged code")
		v = &state.Verification{At: time.Now(), Sandboxed: r.job.Sandbox.VerifiesInside()}
		return r.runCommands(own, v)
	})
	return v, err
}
