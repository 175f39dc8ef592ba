package scaffold

import (
	"context"
	"errors"

	"ultraplan/agent"
	"ultraplan/agent/driver/feed"
)

// ErrForgotten is a driver's answer to a Spec.Resume that its program does not know.
var ErrForgotten = errors.New("the agent does not know the conversation")

// Opener is one try of a driver's at opening a session.
type Opener func(ctx context.Context, spec agent.Spec) (agent.Session, error)

// Open gives the session that a spec resumes, or else a new one. The error of a start
// that broke names the program's version, if that is not a supported one.
func (a *Agent) Open(ctx context.Context, spec agent.Spec, open Opener) (agent.Session, error) {
	a.stop(func(s agent.Session) bool { return s.ID() == spec.Resume }) // one that has just died may still be clearing up
	session, err := open(ctx, spec)
	if errors.Is(err, ErrForgotten) {
		spec.Resume = ""
		session, err = open(ctx, spec)
	}
	if err != nil {
		return nil, a.Program.BlameVersion(err, func() string { return a.Version(ctx) })
	}
	return session, nil
}

// AccountOf opens a session for the spec's account and sends nothing, which tries the lock too.
func (a *Agent) AccountOf(ctx context.Context, spec agent.Spec, open Opener) (agent.Account, error) {
	session, err := a.Open(ctx, agent.Spec{Mode: agent.Discover, Access: spec.Access, Model: spec.Model, PassEnv: spec.PassEnv}, open)
	if err != nil {
		return agent.Account{}, err
	}
	_ = agent.Discard(session) // it has told all that is wanted
	return session.Account(), nil
}

// Handshake takes the steps that make a session ready, within the time for a start. If one
// fails it stops the session, and the failure that had ended that, if any, is the error.
func (a *Agent) Handshake(life context.Context, session agent.Session, steps ...func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(life, feed.Startup)
	defer cancel()
	for _, step := range steps {
		err := step(ctx)
		if err == nil {
			continue
		}
		if failure := agent.Discard(session); failure != nil {
			return failure
		}
		if errors.Is(err, context.DeadlineExceeded) {
			return a.Program.Silent(feed.Startup)
		}
		return err
	}
	return nil
}
