package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"ultraplan/plan/decide"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

type planArguments struct {
	Phase     state.DecisionPhase `json:"phase" jsonschema:"the step to take"`
	SessionID string              `json:"sessionId,omitempty" jsonschema:"a saved session to switch to or resume; init ignores it"`

	Problem     string                `json:"problem,omitempty" jsonschema:"init, required: what has to be solved"`
	PlanName    string                `json:"planName,omitempty" jsonschema:"init: a few words, which make the id dp-YYYYMMDD-these-words"`
	Context     string                `json:"context,omitempty" jsonschema:"init: background that a later reader needs"`
	Constraints list[state.Sentences] `json:"constraints,omitempty" jsonschema:"init: what every approach must respect"`

	Question string `json:"question,omitempty" jsonschema:"clarify, required: what is unclear"`
	Answer   string `json:"answer,omitempty" jsonschema:"clarify: the answer, if it is known"`

	BranchID    string                `json:"branchId,omitempty" jsonschema:"explore and evaluate, required: your short id for the approach"`
	Name        string                `json:"name,omitempty" jsonschema:"explore, required: the approach in a few words"`
	Description string                `json:"description,omitempty" jsonschema:"explore: how it would work"`
	Pros        list[state.Sentences] `json:"pros,omitempty" jsonschema:"explore: what speaks for it"`
	Cons        list[state.Sentences] `json:"cons,omitempty" jsonschema:"explore: what speaks against it"`

	Feasibility    score  `json:"feasibility,omitempty" jsonschema:"evaluate: how surely it can be built; weighs 30%; default 5"`
	Completeness   score  `json:"completeness,omitempty" jsonschema:"evaluate: how much of the problem it solves; weighs 25%; default 5"`
	Coherence      score  `json:"coherence,omitempty" jsonschema:"evaluate: how well it fits what is there; weighs 25%; default 5"`
	Risk           score  `json:"risk,omitempty" jsonschema:"evaluate: how much could go wrong, so 0 is best; weighs 20%; default 5"`
	Rationale      string `json:"rationale,omitempty" jsonschema:"evaluate: why these scores"`
	Recommendation string `json:"recommendation,omitempty" jsonschema:"evaluate: pursue, refine (the default) or abandon"`

	SelectedBranch  string                    `json:"selectedBranch,omitempty" jsonschema:"finalize, required: the branchId of your choice"`
	Steps           list[state.DecisionSteps] `json:"steps,omitempty" jsonschema:"finalize: the steps in order; dependencies are step numbers from 1, and complexity is low, medium or high"`
	Risks           list[state.Risks]         `json:"risks,omitempty" jsonschema:"finalize: what could go wrong, each with its mitigation"`
	Assumptions     list[state.Sentences]     `json:"assumptions,omitempty" jsonschema:"finalize: what the plan takes for granted"`
	SuccessCriteria list[state.Sentences]     `json:"successCriteria,omitempty" jsonschema:"finalize: how to tell that it worked"`
	Format          string                    `json:"format,omitempty" jsonschema:"finalize: markdown (the default) or json"`
}

func (a planArguments) scores() state.Scores {
	const middling = 5
	return state.Scores{
		Feasibility: a.Feasibility.or(middling), Completeness: a.Completeness.or(middling),
		Coherence: a.Coherence.or(middling), Risk: a.Risk.or(middling),
	}
}

func (a planArguments) validate() error {
	if a.Phase == "" {
		return fmt.Errorf("phase is missing; send one of %q", phases)
	}
	return cmp.Or(oneOf("phase", a.Phase, phases), a.scores().Validate())
}

func (a planArguments) request() decide.Request {
	r := decide.Request{Phase: a.Phase}
	switch a.Phase {
	case decide.Init:
		r.NewID = decide.NamedID(a.PlanName, time.Now())
		r.Problem = a.Problem
		r.Context = a.Context
		r.Constraints = a.Constraints.read("constraints", &r)
	case decide.Clarify:
		r.Clarification = state.Clarification{Question: a.Question, Answer: a.Answer}
	case decide.Explore:
		r.Approach = state.Approach{
			BranchID: a.BranchID, Name: a.Name, Description: a.Description,
			Pros: a.Pros.read("pros", &r), Cons: a.Cons.read("cons", &r),
		}
	case decide.Evaluate:
		r.Evaluation = state.Evaluation{BranchID: a.BranchID, Scores: a.scores(), Rationale: a.Rationale, Recommendation: a.Recommendation}
	default:
		r.SelectedBranch, r.JSON = a.SelectedBranch, a.Format == "json"
		r.Steps, r.Risks = a.Steps.read("steps", &r), a.Risks.read("risks", &r)
		r.Assumptions, r.SuccessCriteria = a.Assumptions.read("assumptions", &r), a.SuccessCriteria.read("successCriteria", &r)
	}
	return r
}

