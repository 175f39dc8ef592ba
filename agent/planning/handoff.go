package planning

import (
	"errors"
	"fmt"

	"ultraplan/plan/check"
	"ultraplan/plan/state"
)

// This file has what execution needs of planning.

// Handoff is an approved plan, with what its executor should know.
type Handoff struct {
	Task, Plan, PlanHash string
	Answers              string // the interview
	Decision             string // the chosen approach and the reason, or ""
	Replanned            bool   // work has begun under an earlier text

	Constraints, Assumptions, SuccessCriteria []string
	ReviewNotes                               []string // of the review that cleared it

	Report check.Report // of the plan, at the moment of the handoff
}

// Handoff returns the plan, if it is approved as it stands on disk.
func (e *Engine) Handoff() (Handoff, error) {
	var h Handoff
	e.file.waitOut(e.core.Context(), errSaving)
	err := e.file.command(func() error {
		h = handoffOf(e.core.now(), e.file.text())
		return e.cleared()
	})
	if err != nil {
		return Handoff{}, err
	}
	h.Report, err = e.checker.inspect(e.core.Context(), h.Plan, check.Options{})
	return h, err
}

// Handoff is what the snapshot's text, which must be Checked, would be handed over as once it is approved.
func (s Snapshot) Handoff() Handoff {
	h := handoffOf(s.State, s.Text)
	h.Report = s.Report
	return h
}

func handoffOf(s state.State, markdown string) Handoff {
	h := Handoff{Task: s.Task, Plan: markdown, PlanHash: s.Approval, Answers: transcript(s.StandingRounds()), Assumptions: s.Assumptions()}
	h.Decision, h.Replanned = ChosenApproach(s), s.Replanned
	if s.Brief != nil {
		h.Constraints, h.SuccessCriteria = s.Brief.Constraints, s.Brief.SuccessCriteria
	}
	if review, reviewed := s.Review(); reviewed {
		h.ReviewNotes = review.Notes()
	}
	return h
}

// ChosenApproach describes the approach that holds, or is "".
func ChosenApproach(s state.State) string {
	approach := briefing{State: s}.ChosenApproach()
	if approach == nil {
		return ""
	}
	return fmt.Sprintf("%s: %s\nWhy: %s", approach.Name, approach.Description, s.Why)
}

func (e *Engine) cleared() error {
	switch s := e.core.now(); {
	case e.file.problem != nil:
		return e.file.problem
	case s.Task == "":
		return ErrNoPlan
	case s.NoChange != nil:
		return errors.New("there is nothing to execute, since the lead found that no change is needed")
	case !s.Approved() && s.ApprovedAt > 0:
		return errors.New("the plan has changed since it was approved; read it, and run 'ultraplan approve'")
	case !s.Approved():
		return errors.New("the plan is not approved; read it, and run 'ultraplan approve'")
	case !s.Cleared():
		return errors.New("the plan's review has not cleared it; run 'ultraplan approve' to review it, or add --overrule")
	}
	return nil
}

// BundleConfirmed records the confirmation of the plan's bundle, or with "" its withdrawal.
func (e *Engine) BundleConfirmed(hash string) error {
	return e.file.command(func() error {
		if hash == e.core.now().Confirmation {
			return nil
		}
		if err := e.cleared(); err != nil {
			return err
		}
		return e.core.record(state.Confirmed{Hash: hash})
	})
}

// CheckCleared returns why the text with that hash may not be executed at this
// moment, or nil. It waits for a save of plan.md that is under way.
func (e *Engine) CheckCleared(hash string) error {
	e.file.waitOut(e.core.Context(), errSaving)
	return e.file.command(func() error {
		if e.file.problem == nil && e.core.now().Current().Hash != hash {
			return errors.New("plan.md is no longer the approved text; restore it, or approve it and execute again")
		}
		return e.cleared()
	})
}

// Replan takes a plan whose execution is blocked back to planning. It then needs a new approval.
func (e *Engine) Replan(reason string) error {
	request := state.ChangeRequested{Text: prompt("replan.md", reason), NewCourse: true}
	return e.file.command(func() error { return e.core.record(request) })
}
