// Package planning runs the planning phases. The program holds the rules and the
// agents supply judgement.
//
// A command, a host tool or a finished job records events. After each, advance
// looks at the state alone and starts whatever work it calls for, so resuming is
// no different from going on. Fronts read a Snapshot whenever the journal signals.
//
// One mutex guards the engine. Exported methods, tools and jobs take it through
// command, update or lock; every other method expects it held, and none waits
// under it for anything but the disk.
package planning

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/agent/job"
	"ultraplan/plan/check"
	"ultraplan/plan/follow"
	"ultraplan/plan/journal"
	"ultraplan/plan/state"
	"ultraplan/plan/store"
	"ultraplan/plan/survey"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// Options say where and with what an engine works.
type Options struct {
	Store store.Store
	// Journal is the store's. With one that does not save, the engine only watches.
	Journal *journal.Journal
	Meter   *conversation.Meter
	Repo    *repo.Repo  // its added folders join the plan's
	Roles   agent.Roles // nil for no agent
	PassEnv []string
	Access  agent.Access
	// Headless means that nobody can be asked: questions become assumptions.
	Headless bool
}

// Engine plans in one open journal. It is safe for concurrent use.
type Engine struct {
	options Options
	journal *journal.Journal
	ctx     context.Context
	cancel  context.CancelFunc
	wait    sync.WaitGroup
	recheck chan struct{}

	mu      sync.Mutex
	state   state.State // the journal's, as of lock or the last record
	repo    *repo.Repo
	notices []string

	onDisk       *follow.File
	file         text.File     // plan.md as last read
	problem      error         // why it cannot be read now
	problemEnded chan struct{} // closed when problem changes
	restorations int           // of the journal, that have been dealt with

	report   check.Report
	checked  string // the hash of the text that report is of
	baseline check.Baseline
	rebasing bool // the lead was asked to follow drifted code, so its next plan is the new baseline

	running   bool // Start or Continue was called
	halt      *job.Halt
	jobs      map[string]context.CancelFunc // by lane, or by the name of the program's own work
	lead      *lead
	warmed    bool
	unproved  bool   // the working tree cannot be recorded, so this run does without the proof
	reviewing string // the hash of the text on which the reviewer owes a verdict
	asks      []*pendingAsk
	refused   []string                     // the folders that the user would not open
	logs      map[string]*conversation.Log // by lane
	surveyed  *survey.Result
	progress  Progress
}

func newEngine(options Options) *Engine {
	e := &Engine{
		options: options, journal: options.Journal, repo: options.Repo,
		onDisk:  follow.NewFile(options.Store.Folder, store.PlanFile),
		recheck: make(chan struct{}, 1), problemEnded: make(chan struct{}),
		jobs: map[string]context.CancelFunc{}, logs: map[string]*conversation.Log{},
	}
	e.ctx, e.cancel = context.WithCancel(options.Journal.Context())
	return e
}

// Open takes up the plan in the journal, if there is one, and starts no agent.
func Open(options Options) (*Engine, error) {
	e := newEngine(options)
	// Watching starts first, so that no save falls between the reading and the watch.
	watcher := e.watch()
	if err := e.load(); err != nil {
		e.Close()
		return nil, err
	}
	e.spawn(func() { e.onDisk.OnSave(watcher, func() { e.update(e.reread) }) })
	e.spawn(func() { follow.Checks(e.ctx, options.Repo, e.recheck, e.checkOrNotice) })
	return e, nil
}

// Look reads where the plan in a store stands, unchecked. It writes nothing and starts nothing.
func Look(ctx context.Context, plans store.Store, r *repo.Repo) (Snapshot, error) {
	j, err := plans.Read(ctx)
	if err != nil {
		return Snapshot{}, err
	}
	defer j.Close()
	e := newEngine(Options{Store: plans, Journal: j, Repo: r})
	if err := e.load(); err != nil {
		return Snapshot{}, err
	}
	return e.Snapshot(), nil
}

// Close stops the agents, and returns once their last costs are recorded. It may be called twice.
func (e *Engine) Close() {
	unlock := e.lock()
	e.cancel()
	e.dismissLead()
	unlock()
	e.wait.Wait()
	_ = e.journal.SetWorking(workName, false) // only the time is lost
}

// workName stands for planning in the journal's count of working time.
const workName = "planning"

// lock takes the mutex, and takes in what others have recorded.
func (e *Engine) lock() (unlock func()) {
	e.mu.Lock()
	e.state = e.journal.State()
	return e.mu.Unlock
}

func (e *Engine) watching() bool { return !e.journal.Saves() }

// ErrWatching refuses a change by a process that does not have the lease.
var ErrWatching = errors.New("you are only watching this plan; take it over to change it")

// command runs what a person or an agent asks for, on plan.md as it is this moment.
func (e *Engine) command(do func() error) error {
	defer e.lock()()
	switch {
	case e.watching():
		return ErrWatching
	case e.ctx.Err() != nil:
		return journal.ErrClosed
	}
	defer e.afterChange()
	if err := e.syncFiles(); err != nil {
		return err
	}
	return do()
}

// update runs a change for background work, whose error halts the engine. Once the
// engine is closing it does nothing.
func (e *Engine) update(do func() error) {
	defer e.lock()()
	if e.ctx.Err() == nil {
		e.haltOn(do())
		e.afterChange()
	}
}

// afterChange starts the work that the state calls for, and tells the fronts.
func (e *Engine) afterChange() {
	if e.running {
		e.haltOn(e.advance())
	}
	e.haltOn(e.journal.SetWorking(workName, e.working()))
	e.journal.Signal()
}

// record journals events together and applies them. Those that the disk refuses are not applied.
func (e *Engine) record(events ...state.Event) error {
	err := e.journal.Record(events...)
	e.state = e.journal.State()
	return err
}

// job runs work in the background, unless a job of that name is running. What
// work returns is run as an update, in the same step in which the job is removed,
// unless the job was cancelled.
func (e *Engine) job(name string, work func(ctx context.Context) (finish func() error)) {
	if e.jobs[name] != nil {
		return
	}
	ctx, cancel := context.WithCancel(e.ctx)
	e.jobs[name] = cancel
	e.spawn(func() {
		defer cancel()
		var finish func() error
		fault := conversation.Recover(func() error {
			finish = work(ctx)
			return nil
		})
		e.update(func() error {
			delete(e.jobs, name)
			if fault != nil {
				e.dismissLead()
			}
			if fault != nil || ctx.Err() != nil {
				return fault
			}
			return finish()
		})
	})
}

// spawn runs a goroutine that Close waits for. A panic in it halts the engine.
func (e *Engine) spawn(run func()) {
	e.wait.Go(func() {
		fault := conversation.Recover(func() error {
			run()
			return nil
		})
		if fault != nil {
			e.update(func() error { return fault })
		}
	})
}

func (e *Engine) notice(format string, args ...any) {
	if notice := fmt.Sprintf(format, args...); len(e.notices) == 0 || e.notices[len(e.notices)-1] != notice {
		e.notices = append(e.notices, notice)
	}
}
