package workspace

import (
	"sync/atomic"

	"ultraplan/agent/planning"
)

// Planning has the commands of the phases before approval, and of the plan's text. Writing
// to the lead takes a yes back: the user is then not ready for the work to start by itself.
type Planning struct {
	*planning.Engine
	consent *atomic.Pointer[Consent]
}

// Planning gives those commands. The snapshot must be Planned.
func (w *Workspace) Planning() Planning { return Planning{Engine: w.engine, consent: &w.consent} }

// Tell sends the lead a message.
func (p Planning) Tell(message string) error {
	p.consent.Store(nil)
	return p.Engine.Tell(message)
}

// SendComments sends the lead a batch of comments.
func (p Planning) SendComments(ids []string, batch string) error {
	p.consent.Store(nil)
	return p.Engine.SendComments(ids, batch)
}
