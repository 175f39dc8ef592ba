package state

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"time"
)

// Decision is the record of a design decision, in the format of yggdrasil-mcp.
type Decision struct {
	SessionID        string          `json:"sessionId"`
	Problem          string          `json:"problem"`
	Context          string          `json:"context,omitempty"`
	Constraints      Sentences       `json:"constraints"`
	Phase            DecisionPhase   `json:"phase"`
	Clarifications   []Clarification `json:"clarifications"`
	Approaches       []Approach      `json:"approaches"`
	Evaluations      []Evaluation    `json:"evaluations"`
	SelectedApproach string          `json:"selectedApproach,omitempty"` // a BranchID
	Steps            DecisionSteps   `json:"steps"`
	Risks            Risks           `json:"risks"`
	Assumptions      Sentences       `json:"assumptions"`
	SuccessCriteria  Sentences       `json:"successCriteria"`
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
	BranchID      string    `json:"branchId"`
	Name          string    `json:"name"`
	Description   string    `json:"description"`
	Pros          Sentences `json:"pros"`
	Cons          Sentences `json:"cons"`
	CriticalFiles []string  `json:"criticalFiles,omitempty"`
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
func (d Decision) Approach(branchID string) (Approach, bool) {
	return find(d.Approaches, func(a Approach) bool { return a.BranchID == branchID })
}

// Evaluation finds the evaluation of an approach.
func (d Decision) Evaluation(branchID string) (Evaluation, bool) {
	return find(d.Evaluations, func(e Evaluation) bool { return e.BranchID == branchID })
}

// MarshalJSON writes what the format's other readers expect: a list is never
// null, and a time is UTC with milliseconds.
func (d Decision) MarshalJSON() ([]byte, error) {
	type fields Decision
	d.Clarifications = Filled(d.Clarifications)
	d.Approaches = Filled(d.Approaches)
	d.Evaluations = Filled(d.Evaluations)
	d.Steps, d.Risks = Filled(d.Steps), Filled(d.Risks)
	return json.Marshal(struct {
		fields
		CreatedAt string `json:"createdAt"`
		UpdatedAt string `json:"updatedAt"`
	}{fields(d), DecisionTime(d.CreatedAt), DecisionTime(d.UpdatedAt)})
}

// DecisionTime spells a time as decisions store it.
func DecisionTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

// Filled is the list, or an empty one for nil, which JSON would write as null.
func Filled[S ~[]E, E any](list S) S {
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

// DecisionPhase is how far a Decision has come.
type DecisionPhase string

// The phases of the decisions that a plan makes itself.
const (
	DecisionExplored DecisionPhase = "explore"
	DecisionDone     DecisionPhase = "done"
)

// Scores rate an approach from 0 to 10. For Risk, lower is better.
type Scores struct {
	Feasibility  float64 `json:"feasibility"`
	Completeness float64 `json:"completeness"`
	Coherence    float64 `json:"coherence"`
	Risk         float64 `json:"risk"`
}

// Weighted is the overall score, from 0 to 10, rounded to two places.
func (s Scores) Weighted() float64 {
	// The conversions forbid fused multiply-add, which would round some ties
	// differently from one processor to the next.
	sum := float64(s.Feasibility*0.30) + float64(s.Completeness*0.25) +
		float64(s.Coherence*0.25) + float64((10-s.Risk)*0.20)
	return math.Round(sum*100) / 100
}

// Validate names the first score that is out of range.
func (s Scores) Validate() error {
	for _, c := range s.Criteria() {
		if math.IsNaN(c.Score) || c.Score < 0 || c.Score > 10 {
			return fmt.Errorf("%s is %v; give a score from 0 to 10", c.Name, c.Score)
		}
	}
	return nil
}

// Criterion is one of the Scores, with its name.
type Criterion struct {
	Name  string
	Score float64
}

// Criteria lists the scores in order.
func (s Scores) Criteria() []Criterion {
	return []Criterion{
		{"feasibility", s.Feasibility},
		{"completeness", s.Completeness},
		{"coherence", s.Coherence},
		{"risk", s.Risk},
	}
}

// Decision is the state of the design as a record.
func (s State) Decision() Decision {
	d := Decision{
		SessionID: s.DecisionID, Problem: s.Task, Phase: DecisionExplored, CreatedAt: s.Created,
		Approaches: s.Approaches, Evaluations: slices.Clone(s.Scores), SelectedApproach: s.Chosen, Assumptions: s.Assumptions(),
	}
	if s.Brief != nil {
		d.Context = s.Brief.Summary
		d.Constraints = s.Brief.Constraints
		d.SuccessCriteria = s.Brief.SuccessCriteria
	}
	for _, round := range s.Rounds {
		for i, answer := range round.Answers {
			d.Clarifications = append(d.Clarifications, Clarification{Question: round.Questions[i].Question, Answer: answer.String()})
		}
	}
	if s.Chosen != "" {
		d.Phase = DecisionDone
	}
	// The format has no field for the reason of the choice, so it leads the chosen approach's rationale.
	for i, evaluation := range d.Evaluations {
		if evaluation.BranchID == s.Chosen && evaluation.Rationale != s.Why {
			d.Evaluations[i].Rationale = "Chosen: " + s.Why + " " + evaluation.Rationale
		}
	}
	return d
}
