package workspace

import (
	"context"
	"errors"
	"os/exec"
	"slices"

	"ultraplan/agent/environ"
	"ultraplan/agent/execute"
	"ultraplan/agent/planning"
	"ultraplan/bundle"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/track"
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
	run    *execute.Run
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
	w.run.Store(&openRun{run: run, setup: setup, bundle: b})
	return nil
}

func (o *openRun) isOpen() bool { return o != nil && o.run.Context().Err() == nil }

// serves reports whether the run can go on under a confirmation of a bundle.
func (o *openRun) serves(b *Bundle, confirmation string) bool {
	if !o.isOpen() || o.run.Snapshot().Replanning {
		return false
	}
	return o.bundle == b && o.setup.Confirmation == confirmation
}

func (o *openRun) snapshot() *Run {
	now := o.run.Snapshot()
	return &Run{Snapshot: now, Setup: o.setup, Wait: RunWait(now)}
}

// Execution has the commands that carry the plan out. All but Replan and Native return once the work has begun.
type Execution interface {
	Start(verifyFirst bool) error
	Pause()
	Reply(request *execute.Request, reply execute.Reply)
	Tell(message string) error

	Retry(step int, advice string) error
	Skip(step int) error
	Tick(step int, done bool) error
	TickAdded(item track.Item) error
	Replan(reason string) error

	Verify() error
	VerifyOutside() error
	Fix() error
	Prove() error
	Review() error
	ReviewAfterwards()

	Native(ctx context.Context) (cmd *exec.Cmd, cleanup func(), err error)
}

// Execution gives those commands. The snapshot must have a Run.
func (w *Workspace) Execution() Execution {
	open := w.run.Load()
	return runCommands{Run: open.run, canReplan: open.setup.CanReplan, planning: w.engine}
}

// runCommands adds to the commands of a run the one that needs planning too.
type runCommands struct {
	*execute.Run
	canReplan bool
	planning  *planning.Engine
}

// Replan takes the steps that remain back to planning, with the user's reason, which may be empty.
func (c runCommands) Replan(reason string) error {
	if !c.canReplan {
		return errors.New("a bundle has no planning to go back to; edit its plan with 'ultraplan review'")
	}
	message, err := c.ReplanMessage(reason)
	if err != nil {
		return err
	}
	if err := c.planning.Replan(message); err != nil {
		return err
	}
	c.MarkReplanning()
	return nil
}

// Secrets gives the mask for what the run's commands print, and the variables that they do not get. The snapshot must have a Run.
func (w *Workspace) Secrets() (mask environ.Mask, withheld []string) {
	job := w.run.Load().run.Job()
	return job.Mask(), job.Withheld()
}

// Order says how an execution starts.
type Order struct {
	Message             string // for the agent, or ""
	Review, VerifyFirst bool
}

// Give sets an execution going.
func (o Order) Give(to Execution) error {
	if o.Review {
		to.ReviewAfterwards()
	}
	if o.Message != "" {
		return to.Tell(o.Message)
	}
	return to.Start(o.VerifyFirst)
}
