package execute

import (
	"slices"
	"time"

	"ultraplan/agent/conversation"
	"ultraplan/agent/job"
	"ultraplan/plan"
	"ultraplan/plan/comment"
	"ultraplan/plan/state"
	"ultraplan/plan/track"
)

// Stage is where a run stands.
type Stage string

// The stages. In all but Working and Verifying, the run waits for a command.
const (
	Ready     Stage = "ready" // a step is open
	Working   Stage = "working"
	Stuck     Stage = "blocked" // the agent gave up on the next step
	Due       Stage = "due"     // no step is open, and the verification has yet to run
	Verifying Stage = "verifying"
	Failed    Stage = "failed" // the verification did
	Finished  Stage = "finished"
)

// State is where a step stands.
type State string

// The states of a step.
const (
	Pending     State = "open"
	Running     State = "running"
	Interrupted State = "interrupted"
	Blocked     State = "blocked"
	Skipped     State = "skipped"
	Done        State = "done"
	Undone      State = "undone" // only an extra is; a step of the plan is open again
)

// Step is a step of the plan, or an extra such as a round of fixing. Its JSON is that of execute-result.json.
type Step struct {
	Number int      `json:"number"`
	Text   string   `json:"text"`
	State  State    `json:"state"`
	Note   string   `json:"note,omitempty"`  // the agent's
	Files  []string `json:"files,omitempty"` // that it changed
	Line   int      `json:"-"`               // of its box in task_plan.md
	ByHand bool     `json:"-"`               // ticked without the agent having finished it under this plan

	// Sandboxed means that the attempt that ended it ran a command in the sandbox.
	Sandboxed bool `json:"-"`

	Name    string          `json:"-"`                 // such as "Step 2" or "Fix 1"
	Kind    state.ExtraKind `json:"-"`                 // "" for a step of the plan
	Message string          `json:"message,omitempty"` // of a follow-up
}

// Snapshot is a run at one moment. It is shared, so nothing that it holds may be changed. Its texts are unsafe to print.
type Snapshot struct {
	Stage Stage
	Doing string // while Working or Verifying
	// LimitedUntil is when a wait for a usage limit ends, or zero.
	LimitedUntil time.Time
	// Halt is why work stopped short, if it was not the user's wish.
	Halt *job.Halt
	// Replanning means that the remaining steps have gone back to planning.
	Replanning bool
	Request    *Request
	Next       int // the first open step, or 0
	// Until is the step after which the work is to stop, or 0. Stopped means that it has.
	Until    int
	Stopped  bool
	Steps    []Step
	Extras   []Step // numbered on from Steps
	halfDone string // as state.Execution words it, once no work is under way
	// Owed means that a message or a follow-up waits for the agent.
	Owed  bool
	Added []track.Item // the user's own boxes, which no agent is given
	Feed  []conversation.Entry

	Checks       plan.Verification
	Before       *state.Verification // before the first step
	Verification *state.Verification // of the work as it stands
	Stale        string              // what has changed since that passed, or ""
	Evidence     []state.Hunk        // of that, as far as it has been found
	Proving      string              // what the search for it is verifying, or ""
	RoundsLeft   int
	Refusals     []state.Refusal
	Cost         state.Usage
	Subscription bool // the dollars of Cost are the API equivalent

	Edition  int    // changes whenever the diff of the work may have
	Redo     string // what the last undo took back, if that can be brought back
	Comments []comment.Comment
	Seen     map[string]string
	Reviews  []state.CodeReview
	// ReviewFailure is why the last review gave no result.
	ReviewFailure error
	CommitMessage string // the agent's, for all that is uncommitted, or ""
	Commits       []state.Commit
	// Committed means that nothing has been changed since the last of the Commits.
	Committed bool
	// InGit means that the user has committed the verified work with their own git.
	InGit bool
	// CommitNote follows the summary, if the last commit holds all the work and is not verified.
	CommitNote string
	// Unsure are the files that changed during commands, by whose hand is not known.
	Unsure []string
}

