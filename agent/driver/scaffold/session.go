package scaffold

import (
	"context"

	"ultraplan/agent"
	"ultraplan/agent/driver/feed"
	"ultraplan/agent/toolbox"
)

// Session is embedded in a driver's session. It has the methods of agent.Session that are the same for all.
type Session struct {
	Spec agent.Spec
	Feed *feed.Feed
	Box  *toolbox.Box
	Over chan struct{} // the driver closes it when nothing of the session is left
	// Identity is set by the handshake, before any turn.
	Identity agent.Account
}

// NewSession opens a feed, which closes when ctx ends.
func (a *Agent) NewSession(ctx context.Context, spec agent.Spec, box *toolbox.Box) Session {
	return Session{Spec: spec, Feed: feed.New(ctx, a.Program), Box: box, Over: make(chan struct{})}
}

// Account implements agent.Session.
func (s *Session) Account() agent.Account { return s.Identity }

// Turns implements agent.Session.
func (s *Session) Turns() int { return s.Feed.Turns() }

// Events implements agent.Session.
func (s *Session) Events() <-chan agent.Event { return s.Feed.Events() }

// Excerpts implements agent.Session.
func (s *Session) Excerpts(cited []agent.Citation) string { return s.Box.Excerpts(cited) }

// NoteCompaction reports that the model has lost all that it was shown.
func (s *Session) NoteCompaction() {
	s.Box.Forget()
	s.Feed.Report(agent.Compacted{})
}

// Stop implements agent.Session.
func (s *Session) Stop() {
	s.Feed.Close(nil)
	<-s.Over
}
