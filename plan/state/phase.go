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
	return Summary(strings.Count(v.Boxes, "d"), len(v.Boxes), v, stale) + s.Execution.CommitNote()
}

// NextAction says in a few words what continuing the plan would do.
func (s State) NextAction() string {
	switch phase := s.Phase(); {
	case s.Asking() != nil:
		return "answer the pending questions"
	case s.NoChange != nil && s.NoChange.Accepted:
		return "plan another task"
	case s.NoChange != nil:
		return "accept that no change is needed, or go on"
	case phase == Execute && s.Execution.Verification.Passed():
		return "read the changes, and commit"
	case phase == Validate && s.ReviewWanted:
		return "run the adversarial review"
	case phase == Validate && s.Outline:
		return "finish the outline, or plan with an agent"
	default:
		return [...]string{
			"go on with the interview", "go on exploring", "go on with the designs", "let the lead finish the plan",
			"approve or change the plan", "confirm the bundle", "execute the plan", "read the report",
		}[phase]
	}
}
