package execute

import (
	"cmp"
	"context"

	"ultraplan/agent/conversation"
	"ultraplan/plan/state"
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

	judge *judge

	hasAgent bool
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
		if until := q.status.snapshot().Until; until > 0 && list.next() > until {
			return q.stopShort(ctx)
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

// stopShort ends the work where the user asked, and verifies it as it is. The plan's commands may need the later steps, so a failure is not mended.
func (q *sequence) stopShort(ctx context.Context) error {
	q.status.change(func(m *moment) { m.until = 0 })
	if err := q.record(state.StoppedShort{}); err != nil {
		return err
	}
	return q.verify(ctx)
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
	if err := q.verify(ctx); err != nil {
		return err
	}
	return q.mend(ctx)
}

// mend hands a failed verification to the agent while it has rounds left, unless no edit can help.
func (q *sequence) mend(ctx context.Context) error {
	for {
		s := q.status.snapshot()
		if !s.Verification.Failed() || s.Done() < len(s.Steps) {
			return nil
		}
		if cure := q.cureFor(s.Verification, q.judge.closed(q.verifier.wish)); cure != "" {
			sentence := "No edit can mend this: " + cure
			q.log.Add(conversation.Problem, sentence+".")
			return q.notes.addError(verificationErrors, sentence)
		}
		if s.RoundsLeft == 0 || !q.hasAgent {
			return nil
		}
		if err := q.fix(ctx); err != nil || q.gaveUp() {
			return err
		}
	}
}

// gaveUp reports whether the agent has said of the last fix that it is blocked, and has changed nothing.
func (q *sequence) gaveUp() bool {
	all := q.status.snapshot().All()
	last := all[len(all)-1]
	return last.State == Blocked && len(last.Files) == 0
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
	for again := true; again; {
		err := q.verifier.verify(ctx, sandboxed)
		if err == nil {
			again, err = q.judge.offer(ctx, q.verifier.wish)
		}
		if err != nil {
			return err
		}
	}
	q.stale.refresh(ctx)
	return q.prover.proveIfDue(ctx)
}

// prove runs the proof, after the verification if that has not passed on the files as they are.
func (q *sequence) prove(ctx context.Context) error {
	q.prover.ask()
	q.stale.refresh(ctx)
	if !q.status.snapshot().Passed() {
		return q.verify(ctx)
	}
	return q.prover.proveIfDue(ctx)
}
