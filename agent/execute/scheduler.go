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
	"ultraplan/plan/work"
)

const activityJob = "activity"

var errBusy = errors.New("work is under way; pause it first")

// scheduler starts and ends the one activity of a run. That is either the plan's work, whose failure
// halts the run, or an errand such as a review, an undo or a commit, which leaves the run as it stands.
// A method whose name ends in Locked needs the lock of the jobs.
type scheduler struct {
	*core
	job              Job
	carryOut, review task // what it starts unasked
	shell            *shell
	preparer         *preparer
	executor         *executor
	prover           *prover
	reporter         reporter

	reviewWanted, reviewTried bool // they need the lock of the jobs
}

// task is what an activity does.
type task = func(context.Context) error

func withoutPanic(do task) task {
	return func(ctx context.Context) error { return conversation.Recover(func() error { return do(ctx) }) }
}

// whenIdle starts an activity at the user's wish, unless one is under way.
func (s *scheduler) whenIdle(startLocked func() error) error {
	return s.jobs.Command(func() error {
		if s.jobs.Running(activityJob) {
			return errBusy
		}
		return startLocked()
	})
}

func (s *scheduler) startWork(do task) error {
	return s.whenIdle(func() error { return s.startWorkLocked(do) })
}

// deliverMessages has the agent take the waiting messages: at once in mid-step, and else by starting the work.
func (s *scheduler) deliverMessages() error {
	return s.jobs.Command(func() error {
		if !s.jobs.Running(activityJob) && len(s.execution().Unheard) > 0 {
			return s.startWorkLocked(s.carryOut)
		}
		s.executor.wake()
		return nil
	})
}

func (s *scheduler) pause() {
	s.status.change(func(m *moment) {
		s.jobs.Cancel(proofJob, job.ErrInterrupted)
		if m.activity.busy {
			m.activity.doing = "Pausing"
			s.jobs.Cancel(activityJob, job.ErrInterrupted)
		}
	})
}

func (s *scheduler) startLocked(doing string, do task, endedLocked func(error)) error {
	started := s.jobs.Start(activityJob, withoutPanic(do), func(result job.Result) error {
		s.status.now.activity = activity{}
		if s.jobs.Halt() == nil {
			s.prover.resumeLocked()
		}
		endedLocked(result.Err)
		return nil
	})
	if !started {
		return journal.ErrClosed
	}
	s.status.now.activity = activity{busy: true, doing: doing}
	expired := fmt.Errorf("the agent worked for %s, which is the time limit; "+
		"go on from here, or raise it with --timeout or ULTRA_PLAN_TIMEOUT", s.job.Timeout)
	s.clock.reset(s.job.Timeout, func() { s.stop(expired) })
	return nil
}

// startWorkLocked goes on from a halt, which allows a budget that was reached once more.
func (s *scheduler) startWorkLocked(do task) error {
	s.jobs.GoOn()
	prepared := withoutPanic(func(ctx context.Context) error {
		s.prover.giveWay(ctx)
		if err := s.begin(); err != nil {
			return err
		}
		if err := s.preparer.readyWorktree(ctx); err != nil {
			return err
		}
		if _, err := s.shell.sandbox(ctx); err != nil {
			return err
		}
		return do(ctx)
	})
	concluded := func(ctx context.Context) error {
		err := prepared(ctx)
		return s.conclude(cmp.Or(context.Cause(ctx), err))
	}
	return s.startLocked("Starting", concluded, func(err error) {
		s.jobs.HaltOn(err)
		s.startDueLocked()
	})
}

// begin comes before any agent or command of the plan runs.
func (s *scheduler) begin() error {
	if err := s.intact(); err != nil {
		return err
	}
	return s.record(state.ExecutionBegan{})
}

// conclude reports on the work, and records its outcome. stopped is why it stopped short, or nil. The result is what halts the run.
func (s *scheduler) conclude(stopped error) error {
	if errors.Is(stopped, context.Canceled) || errors.Is(stopped, journal.ErrClosed) {
		stopped = job.ErrInterrupted
	}
	s.jobs.Do(func() { s.jobs.HaltOn(stopped) })
	if errors.Is(stopped, work.ErrMoved) {
		staleWatch{s.core}.refresh(s.jobs.Context())
	}
	result := s.status.idle()
	var err error
	// git may be swapping the files, and a new report would be in its way.
	if !errors.As(stopped, new(PlanChanged)) {
		err = s.reporter.write()
	}
	if stopped == nil && result.Verification != nil {
		outcome := state.Outcome{Complete: result.Complete() && err == nil, Summary: result.workSummary()}
		err = errors.Join(err, s.record(state.ExecutionEnded{Hash: text.Hash(s.plan.markdown), Outcome: outcome}))
	}
	if result.Stage == Finished && s.job.Headless { // on the screen, a follow-up may come
		s.executor.dismiss()
	}
	for _, problem := range []error{stopped, err} {
		if problem != nil && !errors.Is(problem, job.ErrInterrupted) {
			s.log.Add(conversation.Problem, problem.Error())
		}
	}
	return cmp.Or(stopped, err)
}

// startDueLocked starts what has fallen due during an activity: a follow-up, or else a review.
func (s *scheduler) startDueLocked() {
	if s.jobs.Halt() != nil || s.job.Agent == nil {
		return
	}
	now := s.status.idleLocked()
	neverReviewed := !s.reviewTried && len(now.Reviews) == 0 && len(now.Commits) == 0
	reviewable := now.Complete() && now.Changed()
	reviewDue := s.job.ReviewDue && neverReviewed && reviewable
	switch {
	case len(s.execution().Unheard) > 0 && now.Next == 0:
		_ = s.startWorkLocked(s.carryOut) // only a run that is closing refuses
	case s.reviewWanted, reviewDue:
		_ = s.startReviewLocked()
	}
}

// startErrandLocked starts an errand, after which the report is brought up to date.
func (s *scheduler) startErrandLocked(doing string, do task, endedLocked func(error)) error {
	reported := func(ctx context.Context) error {
		err := withoutPanic(do)(ctx)
		if err := s.reporter.write(); err != nil {
			s.log.Add(conversation.Problem, err.Error())
		}
		return err
	}
	return s.startLocked(doing, reported, func(err error) {
		endedLocked(err)
		if len(s.execution().Unheard) > 0 {
			s.startDueLocked()
		}
	})
}

// runErrand returns once the errand is over, and the snapshot shows that.
func (s *scheduler) runErrand(doing string, do task) error {
	ended := make(chan error, 1)
	start := func() error { return s.startErrandLocked(doing, do, func(err error) { ended <- err }) }
	if err := s.whenIdle(start); err != nil {
		return err
	}
	defer s.status.publish()
	return <-ended
}

func (s *scheduler) startReview() error { return s.whenIdle(s.startReviewLocked) }

func (s *scheduler) reviewAfterwards() { s.jobs.Do(func() { s.reviewWanted = true }) }

func (s *scheduler) startReviewLocked() error {
	s.reviewWanted, s.reviewTried = false, true
	s.status.now.reviewErr = nil
	return s.startErrandLocked("Reviewing the code against the plan", s.review, func(err error) {
		s.status.now.reviewErr = err
		if err != nil && !errors.Is(err, job.ErrInterrupted) && !s.jobs.Closing() {
			s.log.Add(conversation.Problem, "The code was not reviewed: "+err.Error())
		}
	})
}
