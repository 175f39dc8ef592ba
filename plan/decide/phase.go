package decide

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ultraplan/plan/state"
)

// The phases. Finalize is only ever requested, and leads to the state Done.
const (
	Init     state.DecisionPhase = "init"
	Clarify  state.DecisionPhase = "clarify"
	Explore                      = state.DecisionExplored
	Evaluate state.DecisionPhase = "evaluate"
	Finalize state.DecisionPhase = "finalize"
	Done                         = state.DecisionDone
)

// Next lists what is offered in a state. Init is accepted in every state besides.
func Next(p state.DecisionPhase) []state.DecisionPhase {
	switch p {
	case Init, Clarify:
		return []state.DecisionPhase{Clarify, Explore}
	case Explore:
		return []state.DecisionPhase{Explore, Evaluate, Clarify}
	case Evaluate:
		return []state.DecisionPhase{Evaluate, Explore, Finalize}
	}
	return []state.DecisionPhase{Init}
}

// Request is one move. Only the fields of its phase are read.
type Request struct {
	Phase state.DecisionPhase

	NewID, Problem, Context string // Init
	Constraints             state.Sentences

	Clarification state.Clarification // Clarify
	Approach      state.Approach      // Explore
	Evaluation    state.Evaluation    // Evaluate; the weighted score is worked out

	SelectedBranch               string // Finalize
	Steps                        state.DecisionSteps
	Risks                        state.Risks
	Assumptions, SuccessCriteria state.Sentences
	JSON                         bool // the plan is wanted as JSON, so no markdown is written

	// Unreadable is the fault of a field that could not be read. It is reported
	// only if the move is in order otherwise, since that is the more basic fault.
	Unreadable error
}

// apply returns the session after a move, and never alters the one it is given.
func (s Session) apply(r Request, now time.Time) (Session, error) {
	if err := s.allows(r.Phase); err != nil {
		return Session{}, err
	}
	var err error
	switch r.Phase {
	case Init:
		s, err = start(r, now)
	case Clarify:
		err = s.clarify(r.Clarification)
	case Explore:
		err = s.explore(r.Approach)
	case Evaluate:
		err = s.evaluate(r.Evaluation)
	case Finalize:
		err = s.finalize(r)
	}
	err = cmp.Or(err, r.Unreadable)
	if err != nil {
		return Session{}, err
	}
	s.Phase = r.Phase
	if r.Phase == Finalize {
		s.Phase = Done
	}
	s.UpdatedAt = now
	return s, nil
}

func (s Session) allows(phase state.DecisionPhase) error {
	next := Next(s.Phase)
	switch {
	case phase == Init, slices.Contains(next, phase):
		return nil
	case s.SessionID == "":
		return errors.New(`there is no session yet; send phase "init" with a problem, or the sessionId of an earlier session`)
	case s.Finalized():
		return fmt.Errorf(`session %s is finalized; send phase "init" to start another`, s.SessionID)
	}
	return fmt.Errorf("phase %q cannot follow %q; send one of %q next", phase, s.Phase, next)
}

func start(r Request, now time.Time) (Session, error) {
	session := Session{
		SessionID: r.NewID, CreatedAt: now,
		Problem: r.Problem, Context: r.Context, Constraints: r.Constraints,
	}
	return session, cmp.Or(required(Init, "problem", r.Problem), checkID(r.NewID))
}

// clarify lets an answer fill in the open question of the same wording.
func (s *Session) clarify(c state.Clarification) error {
	s.Clarifications = state.Put(s.Clarifications, c, func(old state.Clarification) bool {
		return old.Question == c.Question && old.Answer == ""
	})
	return required(Clarify, "question", c.Question)
}

func (s *Session) explore(a state.Approach) error {
	if err := cmp.Or(required(Explore, "branchId", a.BranchID), required(Explore, "name", a.Name)); err != nil {
		return err
	}
	if _, taken := s.Approach(a.BranchID); taken {
		return fmt.Errorf("branchId %q is taken; send one that is not among %q", a.BranchID, s.branchIDs())
	}
	s.Approaches = append(slices.Clip(s.Approaches), a)
	return nil
}

// evaluate lets a second evaluation of an approach correct the first.
func (s *Session) evaluate(e state.Evaluation) error {
	e.Recommendation = cmp.Or(e.Recommendation, refine)
	e.WeightedScore = e.Scores.Weighted()
	s.Evaluations = state.Put(s.Evaluations, e, func(old state.Evaluation) bool { return old.BranchID == e.BranchID })
	return cmp.Or(s.known(Evaluate, "branchId", e.BranchID), e.Scores.Validate(), CheckRecommendation(e.Recommendation))
}

func (s *Session) finalize(r Request) error {
	s.SelectedApproach = r.SelectedBranch
	s.Steps = r.Steps
	s.Risks = r.Risks
	s.Assumptions = r.Assumptions
	s.SuccessCriteria = r.SuccessCriteria
	return s.known(Finalize, "selectedBranch", r.SelectedBranch)
}

func (s Session) known(phase state.DecisionPhase, field, branchID string) error {
	if err := required(phase, field, branchID); err != nil {
		return fmt.Errorf("%w, as one of %q", err, s.branchIDs())
	}
	if _, ok := s.Approach(branchID); !ok {
		return fmt.Errorf("%s %q was never explored; send one of %q", field, branchID, s.branchIDs())
	}
	return nil
}

func (s Session) branchIDs() []string {
	var ids []string
	for _, a := range s.Approaches {
		ids = append(ids, a.BranchID)
	}
	return ids
}

func required(phase state.DecisionPhase, field, value string) error {
	if strings.TrimSpace(value) == "" {
		return fmt.Errorf("phase %q needs %q; send the call again with it", phase, field)
	}
	return nil
}

// The recommendations that an evaluation can make.
const (
	pursue  = "pursue"
	refine  = "refine"
	abandon = "abandon"
)

// CheckRecommendation refuses anything but pursue, refine and abandon.
func CheckRecommendation(recommendation string) error {
	if !slices.Contains([]string{pursue, refine, abandon}, recommendation) {
		return fmt.Errorf("recommendation %q is unknown; send pursue, refine or abandon", recommendation)
	}
	return nil
}
