package execute

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"ultraplan/agent/conversation"
	"ultraplan/plan"
	"ultraplan/plan/comment"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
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

	Name    string          `json:"-"`                 // such as "Step 2" or "Fix 1"
	Kind    state.ExtraKind `json:"-"`                 // "" for a step of the plan
	Message string          `json:"message,omitempty"` // of a follow-up
}

// Snapshot is a run at one moment. Its texts are unsafe to print.
type Snapshot struct {
	Stage Stage
	Doing string // while Working or Verifying
	// LimitedUntil is when a wait for a usage limit ends, or zero.
	LimitedUntil time.Time
	// Halt is why work stopped short, if it was not the user's wish.
	Halt error
	// Replanning means that the remaining steps have gone back to planning.
	Replanning bool
	Request    *Request
	Next       int // the first open step, or 0
	Steps      []Step
	Extras     []Step // numbered on from Steps
	// Owed means that a message or a follow-up waits for the agent.
	Owed  bool
	Added []track.Item // the user's own boxes, which no agent is given
	Feed  []conversation.Entry

	Checks       plan.Verification
	Before       *state.Verification // before the first step
	Verification *state.Verification // of the work as it stands
	Stale        string              // what has changed since that passed, or ""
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
	Commits       []state.Commit
	// Committed means that nothing has been changed since the last of the Commits.
	Committed bool
	// CommitNote follows the summary, if the last commit holds all the work and is not verified.
	CommitNote string
	// Unsure are the files that changed during commands, by whose hand is not known.
	Unsure []string
}

// Snapshot is cheap enough to take for each frame.
func (r *Run) Snapshot() Snapshot {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.idleSnapshot()
	s.Feed = r.log.Entries()
	if a := r.activity; a != nil {
		s.Stage, s.Doing = Working, a.doing
		s.Halt = nil
		s.LimitedUntil = r.job.Meter.LimitedUntil()
		if a.verifying {
			s.Stage = Verifying
		}
		if a.turn != nil && a.turn.step > len(s.Steps) {
			s.Extras[a.turn.step-len(s.Steps)-1].State = Running
		} else if a.turn != nil {
			s.Steps[a.turn.step-1].State = Running
		}
	}
	return s
}

func (r *Run) idle() Snapshot {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.idleSnapshot()
}

// idleSnapshot is the snapshot as if no activity were under way.
func (r *Run) idleSnapshot() Snapshot {
	h, now := &r.history, r.journal.State()
	s := Snapshot{
		Halt: r.listErr, Replanning: r.replanning, Request: r.request, Next: r.nextStep(),
		Checks: r.doc.Verification, Before: h.Before, Verification: h.Verification, RoundsLeft: maxRounds - h.Rounds,
		Refusals: h.Refusals, Cost: now.Costs[state.Executor], Subscription: now.Subscription,
		Owed: owesFollowUp(*h), Edition: h.Edition, Comments: h.Comments, Seen: h.Seen, Reviews: h.Reviews,
		ReviewFailure: r.reviewErr, Commits: h.Commits, Committed: h.AllCommitted(), CommitNote: h.CommitNote(), Unsure: h.UnsureFiles(),
	}
	s.Stale = r.stale.about(h.Verification)
	if len(h.Undos) > 0 {
		s.Redo = h.Undos[len(h.Undos)-1].What
	}
	if r.halt != nil && !errors.Is(r.halt, errPaused) {
		s.Halt = r.halt
	}
	boxes, added := match(r.steps, r.list.Items, unchanged, annotated)
	for i, box := range boxes {
		s.Steps = append(s.Steps, r.step(i+1, r.steps[i], box))
	}
	for number := len(boxes) + 1; number <= h.Count(); number++ {
		s.Extras = append(s.Extras, r.extra(number))
	}
	s.Added, s.Stage = added, s.idleStage()
	return s
}

func (s Snapshot) idleStage() Stage {
	switch {
	case s.Next > 0 && s.Steps[s.Next-1].State == Blocked:
		return Stuck
	case s.Next > 0, s.Owed:
		return Ready
	case s.Verification == nil, s.Stale != "":
		return Due
	case s.Verification.Failed():
		return Failed
	}
	return Finished
}

func (r *Run) step(number int, words string, box track.Item) Step {
	work := r.history.Work[number]
	step := Step{Number: number, Text: words, State: stateOf(box, work), Line: box.Line, ByHand: box.Done && !work.Done}
	step.Name, step.Files = r.name(number), r.history.FilesOf(number)
	if work.Ended && work.Done == box.Done {
		step.Note = work.Note
	}
	return step
}

func (r *Run) extra(number int) Step {
	extra, work := r.history.Extra(number), r.history.Work[number]
	step := r.step(number, r.name(number), track.Item{Done: work.Done})
	step.Kind = extra.Kind
	if extra.Text != "" {
		step.Text += ": " + gist(extra.Text)
	}
	if extra.Kind == state.FollowUp {
		step.Message = extra.Text
	}
	if !work.Started {
		step.State = Undone
	}
	return step
}

// All are the plan's steps and then the extras, so in the order of their numbers.
func (s Snapshot) All() []Step { return slices.Concat(s.Steps, s.Extras) }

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

func stateOf(box track.Item, work state.StepWork) State {
	switch {
	case box.Done:
		return Done
	case box.Skipped():
		return Skipped
	case work.Ended && !work.Done:
		return Blocked
	case work.Started && !work.Ended:
		return Interrupted
	}
	return Pending
}

func (r *Run) name(step int) string { return r.history.Name(step) }

// short spells a path from the working directory, if it lies below it.
func (r *Run) short(path string) string {
	if relative, ok := disk.Within(r.job.Dir, path); ok {
		return filepath.ToSlash(relative)
	}
	return path
}

// Busy reports whether work is under way.
func (s Snapshot) Busy() bool { return s.Stage == Working || s.Stage == Verifying }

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
	return s.Stage == Finished && s.Halt == nil && s.Done() == len(s.Steps)
}

// Summary is the outcome in a sentence.
func (s Snapshot) Summary() string {
	return s.StepsDone() + "; " + s.Verification.Standing(s.Stale) + s.CommitNote
}

// StepsDone is the first part of the Summary.
func (s Snapshot) StepsDone() string {
	return fmt.Sprintf("%d of %s done", s.Done(), text.Count(len(s.Steps), "step"))
}
