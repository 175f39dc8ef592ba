package execute

import (
	"cmp"
	"context"
	"errors"
	"strings"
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

// turn is the agent's work on one step. Outside one, every call is refused.
type turn struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	step    int
	ending  *ending
	edits   map[string]edit     // those under way, by path
	pending map[string][]string // the IDs of their calls
	refused map[string]bool     // by the call's ID
}

// attempt gives the agent one message, and waits for the end of the step.
func (r *Run) attempt(ctx context.Context, step int, message string) (ending, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	t := &turn{ctx: ctx, cancel: cancel, step: step, pending: map[string][]string{}, edits: map[string]edit{}, refused: map[string]bool{}}
	var timing *clock
	r.with(func() {
		r.activity.turn, r.activity.doing, timing = t, "Starting "+r.job.Agent.Name(), r.activity.clock
		r.heedSkip() // the step may have been skipped while it waited for this try
	})
	defer timing.run()()
	defer r.with(func() {
		r.feed.flush()
		r.settle(t, func(string) bool { return true })
		r.activity.turn = nil
	})
	if ctx.Err() != nil {
		return ending{}, context.Cause(ctx)
	}
	conversation, err := r.dial(ctx)
	if err != nil {
		return ending{}, err
	}
	if !conversation.briefed {
		brief, err := r.brief(ctx)
		if err != nil {
			return ending{}, err
		}
		message = brief + "\n" + message
	}
	var lastWords string
	for _, message := range []string{message, reminder} {
		r.with(func() { r.activity.doing = r.name(step) + ": thinking" })
		said, err := r.exchange(ctx, conversation, message)
		if err != nil {
			return ending{}, err
		}
		var end *ending
		r.with(func() { end, conversation.briefed = t.ending, true })
		if end != nil {
			return *end, nil
		}
		lastWords = cmp.Or(strings.TrimSpace(said), lastWords)
	}
	return ending{Status: "blocked", Note: strings.TrimSpace("The agent stopped without finishing the step. " + lastWords)}, nil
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
			session.Stop()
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
		Mode: agent.Execute, Dir: r.job.Dir, AddDirs: r.job.Added, Model: r.job.Model,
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

func (r *Run) receive(conversation *talk, e agent.Event) {
	switch e := e.(type) {
	case agent.Text:
		r.with(func() { r.feed.saying.WriteString(e.Delta) })
	case agent.Todos:
		r.with(func() { r.todos = e.Items })
	case agent.ToolStarted:
		r.inTurn(func(t *turn) {
			r.feed.flush() // even a call that is not shown parts two answers
			if !e.Call.Host && !strings.HasPrefix(e.Call.Tool, "Todo") {
				r.activity.doing = r.name(t.step) + ": " + r.describe(e.Call)
				r.show(Called, r.describe(e.Call))
			}
		})
	case agent.ToolEnded:
		r.inTurn(func(t *turn) {
			r.activity.doing = r.name(t.step) + ": thinking"
			r.settle(t, func(id string) bool { return id == e.ID })
			if complaint, _, _ := strings.Cut(strings.TrimSpace(e.Output), "\n"); e.Failed && !t.refused[e.ID] && t.ctx.Err() == nil {
				r.show(Called, "  failed: "+complaint)
			}
		})
	case agent.Spent:
		r.with(func() { _ = r.record(event{Kind: spent, Spent: &e}) }) // a failure stops the activity
		if r.job.Hooks.Spend != nil {
			r.job.Hooks.Spend(e)
		}
	case agent.TurnEnded:
		select {
		case conversation.ends <- e:
		default: // the session died after a turn that nobody waits for
		}
	}
}

// inTurn is with, if the agent is at work on a step.
func (r *Run) inTurn(change func(*turn)) (found *turn) {
	r.with(func() {
		if r.activity != nil && r.activity.turn != nil {
			found = r.activity.turn
			change(found)
		}
	})
	return found
}