// planResult has its fields in the order that clients know.
type planResult struct {
	SessionID       string                `json:"sessionId"`
	Phase           state.DecisionPhase   `json:"phase"`
	Status          string                `json:"status"`
	ApproachCount   int                   `json:"approachCount"`
	EvaluationCount int                   `json:"evaluationCount"`
	ValidNextPhases []state.DecisionPhase `json:"validNextPhases"`
	Message         string                `json:"message"`
	Plan            string                `json:"plan,omitempty"`
}

func resultOf(s decide.Session, status, message string) planResult {
	return planResult{
		SessionID: s.SessionID, Phase: s.Phase, Status: status, Message: message,
		ApproachCount: len(s.Approaches), EvaluationCount: len(s.Evaluations), ValidNextPhases: decide.Next(s.Phase),
	}
}

// plan is the tool deep_planning. A session that a call names becomes the current
// one even if the move is refused, since the refusal says what it allows next.
func (s *server) plan(_ context.Context, a planArguments) (string, error) {
	if err := a.validate(); err != nil {
		return "", err
	}
	if a.Phase != decide.Init && a.SessionID != "" && a.SessionID != s.current.SessionID {
		found, err := s.find(a.SessionID)
		if err != nil {
			return "", refusal(planResult{SessionID: a.SessionID, Status: "error", ValidNextPhases: []state.DecisionPhase{}, Message: err.Error()})
		}
		s.current = found.Session
	}
	request := a.request()
	if err := s.move(request); err != nil {
		if _, unreadable := errors.AsType[listError](err); unreadable {
			return "", refusal(map[string]string{"error": err.Error(), "status": "failed"})
		}
		return "", refusal(resultOf(s.current, "error", err.Error()))
	}
	return s.report(request)
}

func (s *server) move(r decide.Request) (err error) {
	// A new record would hide an earlier one of the same id in another folder.
	if _, err := s.find(r.NewID); err == nil {
		return decide.Taken(r.NewID)
	}
	s.current, err = s.store().Apply(s.current, r)
	return err
}

func (s *server) report(r decide.Request) (_ string, err error) {
	result := resultOf(s.current, "ok", s.message(r))
	if s.current.Finalized() {
		result.Status, result.Plan = "complete", s.current.Markdown()
	}
	if r.JSON {
		result.Plan, err = s.current.JSON()
		if err != nil {
			return "", err
		}
	}
	return text.JSON(result)
}

func (s *server) message(r decide.Request) string {
	switch r.Phase {
	case decide.Init:
		return "Session started. Clarify what is open, or explore a first approach."
	case decide.Clarify:
		return fmt.Sprintf("Noted; the session has %s. Clarify more, or explore an approach.", text.Count(len(s.current.Clarifications), "question"))
	case decide.Explore:
		return fmt.Sprintf("Approach %q noted as %q. Explore another, or evaluate.", r.Approach.Name, r.Approach.BranchID)
	case decide.Evaluate:
		return fmt.Sprintf("%q scores %.2f/10. %s", r.Evaluation.BranchID, r.Evaluation.Scores.Weighted(), s.afterEvaluation())
	}
	chosen, _ := s.current.Approach(r.SelectedBranch)
	return fmt.Sprintf("Finalized with %q, and saved as %s.", chosen.Name, s.store().Path(s.current))
}

func (s *server) afterEvaluation() string {
	var open []string
	for _, approach := range s.current.Approaches {
		if _, scored := s.current.Evaluation(approach.BranchID); !scored {
			open = append(open, approach.BranchID)
		}
	}
	if open != nil {
		return fmt.Sprintf("Not evaluated yet: %q.", open)
	}
	return "Every approach has a score. Finalize, or explore another."
}
