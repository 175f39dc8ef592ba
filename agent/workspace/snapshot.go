package workspace

import (
	"fmt"
	"sync/atomic"
	"time"

	"ultraplan/agent/job"
	"ultraplan/agent/planning"
	"ultraplan/plan/state"
)

// Snapshot is a workspace at one moment. Nothing in it ever changes, and its holder must only read it.
type Snapshot struct {
	planning.Snapshot
	// Planned means that the workspace has planning. Without it, planning's part holds only the journal's state.
	Planned bool
	Bundle  *BundleState // nil until one is open, and while its plan is not approved
	Run     *Run         // nil until one is open
	Wait    Wait

	// Starting means that a yes is being carried on to the first step.
	Starting bool
	// StartsWhenConfirmed means that the run starts by itself once the bundle is confirmed.
	StartsWhenConfirmed bool
	consented           bool // a yes stands
	// RunIsDue means that the bundle is confirmed, and its run is being opened.
	RunIsDue bool
	// BundleProblem and RunProblem say why one that is due could not be opened.
	BundleProblem, RunProblem error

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

// Snapshot is where the workspace stands, with the effect of every command that has returned.
// It never waits for a command or for the disk.
func (w *Workspace) Snapshot() Snapshot {
	s := Snapshot{
		Planned: w.engine != nil, Budget: w.options.budget().Limit(),
		ReviewerName: w.options.Roles()[state.Reviewer].NameBeside(w.options.AgentOf(state.Lead)),
		LimitedUntil: w.meter.LimitedUntil(), Outage: w.meter.InOutage(), workingSince: w.journal.WorkingSince(),
		BundleProblem: w.bundleProblem.get(), RunProblem: w.runProblem.get(),
	}
	if s.Planned {
		s.Snapshot = w.engine.Snapshot()
	} else {
		s.State = w.journal.State()
	}
	// The yes is read before the run, since it is used up only once the run has started.
	if given := w.standingConsent(s.State); given != nil {
		s.Starting = given.Bundle != "" && !w.needsConfirming.Load()
		s.consented = true
		s.StartsWhenConfirmed = w.options.Agent != nil
	}
	if open := w.bundle.Load(); open != nil && open.isOf(s.State) {
		s.Bundle = open.state.Load()
	}
	if open := w.run.Load(); open != nil {
		s.Run = open.snapshot()
	}
	if w.attended.Load() && s.Bundle != nil && s.Bundle.Confirmed {
		s.RunIsDue = s.Run == nil || s.Run.Confirmation != s.Bundle.Hash
	}
	s.Wait = LiveWait(s)
	return s
}

// Elapsed is the time that planning and execution have been at work, up to now.
func (s Snapshot) Elapsed() time.Duration {
	if s.workingSince.IsZero() {
		return s.Worked
	}
	return s.Worked + time.Since(s.workingSince)
}

// CanGoAlone reports whether planning has halted in a way that going on without the agent would overcome.
func (s Snapshot) CanGoAlone() bool {
	failed := s.Halt != nil && s.Halt.Kind != job.Interrupted
	return failed && s.AgentName != "" && !s.Cleared()
}

// RunIsBusy reports whether a step or a verification is under way, even one that waits for the user.
func (s Snapshot) RunIsBusy() bool { return s.Run != nil && s.Run.Busy() }

// problem holds an error, or nil, for readers who take no lock. Each error that is set compares as a new one.
type problem struct{ held atomic.Pointer[error] }

func (p *problem) set(err error) {
	if err != nil {
		err = fmt.Errorf("%w", err)
	}
	p.held.Store(&err)
}

func (p *problem) get() error {
	if err := p.held.Load(); err != nil {
		return *err
	}
	return nil
}
