package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"ultraplan/agent/conversation"
	"ultraplan/plan/journal"
	"ultraplan/plan/state"
	"ultraplan/plan/text"
)

// This file starts and ends the one activity of a run.

// launch starts an activity, after which the report is brought up to date. Asking
// again after the budget has paused the run allows the budget once more.
func (r *Run) launch(work func(context.Context) error) error {
	return r.command(func() error {
		if r.activity != nil {
			return errBusy
		}
		ctx, cancel := context.WithCancelCause(r.ctx)
		expired := fmt.Errorf("the agent worked for %s, which is the time limit; "+
			"go on from here, or raise it with --timeout or ULTRA_PLAN_TIMEOUT", r.job.Timeout)
		r.activity = &activity{cancel: cancel, clock: newClock(r.job.Timeout, func() { cancel(expired) }), doing: "Starting"}
		if conversation.IsOverBudget(r.halt) {
			r.job.Meter.Extend()
		}
		r.halt = nil
		r.running.Go(func() {
			defer cancel(nil)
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
		return nil
	})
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
		outcome := state.Outcome{Complete: result.Complete() && err == nil, Summary: result.Summary()}
		err = errors.Join(err, r.journal.Record(state.ExecutionEnded{Hash: text.Hash(r.job.Plan), Outcome: outcome}))
	}
	if result.Stage == Finished {
		r.endConversation()
	}
	r.with(func() {
		r.activity, r.todos = nil, nil
		r.halt = cmp.Or(halt, err)
		for _, problem := range []error{halt, err} {
			if problem != nil && !errors.Is(problem, errPaused) {
				r.log.Add(conversation.Problem, problem.Error())
			}
		}
	})
}
