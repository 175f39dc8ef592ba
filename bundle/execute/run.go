package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"ultraplan/agent"
	"ultraplan/agent/permit"
	"ultraplan/plan"
	"ultraplan/plan/disk"
	"ultraplan/plan/repo"
	"ultraplan/plan/text"
	"ultraplan/plan/track"
)

var (
	errPaused = errors.New("paused")
	errBusy   = errors.New("work is under way; pause it first")
)

// Run is the execution of one plan. It is safe for concurrent use.
type Run struct {
	job     Job
	doc     *plan.Doc
	steps   []string // the text of each box
	repo    *repo.Repo
	rules   agent.Rules
	policy  *permit.Policy
	lock    *flock.Flock
	changes chan struct{}
	asking  chan struct{} // is full while the user is being asked

	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	mu         sync.Mutex // guards the rest; no hook is called under it
	journal    *journal
	history    history
	list       *track.List
	listErr    error // why list is out of date
	activity   *activity
	halt       error // why the last activity stopped short
	finished   bool  // the owner was told an outcome
	replanning bool
	talk       *talk
	request    *Request
	feed       feed
	todos      []agent.Todo
}

// activity is the one thing that a run does at a time.
type activity struct {
	cancel    context.CancelCauseFunc
	clock     *clock
	verifying bool
	turn      *turn
	doing     string
}

// Open takes up a job where it was left. It starts nothing, and writes only the
// tracking files that are missing or belong to another plan.
func Open(ctx context.Context, job Job) (*Run, error) {
	r := &Run{job: job, doc: plan.Parse(job.Plan), changes: make(chan struct{}, 1), asking: make(chan struct{}, 1)}
	r.steps = stepTexts(r.doc, job.Task)
	var err error
	if r.repo, err = repo.At(job.Dir, job.Added...); err != nil {
		return nil, err
	}
	r.job.Dir = r.repo.Root
	if err := r.arm(); err != nil {
		return nil, err
	}
	if r.lock, err = lock(job); err != nil {
		return nil, err
	}
	r.ctx, r.stop = context.WithCancel(ctx)
	watcher := disk.Watch(r.ctx, append([]string{job.Folder.Path(track.ListFile)}, job.Watch...)...)
	if err := r.recall(); err != nil {
		r.Close()
		return nil, err
	}
	r.running.Go(func() { r.follow(watcher) })
	return r, nil
}

// lock lives with the user's own state, where no clone can plant a link.
func lock(job Job) (*flock.Flock, error) {
	locks := job.State.Sub("locks")
	if err := locks.Do(true, func(*os.Root) error { return nil }); err != nil {
		return nil, err
	}
	held := flock.New(locks.Path(text.Hash("execute " + permit.Resolve(job.Folder.Path("")))))
	locked, err := held.TryLock()
	if err == nil && !locked {
		err = fmt.Errorf("the plan in %s is being executed in another terminal; go there, or quit that one first", job.Folder.Path(""))
	}
	return held, err
}

func (r *Run) recall() error {
	log, events, foreign, err := openJournal(r.job, r.planID())
	if err != nil {
		return err
	}
	r.journal, r.history = log, fold(events)
	r.finished = r.history.verdict != nil
	for _, warning := range r.job.Warnings {
		r.show(Warning, warning)
	}
	if foreign {
		r.show(Warning, "The record of an earlier run was not made by you in this folder, so it is ignored: its edits cannot be undone, and its verification does not count.")
	}
	if r.history.origin == nil {
		if err := r.noteOrigin(); err != nil {
			return err
		}
	}
	if err := r.syncList(); err != nil {
		return err
	}
	if dir := r.list.Front.Directory; dir != r.job.Dir && r.list.Done() > 0 {
		r.show(Warning, fmt.Sprintf("The ticks in %s were made for %s. Untick any step that is not done in %s.", track.ListFile, dir, r.job.Dir))
	}
	return nil
}

// follow shows a box ticked in an editor, pauses work on a plan that has changed,
// and tells the owner when finished work is open again.
func (r *Run) follow(watcher disk.Watcher) {
	for range watcher.Changes {
		broken := r.job.Hooks.intact()
		reopened := false
		r.with(func() {
			r.readList()
			if broken != nil && r.activity != nil {
				r.activity.cancel(broken)
			}
			if reopened = r.finished && r.history.verdict == nil; reopened {
				r.finished = false
			}
		})
		if reopened {
			_ = r.job.Hooks.begin() // if the owner refuses, it has withdrawn the outcome itself
		}
	}
}

// Changes receives when the snapshot may differ. It is closed by Close.
func (r *Run) Changes() <-chan struct{} { return r.changes }

// Close stops any work, waits for its processes and releases the plan. Call it once.
func (r *Run) Close() {
	r.with(r.stop)
	r.running.Wait()
	r.hangUp()
	r.mu.Lock()
	defer r.mu.Unlock()
	_ = r.lock.Unlock() // the end of the process releases it too
	r.lock = nil
	close(r.changes)
}

// with changes the run under its lock, and tells the front.
func (r *Run) with(change func()) {
	_ = r.try(func() error { change(); return nil })
}

func (r *Run) try(change func() error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lock == nil {
		return errors.New("this run is closed")
	}
	select {
	case r.changes <- struct{}{}:
	default:
	}
	return change()
}

// record journals an event. Work that cannot be journalled must not go on, so a
// failure also stops the activity.
func (r *Run) record(e event) error {
	e.At = time.Now()
	err := r.journal.append(e)
	if err == nil {
		r.history.apply(e)
	} else if r.activity != nil {
		r.activity.cancel(err)
	}
	return err
}

// launch starts an activity, after which the report is brought up to date.
func (r *Run) launch(work func(context.Context) error) error {
	return r.try(func() error {
		if r.activity != nil {
			return errBusy
		}
		if err := r.ctx.Err(); err != nil {
			return err
		}
		ctx, cancel := context.WithCancelCause(r.ctx)
		expired := fmt.Errorf("the agent worked for %s, which is the time limit; go on from here, or raise it with --timeout or ULTRA_PLAN_TIMEOUT", r.job.Timeout)
		r.activity = &activity{cancel: cancel, clock: newClock(r.job.Timeout, func() { cancel(expired) }), doing: "Starting"}
		r.halt, r.finished = nil, false
		r.running.Go(func() {
			defer cancel(nil)
			err := r.job.Hooks.begin()
			if err == nil {
				err = work(ctx)
			}
			if ctx.Err() != nil {
				err = context.Cause(ctx)
			}
			r.conclude(err)
		})
		return nil
	})
}

func (r *Run) conclude(halt error) {
	if errors.Is(halt, context.Canceled) {
		halt = errPaused
	}
	var result Snapshot
	r.with(func() {
		r.halt = halt
		result = r.resting()
	})
	err := r.writeReport(result)
	if finish := r.job.Hooks.Finish; finish != nil && halt == nil && result.Verification != nil {
		err = errors.Join(err, finish(result.Complete() && err == nil, result.Summary()))
	}
	if result.Stage == Finished {
		r.hangUp()
	}
	r.with(func() {
		r.activity, r.halt, r.todos, r.finished = nil, cmp.Or(halt, err), nil, r.history.verdict != nil
		for _, problem := range []error{halt, err} {
			if problem != nil && !errors.Is(problem, errPaused) {
				r.show(Problem, problem.Error())
			}
		}
	})
}
