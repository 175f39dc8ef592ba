package workspace

import (
	"errors"
	"slices"
	"strings"

	"ultraplan/agent/environ"
	"ultraplan/agent/execute"
	"ultraplan/agent/planning"
	"ultraplan/bundle"
	"ultraplan/plan/comment"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/work"
)

// Run is an execution at one moment.
type Run struct {
	execute.Snapshot
	*Setup // the same pointer for as long as it is the same run
	Wait   Wait
}

// Setup is what holds for the whole of a run.
type Setup struct {
	Task, Dir    string
	AgentName    string      // "" if the user does the steps
	Folder       disk.Folder // of the task list and the report
	BundleFolder disk.Folder
	Confirmation string // the hash of the bundle that it runs under
	Sandbox      bundle.Sandbox
	Warnings     []string
	CanReplan    bool
	// WorkOnly means that it has no bundle, and can only undo, commit and merge.
	WorkOnly bool
}

// InStep reports whether the agent is doing a step.
func (r Run) InStep() bool {
	return slices.ContainsFunc(r.All(), func(step execute.Step) bool { return step.State == execute.Running })
}

// Begun reports whether the work has started.
func (r Run) Begun() bool { return r.Busy() || !r.Untouched() }

// openRun is a run with what it was opened for.
type openRun struct {
	Execution
	setup  *Setup
	bundle *Bundle // nil if it is for the work only
}

// takeUp opens a job as the workspace's run.
func (w *Workspace) takeUp(job execute.Job, b *Bundle, confirmation string) error {
	run, err := execute.Open(job)
	if err != nil {
		return err
	}
	job = run.Job()
	setup := &Setup{
		Task: job.Task, Dir: job.Dir, Folder: job.Folder(), BundleFolder: job.Bundle, Confirmation: confirmation,
		Sandbox: job.Sandbox, Warnings: job.Warnings, CanReplan: b != nil && b.approved != nil, WorkOnly: b == nil,
	}
	if job.Agent != nil {
		setup.AgentName = job.Agent.Name()
	}
	open := &openRun{Execution: Execution{Run: run}, setup: setup, bundle: b}
	if setup.CanReplan {
		open.replanner = w.engine
	}
	w.run.Store(open)
	return nil
}

func (o *openRun) isOpen() bool { return o != nil && o.Context().Err() == nil }

// serves reports whether the run can go on under a confirmation of a bundle.
func (o *openRun) serves(b *Bundle, confirmation string) bool {
	if !o.isOpen() || o.Snapshot().Replanning {
		return false
	}
	return o.bundle == b && o.setup.Confirmation == confirmation
}

func (o *openRun) snapshot() *Run {
	now := o.Snapshot()
	return &Run{Snapshot: now, Setup: o.setup, Wait: RunWait(now)}
}

// Execution has the commands that carry the plan out. Most return once the work has begun.
type Execution struct {
	*execute.Run
	replanner *planning.Engine // nil for a bundle folder
}

// Execution gives those commands. The snapshot must have a Run.
func (w *Workspace) Execution() Execution { return w.run.Load().Execution }

// Replan takes the steps that remain back to planning, with the user's reason, which may be empty.
func (c Execution) Replan(reason string) error {
	if c.replanner == nil {
		return errors.New("a bundle has no planning to go back to; edit its plan with 'ultraplan review'")
	}
	message, err := c.ReplanMessage(reason)
	if err != nil {
		return err
	}
	if err := c.replanner.Replan(message); err != nil {
		return err
	}
	c.MarkReplanning(strings.TrimSpace(reason))
	return nil
}

// Secrets gives the mask for what the run's commands print, and the variables that they do not get. The snapshot must have a Run.
func (w *Workspace) Secrets() (mask environ.Mask, withheld []string) {
	job := w.Execution().Job()
	return job.Mask(), job.Withheld()
}

// Order says how an execution starts.
type Order struct {
	Message             string // for the agent, or ""
	Review, VerifyFirst bool
	Until               int // the step after which to stop, or 0
}

// Give sets an execution going.
func (o Order) Give(to Execution) error {
	if o.Review {
		to.ReviewAfterwards()
	}
	if err := to.StopAfter(o.Until); err != nil {
		return err
	}
	if o.Message != "" {
		return to.Tell(o.Message)
	}
	return to.Start(o.VerifyFirst)
}

// Work has the commands on what a run has changed. None needs an approval, and all but those on marks and comments are slow.
type Work struct{ *execute.Run }

// Work gives those commands. The snapshot must have a Run.
func (w *Workspace) Work() Work { return Work{w.Execution().Run} }

// Changes gives the run's changes in a scope, and beside the whole of them the unsure ones and the user's.
func (r Work) Changes(scope work.Scope) (own work.Changes, others []work.File, err error) {
	done := r.Work()
	own, err = done.Differ().Changes(r.Context(), scope)
	if err == nil && scope == (work.Scope{}) {
		others, err = done.Differ().Others(r.Context(), own)
	}
	return own, others, err
}

// LocateComments places comments in some files.
func (r Work) LocateComments(all []comment.Comment, in []work.File) []comment.Placed {
	return r.Work().Differ().Locate(r.Context(), all, in)
}
