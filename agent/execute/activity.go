package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"ultraplan/agent/conversation"
	"ultraplan/agent/job"
	"ultraplan/plan/journal"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// This file starts and ends the one activity of a run. That is either the plan's work, whose failure
// halts the run, or an errand such as a review, an undo or a commit, which leaves the run as it stands.
// A method whose name ends in Locked needs the lock of the jobs.

const activityJob = "activity"

var errBusy = errors.New("work is under way; pause it first")

// task is what an activity does.
type task = func(context.Context) error

func withoutPanic(do task) task {
	return func(ctx context.Context) error { return conversation.Recover(func() error { return do(ctx) }) }
}

// whenIdle starts an activity at the user's wish, unless one is under way.
func (r *Run) whenIdle(startLocked func() error) error {
	return r.jobs.Command(func() error {
		if r.jobs.Running(activityJob) {
			return errBusy
		}
		return startLocked()
	})
}

func (r *Run) startWork(do task) error {
	return r.whenIdle(func() error { return r.startWorkLocked(do) })
}

func (r *Run) startLocked(doing string, do task, endedLocked func(error)) error {
	started := r.jobs.Start(activityJob, withoutPanic(do), func(result job.Result) error {
		r.status.now.activity = activity{}
		r.oldFailures.abandonLocked()
		endedLocked(result.Err)
		return nil
	})
	if !started {
		return journal.ErrClosed
	}
	r.status.now.activity = activity{busy: true, doing: doing}
	expired := fmt.Errorf("the agent worked for %s, which is the time limit; "+
		"go on from here, or raise it with --timeout or ULTRA_PLAN_TIMEOUT", r.job.Timeout)
	r.clock.reset(r.job.Timeout, func() { r.stop(expired) })
	return nil
}

// startWorkLocked goes on from a halt, which allows a budget that was reached once more.
func (r *Run) startWorkLocked(do task) error {
	r.jobs.GoOn()
	prepared := withoutPanic(func(ctx context.Context) error {
		if err := r.begin(); err != nil {
			return err
		}
		if _, err := r.shell.sandbox(ctx); err != nil {
			return err
		}
		return do(ctx)
	})
	concluded := func(ctx context.Context) error {
		err := prepared(ctx)
		return r.conclude(cmp.Or(context.Cause(ctx), err))
	}
	return r.startLocked("Starting", concluded, func(err error) {
		r.jobs.HaltOn(err)
		r.startDueLocked()
	})
}

func (r *Run) begin() error {
	if err := r.intact(); err != nil {
		return err
	}
	return r.record(state.ExecutionBegan{})
}

// conclude reports on the work, and records its outcome. stopped is why it stopped short, or nil. The result is what halts the run.
func (r *Run) conclude(stopped error) error {
	if errors.Is(stopped, context.Canceled) || errors.Is(stopped, journal.ErrClosed) {
		stopped = job.ErrInterrupted
	}
	r.jobs.Do(func() { r.jobs.HaltOn(stopped) })
	result := r.status.idle()
	var err error
	// git may be swapping the files, and a new report would be in its way.
	if !errors.As(stopped, new(PlanChanged)) {
		err = r.reporter.write(result)
	}
	if stopped == nil && result.Verification != nil {
		outcome := state.Outcome{Complete: result.Complete() && err == nil, Summary: result.workSummary()}
		err = errors.Join(err, r.record(state.ExecutionEnded{Hash: text.Hash(r.plan.markdown), Outcome: outcome}))
	}
	if result.Stage == Finished && r.job.Headless { // on the screen, a follow-up may come
		r.executor.dismiss()
	}
	for _, problem := range []error{stopped, err} {
		if problem != nil && !errors.Is(problem, job.ErrInterrupted) {
			r.log.Add(conversation.Problem, problem.Error())
		}
	}
	return cmp.Or(stopped, err)
}

// startDueLocked starts what has fallen due during an activity: a follow-up, or else a review.
func (r *Run) startDueLocked() {
	if r.jobs.Halt() != nil || r.job.Agent == nil {
		return
	}
	s := r.status.idleLocked()
	neverReviewed := !r.reviewTried && len(s.Reviews) == 0 && len(s.Commits) == 0
	reviewDue := r.job.ReviewDue && neverReviewed && s.Complete() && s.Changed()
	switch {
	case len(r.execution().Unheard) > 0 && s.Next == 0:
		_ = r.startWorkLocked(r.carryOut) // only a run that is closing refuses
	case r.reviewWanted, reviewDue:
		_ = r.startReviewLocked()
	}
}

// startErrandLocked starts an errand, after which the report is brought up to date.
func (r *Run) startErrandLocked(doing string, do task, endedLocked func(error)) error {
	reported := func(ctx context.Context) error {
		err := withoutPanic(do)(ctx)
		if err := r.reporter.write(r.status.idle()); err != nil {
			r.log.Add(conversation.Problem, err.Error())
		}
		return err
	}
	return r.startLocked(doing, reported, func(err error) {
		endedLocked(err)
		if len(r.execution().Unheard) > 0 {
			r.startDueLocked()
		}
	})
}

// runErrand returns once the errand is over, and the snapshot shows that.
func (r *Run) runErrand(doing string, do task) error {
	ended := make(chan error, 1)
	start := func() error { return r.startErrandLocked(doing, do, func(err error) { ended <- err }) }
	if err := r.whenIdle(start); err != nil {
		return err
	}
	defer r.status.publish()
	return <-ended
}

func (r *Run) startReviewLocked() error {
	r.reviewWanted, r.reviewTried = false, true
	r.status.now.reviewErr = nil
	return r.startErrandLocked("Reviewing the code against the plan", r.reviewer.review, func(err error) {
		r.status.now.reviewErr = err
		if err != nil && !errors.Is(err, job.ErrInterrupted) && !r.jobs.Closing() {
			r.log.Add(conversation.Problem, "The code was not reviewed: "+err.Error())
		}
	})
}
