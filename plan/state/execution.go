package state

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// This file has the state of an execution, and its events.

// Execution is all that has been done to carry out a plan. The boxes in
// task_plan.md, and not this, say which steps are done.
type Execution struct {
	Origin *Origin // nil before the first execution
	Began  time.Time
	// Work is by step. The Extras are numbered on from the plan's steps.
	Work         map[int]StepWork
	Extras       []Extra
	Stopped      bool // after a step, as the user asked; the work so far counts as it is
	Rounds       int  // fixes since the last step or the last pass
	Refusals     []Refusal
	Granted      []string      // the rules that the user has allowed for the rest of the run
	Before       *Verification // before the first step
	Verification *Verification // nil once anything has changed since
	Judged       Judged        // the last evidence, which outlasts its verification
	Unvetted     bool          // the last fix has yet to be searched for weakened tests
	Accepted     []Caveat      // what the user let fixes weaken
	Report       string        // the hash of the report that the program last wrote

	// First is the tree before any work, and Last the tree as it was last seen.
	First, Last Checkpoint
	Pieces      []Piece         // the work that stands, in the order in which it was done
	Calls       *Calls          // under way, or cut short by a kill
	ByProducts  []string        // the ignored files that verifications have created
	Picks       map[string]Pick // by path
	Edition     int             // rises whenever the diff of the work may have changed
	Undos       []Undo          // those that can be taken back, the latest last
	Restoring   *Piece          // an undo whose files may not all be written
	MovedTo     *Head           // where git stood when the run last paused for that
	Accounted   int             // how many of the Pieces the user knows may be out of the files
	Moves       []string        // why it has paused so

	Message            string       // the agent's, for a commit of all that is uncommitted
	Committing         *CommitBegan // a commit whose end is not recorded
	Commits            []Commit
	Uncommitted        []Piece // what the Commits do not hold, undos too
	ChangedSinceCommit bool
	CommitTree         *TreeVerified // the last that passed apart from the working tree

	Unheard   []string // the user's messages that the agent has yet to be given
	UnheardOn []string // the files whose comments they bring
	Comments  []Comment
	Seen      map[string]string // by path, the content that the user marked
	Reviews   []CodeReview
}

// Extra is work that is not one of the plan's steps.
type Extra struct {
	Kind ExtraKind
	Text string // a follow-up's message, or an earlier step's words
	// Commented are the files whose comments a follow-up brings, in order. "" is the whole change.
	Commented []string
}

// ExtraKind says what an Extra is, as its name begins.
type ExtraKind string

// The kinds of Extra.
const (
	Fix      ExtraKind = "Fix"
	FollowUp ExtraKind = "Follow-up"
	// Earlier is a step that was worked on, and that a later revision of the plan lacks.
	Earlier ExtraKind = "Earlier step"
	// ByHand is what the user changed in an execution in which no agent did a step.
	ByHand ExtraKind = "Work by hand"
)

// Count is the number of the plan's steps and the extras together.
func (e Execution) Count() int {
	if e.Origin == nil {
		return 0
	}
	return len(e.Origin.Steps) + len(e.Extras)
}

// Progress counts the plan's steps that the agent has done, and all of them.
func (e Execution) Progress() (done, steps int) {
	steps = e.Count() - len(e.Extras)
	for step := range steps {
		if e.Work[step+1].Done {
			done++
		}
	}
	return done, steps
}

// Extra gives the extra with a step's number, or the zero value for a step of the plan.
func (e Execution) Extra(step int) Extra {
	if at := step - 1 - (e.Count() - len(e.Extras)); at >= 0 && at < len(e.Extras) {
		return e.Extras[at]
	}
	return Extra{}
}

// Name is what a step is called, such as "Step 2" or "Follow-up 1".
func (e Execution) Name(step int) string {
	kind := e.Extra(step).Kind
	if kind == "" {
		return fmt.Sprintf("Step %d", step)
	}
	nth := 0
	for number := range step {
		if e.Extra(number+1).Kind == kind {
			nth++
		}
	}
	if kind == ByHand {
		return string(kind)
	}
	return fmt.Sprintf("%s %d", kind, nth)
}

// Latest is the number of the last extra of a kind, or 0.
func (e Execution) Latest(kind ExtraKind) int {
	for step := e.Count(); step > 0; step-- {
		if e.Extra(step).Kind == kind {
			return step
		}
	}
	return 0
}

