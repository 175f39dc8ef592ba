package acp

import (
	"context"
	"encoding/json"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"ultraplan/agent"
)

// update turns one notification into events. It must not wait, or the connection closes.
func (s *Session) update(u sdk.SessionUpdate) {
	switch {
	case u.AgentMessageChunk != nil && s.isMuted(u.AgentMessageChunk.MessageId):
	case u.AgentMessageChunk != nil && u.AgentMessageChunk.Content.Text != nil:
		delta := u.AgentMessageChunk.Content.Text.Text
		s.inTurn(func(t *turn) { t.say(u.AgentMessageChunk.MessageId, delta) })
		s.Feed.Emit(agent.Text{Delta: delta})
	case u.ToolCall != nil:
		// Only the first title is the tool's name.
		s.inTurn(func(*turn) { s.calls.announce(string(u.ToolCall.ToolCallId), u.ToolCall.Title) })
	case u.ToolCallUpdate != nil:
		s.updateCall(u.ToolCallUpdate)
	case u.UsageUpdate != nil && u.UsageUpdate.Cost != nil:
		s.inTurn(func(*turn) { s.Feed.NoteCost(u.UsageUpdate.Cost.Amount, 0) }) // outside one, it is of a resumed past
	}
}

// Mute keeps a message that is not addressed to the user, such as a summary, out of the events.
func (s *Session) Mute(message string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.muted = sdk.MessageId(message)
}

func (s *Session) isMuted(message *sdk.MessageId) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return message != nil && *message == s.muted
}

func (s *Session) inTurn(f func(*turn)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turn != nil {
		f(s.turn)
	}
}

// say keeps the text of the model's latest message.
func (t *turn) say(message *sdk.MessageId, delta string) {
	if message != nil && *message != t.message {
		t.message = *message
		t.words.Reset()
	}
	t.words.WriteString(delta)
}

func (s *Session) updateCall(u *sdk.SessionToolCallUpdate) {
	status, _ := u.Status.Value()
	over := status == sdk.ToolCallStatusCompleted || status == sdk.ToolCallStatusFailed
	if !over && status != sdk.ToolCallStatusInProgress {
		return
	}
	id := string(u.ToolCallId)
	input, _ := u.RawInput.Value()
	if input == nil {
		input = json.RawMessage("{}")
	}
	// The event goes out before the call may run, so that it precedes the judge's prompt.
	s.calls.advance(id, input, over, func(title string, started bool) {
		switch name, origin := s.dialect.Tool(title); {
		case status == sdk.ToolCallStatusCompleted && origin == Forbidden:
			s.Feed.Close(s.process.program.Unlocked("it ran its own tool " + name))
		case started:
			s.Feed.Emit(agent.ToolStarted{Call: s.describe(id, title, input)})
		}
	})
	if over {
		s.Feed.Emit(agent.ToolEnded{ID: id, Output: output(u), Failed: status == sdk.ToolCallStatusFailed})
	}
}

func output(u *sdk.SessionToolCallUpdate) string {
	var parts []string
	contents, _ := u.Content.Value()
	for _, content := range contents {
		if content.Content != nil && content.Content.Content.Text != nil {
			parts = append(parts, content.Content.Content.Text.Text)
		}
	}
	return strings.Join(parts, "\n")
}

func (s *Session) describe(id, title string, input json.RawMessage) agent.Call {
	name, origin := s.dialect.Tool(title)
	if origin == Served {
		return s.box.Describe(id, name, input)
	}
	return agent.Call{ID: id, Tool: name, Input: input}.Describe(s.spec.Dir, s.spec.Access.Home)
}

// Tools are those to serve to the program. Each waits for the calls before it and
// for the reader of the events, and in execution is judged.
func (s *Session) Tools() []agent.Tool {
	tools := s.box.Served()
	for i, tool := range tools {
		tools[i].Run = func(ctx context.Context, input json.RawMessage) (string, error) {
			return s.serve(ctx, tool, input)
		}
	}
	return tools
}

func (s *Session) serve(ctx context.Context, tool agent.Tool, input json.RawMessage) (string, error) {
	id, done := s.calls.claim(ctx, input, func(title string) bool {
		name, origin := s.dialect.Tool(title)
		return origin == Served && name == tool.Name
	})
	defer done()
	s.dialect.BeforeCall(ctx, id)
	s.Feed.AwaitReader(ctx)
	return s.box.Judged(ctx, tool, s.box.Describe(id, tool.Name, input))
}
