package workspace

import (
	"context"
	"errors"
	"fmt"

	"ultraplan/agent/planning"
	"ultraplan/plan/check"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// Terms are what approving one checked text means, for a front to show first.
type Terms struct {
	Revision state.Revision
	Report   check.Report
	// Uncleared means that a review is owed, or has not cleared this text.
	Uncleared bool
	// ReviewReason is why the text calls for a review that it has not had, or "".
	ReviewReason string

	rejected bool // no further review can clear it
}

// Errors counts the errors that the check found.
func (t Terms) Errors() int { return t.Report.Count(check.Error) }

// Terms are those of the snapshot's text, which must be Checked.
func (s Snapshot) Terms() Terms {
	review, reviewed := s.Review()
	failed := review.Verdict == state.Fail && !s.ReviewWanted
	beyondReview := s.Objected() && s.AgentName == ""
	terms := Terms{
		Revision: s.Current(), Report: s.Report, Uncleared: s.Objected() || s.ReviewWanted,
		rejected: failed || beyondReview,
	}
	if !reviewed {
		terms.ReviewReason = planning.ReviewReason(s.Text)
	}
	return terms
}

// Unapprovable says why the plan cannot be approved at this moment, or is nil.
func (s Snapshot) Unapprovable() error {
	err := s.Snapshot.Unapprovable()
	if errors.Is(err, planning.ErrUnwritten) {
		return fmt.Errorf("%w; first %s", err, NextAction(s.State))
	}
	return err
}

// Checked checks the plan against the repository as it is now, which is slow, and gives a snapshot with that report.
func (w *Workspace) Checked(ctx context.Context) (Snapshot, error) {
	now := w.Snapshot()
	report, err := w.engine.Check(ctx)
	now.Report, now.Checked = report, err == nil
	return now, err
}

// Waiver is what the user approves in spite of.
type Waiver struct {
	Errors bool // of the check
	Review bool // one that is owed, or that did not clear the plan
}

// NotApproved is why a plan was not approved. A Waiver overcomes it.
type NotApproved struct {
	Errors int // of the check, or 0 if the reason is the review
}

func (r NotApproved) Error() string {
	if r.Errors > 0 {
		return fmt.Sprintf("not approved, because the check found %s", text.Count(r.Errors, "error"))
	}
	return "not approved, because its review did not clear it"
}

// Approve approves the very text that the terms are of, if the plan still has it.
func (w *Workspace) Approve(terms Terms, waiver Waiver) error { return w.approve(terms, waiver, nil) }

func (w *Workspace) approve(terms Terms, waiver Waiver, given *Consent) error {
	switch {
	case terms.Errors() > 0 && !waiver.Errors:
		return NotApproved{Errors: terms.Errors()}
	case terms.rejected && !waiver.Review:
		return NotApproved{}
	}
	w.needsConfirming.Store(false)
	w.consent.Store(given)
	if now := w.journal.State(); given != nil && now.Cleared() && now.Approval == terms.Revision.Hash {
		w.journal.Signal()
		return nil
	}
	return w.engine.Approve(terms.Revision.Hash, waiver.Review)
}
