package execute

import (
	"cmp"
	"context"
)

// This file has the order of the work. All of it runs as the activity.

// carryOut does the open steps in order, then any follow-ups, and then verifies.
func (r *Run) carryOut(ctx context.Context) error {
	for {
		list, err := r.list.sync()
		if err != nil {
			return err
		}
		if list.next() == 0 {
			return r.finish(ctx)
		}
		if r.job.Agent == nil {
			return errNoAgent
		}
		goOn, err := r.steps.do(ctx, list.next())
		if !goOn {
			return err
		}
	}
}

// finish is the work that comes once no step is open.
func (r *Run) finish(ctx context.Context) error {
	followedUp := false
	for r.job.Agent != nil && owesFollowUp(r.execution()) {
		if err := r.steps.followUp(ctx); err != nil {
			return err
		}
		followedUp = true
	}
	if followedUp && r.execution().Verification != nil {
		r.stale.refresh(ctx)
		if r.status.snapshot().Stale == "" {
			return r.prover.proveIfDue(ctx) // no file has changed
		}
	}
	err := r.verify(ctx)
	for err == nil && r.fixesUnasked() {
		err = r.fix(ctx)
	}
	return err
}

func (r *Run) fixesUnasked() bool {
	s := r.status.snapshot()
	fixable := s.Verification.Failed() && s.RoundsLeft > 0 && s.Done() == len(s.Steps)
	return fixable && r.job.Headless && r.job.Agent != nil
}

// fix is one round: the verification runs again whatever the agent says of its own work.
func (r *Run) fix(ctx context.Context) error {
	note, err := r.steps.fix(ctx)
	if err != nil {
		return err
	}
	if err := r.verify(ctx); err != nil || !r.execution().Verification.Passed() {
		return err
	}
	return r.notes.addResolution(verificationErrors, cmp.Or(note, "it passed after a round of fixing"))
}

// verify verifies the working tree where the job says.
func (r *Run) verify(ctx context.Context) error {
	return r.verifyIn(ctx, r.job.Sandbox.VerifiesInside())
}

// verifyIn vets the last fix, verifies the working tree, and proves a pass if that needs no asking.
func (r *Run) verifyIn(ctx context.Context, sandboxed bool) error {
	if err := r.intact(); err != nil {
		return err
	}
	r.oldFailures.await(ctx)
	if err := r.recording.noteTree(); err != nil {
		return err
	}
	if err := r.vetter.vet(ctx); err != nil {
		return err
	}
	if err := r.verifier.verify(ctx, sandboxed); err != nil {
		return err
	}
	r.stale.refresh(ctx)
	return r.prover.proveIfDue(ctx)
}

// prove runs the proof, after the verification if that has not passed on the files as they are.
func (r *Run) prove(ctx context.Context) error {
	r.stale.refresh(ctx)
	if !r.status.snapshot().Verified() {
		if err := r.verify(ctx); err != nil || r.prover.unasked {
			return err
		}
	}
	return r.prover.prove(ctx)
}