// HalfDone words a follow-up that has changed files and is not done, to follow the count of steps. It is "" once a later one is done.
func (e Execution) HalfDone() string {
	for step := e.Count(); step > 0; step-- {
		switch {
		case e.Extra(step).Kind != FollowUp:
		case e.Work[step].Done:
			return ""
		case len(e.FilesOf(step)) > 0:
			return ", but " + strings.ToLower(e.Name(step)) + " is half done"
		}
	}
	return ""
}

// Origin is the plan that is being executed. It holds all that an undo or a commit needs, so that they need no approval.
type Origin struct {
	// ID names the execution, through all revisions of its plan.
	ID       string          `json:"id,omitempty"`
	Plan     string          `json:"plan"` // the start of the text's hash, as task_plan.md names it
	Text     string          `json:"text,omitempty"`
	Task     string          `json:"task,omitempty"`
	Notes    []string        `json:"notes,omitempty"` // of the plan's reviewer
	Dir      string          `json:"dir"`
	Place    string          `json:"place,omitempty"` // the repo.PlaceKey of Dir
	Baseline Baseline        `json:"baseline"`
	Planned  []PlannedChange `json:"planned"`
	Store    string          `json:"store,omitempty"` // the name of its checkpoints' folder
	Own      []string        `json:"own,omitempty"`   // the program's own paths in Dir, which no checkpoint holds
	Steps    []string        `json:"steps"`
	Lacking  []string        `json:"lacking,omitempty"` // programs that did not exist, whose commands are not run
	Revised  bool            `json:"revised,omitempty"` // it goes on from an earlier opening's work

	// Sandboxed says where the verification runs, and Deny has the rules that hide files from it there.
	Sandboxed bool     `json:"sandboxed,omitempty"`
	Deny      []string `json:"deny,omitempty"`
	Reach     []string `json:"reach,omitempty"` // the rules that open the sandbox for it
	// PassEnv names the variables that it gets, though they are named like secrets.
	PassEnv []string `json:"pass_env,omitempty"`
}

// StepWork is what the agent has done for one step, over all attempts.
type StepWork struct {
	Started, Ended, Done bool
	Note                 string
	// With is the earlier step whose turn did this one too, and holds its changes, or 0.
	With int
	// Sandboxed means that the attempt that ended it ran a command in the sandbox.
	Sandboxed bool
}

// Refusal is a call that was not let through.
type Refusal struct {
	Step   int    `json:"step"`
	Call   string `json:"call"`
	Reason string `json:"reason"`
	// TakenBack means that Call is no call, but a weakening by a fix, which was undone.
	TakenBack bool `json:"taken_back,omitempty"`
}

func (s *State) changeStep(step int, change func(*StepWork)) {
	work := s.Execution.Work[step]
	change(&work)
	s.Execution.Work = With(s.Execution.Work, step, work)
}

func (s *State) dropVerification() {
	s.Execution.Verification = nil
	s.Outcome = nil
}

// ExecutionOpened starts the execution of a plan's text. With Origin.Revised it
// goes on from the one before: steps whose text is unchanged keep their work, and
// that of the others stays as extras.
type ExecutionOpened Origin

func (e ExecutionOpened) apply(s *State, at time.Time) {
	earlier := s.Execution
	if !e.Revised || earlier.Origin == nil {
		s.Execution = Execution{Origin: (*Origin)(&e), Began: at}
		return
	}
	// A test that failed for want of an opening is no old failure.
	if slices.ContainsFunc(e.Reach, func(rule string) bool { return !slices.Contains(earlier.Origin.Reach, rule) }) {
		s.Execution.Before, earlier.Before = nil, nil
	}
	if earlier.Origin.Plan == e.Plan {
		s.Execution.Origin = (*Origin)(&e)
		return
	}
	numbers := renumber(earlier.Origin.Steps, e.Steps)
	x := earlier
	x.Origin = (*Origin)(&e)
	x.Verification, x.CommitTree, x.Judged = nil, nil, Judged{}
	x.Work, x.Extras = map[int]StepWork{}, nil
	x.Undos, x.Rounds = nil, 0
	x.Stopped, x.Message = false, ""
	for was := 1; was <= earlier.Count(); was++ {
		if _, kept := numbers[was]; !kept && earlier.Work[was].Started {
			extra := earlier.Extra(was)
			if extra.Kind == "" {
				extra = Extra{Kind: Earlier, Text: earlier.Origin.Steps[was-1]}
			}
			x.Extras = append(x.Extras, extra)
			numbers[was] = x.Count()
		}
		if now, kept := numbers[was]; kept {
			work := earlier.Work[was]
			work.With = numbers[work.With]
			x.Work[now] = work
		}
	}
	x.Pieces, x.Uncommitted = slices.Clone(x.Pieces), slices.Clone(x.Uncommitted)
	for _, pieces := range [][]Piece{x.Pieces, x.Uncommitted} {
		for i := range pieces {
			pieces[i].Step = numbers[pieces[i].Step]
		}
	}
	x.Refusals = nil
	for _, refusal := range earlier.Refusals {
		if now, kept := numbers[refusal.Step]; kept {
			refusal.Step = now
			x.Refusals = append(x.Refusals, refusal)
		}
	}
	s.Execution = x
}

