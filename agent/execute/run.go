package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/agent/permit"
	"ultraplan/plan"
	"ultraplan/plan/journal"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/track"
	"ultraplan/plan/work"
)

var (
	errPaused = errors.New("paused")
	errBusy   = errors.New("work is under way; pause it first")
)

// maxEntries bounds the activity that is kept; a verification can print without end.
const maxEntries = 4000

// Run is the execution of one plan. It is safe for concurrent use.
type Run struct {
	job     Job
	journal *journal.Journal
	doc     *plan.Doc
	steps   []string // the text of each box
	repo    *repo.Repo
	rules   agent.Rules
	policy  *permit.Policy
	log     *conversation.Log
	asking  chan struct{} // is full while the user is being asked

	confined    confinement
	checkpoints *checkpoint.Store
	recorder    *work.Recorder

	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	mu         sync.Mutex      // guards the rest; no function of the job is called under it
	history    state.Execution // the journal's, as of the last record
	list       *track.List
	listData   []byte // task_plan.md as last read
	listErr    error  // why list is out of date
	activity   *activity
	halt       error // why the last activity stopped short
	replanning bool
	talk       *conversation.Conversation // nil until a step needs the agent
	briefed    string                     // the plan, as that agent was given it
	request    *Request
	boxesHeld  int // how many commands are running, during which no tick in the file is believed
	stale      staleness

	reviewWanted, reviewTried bool
	reviewErr                 error // why the last review gave no result
}

// activity is the one thing that a run does at a time.
type activity struct {
	cancel    context.CancelCauseFunc
	clock     *clock
	verifying bool
	outside   bool // the verification has leave to run outside the sandbox
	turn      *turn
	learnt    chan struct{} // nil, or closed once the run on the first checkpoint is over
	doing     string
}

// Open takes up a job where it was left, until Close or the end of the journal's
// lease. It starts nothing, and writes only the tracking files that are missing or
// belong to another plan.
func Open(job Job) (*Run, error) {
	r := &Run{job: job, journal: job.Journal, doc: plan.Parse(job.Plan), asking: make(chan struct{}, 1)}
	r.job.Reviewer.Agent = cmp.Or(job.Reviewer.Agent, job.Agent)
	r.steps = stepTexts(r.doc, job.Task)
	r.confined.since = time.Now()
	r.history = r.journal.State().Execution
	r.log = conversation.NewLog(conversation.LogOptions{Limit: maxEntries, Subject: r.shownSubject, OnChange: r.journal.Signal})
	in, err := repo.At(job.Dir, job.Added...)
	if err != nil {
		return nil, err
	}
	r.repo, r.job.Dir = in, in.Root
	r.recorder = &work.Recorder{Work: r.Work, OnPiece: r.showPiece}
	r.ctx, r.stop = context.WithCancel(r.journal.Context())
	watcher := disk.Watch(r.ctx, append([]string{job.Folder().Path(track.ListFile)}, job.Watch...)...)
	if err := r.loadFiles(); err != nil {
		r.Close()
		return nil, err
	}
	r.running.Go(func() { r.followFiles(watcher) })
	if !job.Headless {
		r.lookForStale(r.ctx)
		r.running.Go(r.followStale)
	}
	return r, nil
}

func (r *Run) loadFiles() error {
	for _, warning := range r.job.Warnings {
		r.log.Add(conversation.Warning, warning)
	}
	if r.journal.Opened.Foreign[disk.Execution] {
		r.log.Add(conversation.Warning, "The record of an earlier run was not made by you in this folder, so it is ignored: "+
			"its edits cannot be undone, and its verification does not count.")
	}
	if err := r.recordOrigin(); err != nil {
		return err
	}
	if err := cmp.Or(r.setRules(), r.syncList()); err != nil {
		return err
	}
	if dir := r.list.Front.Directory; dir != r.job.Dir && r.list.Done() > 0 && len(r.history.Work) == 0 {
		r.log.Add(conversation.Warning,
			fmt.Sprintf("The ticks in %s were made for %s. Untick any step that is not done in %s.", track.ListFile, dir, r.job.Dir))
	}
	return nil
}

// followFiles shows a box ticked in an editor, and pauses work on a plan or a bundle that has changed.
func (r *Run) followFiles(watcher disk.Watcher) {
	for range watcher.Changes {
		var working *activity
		r.with(func() {
			r.readList()
			working = r.activity
		})
		if working == nil {
			continue
		}
		if err := r.intact(); err != nil {
			working.cancel(err)
		}
	}
}

// Job is the job that the run was opened with.
func (r *Run) Job() Job { return r.job }

// Changes receives whenever the snapshot may differ, until Context ends. Each call makes a new channel.
func (r *Run) Changes() <-chan struct{} { return r.journal.Changes(r.ctx) }

// Context ends when the run begins to close.
func (r *Run) Context() context.Context { return r.ctx }

// Close stops any work, and returns once its processes have ended and its last
// events are recorded. It may be called twice.
func (r *Run) Close() {
	r.with(r.stop)
	r.running.Wait()
	r.endConversation()
	r.recorder.Close()
	r.closeSandbox()
}

// with changes the run under its lock, and tells the fronts.
func (r *Run) with(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.journal.Signal()
	change()
	// Only the time is lost to a failure here, and the next record meets it too.
	_ = r.journal.SetWorking(state.Executor, r.activity != nil && r.request == nil)
}

// try is with for a change that can fail.
func (r *Run) try(change func() error) (err error) {
	r.with(func() { err = change() })
	return err
}

// command is try for what the user asks, which a run that is closing refuses.
func (r *Run) command(change func() error) error {
	return r.try(func() error {
		if r.ctx.Err() != nil {
			return journal.ErrClosed
		}
		return change()
	})
}

// record journals events. Work that cannot be journalled must not go on, so a
// failure also stops the activity.
func (r *Run) record(events ...state.Event) error {
	err := r.journal.Record(events...)
	r.history = r.journal.State().Execution
	if err != nil && r.activity != nil {
		r.activity.cancel(err)
	}
	return err
}

func (r *Run) intact() error {
	if r.job.Intact == nil {
		return nil
	}
	return conversation.Recover(r.job.Intact)
}
