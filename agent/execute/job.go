// Package execute carries out an approved plan, a step at a time, and verifies it.
//
// The boxes in task_plan.md say what is done. All else that must outlive the
// process is an event in the journal, whose fold is state.Execution. A
// front gives commands to a Run, and draws its Snapshot whenever the journal signals.
//
// A Run hands each command on. Each job has an owner of its own, and Run.compose shows which
// needs which. An owner that several goroutines use has a lock for its own fields. The lock of
// the job.Core guards the activity, the halt and the requests. It is the last that is taken,
// so nothing records or calls an owner while it is held.
package execute

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/agent/environ"
	"ultraplan/agent/ready"
	"ultraplan/bundle"
	"ultraplan/plan"
	"ultraplan/plan/check"
	"ultraplan/plan/journal"
	"ultraplan/plan/sys/disk"
)

// DefaultTimeout is the usual Job.Timeout.
const DefaultTimeout = 30 * time.Minute

// Job is everything that a run needs.
type Job struct {
	// Journal must have the lease. Its folder receives task_plan.md, notes.md and report.md.
	Journal *journal.Journal
	Meter   *conversation.Meter

	Bundle disk.Folder // receives the agent's settings
	State  disk.Folder // the user's own state folder
	Dir    string      // the absolute working directory
	Added  []string    // further readable folders

	Task, Plan               string
	Outcome, Recommendations string
	Answers, Decision        string
	ReviewNotes              []string      // of the review that cleared the plan
	Replanned                bool          // work has begun under an earlier text of the plan
	Aids                     []string      // the bundle's skills and tools, a line each
	Checked                  *check.Report // the check of the plan; nil to have it checked against the tree as it is first found
	// Superseded means that the plan has since been revised to other commands than these.
	Superseded bool
	Warnings   []string // shown before the first step

	Grant   agent.Grant // less Judge, and less the deny rules that every run has
	Agent   agent.Agent // nil if the user does the steps
	Access  agent.Access
	Model   string
	PassEnv []string
	// Reviewer reviews the code. With ReviewDue it does so unasked, once the work first passes.
	// Without an Agent of its own it is the executing one.
	Reviewer  agent.Choice
	ReviewDue bool

	Sandbox  bundle.Sandbox
	Readable []string // further files and folders that commands in the sandbox may read
	Runners  bool     // as bundle.Bundle has it
	// Launcher and Reach are as the user's settings give them: another launcher, and what the sandbox may always reach.
	Launcher string
	Reach    []string
	SetUp    SetUp
	// Memory is what the user has chosen for good in this repository. If nil, it is that of Dir.
	Memory *disk.Memory

	// Headless refuses what no rule allows, and assumes the answers to questions.
	Headless bool
	// Prove asks for the proof. On the screen with the sandbox it needs no asking.
	Prove bool
	// Timeout bounds the agent's work from each Start, less any wait for a person,
	// and each verification. 0 is no limit.
	Timeout time.Duration

	// Watch names the files of the plan and the bundle, by absolute path.
	Watch []string
	// Intact, which may be nil, returns why work may not go on, such as a plan that
	// has changed. It is called from any goroutine, and may wait.
	Intact func() error

	checkouts ready.Checkouts // as Open found it
	reopened  bool            // it is made from the journal alone
}

// Folder holds the tracking files.
func (j Job) Folder() disk.Folder { return j.Journal.Folder }

// Env is the environment of every command: the user's, less the secrets that PassEnv does not name.
func (j Job) Env() environ.Env {
	return j.checkouts.Env(environ.WithoutSecrets(os.Environ(), j.PassEnv))
}

// Withheld names the variables that Env leaves out.
func (j Job) Withheld() []string {
	return environ.Env(os.Environ()).Without(j.Env().Names()...).Names()
}

// WithheldWarnings name each withheld variable that the verification expands. As an empty text it could let a check pass.
func (j Job) WithheldWarnings() (warnings []string) {
	commands := strings.Join(plan.Parse(j.Plan).Verification.Commands, "\n")
	for _, name := range j.Withheld() {
		if strings.Contains(commands, "$"+name) || strings.Contains(commands, "${"+name) {
			warnings = append(warnings, "the verification uses $"+name+", which is withheld as a secret; to give it, add --pass-env "+name)
		}
	}
	return warnings
}

// Mask is for whatever a command prints. It knows the secrets that are passed too, and those of the .env files.
func (j Job) Mask() environ.Mask { return environ.MaskIn(j.Dir, os.Environ()) }

// provesUnasked reports whether the runs on other versions of the files need no key.
func (j Job) provesUnasked() bool { return j.Prove || (!j.Headless && j.Sandbox.VerifiesInside()) }

// ErrBundleChanged stops work under a bundle that is no longer the confirmed one.
var ErrBundleChanged = errors.New("the bundle is not confirmed as it stands; review and confirm it, and execute again")

// PlanChanged is an error of Job.Intact that is about the plan's own file.
type PlanChanged struct{ Err error }

func (p PlanChanged) Error() string { return p.Err.Error() }
func (p PlanChanged) Unwrap() error { return p.Err }

// ForBundle is the job of a confirmed bundle. The caller adds the journal, the meter and the agent.
func ForBundle(review *bundle.Review, userState disk.Folder, dir string) Job {
	// The hash is taken first, so that content that changes meanwhile does not pass for it.
	hash := review.Hash()
	b := review.Bundle()
	job := Job{
		Bundle: review.Folder(), State: userState, Dir: dir, Timeout: DefaultTimeout,
		Task: b.Task, Plan: b.PlanMarkdown, Outcome: b.ExpectedOutcome, Recommendations: b.PromptRecommendations,
		Watch: review.Files(), Sandbox: b.Sandbox, Runners: b.Runners, Memory: new(review.Memory()),
	}
	given, warnings := review.Grant()
	job.Grant, job.Warnings = agent.Grant{Rules: given.Rules, Servers: given.Servers, Skills: given.Skills}, warnings
	for _, skill := range b.Skills {
		if skill.Enabled {
			job.Aids = append(job.Aids, aid("skill", skill.Item))
		}
	}
	for _, tool := range b.Tools {
		if tool.Enabled {
			job.Aids = append(job.Aids, aid(tool.Kind, tool.Item))
		}
	}
	job.Intact = func() error {
		if review.Hash() != hash || !review.Confirmed() {
			return ErrBundleChanged
		}
		return nil
	}
	return job
}

func aid(kind string, item bundle.Item) string {
	return fmt.Sprintf("%s (%s, %s): %s", item.Name, kind, item.SourceURL, item.Rationale)
}
