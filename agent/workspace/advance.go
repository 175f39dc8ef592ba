package workspace

import (
	"context"

	"ultraplan/agent/execute"
	"ultraplan/bundle"
	"ultraplan/plan/journal"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/work"
)

// This file opens the bundle and the run: on a command, or by itself as each comes due.

// Attend says that a screen shows the plan. From now on its bundle and its run are opened as they come due.
func (w *Workspace) Attend() {
	w.attended.Store(!w.options.Watch)
	w.journal.Signal()
}

// occasion is all that decides what is to be opened.
type occasion struct {
	attended     bool
	consent      *Consent
	approval     string // of a plan that is cleared and can be read, or ""
	confirmation string
	hasWork      bool
}

func (w *Workspace) occasion() occasion {
	now := w.engine.Snapshot()
	o := occasion{
		attended: w.attended.Load(), consent: w.standingConsent(now.State),
		confirmation: now.Confirmation, hasWork: now.Execution.HasWork(),
	}
	if now.Cleared() && now.Problem == nil {
		o.approval = now.Approval
	}
	return o
}

// keepUp advances once on each occasion, until the workspace closes.
func (w *Workspace) keepUp(changes <-chan struct{}) {
	var last occasion
	for {
		now := w.occasion()
		if now != last && (now.attended || now.consent != nil) {
			w.advance(now)
		}
		last = now
		select {
		case <-w.Context().Done():
			return
		case <-changes:
		}
	}
}

// advance opens what is due. A failure uses a yes up, and stands in the snapshot.
func (w *Workspace) advance(now occasion) {
	w.opening.Lock()
	defer w.opening.Unlock()
	defer w.journal.Signal()
	var err error
	confirmed := false
	if now.approval != "" {
		err = w.openBundle()
		confirmed = err == nil && w.Bundle().state.Load().Confirmed
		w.needsConfirming.Store(!confirmed)
	}
	switch {
	case confirmed:
		err = w.openRun()
	case now.hasWork && w.journal.State().Confirmation == "":
		// What has been done can be read, undone and committed, whatever has become of the plan since.
		w.runProblem.set(w.openWork())
	default:
		w.runProblem.set(nil)
	}
	if err != nil {
		w.consent.CompareAndSwap(now.consent, nil)
	}
}

// TryAgain opens what is due, after a failure to.
func (w *Workspace) TryAgain() { w.advance(w.occasion()) }

// OpenBundle makes or refreshes the bundle of the plan, which must be approved as it stands. The first call for a text is slow.
func (w *Workspace) OpenBundle() error {
	w.opening.Lock()
	defer w.opening.Unlock()
	return w.openBundle()
}

func (w *Workspace) openBundle() (err error) {
	b := w.bundle.Load()
	if b != nil && b.isOf(w.journal.State()) && !b.predates(w.consent.Load()) {
		err = b.command(b.confirmAsShown)
	} else {
		err = w.makeBundle()
	}
	// A plan whose approval has just been withdrawn has no bundle to miss.
	if err == nil || w.journal.State().Cleared() {
		w.bundleProblem.set(err)
	}
	return err
}

func (w *Workspace) makeBundle() error {
	approved, err := w.engine.Handoff()
	if err != nil {
		return err
	}
	given := w.consent.Load()
	sandbox := w.firstSandbox(given != nil)
	review, err := bundle.ForPlan(w.options.Store().Bundle(), w.options.Trust(), w.Snapshot().Repo, planned(approved, sandbox))
	if err != nil {
		return err
	}
	b := &Bundle{owner: w, review: review, approved: &approved, madeUnder: given}
	err = b.command(b.confirmAsShown)
	w.bundle.Store(b)
	w.journal.Signal()
	if !w.options.Headless {
		w.unwatchBundle()
		ctx, stop := context.WithCancel(w.Context())
		w.unwatchBundle = stop
		go b.watch(ctx)
	}
	return err
}

// watch reads the folder again after each change by an editor or by another review, until ctx ends.
func (b *Bundle) watch(ctx context.Context) {
	for range disk.Watch(ctx, b.review.Files()...).Changes {
		_ = b.Reload() // the state has the problem
	}
}

// OpenRun opens the run of the bundle, which must be confirmed as it stands, and starts it if the user
// has said so with their approval. The same confirmation keeps its run; another closes the run before, which is slow.
func (w *Workspace) OpenRun() error {
	w.opening.Lock()
	defer w.opening.Unlock()
	err := w.openBundle()
	if err == nil {
		return w.openRun()
	}
	w.runProblem.set(err)
	return err
}

func (w *Workspace) openRun() (err error) {
	defer w.journal.Signal()
	defer func() { w.runProblem.set(err) }()
	b := w.bundle.Load()
	now := b.state.Load()
	switch {
	case w.Context().Err() != nil:
		return journal.ErrClosed
	case !now.Confirmed:
		return execute.ErrBundleChanged
	case w.run.Load().serves(b, now.Hash):
		return w.startAsAgreed()
	}
	w.closeRun()
	job, err := w.job(b)
	if err != nil {
		return err
	}
	if err := w.takeUp(job, b, now.Hash); err != nil {
		return err
	}
	return w.startAsAgreed()
}

// OpenWork keeps the run that is open, or else opens one that can only undo, commit and merge.
func (w *Workspace) OpenWork() error {
	w.opening.Lock()
	defer w.opening.Unlock()
	return w.openWork()
}

func (w *Workspace) openWork() error {
	execution := w.journal.State().Execution
	switch {
	case w.Context().Err() != nil:
		return journal.ErrClosed
	case w.run.Load().isOpen():
		return nil
	case !work.IsIn(execution.Origin, w.options.Repo.Root):
		return ErrNotExecuted
	}
	return w.takeUp(w.workJob(execution), nil, "")
}

// closeRun leaves the run's last snapshot in place. Its commands are refused from then on.
func (w *Workspace) closeRun() {
	if open := w.run.Load(); open != nil {
		open.Close()
	}
}
