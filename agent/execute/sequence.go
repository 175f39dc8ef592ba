package execute

import (
	"cmp"
	"context"
)

// sequence is the order of the plan's work: steps, follow-ups, verification, fixes and proof. One activity uses it at a time.
type sequence struct {
	*core
	list      *checklist
	notes     *notebook
	steps     *steps
	recording *recording
	vetter    vetter
	verifier  *verifier
	prover    *prover
	stale     staleWatch

	hasAgent, headless bool
}

// carryOut does the open steps in order, then any follow-ups, and then verifies.
func (q *sequence) carryOut(ctx context.Context) error {
	for {
		list, err := q.list.sync()
		if err != nil {
			return err
		}
		if list.next() == 0 {
			return q.finish(ctx)
		}
		if !q.hasAgent {
			return errNoAgent
		}
		goOn, err := q.steps.do(ctx, list.next())
		if !goOn {
			return err
		}
	}
}

// retry does a step again, and goes on from there.
func (q *sequence) retry(ctx context.Context, step int) error {
	goOn, err := q.steps.do(ctx, step)
	if !goOn {
		return err
	}
	return q.carryOut(ctx)
}

// finish is the work that comes once no step is open.
func (q *sequence) finish(ctx context.Context) error {
	followedUp := false
	for q.hasAgent && owesFollowUp(q.execution()) {
		if err := q.steps.followUp(ctx); err != nil {
			return err
		}
		followedUp = true
	}
	if followedUp && q.execution().Verification != nil {
		q.stale.refresh(ctx)
		if q.status.snapshot().Stale == "" {
			return q.prover.proveIfDue(ctx) // no file has changed
		}
	}
	err := q.verify(ctx)
	for err == nil && q.fixesUnasked() {
		err = q.fix(ctx)
	}
	return err
}

func (q *sequence) fixesUnasked() bool {
	s := q.status.snapshot()
	fixable := s.Verification.Failed() && s.RoundsLeft > 0 && s.Done() == len(s.Steps)
	return fixable && q.headless && q.hasAgent
}

// fix is one round: the verification runs again whatever the agent says of its own work.
func (q *sequence) fix(ctx context.Context) error {
	note, err := q.steps.fix(ctx)
	if err != nil {
		return err
	}
	if err := q.verify(ctx); err != nil || !q.execution().Verification.Passed() {
		return err
	}
	return q.notes.addResolution(verificationErrors, cmp.Or(note, "it passed after a round of fixing"))
}

// verify verifies the working tree where the job says.
func (q *sequence) verify(ctx context.Context) error {
	return q.verifyIn(ctx, q.verifier.sandboxed)
}

// verifyIn vets the last fix, verifies the working tree, and proves a pass if that needs no asking.
func (q *sequence) verifyIn(ctx context.Context, sandboxed bool) error {
	if err := q.intact(); err != nil {
		return err
	}
	if err := q.recording.noteTree(); err != nil {
		return err
	}
	if err := q.vetter.vet(ctx); err != nil {
		return err
	}
	if err := q.verifier.verify(ctx, sandboxed); err != nil {
		return err
	}
	q.stale.refresh(ctx)
	return q.prover.proveIfDue(ctx)
}

// prove runs the proof, after the verification if that has not passed on the files as they are.
func (q *sequence) prove(ctx context.Context) error {
	q.prover.ask()
	q.stale.refresh(ctx)
	if !q.status.snapshot().Verified() {
		return q.verify(ctx)
	}
	return q.prover.proveIfDue(ctx)
}
