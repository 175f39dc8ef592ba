package workspace

import (
	"sync/atomic"

	"ultraplan/agent/planning"
	"ultraplan/plan/ask"
	"ultraplan/plan/check"
	"ultraplan/plan/comment"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// Planning has the commands of the phases before approval, and of the plan's text.
type Planning interface {
	Continue() error
	Answer(answers []ask.Answer) error
	GiveLeave(shown planning.Leave, allow bool) error
	Interrupt() error
	Retry() error
	GoAlone() error
	Deepen() error

	Resize(size state.Size) error
	SetMissions(missions []string) error
	Launch() error
	StopLane(id string) error
	RetryLane(id, reply string) error
	Choose(approach string) error

	Tell(message string) error
	SendComments(ids []string, batch string) error
	SendDrift(changed []check.Reference) error
	RequestChange(request string) error
	RequestReview() error
	AcceptNoChange() error

	ReadRevision(number int) (string, error)
	Edit(base int, edits []text.Edit) error
	PutPlanBack() error
	MarkSeen(revision int) error
	SaveComment(c comment.Comment) error
	DeleteComment(id string) error
}

// Planning gives those commands. The snapshot must be Planned.
func (w *Workspace) Planning() Planning { return revoking{Planning: w.engine, consent: &w.consent} }

// revoking takes a yes back when the user writes to the lead: they are then not ready for the work to start by itself.
type revoking struct {
	Planning
	consent *atomic.Pointer[Consent]
}

func (r revoking) Tell(message string) error {
	r.consent.Store(nil)
	return r.Planning.Tell(message)
}

func (r revoking) SendComments(ids []string, batch string) error {
	r.consent.Store(nil)
	return r.Planning.SendComments(ids, batch)
}
