package state

import (
	"slices"
	"strings"
	"time"
)

// This file has the events of the plan's text, its approval and its execution.

// withdraw takes back the approval, and all that rests on it.
func (s *State) withdraw() {
	if s.Executing {
		// The execution has changed files, so the proof starts anew and git is asked again.
		s.Tree, s.Git = nil, nil
		s.Replanned = true
	}
	s.Approval = ""
	s.Overruled = false
	s.Confirmation = ""
	s.Executing = false
	s.Outcome = nil
}

// reopen goes back to whichever phase has work to do.
func (s *State) reopen() {
	s.withdraw()
	s.Final = false
	s.WasFinal = false
	s.Outline = false
	s.ReviewWanted = false
	s.Bounces = 0
	s.NoChange = nil
}

// Lost stands for a line of the journal that could not be read. That line may
// have withdrawn the approval, so this does.
type Lost struct{}

func (Lost) apply(s *State, _ time.Time) { s.withdraw() }

// Revised is a new version of plan.md. Changing it back does not bring an approval back.
type Revised struct {
	Hash   string `json:"hash"`
	Author Author `json:"author"`
	// Replaces means that it takes the latest revision's place, as the draft does while it grows.
	Replaces bool `json:"replaces,omitempty"`
}

func (e Revised) apply(s *State, at time.Time) {
	if e.Hash == s.Current().Hash {
		return
	}
	if n := len(s.Revisions); e.Replaces && !s.WasFinal && s.Current().Author == ByProgram {
		s.Revisions = slices.Clone(s.Revisions[:n-1])
	}
	s.Revisions = append(s.Revisions, Revision{Number: len(s.Revisions) + 1, Hash: e.Hash, Author: e.Author, Time: at})
	s.withdraw()
	if e.Author == ByUser && s.Final {
		s.ReviewWanted = false
	}
}

// Looked records the revision that the user has read.
type Looked struct {
	Revision int `json:"revision"`
}

func (e Looked) apply(s *State, _ time.Time) { s.Seen = max(min(e.Revision, len(s.Revisions)), 0) }

// Commented replaces the user's comments.
type Commented struct {
	Comments []Comment `json:"comments"`
}

func (e Commented) apply(s *State, _ time.Time) { s.Comments = e.Comments }

// Bounced means that the check sent a final plan back to the lead.
type Bounced struct{}

func (Bounced) apply(s *State, _ time.Time) {
	s.withdraw()
	s.Bounces++
	s.Final = false
}

// Presented puts the plan before the user.
type Presented struct {
	Outline bool `json:"outline,omitempty"`
}

func (e Presented) apply(s *State, _ time.Time) {
	if len(s.Revisions) > 0 {
		s.Final = true
		s.WasFinal = true
		s.Outline = e.Outline
		s.Bounces = 0
		s.Proof = nil
		s.NoChange = nil
	}
}

// ChangeRequested sends the plan back to the lead with a message.
type ChangeRequested struct {
	Text string `json:"text"`
	// NewCourse means that the execution was given up, and with it the terms that the lead had set for it.
	NewCourse bool `json:"new_course,omitempty"`
}

func (e ChangeRequested) apply(s *State, _ time.Time) {
	if e.NewCourse && s.Brief != nil {
		brief := *s.Brief
		brief.Constraints, brief.SuccessCriteria = nil, nil
		s.Brief = &brief
	}
	s.withdraw()
	s.Messages = append(s.Messages, e.Text)
	s.NoChange = nil
	s.Final = false
	s.Outline = false
	s.ReviewWanted = false
	s.FailedReviews = 0
	s.Bounces = 0
}

// Deepened turns an outline into a run with an agent or, with Full, a quick plan into a full run.
type Deepened struct {
	Full bool `json:"full,omitempty"`
}

func (e Deepened) apply(s *State, _ time.Time) {
	s.reopen()
	if e.Full {
		s.Quick = false
		s.Conversation = ""
		s.Pending = nil
	}
}

// Approved approves the text with that hash, if it is the one before the user.
type Approved struct {
	Hash     string `json:"hash"`
	Review   bool   `json:"review,omitempty"`   // an adversarial review is due first
	Overrule bool   `json:"overrule,omitempty"` // in spite of a review that did not clear it
}

func (e Approved) apply(s *State, _ time.Time) {
	if !s.WasFinal || e.Hash != s.Current().Hash {
		return
	}
	s.Approval = e.Hash
	s.ApprovedAt = s.Current().Number
	s.Overruled = e.Overrule
	s.Final = true
	s.ReviewWanted = e.Review
	s.FailedReviews = 0
	s.Handled = len(s.Messages)
	s.settleExchanges("")
}

// ReviewRequested asks for an adversarial review.
type ReviewRequested struct{}

func (ReviewRequested) apply(s *State, _ time.Time) {
	s.ReviewWanted = s.Final
	s.FailedReviews = 0
	s.Overruled = false
}

// Reviewed is a reviewer's verdict. A FAIL goes back to the lead while rounds remain.
type Reviewed Review

func (e Reviewed) apply(s *State, _ time.Time) {
	if !s.ReviewWanted || !s.Final || e.Hash != s.Current().Hash {
		return
	}
	s.Reviews, s.ReviewWanted = append(s.Reviews, Review(e)), false
	if e.Verdict != Fail {
		return
	}
	s.withdraw()
	s.FailedReviews++
	if s.FailedReviews < MaxRounds {
		s.Final, s.ReviewWanted = false, true
		s.Messages = append(s.Messages, "An adversarial reviewer failed the plan, for these reasons:\n- "+strings.Join(e.Issues, "\n- "))
	}
}

// Confirmed records the confirmation of the bundle with that hash, or with "" its withdrawal.
type Confirmed struct {
	Hash string `json:"hash"`
}

func (e Confirmed) apply(s *State, _ time.Time) {
	if s.Cleared() {
		s.Confirmation = e.Hash
	}
}

// ExecutionBegan starts the execution of the approved plan.
type ExecutionBegan struct{}

func (ExecutionBegan) apply(s *State, _ time.Time) {
	if s.Cleared() {
		s.Executing, s.Outcome, s.Discarded = true, nil, false
	}
}

// ExecutionEnded records how the execution of the text with that hash ended.
type ExecutionEnded struct {
	Hash    string  `json:"hash"`
	Outcome Outcome `json:"outcome"`
}

func (e ExecutionEnded) apply(s *State, _ time.Time) {
	if s.Executing && e.Hash == s.Approval {
		s.Outcome = &e.Outcome
	}
}
