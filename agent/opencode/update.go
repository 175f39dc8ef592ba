package opencode

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/coder/acp-go-sdk"

	"ultraplan/agent"
)

const todoTool = "todowrite"

// update turns one notification into events. It must not wait, or the connection closes.
func (s *session) update(u acp.SessionUpdate) {
	switch {
	case u.AgentMessageChunk != nil && u.AgentMessageChunk.Content.Text != nil:
		delta := u.AgentMessageChunk.Content.Text.Text
		s.inTurn(func(t *turn) { t.say(u.AgentMessageChunk.MessageId, delta) })
		s.feed.Emit(agent.Text{Delta: delta})
	case u.ToolCall != nil:
		// Only the first title is the tool's name.
		s.inTurn(func(*turn) { s.calls.announce(string(u.ToolCall.ToolCallId), u.ToolCall.Title) })
	case u.ToolCallUpdate != nil:
		s.updateCall(u.ToolCallUpdate)
	case u.UsageUpdate != nil && u.UsageUpdate.Cost != nil:
		s.feed.NoteCost(u.UsageUpdate.Cost.Amount)
	}
}

func (s *session) inTurn(f func(*turn)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turn != nil {
		f(s.turn)
	}
}

// say keeps the text of the model's latest message.
func (t *turn) say(message *acp.MessageId, delta string) {
	if message != nil && *message != t.message {
		t.message = *message
		t.words.Reset()
	}
	t.words.WriteString(delta)
}

func (s *session) updateCall(u *acp.SessionToolCallUpdate) {
	status, _ := u.Status.Value()
	over := status == acp.ToolCallStatusCompleted || status == acp.ToolCallStatusFailed
	if !over && status != acp.ToolCallStatusInProgress {
		return
	}
	id := string(u.ToolCallId)
	input, _ := u.RawInput.Value()
	if input == nil {
		input = json.RawMessage("{}")
	}
	// The event goes out before the call may run, so that it precedes the judge's prompt.
	s.calls.advance(id, input, over, func(tool string, started bool) {
		switch {
		case status == acp.ToolCallStatusCompleted && !s.expects(tool):
			s.feed.Close(program.Unlocked("it ran its own tool " + tool))
		case tool == todoTool:
			if todos, ok := agent.ParseTodos(input); ok && started {
				s.feed.Emit(todos)
			}
		case started:
			s.feed.Emit(agent.ToolStarted{Call: s.describe(id, tool, input)})
		}
	})
	if over {
		s.feed.Emit(agent.ToolEnded{ID: id, Output: output(u), Failed: status == acp.ToolCallStatusFailed})
	}
}

func output(u *acp.SessionToolCallUpdate) string {
	var parts []string
	contents, _ := u.Content.Value()
	for _, content := range contents {
		if content.Content != nil && content.Content.Content.Text != nil {
			parts = append(parts, content.Content.Content.Text.Text)
		}
	}
	return strings.Join(parts, "\n")
}

func (s *session) expects(tool string) bool {
	tool = strings.ToLower(tool) // opencode forgives a model the wrong case
	return strings.HasPrefix(tool, hostPrefix) || builtIns(s.spec.Mode)[tool] != ""
}

func (s *session) describe(id, tool string, input json.RawMessage) agent.Call {
	if name, served := strings.CutPrefix(tool, hostPrefix); served {
		return s.box.Describe(id, name, input)
	}
	return agent.Call{ID: id, Tool: cmp.Or(builtIns(s.spec.Mode)[tool], tool), Input: input}.Describe(s.spec.Dir, s.home)
}

// tools are the host's and the box's, each made to wait its turn and face the judge.
func (s *session) tools() []agent.Tool {
	tools := s.box.Served()
	for i, tool := range tools {
		tools[i].Run = func(ctx context.Context, input json.RawMessage) (string, error) {
			id, done := s.calls.claim(ctx, hostPrefix+tool.Name, input)
			defer done()
			s.steps.awaitCall(ctx, id)
			s.feed.AwaitReader(ctx)
			if call := s.describe(id, hostPrefix+tool.Name, input); s.spec.Mode == agent.Execute && !call.Host && ctx.Err() == nil {
				if verdict := s.spec.Grant.Decide(ctx, call); !verdict.Allow {
					return "", errors.New(verdict.Reason)
				}
			}
			if ctx.Err() != nil {
				return "", ctx.Err()
			}
			return tool.Run(ctx, input)
		}
	}
	return tools
}
