// Package workspace holds one open plan from its task to its end. It is all that the
// screen and the commands call, and it knows of neither. A workspace is given its
// repository and its user's folders, so one process can hold several.
package workspace

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"ultraplan/agent/conversation"
	"ultraplan/agent/planning"
	"ultraplan/agent/process"
	"ultraplan/plan/journal"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
)

// Workspace takes commands, which may wait for the disk, and gives a Snapshot, which never does.
// It is safe for concurrent use.
type Workspace struct {
	options Options
	journal *journal.Journal
	meter   *conversation.Meter
	cancel  context.CancelFunc
	closing sync.Once

	engine *planning.Engine // nil without planning
	bundle atomic.Pointer[Bundle]
	run    atomic.Pointer[openRun]

	opening       sync.Mutex // held while a bundle or a run is opened or closed, which is slow
	unwatchBundle context.CancelFunc
	attended      atomic.Bool
	bundleProblem problem
	runProblem    problem

	consent atomic.Pointer[Consent]
	// needsConfirming means that a yes has met a bundle that it cannot confirm.
	needsConfirming atomic.Bool

	outlives  atomic.Bool // it goes on without a terminal
	published published
	followers sync.WaitGroup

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
	return &Workspace{options: options, journal: j, meter: meter, cancel: cancel, unwatchBundle: func() {}}, nil
}

// closeWithLease stops all work once the lease ends, as it does in a takeover.
func (w *Workspace) closeWithLease() { context.AfterFunc(w.Context(), w.Close) }

// Close stops all work, waits until it is saved, and gives up the lease. It may be called twice.
func (w *Workspace) Close() {
	w.closing.Do(func() {
		w.cancel()
		if w.engine != nil {
			w.engine.Close()
		}
		w.followers.Wait()
		w.opening.Lock()
		defer w.opening.Unlock()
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

// Changes receives whenever the snapshot may differ. Each call makes a new channel.
func (w *Workspace) Changes() <-chan struct{} { return w.journal.Changes(w.Context()) }

// Attach keeps what a text of the user's names. It goes to each agent with the first message that names it.
func (w *Workspace) Attach(attachments []state.Attachment) error {
	if len(attachments) > 0 && !w.journal.Saves() {
		return planning.ErrWatching
	}
	return w.options.Files().Keep(w.journal, attachments)
}

// Draft keeps a half-typed text of a plan's.
type Draft struct {
	disk.Draft
	journal *journal.Journal
}

// Draft is the one that is kept under a key.
func (w *Workspace) Draft(key string) Draft {
	return Draft{Draft: w.journal.Draft(key), journal: w.journal}
}

// Save replaces the text, or with "" forgets it. It is refused where the plan is another process's.
func (d Draft) Save(typed string) error {
	if !d.journal.Saves() || d.journal.TakenOver() {
		return planning.ErrWatching
	}
	return d.Draft.Save(typed)
}

// Planning has the commands of the phases before approval, and of the plan's text. Writing
// to the lead takes a yes back: the user is then not ready for the work to start by itself.
type Planning struct {
	*planning.Engine
	consent *atomic.Pointer[Consent]
}

// Planning gives those commands. The snapshot must be Planned.
func (w *Workspace) Planning() Planning { return Planning{Engine: w.engine, consent: &w.consent} }

// Tell sends the lead a message.
func (p Planning) Tell(message string) error {
	p.consent.Store(nil)
	return p.Engine.Tell(message)
}

// SendComments sends the lead a batch of comments.
func (p Planning) SendComments(ids []string, batch string) error {
	p.consent.Store(nil)
	return p.Engine.SendComments(ids, batch)
}
