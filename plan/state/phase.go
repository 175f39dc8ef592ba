package state

import "strings"

// Phase is where a plan stands. It follows from the rest of the state.
type Phase int

// The phases, in order.
const (
	Interview Phase = iota
	Explore
	Design
	Plan
	Validate
	Bundle
	Execute
	Done
)

func (p Phase) String() string {
	return [...]string{"interview", "explore", "design", "plan", "validate", "bundle", "execute", "done"}[p]
}

// Phase is where the plan stands.
func (s State) Phase() Phase {
	switch {
	case s.NoChange != nil && s.NoChange.Accepted:
		return Done
	case s.NoChange != nil:
		return Validate
	case s.Cleared() && s.Outcome != nil && s.Outcome.Complete:
		return Done
	case s.Cleared() && (s.Executing || s.Confirmation != ""):
		return Execute
	case s.Cleared():
		return Bundle
	case s.Final:
		return Validate
	case s.WasFinal || s.Quick:
		return Plan
	case s.Brief == nil:
		return Interview
	case !s.explored():
		return Explore
	case len(s.Designers) > 0 && (s.Chosen == "" || Open(s.Designers) > 0):
		return Design
	}
	return Plan
}

// explored holds once no explorer is at work and one, at least, has succeeded.
func (s State) explored() bool {
	if len(s.Explorers) == 0 {
		return s.Launched || len(s.Designers) == 0
	}
	return s.Launched && Open(s.Explorers) == 0 && Succeeded(s.Explorers) > 0
}

// OutcomeWith is the summary of the Outcome, which must not be nil, given what has changed since its verification passed.
func (s State) OutcomeWith(stale string) string {
	v := s.Execution.Verification
	if v == nil || v.Boxes == "" { // the record of the execution is not believed, or does not have the boxes
		return s.Outcome.Summary + s.Execution.CommitNote()
	}
	return StepsDone(strings.Count(v.Boxes, "d"), len(v.Boxes)) + s.Execution.HalfDone() + "; " + v.Standing(stale) + s.Execution.CommitNote()
}

// Word is the phase as a person reads it. String is its value in JSON.
func (p Phase) Word() string {
	if p == Validate {
		return "approval"
	}
	return p.String()
}
