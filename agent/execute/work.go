package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"ultraplan/agent/conversation"
	"ultraplan/plan/state"
)

// maxRounds bounds the rounds of fixing in a row.
const maxRounds = 3

var errSkipped = errors.New("skipped")

// work does the open steps in order, then any follow-ups, and then verifies.
func (r *Run) work(ctx context.Context) error {
	for {
		var step int
		if err := r.try(func() error {
			err := r.syncList()
			step = r.nextStep()
			return err
		}); err != nil {
			return err
		}
		if step == 0 {
			break
		}
		if r.job.Agent == nil {
			return errNoAgent
		}
		if goOn, err := r.runStep(ctx, step); !goOn {
			return err
		}
	}
	followedUp := false
	for r.job.Agent != nil && owesFollowUp(r.Work().Execution) {
		if err := r.followUp(ctx); err != nil {
			return err
		}
		followedUp = true
	}
	if followedUp && r.Work().Verification != nil {
		if r.lookForStale(ctx); r.idle().Stale == "" {
			return r.proveIfDue(ctx) // no file has changed
		}
	}
	err := r.verify(ctx)
	for err == nil && r.job.Headless && r.job.Agent != nil && r.fixable() {
		err = r.fix(ctx)
	}
	return err
}

func (r *Run) fixable() bool {
	s := r.Snapshot()
	return s.Verification.Failed() && s.RoundsLeft > 0 && s.Done() == len(s.Steps)
}

// runStep reports whether the next step may follow.
func (r *Run) runStep(ctx context.Context, step int) (goOn bool, err error) {
	if err := cmp.Or(r.job.Meter.Check(), r.checkTree()); err != nil {
		return false, err // before the step counts as begun
	}
	r.learnOldFailures(ctx)
	var earlier state.StepWork
	if err := r.try(func() error {
		earlier = r.history.Work[step]
		r.log.Add(conversation.Heading, fmt.Sprintf("Step %d of %d: %s", step, len(r.steps), r.steps[step-1]))
		return errors.Join(r.record(state.StepStarted{Step: step}), r.addStatus(fmt.Sprintf("Started step %d", step), false))
	}); err != nil {
		return false, err
	}
	end, err := r.assign(ctx, step, func(again bool) (string, error) { return r.stepPrompt(ctx, step, again || earlier.Started) })
	if errors.Is(err, errSkipped) {
		r.with(func() { r.log.Add(conversation.Warning, r.name(step)+" was skipped.") })
		return true, nil
	}
	if err != nil {
		return false, err
	}
	end = r.checked(step, end)
	err = r.try(func() error {
		if err := r.end(step, end); err != nil {
			return err
		}
		if !end.done() {
			return errors.Join(r.addStatus(fmt.Sprintf("Step %d is blocked", step), false), r.noteError(r.name(step), "Blocked: "+end.Note, ""))
		}
		if earlier.Note != "" && !earlier.Done {
			if err := r.noteError(r.name(step), "", cmp.Or(end.Note, "done at a later attempt")); err != nil {
				return err
			}
		}
		return r.mark(step, Done, "Completed")
	})
	if err != nil || !end.done() {
		return false, err
	}
	err = r.closeAlongWith(step, end.Through)
	return err == nil, err
}

// closeAlongWith closes the open steps that a step's turn has done too, up to one whose files show otherwise.
func (r *Run) closeAlongWith(step, through int) error {
	for later := step + 1; later <= through && len(r.unmet(later)) == 0; later++ {
		if err := r.try(func() error {
			if box := r.boxes()[later-1]; box.Done || box.Skipped() {
				return nil
			}
			r.log.Add(conversation.Success, fmt.Sprintf("Step %d is done along with it.", later))
			ended := state.StepEnded{Step: later, Done: true, Note: fmt.Sprintf("Done along with step %d.", step), With: step}
			return errors.Join(r.record(ended), r.mark(later, Done, "Completed"))
		}); err != nil {
			return err
		}
	}
	return nil
}

func (r *Run) end(step int, end ending) error {
	if end.done() {
		r.log.Add(conversation.Success, r.name(step)+" is done. "+end.Note)
	} else {
		r.log.Add(conversation.Problem, r.name(step)+" is blocked. "+end.Note)
	}
	return r.record(state.StepEnded{Step: step, Done: end.done(), Note: end.Note})
}

// fix is one round: the agent gets the failure, and the verification runs again
// whatever it says of its own work.
func (r *Run) fix(ctx context.Context) error {
	if err := cmp.Or(r.job.Meter.Check(), r.checkTree()); err != nil {
		return err // before the round is used up
	}
	var step int
	var failure *state.Verification
	if err := r.try(func() error {
		failure = r.history.Verification
		if failure == nil {
			return errors.New("the boxes have changed since the verification; run it again")
		}
		step = r.history.Count() + 1
		r.log.Add(conversation.Heading, fmt.Sprintf("Fixing, round %d of %d", r.history.Rounds+1, maxRounds))
		return r.record(state.FixStarted{Step: step})
	}); err != nil {
		return err
	}
	end, err := r.assign(ctx, step, func(again bool) (string, error) { return r.fixPrompt(step, failure, again) })
	if err == nil {
		err = r.try(func() error { return r.end(step, end) })
	}
	if err == nil {
		err = r.verify(ctx)
	}
	if err != nil || !r.Snapshot().Verification.Passed() {
		return err
	}
	return r.try(func() error {
		return r.noteError(verificationErrors, "", cmp.Or(end.Note, "it passed after a round of fixing"))
	})
}
