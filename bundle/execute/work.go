package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"ultraplan/agent"
)

const (
	maxRounds = 3 // of fixing
	maxTries  = 3 // after passing failures
	// longestWait is the furthest end of a rate limit that is waited for.
	longestWait = time.Minute
)

// backOff is the first wait after a passing failure. Each further wait is twice as long.
var backOff = 2 * time.Second

var errSkipped = errors.New("skipped")

// work does the open steps in order, and then verifies.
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
	err := r.verify(ctx)
	for err == nil && r.job.Headless && r.job.Agent != nil && r.mendable() {
		err = r.fix(ctx)
	}
	return err
}

func (r *Run) mendable() bool {
	s := r.Snapshot()
	return s.Verification.Failed() && s.RoundsLeft > 0 && s.Done() == len(s.Steps)
}

// runStep reports whether the next step may follow.
func (r *Run) runStep(ctx context.Context, step int) (goOn bool, err error) {
	var earlier effort
	if err := r.try(func() error {
		earlier = r.history.efforts[step]
		r.show(Heading, fmt.Sprintf("Step %d of %d: %s", step, len(r.steps), r.steps[step-1]))
		return errors.Join(r.record(event{Kind: started, Step: step}), r.update(fmt.Sprintf("Started step %d", step), false))
	}); err != nil {
		return false, err
	}
	end, err := r.persist(ctx, step, func(again bool) (string, error) { return r.stepPrompt(ctx, step, again || earlier.started) })
	if errors.Is(err, errSkipped) {
		r.with(func() { r.show(Warning, r.name(step)+" was skipped.") })
		return true, nil
	}
	if err != nil {
		return false, err
	}
	err = r.try(func() error {
		if err := r.end(step, end); err != nil {
			return err
		}
		if !end.done() {
			return errors.Join(r.update(fmt.Sprintf("Step %d is blocked", step), false), r.noteError(r.name(step), "Blocked: "+end.Note, ""))
		}
		if earlier.note != "" && !earlier.done {
			if err := r.noteError(r.name(step), "", cmp.Or(end.Note, "done at a later attempt")); err != nil {
				return err
			}
		}
		return r.mark(step, Done, "Completed")
	})
	return err == nil && end.done(), err
}

func (r *Run) end(step int, end ending) error {
	if end.done() {
		r.show(Success, r.name(step)+" is done. "+end.Note)
	} else {
		r.show(Problem, r.name(step)+" is blocked. "+end.Note)
	}
	return r.record(event{Kind: ended, Step: step, Done: end.done(), Text: end.Note})
}

// fix is one round: the agent gets the failure, and the verification runs again
// whatever it says of its own work.
func (r *Run) fix(ctx context.Context) error {
	var step int
	var failure *Verification
	if err := r.try(func() error {
		if failure = r.history.verdict; failure == nil {
			return errors.New("the boxes have changed since the verification; run it again")
		}
		step = len(r.steps) + r.history.fixes + 1
		r.show(Heading, fmt.Sprintf("Fixing, round %d of %d", r.history.rounds+1, maxRounds))
		return r.record(event{Kind: fixing, Step: step})
	}); err != nil {
		return err
	}
	end, err := r.persist(ctx, step, func(again bool) (string, error) { return r.fixPrompt(step, failure, again) })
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

// persist has the agent do a step, and tries again after a passing failure.
func (r *Run) persist(ctx context.Context, step int, prompt func(again bool) (string, error)) (ending, error) {
	for try := 1; ; try++ {
		if err := r.job.Hooks.intact(); err != nil {
			return ending{}, err
		}
		message, err := prompt(try > 1)
		if err != nil {
			return ending{}, err
		}
		end, err := r.attempt(ctx, step, message)
		if err == nil {
			return end, r.job.Hooks.intact()
		}
		wait, passing := waitAfter(err, try)
		if !passing || try == maxTries {
			return ending{}, err
		}
		r.with(func() {
			r.activity.doing = fmt.Sprintf("Waiting %s before try %d of %d", wait.Round(time.Second), try+1, maxTries)
			r.show(Warning, fmt.Sprintf("%v. %s.", err, r.activity.doing))
		})
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return ending{}, context.Cause(ctx)
		}
	}
}

func waitAfter(err error, try int) (wait time.Duration, passing bool) {
	failure, ok := errors.AsType[*agent.Failure](err)
	if !ok || !failure.Passing() {
		return 0, false
	}
	wait = max(backOff<<(try-1), time.Until(failure.ResetAt))
	return wait, wait <= longestWait
}
