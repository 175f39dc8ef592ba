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

// Approach finds an approach by its id.
func (s Session) Approach(branchID string) (state.Approach, bool) {
	return state.Decision(s).Approach(branchID)
}

// Evaluation finds the evaluation of an approach.
func (s Session) Evaluation(branchID string) (state.Evaluation, bool) {
	return state.Decision(s).Evaluation(branchID)
}

// Finalized reports whether the choice is made.
func (s Session) Finalized() bool { return s.Phase == Done }

// MarshalJSON writes the session as it is stored.
func (s Session) MarshalJSON() ([]byte, error) { return json.Marshal(state.Decision(s)) }
