package workspace

import (
	"errors"
	"slices"

	"ultraplan/agent/execute"
	"ultraplan/agent/planning"
	"ultraplan/plan"
	"ultraplan/plan/state"
)

// This file puts together what a run is given.

// job is that of a confirmed bundle.
func (w *Workspace) job(b *Bundle) (execute.Job, error) {
	o := w.options
	job := execute.ForBundle(b.review, o.UserState, o.Repo.Root)
	job.Journal, job.Meter = w.journal, w.meter
	job.Agent, job.Model = o.AgentOf(state.Executor), o.Models.Executor
	job.Reviewer = o.Roles()[state.Reviewer]
	job.PassEnv, job.Access = o.PassEnv, o.Access
	job.Warnings = append(job.Warnings, job.WithheldWarnings()...)
	job.Headless, job.Timeout = o.Headless, o.TimeLimit()
	job.Prove = o.Prove
	confirmedWithout := job.Sandbox.Chosen && !job.Sandbox.On
	if o.Headless && confirmedWithout && o.Sandbox == nil {
		job.Warnings = append(job.Warnings,
			"this run has no sandbox, as the bundle was confirmed without one; switch it on with 'ultraplan review'")
	}
	wanted := o.SandboxOver(job.Sandbox).InForce(true).On
	job.Sandbox, job.Readable = o.SandboxInForce(w.Context(), job.Sandbox), o.SandboxRead
	if wanted && !job.Sandbox.On {
		job.Warnings = append(job.Warnings, o.sandboxFault(w.Context())...)
	}
	job.Launcher, job.Reach, job.SetUp = o.SandboxLauncher, o.SandboxNetwork, o.SetUp
	job.Grant.Sandboxed = job.Sandbox.On
	if demand := o.Access.SandboxDemand; demand != "" && o.Agent != nil && !job.Grant.Sandboxed {
		job.Warnings = append(job.Warnings,
			demand+" demands a sandbox, and this run has none, so the agent may run no command; see --sandbox")
	}
	if b.approved == nil {
		return job, nil
	}
	approved, now := b.approved, w.Snapshot()
	if job.Plan != approved.Plan {
		return execute.Job{}, execute.ErrBundleChanged
	}
	if now.AgentName == "" {
		job.Agent = nil // the user chose to go on without it
	}
	job.Added, job.Checked = now.Repo.Added, &approved.Report
	job.Answers, job.Decision = approved.Answers, approved.Decision
	job.ReviewNotes, job.Replanned = approved.ReviewNotes, approved.Replanned
	job.Watch = append(job.Watch, o.Store().PlanPath())
	_, reviewed := now.Review()
	job.ReviewDue = !o.Headless && (reviewed || planning.ReviewReason(job.Plan) != "")
	bundleIntact := job.Intact
	job.Intact = func() error {
		if err := w.engine.CheckCleared(approved.PlanHash); err != nil {
			return execute.PlanChanged{Err: err}
		}
		if bundleIntact() == nil {
			return nil
		}
		// git ignores the bundle, so `git clean -X` may have deleted it, or be half way through.
		return errors.Join(b.review.PutBack(), bundleIntact())
	}
	return job, nil
}

// workJob has no agent, and needs no approval.
func (w *Workspace) workJob(execution state.Execution) execute.Job {
	o := w.options
	job := execute.Reopen(execution, o.Repo.Root)
	job.Journal, job.Meter = w.journal, w.meter
	job.Bundle, job.State = bundleOf(w.journal.Folder), o.UserState
	job.PassEnv, job.Access, job.Timeout = slices.Concat(job.PassEnv, o.PassEnv), o.Access, o.TimeLimit()
	job.Sandbox, job.Readable = o.SandboxOver(job.Sandbox), o.SandboxRead
	job.Launcher, job.Reach, job.SetUp = o.SandboxLauncher, o.SandboxNetwork, o.SetUp
	if revised, err := o.Store().Plan(); err == nil && isWorkbench(w.journal.Folder) {
		job.Superseded = !slices.Equal(plan.Parse(revised.Text).Verification.Commands, plan.Parse(job.Plan).Verification.Commands)
	}
	return job
}
