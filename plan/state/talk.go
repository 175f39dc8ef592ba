package state

import (
	"slices"
	"time"
)

// This file has the events of what the user and the lead say to each other.

// Exchange is a message that the lead got while it had no other work, with its answer.
type Exchange struct {
	Text     string
	Comments bool // Text is a batch of comments
	Answer   string
	// Changed means that the lead wrote a revision for it.
	Changed bool

	message, revision int // how many there were, with it
}

// Told is a message from the user to the lead. It leaves the plan and its approval alone.
type Told struct {
	Text     string `json:"text"`
	Comments bool   `json:"comments,omitempty"` // it is a batch of them
}

func (e Told) apply(s *State, _ time.Time) {
	s.Messages = append(s.Messages, e.Text)
	if e.Comments {
		s.LastBatch = len(s.Messages)
	}
	lanesWork := s.Phase() == Explore || (s.Phase() == Design && Open(s.Designers) > 0)
	if s.NoChange != nil {
		s.NoChange = nil
	} else if s.Final || lanesWork {
		s.Unsettled = append(slices.Clip(s.Unsettled), Exchange{Text: e.Text, Comments: e.Comments, message: len(s.Messages), revision: len(s.Revisions)})
	}
}

// Replied ends a turn of the lead, in which it had seen Handled messages.
type Replied struct {
	Text    string `json:"text,omitempty"`
	Handled int    `json:"handled"`
}

func (e Replied) apply(s *State, _ time.Time) {
	s.Reply, s.Handled = e.Text, max(s.Handled, min(e.Handled, len(s.Messages)))
	s.settleExchanges(e.Text)
}

// settleExchanges gives an answer to the open exchanges whose messages are handled.
func (s *State) settleExchanges(answer string) {
	for len(s.Unsettled) > 0 && s.Unsettled[0].message <= s.Handled {
		x := s.Unsettled[0]
		x.Answer = answer
		x.Changed = slices.ContainsFunc(s.Revisions[x.revision:], func(r Revision) bool { return r.Author == ByLead })
		s.Settled, s.Unsettled = append(s.Settled, x), s.Unsettled[1:]
	}
}

// Exchanges are all of them, in order.
func (s State) Exchanges() []Exchange { return slices.Concat(s.Settled, s.Unsettled) }

// NoChange is the lead's conclusion that the code already does what the task asks.
type NoChange struct {
	Evidence string `json:"evidence"`
	Accepted bool   `json:"accepted"`
}

// NoChangeFound puts that conclusion before the user, in place of a plan. A message to the lead sets it aside.
type NoChangeFound struct {
	Evidence string `json:"evidence"`
}

func (e NoChangeFound) apply(s *State, _ time.Time) {
	if !s.Final && !s.Executing {
		s.NoChange = &NoChange{Evidence: e.Evidence}
		s.Proof = nil
	}
}

// NoChangeAccepted ends the work with no plan.
type NoChangeAccepted struct{}

func (NoChangeAccepted) apply(s *State, _ time.Time) {
	if s.NoChange != nil {
		s.NoChange = &NoChange{Evidence: s.NoChange.Evidence, Accepted: true}
	}
}
