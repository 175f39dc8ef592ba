package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"ultraplan/agent/conversation"
	"ultraplan/plan/journal"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// This file starts and ends the one activity of a run.

// launch starts an activity, after which the report is brought up to date. Asking
// again after the budget has paused the run allows the budget once more.
func (r *Run) launch(work func(context.Context) error) error {
	return r.command(func() error {
		if r.activity != nil {
			return errBusy
		}
		r.start(work)
		return nil
	})
}

// start is launch for a run that is idle, and needs the lock.
func (r *Run) start(work func(context.Context) error) {
	ctx := r.occupy("Starting")
	if conversation.IsOverBudget(r.halt) {
		r.job.Meter.Extend()
	}
	r.halt = nil
	r.running.Go(func() {
		err := conversation.Recover(func() error {
			if err := r.begin(); err != nil {
				return err
			}
			if _, err := r.sandbox(ctx); err != nil {
				return err
			}
			return work(ctx)
		})
		r.conclude(cmp.Or(context.Cause(ctx), err))
	})
}

// occupy makes an idle run busy, until release. It needs the lock.
func (r *Run) occupy(doing string) context.Context {
	ctx, cancel := context.WithCancelCause(r.ctx)
	expired := fmt.Errorf("the agent worked for %s, which is the time limit; "+
		"go on from here, or raise it with --timeout or ULTRA_PLAN_TIMEOUT", r.job.Timeout)
	r.activity = &activity{cancel: cancel, clock: newClock(r.job.Timeout, func() { cancel(expired) }), doing: doing}
	return ctx
}

// release ends the activity, and needs the lock. If goOn, what has fallen due
// meanwhile starts at once: a follow-up, or else a review.
func (r *Run) release(goOn bool) {
	r.activity.cancel(nil)
	r.activity = nil
	if !goOn || r.halt != nil || r.ctx.Err() != nil || r.job.Agent == nil {
		return
	}
	switch s := r.idleSnapshot(); {
	case len(r.history.Unheard) > 0 && s.Next == 0:
		r.start(r.work)
	case r.reviewWanted, r.job.ReviewDue && !r.reviewTried && len(s.Reviews)+len(s.Commits) == 0 && s.Complete() && s.Changed():
		r.startReview()
	}
}

// exclusively does what is no part of the plan's work as the run's activity, and waits for it.
func (r *Run) exclusively(doing string, do func(context.Context) error) error {
	var ctx context.Context
	if err := r.command(func() error {
		if r.activity != nil {
			return errBusy
		}
		ctx = r.occupy(doing)
		r.running.Add(1)
		return nil
	}); err != nil {
		return err
	}
	defer r.running.Done()
	defer r.vacate()
	return conversation.Recover(func() error { return do(ctx) })
}

// vacate ends an activity that is no part of the plan's work, and brings the report up to date.
func (r *Run) vacate() {
	if err := conversation.Recover(func() error { return r.writeReport(r.idle()) }); err != nil {
		r.log.Add(conversation.Problem, err.Error())
	}
	r.with(func() { r.release(len(r.history.Unheard) > 0) })
}

func (r *Run) begin() error {
	if err := r.intact(); err != nil {
		return err
	}
	return r.journal.Record(state.ExecutionBegan{})
}

// conclude ends the activity. halt is why it stopped short, or nil.
func (r *Run) conclude(halt error) {
	if errors.Is(halt, context.Canceled) || errors.Is(halt, journal.ErrClosed) {
		halt = errPaused
	}
	var result Snapshot
	r.with(func() {
		r.halt = halt
		result = r.idleSnapshot()
	})
	var err error
	// git may be swapping the files, and a new report would be in its way.
	if !errors.As(halt, new(PlanChanged)) {
		err = conversation.Recover(func() error { return r.writeReport(result) })
	}
	if halt == nil && result.Verification != nil {
		result.CommitNote = "" // a later commit may stand otherwise
		outcome := state.Outcome{Complete: result.Complete() && err == nil, Summary: result.Summary()}
		err = errors.Join(err, r.journal.Record(state.ExecutionEnded{Hash: text.Hash(r.job.Plan), Outcome: outcome}))
	}
	if result.Stage == Finished && r.job.Headless { // on the screen, a follow-up may come
		r.endConversation()
	}
	r.with(func() {
		r.halt = cmp.Or(halt, err)
		for _, problem := range []error{halt, err} {
			if problem != nil && !errors.Is(problem, errPaused) {
				r.log.Add(conversation.Problem, problem.Error())
			}
		}
		r.release(true)
	})
}