// All are the plan's steps and then the extras, so in the order of their numbers.
func (s Snapshot) All() []Step { return slices.Concat(s.Steps, s.Extras) }

// Listed are All but the steps that only an earlier revision of the plan had.
func (s Snapshot) Listed() []Step {
	return slices.DeleteFunc(s.All(), func(step Step) bool { return step.Kind == state.Earlier })
}

// Step is the step or the extra with a number.
func (s Snapshot) Step(number int) Step { return s.All()[number-1] }

// Fixes are the rounds of fixing.
func (s Snapshot) Fixes() []Step { return s.extrasOf(state.Fix) }

// FollowUps are the steps that the user's messages made.
func (s Snapshot) FollowUps() []Step { return s.extrasOf(state.FollowUp) }

func (s Snapshot) extrasOf(kind state.ExtraKind) []Step {
	return slices.DeleteFunc(append([]Step{}, s.Extras...), func(step Step) bool { return step.Kind != kind })
}

// Changed reports whether any work that stands has changed a file.
func (s Snapshot) Changed() bool {
	return slices.ContainsFunc(s.All(), func(step Step) bool { return len(step.Files) > 0 })
}

// Busy reports whether work is under way.
func (s Snapshot) Busy() bool { return s.Stage == Working || s.Stage == Verifying }

// Brief is the verification in the fewest words, and whether they are wholly good.
// A pass is kept through a follow-up, which may be only a question, but says nothing of the files meanwhile.
func (s Snapshot) Brief() (words string, good bool) {
	underWay := slices.ContainsFunc(s.FollowUps(), func(step Step) bool { return step.State == Running })
	if underWay && s.Verification.Passed() {
		return "follow-up not verified", false
	}
	return s.Verification.Brief(s.Stale != "")
}

// Done counts the steps that are done.
func (s Snapshot) Done() int {
	return len(slices.DeleteFunc(slices.Clone(s.Steps), func(step Step) bool { return step.State != Done }))
}

// CanTry reports whether running the verification now would show which failures are old.
func (s Snapshot) CanTry() bool {
	return s.Untouched() && s.Before == nil && len(s.Checks.Commands) > 0
}

// Untouched reports whether no work has been done or begun.
func (s Snapshot) Untouched() bool {
	return !slices.ContainsFunc(s.Steps, func(step Step) bool { return step.State != Pending })
}

// Complete reports whether every step is done and no verification is failed or due.
func (s Snapshot) Complete() bool {
	return s.Stage == Finished && s.Halt == nil && s.Unfinished() == ""
}

// AsFarAsAsked reports whether the work is complete, or has stopped where the user asked with no failure.
func (s Snapshot) AsFarAsAsked() bool {
	stoppedWell := s.Stopped && s.Halt == nil && s.Verification != nil && !s.Verification.Failed()
	return s.Complete() || stoppedWell
}

// Summary is the outcome in a sentence.
func (s Snapshot) Summary() string { return s.workSummary() + s.CommitNote }

// workSummary is the outcome in the working tree, whatever is committed of it.
func (s Snapshot) workSummary() string {
	return s.StepsDone() + "; " + s.Verification.Standing(s.Stale)
}

// StepsDone is the first part of the Summary.
func (s Snapshot) StepsDone() string { return state.StepsDone(s.Done(), len(s.Steps)) + s.halfDone }

// Unfinished is StepsDone, or "" if nothing is open.
func (s Snapshot) Unfinished() string {
	if s.halfDone == "" && s.Done() == len(s.Steps) {
		return ""
	}
	return s.StepsDone()
}

// Passed reports whether no command failed anew on the files as they are now. With old failures they are still not verified.
func (s Snapshot) Passed() bool { return s.Verification.Passed() && s.Stale == "" }

// TakenBack are the weakenings by earlier fixes that were refused.
func (s Snapshot) TakenBack() []state.Refusal {
	return slices.DeleteFunc(slices.Clone(s.Refusals), func(refusal state.Refusal) bool { return !refusal.TakenBack })
}
