// Package planning runs the planning phases. The program holds the rules and the
// agents supply judgement.
//
// A command, a host tool or a finished job records events. After each, advance
// looks at the state alone and starts whatever work it calls for, so resuming is
// no different from going on. Fronts read a Snapshot whenever Changes signals.
//
// One mutex guards the engine. Exported methods, tools and jobs take it through
// command or update; every other method expects it held, and none waits under it
// for anything but the disk.
package planning

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"ultraplan/agent"
	"ultraplan/plan/check"
	"ultraplan/plan/repo"
	"ultraplan/plan/state"
	"ultraplan/plan/store"
	"ultraplan/plan/survey"
	"ultraplan/plan/text"
)

// Options say where and with what an engine works.
type Options struct {
	Store   store.Store
	Repo    *repo.Repo  // its added folders join the plan's
	Agent   agent.Agent // nil for none
	Models  Models
	PassEnv []string
	Access  agent.Access
	Budget  float64 // US dollars, or 0 for no limit
	// Headless means that nobody can be asked: questions become assumptions.
	Headless bool
	// Watch follows the plan without its lock, and writes nothing.
	Watch bool
}

// Models names a model for each role, or "" for the agent's own setting.
type Models struct{ Lead, Explorer, Designer, Reviewer string }

// Engine is one open plan. It is safe for concurrent use.
type Engine struct {
	options Options
	ctx     context.Context
	cancel  context.CancelFunc
	wait    sync.WaitGroup
	changes chan struct{}
	recheck chan struct{}
	closing sync.Once

	mu      sync.Mutex
	journal *store.Journal // nil while watching
	state   state.State
	repo    *repo.Repo
	file    text.File // plan.md as last read
	problem error     // why it cannot be read now
	notices []string

	report   check.Report
	checked  string // the hash of the text that report is of
	baseline check.Baseline
	redrawn  bool // the lead was asked to follow drifted code, so its next plan is the new baseline

	running   bool // Start or Continue was called
	takenOver bool
	halt      *Halt
	limit     float64
	jobs      map[string]context.CancelFunc // by lane, or by the name of the program's own work
	lead      *lead
	warmed    bool
	unproved  bool   // the working tree cannot be recorded, so this run does without the proof
	reviewing string // the hash of the text on which the reviewer owes a verdict
	fetches   []*fetch
	activity  map[string][]Entry
	surveyed  *survey.Result
	progress  Progress
	busySince time.Time
}

// Open replays the plan in the store, if there is one, and starts no agent. If
// another process has it, the error is a *store.Busy.
func Open(ctx context.Context, options Options) (*Engine, error) {
	e := &Engine{
		options: options, repo: options.Repo, limit: options.Budget,
		changes: make(chan struct{}, 1), recheck: make(chan struct{}, 1),
		jobs: map[string]context.CancelFunc{}, activity: map[string][]Entry{},
	}
	e.ctx, e.cancel = context.WithCancel(ctx)
	// Watching starts first, so that no save falls between the reading and the watch.
	watcher := e.watch()
	if err := e.load(); err != nil {
		e.Close()
		return nil, err
	}
	e.spawn(func() { e.follow(watcher) })
	e.spawn(e.keepChecked)
	return e, nil
}

// Close stops the agents, saves and gives up the lock.
func (e *Engine) Close() {
	e.closing.Do(func() {
		e.mu.Lock()
		e.running = false
		e.clock(false)
		e.cancel()
		e.mu.Unlock()
		e.wait.Wait()
		e.mu.Lock()
		defer e.mu.Unlock()
		if e.journal != nil {
			e.journal.Close()
		}
	})
}

// Changes receives when the snapshot may have changed. It is for one reader.
func (e *Engine) Changes() <-chan struct{} { return e.changes }

// Context ends when the engine begins to close, as it does when it is taken over.
func (e *Engine) Context() context.Context { return e.ctx }

var errWatching = errors.New("you are only watching this plan; take it over to change it")

// command is update for something that a person or an agent asks for. It sees
// plan.md as it is this moment.
func (e *Engine) command(do func() error) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case e.options.Watch:
		return errWatching
	case e.ctx.Err() != nil:
		return errors.New("the plan has been closed; run ultraplan again to go on")
	}
	defer e.settle()
	if err := e.syncFiles(); err != nil {
		return err
	}
	return do()
}

// update changes the engine for background work, which has nobody to return an error to.
func (e *Engine) update(do func() error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.ctx.Err() == nil {
		e.haltOn(do())
		e.settle()
	}
}

// change is update for what cannot fail.
func (e *Engine) change(do func()) { e.update(func() error { do(); return nil }) }

func (e *Engine) settle() {
	if e.running {
		e.haltOn(e.advance())
	}
	e.clock(e.working())
	signal(e.changes)
}

// record journals events together and applies them. Those that the disk refuses are not applied.
func (e *Engine) record(events ...state.Event) error {
	var records []state.Record
	for _, event := range events {
		records = append(records, state.Record{Time: time.Now().UTC(), Event: event})
	}
	if e.journal != nil {
		if err := e.restore(); err != nil {
			return err
		}
		if err := e.journal.Append(records...); err != nil {
			return err
		}
	}
	for _, record := range records {
		e.state = state.Apply(e.state, record)
	}
	return nil
}

// job runs work in the background, unless a job of that name is running. What
// work returns is run as an update, in the same step in which the job is struck off.
func (e *Engine) job(name string, work func(ctx context.Context) (finish func() error)) {
	if e.jobs[name] != nil {
		return
	}
	ctx, cancel := context.WithCancel(e.ctx)
	e.jobs[name] = cancel
	e.spawn(func() {
		defer cancel()
		// Deferred, so that a job that panics is struck off too, and nobody waits for it.
		finish := func() error { return errOwnFault }
		defer e.update(func() error {
			delete(e.jobs, name)
			if ctx.Err() != nil {
				return nil
			}
			return finish()
		})
		finish = work(ctx)
	})
}

var errOwnFault = errors.New("a fault in ultraplan itself; your work is saved, so quit and run it again")

// spawn turns a panic into a halt, since one here would leave the terminal raw.
func (e *Engine) spawn(run func()) {
	e.wait.Go(func() {
		defer func() {
			if cause := recover(); cause != nil {
				e.update(func() error {
					e.dismissLead()
					e.halt = nil
					return fmt.Errorf("%w (%v)", errOwnFault, cause)
				})
			}
		}()
		run()
	})
}

func (e *Engine) notice(format string, args ...any) {
	if notice := fmt.Sprintf(format, args...); len(e.notices) == 0 || e.notices[len(e.notices)-1] != notice {
		e.notices = append(e.notices, notice)
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
