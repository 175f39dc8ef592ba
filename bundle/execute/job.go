// Package execute carries out an approved plan, a step at a time, and verifies it.
//
// The boxes in task_plan.md say what is done. All else that must outlive the
// process is an event in a journal, and history is the fold of those events. A
// front gives commands to a Run, and draws its Snapshot whenever Changes receives.
package execute

import (
	"time"

	"ultraplan/agent"
	"ultraplan/plan/check"
	"ultraplan/plan/disk"
)

// DefaultTimeout is the usual Job.Timeout.
const DefaultTimeout = 30 * time.Minute

// Job is everything that a run needs.
type Job struct {
	Folder disk.Folder // holds task_plan.md, notes.md, report.md and state/
	Bundle disk.Folder // receives the agent's settings
	State  disk.Folder // the user's own state folder
	Dir    string      // the absolute working directory
	Added  []string    // further readable folders

	Task, Plan               string
	Outcome, Recommendations string
	Answers, Decision        string
	Aids                     []string        // the bundle's skills and tools, a line each
	Baseline                 *check.Baseline // of the plan's references; nil for the tree as it is first found
	Warnings                 []string        // shown before the first step

	Grant   agent.Grant // less Judge, and less the deny rules that every run has
	Agent   agent.Agent // nil if the user does the steps
	Access  agent.Access
	Model   string
	PassEnv []string

	// Headless refuses what no rule allows, assumes the answers to questions and
	// hands a failed verification to the agent unasked.
	Headless bool
	// Timeout bounds the agent's work from each Start, less any wait for a person,
	// and each verification. 0 is no limit.
	Timeout time.Duration

	// Watch names the files of the plan and the bundle, by absolute path.
	Watch []string
	Hooks Hooks
}

// Hooks tie a run to its owner. Any may be nil, and they are called from any goroutine.
type Hooks struct {
	// Intact returns why work may not go on, such as a plan that has changed.
	Intact func() error
	// Begin is called whenever work starts, or finished work is opened again.
	Begin  func() error
	Spend  func(agent.Spent)
	Finish func(complete bool, summary string) error
	// Replan takes the remaining steps back to planning.
	Replan func(reason string) error
}

func (h Hooks) intact() error {
	if h.Intact == nil {
		return nil
	}
	return h.Intact()
}

func (h Hooks) begin() error {
	if err := h.intact(); err != nil || h.Begin == nil {
		return err
	}
	return h.Begin()
}
