package state

import (
	"io/fs"
	"maps"
	"slices"
	"time"

	"ultraplan/plan"
	"ultraplan/plan/check"
	"ultraplan/plan/repo"
)

// This file has the state of an execution, and its events.

// Execution is all that has been done to carry out a plan. The boxes in
// task_plan.md, and not this, say which steps are done.
type Execution struct {
	Origin *Origin // nil before the first execution
	// Work is by step. Rounds of fixing are numbered on from the plan's steps.
	Work         map[int]StepWork
	Fixes        int // in all
	Rounds       int // fixes since the last step or the last pass
	Refusals     []Refusal
	Granted      []string      // the rules that the user has allowed for the rest of the run
	Before       *Verification // before the first step
	Verification *Verification // nil once anything has changed since
	Report       string        // the hash of the report that the program last wrote
}

// Origin is the plan that is being executed, and the working tree before any work.
type Origin struct {
	Plan     string           `json:"plan"` // the start of the text's hash, as task_plan.md names it
	Dir      string           `json:"dir"`
	Tree     repo.Fingerprint `json:"tree"`
	Baseline check.Baseline   `json:"baseline"`
	Planned  []plan.Change    `json:"planned"`
	Steps    []string         `json:"steps"`
	Revised  bool             `json:"revised,omitempty"` // Tree is from before an earlier revision's work
}

// StepWork is what the agent has done for one step, over all attempts.
type StepWork struct {
	Started, Ended, Done bool
	Note                 string
	Edits                []Edit
}

// Paths lists the files that were edited, in the order of their first edits.
func (w StepWork) Paths() []string {
	var paths []string
	for _, edit := range w.Edits {
		if !slices.Contains(paths, edit.Path) {
			paths = append(paths, edit.Path)
		}
	}
	return paths
}

// Edit is one call of an edit tool. After is nil until the call has ended, and for
// good if the program was killed before that.
type Edit struct {
	Path    string       `json:"path"` // absolute, and free of symlinks
	Before  FileVersion  `json:"before"`
	After   *FileVersion `json:"after,omitempty"`
	NewDirs int          `json:"new_dirs,omitempty"` // how many of the file's folders did not exist
}

// FileVersion is a file's content by its hash. The zero value is no file.
type FileVersion struct {
	Hash string      `json:"hash,omitempty"`
	Mode fs.FileMode `json:"mode,omitempty"`
}

// Refusal is a call that was not let through.
type Refusal struct {
	Step   int    `json:"step"`
	Call   string `json:"call"`
	Reason string `json:"reason"`
}

// changeStep changes one step's work, after which no verification or outcome holds.
func (s *State) changeStep(step int, change func(*StepWork)) {
	all := map[int]StepWork{}
	maps.Copy(all, s.Execution.Work)
	work := all[step]
	change(&work)
	all[step] = work
	s.Execution.Work = all
	s.dropVerification()
}

func (s *State) dropVerification() {
	s.Execution.Verification = nil
	s.Outcome = nil
}

// ExecutionOpened starts the execution of a plan's text. With Origin.Revised it
// goes on from the one before: steps whose text is unchanged keep their work.
type ExecutionOpened Origin

func (e ExecutionOpened) apply(s *State, _ time.Time) {
	earlier := s.Execution
	s.Execution = Execution{Origin: (*Origin)(&e)}
	if e.Revised {
		s.Execution.Granted = earlier.Granted
	}
	if !e.Revised || earlier.Origin == nil || earlier.Origin.Plan == e.Plan {
		return
	}
	numbers := renumber(earlier.Origin.Steps, e.Steps)
	s.Execution.Before, s.Execution.Report = earlier.Before, earlier.Report
	s.Execution.Work = map[int]StepWork{}
	for was, now := range numbers {
		s.Execution.Work[now] = earlier.Work[was]
	}
	for _, refusal := range earlier.Refusals {
		if now, kept := numbers[refusal.Step]; kept {
			refusal.Step = now
			s.Execution.Refusals = append(s.Execution.Refusals, refusal)
		}
	}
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
	s.changeStep(e.Step, func(w *StepWork) { *w = StepWork{Started: true, Note: w.Note, Edits: w.Edits} })
	s.Execution.Rounds = 0
}

// FixStarted hands a failed verification to the agent. Step follows the plan's steps and the earlier fixes.
type FixStarted struct {
	Step int `json:"step"`
}

func (e FixStarted) apply(s *State, _ time.Time) {
	s.changeStep(e.Step, func(w *StepWork) { w.Started = true })
	s.Execution.Fixes++
	s.Execution.Rounds++
}

// EditBegan records a file as it is before an edit tool runs.
type EditBegan struct {
	Step int  `json:"step"`
	Edit Edit `json:"edit"`
}

func (e EditBegan) apply(s *State, _ time.Time) {
	s.changeStep(e.Step, func(w *StepWork) { w.Edits = append(w.Edits, e.Edit) })
}

// EditEnded completes an EditBegan. An edit that changed nothing is dropped.
type EditEnded struct {
	Step int  `json:"step"`
	Edit Edit `json:"edit"`
}

func (e EditEnded) apply(s *State, _ time.Time) {
	began := func(o Edit) bool { return o.After == nil && o.Path == e.Edit.Path && o.Before == e.Edit.Before }
	s.changeStep(e.Step, func(w *StepWork) {
		if i := slices.IndexFunc(w.Edits, began); i >= 0 {
			w.Edits = slices.Concat(w.Edits[:i], w.Edits[i+1:])
		}
		if e.Edit.After != nil && *e.Edit.After != e.Edit.Before {
			w.Edits = append(w.Edits, e.Edit)
		}
	})
}

// StepEnded is the agent's word that a step or a fix is done, or else blocked.
type StepEnded struct {
	Step int    `json:"step"`
	Done bool   `json:"done,omitempty"`
	Note string `json:"note,omitempty"`
}

func (e StepEnded) apply(s *State, _ time.Time) {
	s.changeStep(e.Step, func(w *StepWork) {
		*w = StepWork{Started: w.Started, Ended: true, Done: e.Done, Note: e.Note, Edits: w.Edits}
	})
}

// StepUndone means that a step's edits have been taken back.
type StepUndone struct {
	Step int `json:"step"`
}

func (e StepUndone) apply(s *State, _ time.Time) {
	s.changeStep(e.Step, func(w *StepWork) { *w = StepWork{} })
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
