package execute

import (
	"cmp"
	"context"
	"errors"
	"time"

	"ultraplan/agent"
)

// patience is how long an interrupted agent has to end its turn before it is stopped.
const patience = 5 * time.Second

// talk is the conversation with the executing agent. It is never resumed: after a
// restart a fresh agent is briefed from the files.
type talk struct {
	session agent.Session
	ends    chan agent.TurnEnded
	over    chan struct{} // closed after the session's last event
	briefed bool
}

// dial returns the conversation, and starts one if there is none.
func (r *Run) dial(ctx context.Context) (*talk, error) {
	var conversation *talk
	if r.with(func() { conversation = r.talk }); conversation != nil {
		return conversation, nil
	}
	// The session outlives this step, but a pause must not wait for a slow start.
	life, end := context.WithCancel(r.ctx)
	spare := context.AfterFunc(ctx, end)
	spec := r.spec()
	spec.System, spec.Tools, spec.Grant.Judge = standing, r.tools(), r.judge
	session, err := r.job.Agent.Start(life, spec)
	if spared := spare(); err != nil || !spared {
		end()
		if err == nil {
			_ = agent.Discard(session) // the pause is the news
		}
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	conversation = &talk{session: session, ends: make(chan agent.TurnEnded, 1), over: make(chan struct{})}
	r.with(func() { r.talk = conversation })
	go func() {
		defer close(conversation.over)
		defer end()
		for e := range session.Events() {
			r.receive(conversation, e)
		}
	}()
	return conversation, nil
}

func (r *Run) spec() agent.Spec {
	grant := r.job.Grant
	grant.Rules = r.rules
	return agent.Spec{
		Mode: agent.Execute, Dir: r.job.Dir, AddDirs: r.job.Added, Access: r.job.Access, Model: r.job.Model,
		PassEnv: r.job.PassEnv, ConfigDir: r.job.Bundle.Path(""), Grant: grant,
	}
}

// hangUp ends the conversation, so that the next step gets a fresh agent.
func (r *Run) hangUp() {
	var conversation *talk
	if r.with(func() { conversation, r.talk = r.talk, nil }); conversation != nil {
		conversation.session.Stop()
		<-conversation.over
	}
}

// exchange sends a message and returns the last words of the answer.
func (r *Run) exchange(ctx context.Context, conversation *talk, message string) (string, error) {
	end := agent.TurnEnded{Failure: &agent.Failure{Cause: agent.Crashed, Message: r.job.Agent.Name() + " ended without an answer"}}
	if err := conversation.session.Send(message); err != nil {
		if failure, ok := errors.AsType[*agent.Failure](err); ok {
			end.Failure = failure
		}
		r.hangUp()
		return "", end.Failure
	}
	select {
	case end = <-conversation.ends:
	case <-conversation.over:
		if len(conversation.ends) > 0 {
			end = <-conversation.ends
		}
	case <-ctx.Done():
		r.interrupt(conversation)
		return "", context.Cause(ctx)
	}
	if end.Failure != nil {
		r.hangUp()
		return "", end.Failure
	}
	return end.Text, context.Cause(ctx)
}

func (r *Run) interrupt(conversation *talk) {
	if conversation.session.Interrupt() == nil {
		select {
		case end := <-conversation.ends:
			if end.Failure == nil {
				return
			}
		case <-conversation.over:
		case <-time.After(patience):
		}
	}
	r.hangUp()
}