// renumber maps the number of each earlier step to that of the step with the same text.
func renumber(earlier, steps []string) map[int]int {
	unmatched, numbers := slices.Clone(steps), map[int]int{}
	for i, step := range earlier {
		if at := slices.Index(unmatched, step); at >= 0 {
			numbers[i+1] = at + 1
			unmatched[at] = ""
		}
	}
	return numbers
}

// StepStarted hands a step to the agent.
type StepStarted struct {
	Step int `json:"step"`
}

func (e StepStarted) apply(s *State, _ time.Time) {
	s.changeStep(e.Step, func(w *StepWork) { *w = StepWork{Started: true, Note: w.Note} })
	s.Execution.Rounds, s.Execution.Stopped = 0, false
	s.dropVerification()
}

// StoppedShort means that the work has stopped after a step, as the user asked.
type StoppedShort struct{}

func (StoppedShort) apply(s *State, _ time.Time) { s.Execution.Stopped = true }

// FixStarted hands a failed verification to the agent. Step follows the plan's steps and the extras.
type FixStarted struct {
	Step int `json:"step"`
}

func (e FixStarted) apply(s *State, _ time.Time) {
	s.changeStep(e.Step, func(w *StepWork) { w.Started = true })
	s.Execution.Extras = append(s.Execution.Extras, Extra{Kind: Fix})
	s.Execution.Rounds++
	s.Execution.Unvetted = true
	s.dropVerification()
}

// DoneByHand gives the user's own work a number, which follows the plan's steps and the extras.
type DoneByHand struct {
	Step int `json:"step"`
}

func (e DoneByHand) apply(s *State, _ time.Time) {
	if s.Execution.Extra(e.Step).Kind != ByHand {
		s.Execution.Extras = append(s.Execution.Extras, Extra{Kind: ByHand})
	}
	s.changeStep(e.Step, func(w *StepWork) { *w = StepWork{Started: true, Ended: true, Done: true} })
}

// StepEnded is the agent's word that a step or a fix is done, or else blocked.
type StepEnded struct {
	Step      int    `json:"step"`
	Done      bool   `json:"done,omitempty"`
	Note      string `json:"note,omitempty"`
	With      int    `json:"with,omitempty"`      // the earlier step whose turn did this one too
	Sandboxed bool   `json:"sandboxed,omitempty"` // as in StepWork
	Message   string `json:"message,omitempty"`   // as in Execution
}

func (e StepEnded) apply(s *State, _ time.Time) {
	s.changeStep(e.Step, func(w *StepWork) {
		*w = StepWork{Started: w.Started || e.With > 0, Ended: true, Done: e.Done, Note: e.Note, With: e.With, Sandboxed: e.Sandboxed}
	})
	if e.Done && e.Message != "" {
		s.Execution.Message = e.Message
	}
}

// Refused records a call that the rules or the user refused.
type Refused Refusal

func (e Refused) apply(s *State, _ time.Time) {
	s.Execution.Refusals = append(s.Execution.Refusals, Refusal(e))
}

// VerifiedBefore is the verification with no step done, which shows the failures that are old.
type VerifiedBefore Verification

func (e VerifiedBefore) apply(s *State, _ time.Time) { s.Execution.Before = (*Verification)(&e) }

// Verified is the verification, passed or failed, with no step open.
type Verified Verification

func (e Verified) apply(s *State, _ time.Time) {
	s.Execution.Verification = (*Verification)(&e)
	if s.Execution.Verification.Passed() {
		s.Execution.Rounds = 0
	}
}

// VerificationOutdated means that the boxes have changed since the verification, or that it is run again.
type VerificationOutdated struct{}

func (VerificationOutdated) apply(s *State, _ time.Time) { s.dropVerification() }

// Reported records the hash of a report that the program wrote.
type Reported struct {
	Hash string `json:"hash"`
}

func (e Reported) apply(s *State, _ time.Time) { s.Execution.Report = e.Hash }
