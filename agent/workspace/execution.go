package workspace

import (
	"errors"

	"ultraplan/agent/execute"
	"ultraplan/agent/planning"
	"ultraplan/plan/journal"
	"ultraplan/plan/state"
)

// openRun is the run of one confirmed bundle.
type openRun struct {
	*execute.Run
	bundle       *openBundle
	confirmation string
}

// Execution gives the run of the bundle, which must be confirmed as it stands. The
// same confirmation gives the same run; another closes the run before, which is slow.
// The workspace closes the run.
func (w *Workspace) Execution() (*execute.Run, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.Context().Err() != nil {
		return nil, journal.ErrClosed
	}
	opened, err := w.currentBundle()
	if err != nil {
		return nil, err
	}
	confirmation := opened.Hash()
	if !opened.Confirmed() {
		return nil, execute.ErrBundleChanged
	}
	if run := w.run; run != nil && run.bundle == opened && run.confirmation == confirmation && !run.Snapshot().Replanning {
		return run.Run, w.startAsAgreed(run.Run)
	}
	w.closeRun()
	job, err := w.job(opened)
	if err != nil {
		return nil, err
	}
	run, err := execute.Open(job)
	if err != nil {
		return nil, err
	}
	w.run = &openRun{Run: run, bundle: opened, confirmation: confirmation}
	w.current.Store(run)
	return run, w.startAsAgreed(run)
}

func (w *Workspace) closeRun() {
	if w.run != nil {
		w.run.Close()
		w.run = nil
		w.current.Store(nil)
	}
}

func (w *Workspace) job(opened *openBundle) (execute.Job, error) {
	o := w.options
	job := execute.ForBundle(opened.Review, o.UserState, o.Repo.Root)
	job.Journal, job.Meter = w.journal, w.meter
	job.Agent, job.Model = o.AgentOf(state.Executor), o.Models.Executor
	job.Reviewer = o.Roles()[state.Reviewer]
	job.PassEnv, job.Access = o.PassEnv, o.Access
	job.Warnings = append(job.Warnings, job.WithheldWarnings()...)
	job.Headless, job.Timeout = o.Headless, o.TimeLimit()
	job.Prove = o.Prove
	saidNow := o.SandboxNamed || (o.Sandbox != nil && !*o.Sandbox)
	if o.Headless && job.Sandbox.Chosen && !job.Sandbox.On && !saidNow {
		job.Warnings = append(job.Warnings,
			"this run has no sandbox, as the bundle was confirmed without one; switch it on with 'ultraplan review'")
	}
	job.Sandbox, job.Readable = o.SandboxInForce(w.Context(), job.Sandbox), o.SandboxRead
	job.Grant.Sandboxed = job.Sandbox.On
	if demand := o.Access.SandboxDemand; demand != "" && o.Agent != nil && !job.Grant.Sandboxed {
		job.Warnings = append(job.Warnings,
			demand+" demands a sandbox, and this run has none, so the agent may run no command; see --sandbox")
	}
	if w.Engine == nil {
		return job, nil
	}
	approved, now := opened.approved, w.Snapshot()
	if job.Plan != approved.Plan {
		return execute.Job{}, execute.ErrBundleChanged
	}
	if now.AgentName == "" {
		job.Agent = nil // the user chose to go on without it
	}
	job.Added, job.Checked = now.Repo.Added, &approved.Report
	job.Answers, job.Decision = approved.Answers, approved.Decision
	job.ReviewNotes = approved.ReviewNotes
	job.Watch = append(job.Watch, o.Store().PlanPath())
	job.Replan = w.Replan
	_, reviewed := now.Review()
	job.ReviewDue = !o.Headless && (reviewed || planning.ReviewReason(job.Plan) != "")
	bundleIntact := job.Intact
	job.Intact = func() error {
		if err := w.CheckCleared(approved.PlanHash); err != nil {
			return execute.PlanChanged{Err: err}
		}
		// git ignores the bundle, so `git clean -X` deletes it.
		return errors.Join(opened.PutBack(), bundleIntact())
	}
	return job, nil
}
