package codex

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/host"
)

// restPatience is how long the rest of an answer is waited for after its closing call.
const restPatience = 10 * time.Second

// answer is what is known of the calls in the model's latest answer.
type answer struct {
	open     int // asked for, and with no result yet
	closes   bool
	failed   bool
	complete bool // no more calls will come
}

func (a answer) endsTurn() bool { return a.closes && !a.failed && a.open == 0 }

// told is what the model reads. Codex does not pass on whether a call failed.
func (r reply) told() string {
	if r.failed {
		return "Error: " + r.text
	}
	return r.text
}

func (r reply) result() json.RawMessage {
	return encode(toolResult{Success: !r.failed, Content: []part{{Type: "inputText", Text: r.told()}}})
}

// tool finds a served tool by the name under which it is offered.
func (s *session) tool(name string) (_ agent.Tool, served bool) {
	for _, tool := range s.Box.Served() {
		if offeredName(tool) == name {
			return tool, true
		}
	}
	return agent.Tool{}, false
}

// accept has a call served after those before it. It is called under the session's lock.
func (s *session) accept(t *codexTurn, id json.RawMessage, call toolCall) {
	tool, served := s.tool(call.Tool)
	if t == nil || s.ours == nil || !served {
		refused := reply{text: "This call came after the end of the turn, and did not run.", failed: true}
		s.link.write(envelope{ID: id, Result: refused.result()})
		return
	}
	t.answer.open++
	earlier, done := t.served, make(chan struct{})
	t.served = done
	go func() {
		defer close(done)
		if earlier != nil {
			<-earlier
		}
		s.serve(t, id, tool, s.Box.Describe(call.CallID, tool.Name, call.Arguments))
	}()
}

func (s *session) serve(t *codexTurn, id json.RawMessage, tool agent.Tool, call agent.Call) {
	wanted := func() bool { return s.theirs == t && !t.over && !t.stopping }
	begun := false
	s.update(func() {
		begun = wanted()
		if begun {
			s.Feed.Emit(agent.ToolStarted{Call: call})
		}
	})
	if !begun {
		return
	}
	ran := false
	paced := agent.Tool{Run: func(ctx context.Context, _ json.RawMessage) (string, error) {
		s.Feed.AwaitReader(ctx)
		output, err := s.Box.Judged(ctx, tool, call)
		ran = !errors.Is(ctx.Err(), context.Canceled) || err == nil
		return output, err
	}}
	result := reply{id: id, tool: call.Tool}
	result.text, result.failed = host.Call(s.Feed.Life(), paced, call.Input, s.Feed)
	if !ran {
		return // Codex is being interrupted, and writes the call down as cancelled
	}
	s.Feed.Emit(agent.ToolEnded{ID: call.ID, Output: result.text, Failed: result.failed})
	closes := s.Feed.EndsHere(s.Feed.Life())
	if closes && !s.Resumed() { // in a resumed thread, Codex does not say when an answer is complete
		ctx, cancel := context.WithTimeout(s.Feed.Life(), restPatience)
		defer cancel()
		s.mu.Await(ctx, func() bool { return t.answer.complete || t.answer.open > 1 || len(t.expected) > 0 || !wanted() })
	}
	s.update(func() {
		t.answer.open--
		t.answer.closes = t.answer.closes || closes
		t.answer.failed = t.answer.failed || result.failed
		t.held = append(t.held, result)
	})
}
