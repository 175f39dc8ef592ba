// Package workspace holds one open plan from its task to its end. It is all that the
// screen and the commands call, and it knows of neither. A workspace is given its
// repository and its user's folders, so one process can hold several.
package workspace

import (
	"cmp"
	"context"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/agent/execute"
	"ultraplan/agent/permit"
	"ultraplan/agent/planning"
	"ultraplan/agent/process"
	"ultraplan/plan/attach"
	"ultraplan/plan/journal"
	"ultraplan/plan/state"
	"ultraplan/plan/store"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
)

// Options say where, as whom and with what a workspace works.
type Options struct {
	Settings

	Repo      *repo.Repo
	UserState disk.Folder  // the user's own state folder
	Access    agent.Access // their home, and what their settings keep from agents

	Agent agent.Agent // nil for none
	// Others are the agents of the roles that Agent does not have.
	Others map[state.Role]agent.Agent

	// Headless means that nobody can be asked.
	Headless bool
	// Watch follows the plan without its lease, and writes nothing.
	Watch bool
}

// Trust is the user's record of what they agreed to.
func (o Options) Trust() disk.Trust { return disk.NewTrust(o.UserState) }

// Files is where the names in the user's texts are looked up.
func (o Options) Files() attach.Source {
	return attach.Source{Repo: o.Repo, Home: o.Access.Home, Unreadable: o.Access.Unreadable}
}

// At gives the same options for another tree of the repository, with that tree's own settings.
func (o Options) At(r *repo.Repo) (Options, error) {
	var err error
	o.Repo, o.Watch = r, false
	if o.Access, err = permit.LoadAccess(os.Environ(), r, o.Agents()...); err != nil && o.Agent != nil {
		return o, err
	}
	return o.WithAccepted()
}

// Store is the repository's .ultraplan/.
func (o Options) Store() store.Store { return store.At(o.Repo.Root, o.Trust()) }

// Workspace is safe for concurrent use. Its methods wait for nothing but the disk,
// unless they say so.
type Workspace struct {
	// Engine has the commands of planning. It is nil for a bundle folder, which has no planning.
	*planning.Engine

	options Options
	journal *journal.Journal
	meter   *conversation.Meter
	cancel  context.CancelFunc
	closing sync.Once

	bundle    atomic.Pointer[openBundle]
	consent   atomic.Pointer[Consent]
	current   atomic.Pointer[execute.Run] // run's, for those who must not wait for mu
	outlives  atomic.Bool                 // it goes on without a terminal
	published published
	followers sync.WaitGroup
	// needsConfirming means that a yes has met a bundle that it cannot confirm.
	needsConfirming atomic.Bool

	mu  sync.Mutex // held while a bundle or a run is opened or closed, which is slow
	run *openRun

	searching        sync.Mutex // held by a discovery
	searchOverBudget bool
}

// newWorkspace opens a journal under a context that Close ends.
func newWorkspace(ctx context.Context, options Options, open func(context.Context) (*journal.Journal, error)) (*Workspace, error) {
	ctx, cancel := context.WithCancel(ctx)
	j, err := open(ctx)
	if err != nil {
		cancel()
		return nil, err
	}
	meter := conversation.NewMeter(j, options.budget())
	meter.WaitForLimits(*cmp.Or(options.WaitForLimits, new(!options.Headless)))
	meter.Unattended = options.Headless
	go process.KeepAwake(ctx, j.Changes(ctx), func() bool { return !j.WorkingSince().IsZero() })
	return &Workspace{options: options, journal: j, meter: meter, cancel: cancel}, nil
}

// closeWithLease stops all work once the lease ends, as it does in a takeover.
func (w *Workspace) closeWithLease() { context.AfterFunc(w.Context(), w.Close) }

// Close stops all work, waits until it is saved, and gives up the lease. It may be called twice.
func (w *Workspace) Close() {
	w.closing.Do(func() {
		w.cancel()
		if w.Engine != nil {
			w.Engine.Close()
		}
		w.followers.Wait()
		w.mu.Lock()
		defer w.mu.Unlock()
		w.closeRun()
		w.searching.Lock()
		defer w.searching.Unlock()
		w.journal.Close()
	})
}

// Options are those that the workspace was opened with.
func (w *Workspace) Options() Options { return w.options }

// Context ends when the workspace begins to close.
func (w *Workspace) Context() context.Context { return w.journal.Context() }

// TakenOver reports whether the workspace closes because another process asked for the plan.
func (w *Workspace) TakenOver() bool { return w.journal.TakenOver() }

// Changes receives whenever a snapshot of the plan or of its run may differ. Each call makes a new channel.
func (w *Workspace) Changes() <-chan struct{} { return w.journal.Changes(w.Context()) }

// Attach keeps what a text of the user's names. It goes to each agent with the first message that names it.
func (w *Workspace) Attach(attachments []state.Attachment) error {
	if len(attachments) > 0 && !w.journal.Saves() {
		return planning.ErrWatching
	}
	return w.options.Files().Keep(w.journal, attachments)
}

// Draft returns the half-typed text that was saved under a key.
func (w *Workspace) Draft(key string) string { return w.journal.Draft(key).Text() }

// SaveDraft keeps half-typed text under a key, or with "" forgets it.
func (w *Workspace) SaveDraft(key, draft string) error {
	if !w.journal.Saves() || w.Context().Err() != nil {
		return planning.ErrWatching
	}
	return w.journal.Draft(key).Save(draft)
}

// Snapshot is a plan at one moment. Its holder must only read it.
type Snapshot struct {
	planning.Snapshot
	Budget state.Usage // zero where there is no bound
	// ReviewerName is the reviewer's agent, if it is not the lead's.
	ReviewerName string
	// LimitedUntil is when a wait for a usage limit ends, or zero.
	LimitedUntil time.Time
	Outage       bool // an agent waits for its service to answer again
	// Stale says what has changed since the verification passed. Only Look finds that out.
	Stale string

	workingSince time.Time
}

// Snapshot is where the plan stands. A bundle folder has none.
func (w *Workspace) Snapshot() Snapshot {
	return Snapshot{
		Snapshot: w.Engine.Snapshot(), Budget: w.options.budget().Limit(),
		ReviewerName: w.options.Roles()[state.Reviewer].NameBeside(w.options.AgentOf(state.Lead)),
		LimitedUntil: w.meter.LimitedUntil(), Outage: w.meter.InOutage(), workingSince: w.journal.WorkingSince(),
	}
}

// Elapsed is the time that planning and execution have been at work, up to now.
func (s Snapshot) Elapsed() time.Duration {
	if s.workingSince.IsZero() {
		return s.Worked
	}
	return s.Worked + time.Since(s.workingSince)
}
