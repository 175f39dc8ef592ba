// Package decide is the record of a design decision: the approaches that were
// weighed, their scores and the choice. The Design tab and the deep_planning
// server both keep it, in the format of yggdrasil-mcp.
package decide

import (
	"encoding/json"

	"ultraplan/plan/state"
)

// Session is one decision, with the moves that can be made on it.
type Session state.Decision

type (
	// Phase is stored, so the state declares it.
	Phase = state.DecisionPhase
	// Clarification is stored, so the state declares it.
	Clarification = state.Clarification
	// Approach is stored, so the state declares it.
	Approach = state.Approach
	// Evaluation is stored, so the state declares it.
	Evaluation = state.Evaluation
	// Scores is stored, so the state declares it.
	Scores = state.Scores
	// List is stored, so the state declares it.
	List = state.Sentences
	// Step is stored, so the state declares it.
	Step = state.DecisionStep
	// Steps is stored, so the state declares it.
	Steps = state.DecisionSteps
	// Risks is stored, so the state declares it.
	Risks = state.Risks
)

// Approach finds an approach by its id.
func (s Session) Approach(branchID string) (Approach, bool) {
	return state.Decision(s).Approach(branchID)
}

// Evaluation finds the evaluation of an approach.
func (s Session) Evaluation(branchID string) (Evaluation, bool) {
	return state.Decision(s).Evaluation(branchID)
}

// Finalized reports whether the choice is made.
func (s Session) Finalized() bool { return s.Phase == Done }

// MarshalJSON writes the session as it is stored.
func (s Session) MarshalJSON() ([]byte, error) { return json.Marshal(state.Decision(s)) }
