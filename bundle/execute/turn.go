package execute

import (
	"cmp"
	"context"
	"strings"

	"ultraplan/agent"
)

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
