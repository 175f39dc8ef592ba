// Package decide is the record of a design decision: the approaches that were
// weighed, their scores and the choice. The Design tab and the deep_planning
// server both keep it, in the format of yggdrasil-mcp.
package decide

import (
	"encoding/json"
	"slices"
	"time"
)

// Session is one decision, as a plain value.
type Session struct {
	SessionID        string          `json:"sessionId"`
	Problem          string          `json:"problem"`
	Context          string          `json:"context,omitempty"`
	Constraints      List            `json:"constraints"`
	Phase            Phase           `json:"phase"`
	Clarifications   []Clarification `json:"clarifications"`
	Approaches       []Approach      `json:"approaches"`
	Evaluations      []Evaluation    `json:"evaluations"`
	SelectedApproach string          `json:"selectedApproach,omitempty"` // a BranchID
	Steps            Steps           `json:"steps"`
	Risks            Risks           `json:"risks"`
	Assumptions      List            `json:"assumptions"`
	SuccessCriteria  List            `json:"successCriteria"`
	CreatedAt        time.Time       `json:"createdAt"`
	UpdatedAt        time.Time       `json:"updatedAt"`
}

// Clarification is a question, with its answer once there is one.
type Clarification struct {
	Question string `json:"question"`
	Answer   string `json:"answer,omitempty"`
}

// Approach is one way to solve the problem.
type Approach struct {
	BranchID      string   `json:"branchId"`
	Name          string   `json:"name"`
	Description   string   `json:"description"`
	Pros          List     `json:"pros"`
	Cons          List     `json:"cons"`
	CriticalFiles []string `json:"criticalFiles,omitempty"`
}

// Evaluation is the judgement of one approach.
type Evaluation struct {
	BranchID       string  `json:"branchId"`
	Scores         Scores  `json:"scores"`
	WeightedScore  float64 `json:"weightedScore"`
	Rationale      string  `json:"rationale"`
	Recommendation string  `json:"recommendation"`
}

// Approach finds an approach by its id.
func (s Session) Approach(branchID string) (Approach, bool) {
	return find(s.Approaches, func(a Approach) bool { return a.BranchID == branchID })
}

// Evaluation finds the evaluation of an approach.
func (s Session) Evaluation(branchID string) (Evaluation, bool) {
	return find(s.Evaluations, func(e Evaluation) bool { return e.BranchID == branchID })
}

// Finalized reports whether the choice is made.
func (s Session) Finalized() bool { return s.Phase == Done }

// MarshalJSON writes what the format's other readers expect: a list is never
// null, and a time is UTC with milliseconds.
func (s Session) MarshalJSON() ([]byte, error) {
	type fields Session
	s.Clarifications = filled(s.Clarifications)
	s.Approaches = filled(s.Approaches)
	s.Evaluations = filled(s.Evaluations)
	s.Steps, s.Risks = filled(s.Steps), filled(s.Risks)
	return json.Marshal(struct {
		fields
		CreatedAt string `json:"createdAt"`
		UpdatedAt string `json:"updatedAt"`
	}{fields(s), stamp(s.CreatedAt), stamp(s.UpdatedAt)})
}

func stamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

func filled[S ~[]E, E any](list S) S {
	if list == nil {
		return S{}
	}
	return list
}

func find[E any](list []E, match func(E) bool) (found E, ok bool) {
	if i := slices.IndexFunc(list, match); i >= 0 {
		return list[i], true
	}
	return found, false
}
