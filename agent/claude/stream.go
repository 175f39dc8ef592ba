package claude

import (
	"encoding/json"
	"slices"
	"strings"

	"ultraplan/plan/text"

	"ultraplan/agent"
)

// handle turns one line of the CLI into events. It never waits for a person.
func (s *session) handle(l line, size int) {
	s.feed.Heard(size)
	switch l.Type {
	case "control_request":
		s.serve(l.RequestID, l.Request)
	case "control_cancel_request":
		s.withdraw(l.RequestID)
	case "system":
		s.onSystem(l)
	case "rate_limit_event":
		s.apiFailure.noteLimit(l)
	case "stream_event":
		s.onDelta(l)
	case "assistant":
		s.onAssistant(l)
	case "user":
		s.onUser(l)
	case "result":
		s.onResult(l)
	}
}

func (s *session) onSystem(l line) {
	switch l.Subtype {
	case "init":
		s.mu.Lock()
		s.working = true
		s.mu.Unlock()
		if detail := s.wrongTools(l.Tools); detail != "" {
			s.feed.Close(program.Unlocked(detail))
		}
	case "api_retry":
		if s.apiFailure.noteRetry(l) {
			_ = s.Interrupt() // it cannot fail
		}
	}
}

// wrongTools says how the tools that the CLI offers differ from those that it should.
func (s *session) wrongTools(offered []string) string {
	for _, tool := range offered {
		if !s.expects(tool) {
			return "it offers the tool " + tool
		}
	}
	for _, tool := range s.box.Served() {
		if !slices.Contains(offered, hostPrefix+tool.Name) {
			return "it lacks the tool " + tool.Name
		}
	}
	if s.spec.Mode == agent.Plan {
		for _, tool := range builtIns(s.spec) {
			if !slices.Contains(offered, tool) {
				return "it lacks the tool " + tool
			}
		}
	}
	return ""
}

func (s *session) expects(tool string) bool {
	return strings.HasPrefix(tool, hostPrefix) || slices.Contains(builtIns(s.spec), tool) ||
		s.spec.Mode == agent.Execute && slices.ContainsFunc(s.spec.Grant.Servers, func(server agent.Server) bool {
			return strings.HasPrefix(tool, agent.ServerTool(server.Name, ""))
		})
}

func (s *session) onDelta(l line) {
	switch {
	case l.Event.Type == "message_start":
		s.streamed = l.Event.Message.ID
		s.stopReason = ""
	case l.Event.Type == "message_delta":
		s.stopReason = l.Event.Delta.StopReason
	case l.Event.Type == "message_stop":
		s.onAnswer(s.stopReason)
	case l.Event.Delta.Text != "":
		s.feed.Emit(agent.Text{Delta: l.Event.Delta.Text})
	}
}

func (s *session) onAssistant(l line) {
	if l.Error != "" {
		s.apiFailure.kind = l.Error // its text is the CLI's, and comes again in the result
		return
	}
	if l.Message.ID != s.streamed && l.Message.ID != s.whole {
		s.whole = l.Message.ID // the CLI retries a broken stream without streaming
		s.onAnswer(l.Message.StopReason)
	}
	for _, block := range l.Message.Content {
		switch {
		case block.Type == "text" && l.Message.ID != s.streamed:
			s.feed.Emit(agent.Text{Delta: block.Text})
		case block.Type == "tool_use" && block.Name == todoTool:
			if todos, ok := agent.ParseTodos(block.Input); ok {
				s.feed.Emit(todos)
			}
		case block.Type == "tool_use":
			s.calls[block.ID] = s.describe(block.ID, block.Name, block.Input)
			s.feed.Emit(agent.ToolStarted{Call: s.calls[block.ID]})
		}
	}
}

func (s *session) describe(id, name string, input json.RawMessage) agent.Call {
	if served, ok := strings.CutPrefix(name, hostPrefix); ok {
		return s.box.Describe(id, served, input)
	}
	call := agent.Call{ID: id, Tool: name, Input: input}.Describe(s.spec.Dir, s.home)
	if name == "Skill" {
		call.Query = strings.TrimPrefix(call.Query, pluginName+":")
	}
	return call
}

// deniedEarly matches what the CLI says of a call that a deny rule stopped before the hook.
var deniedEarly = text.NewPattern(`denied by your permission settings|Read deny rule|No such tool available`)

func (s *session) onUser(l line) {
	s.mu.Lock()
	s.unread = slices.DeleteFunc(s.unread, func(message sent) bool { return message.uuid == l.UUID })
	s.mu.Unlock()
	for _, block := range l.Message.Content {
		call, started := s.calls[block.ToolUseID]
		if !started {
			continue
		}
		delete(s.calls, call.ID)
		output := strings.TrimSuffix(strings.TrimPrefix(block.Content.text(), "<tool_use_error>"), "</tool_use_error>")
		s.closeCall(call, block.IsError && deniedEarly().MatchString(output))
		s.feed.Emit(agent.ToolEnded{ID: call.ID, Output: output, Failed: block.IsError})
	}
}

func (s *session) onResult(l line) {
	s.reportCost(l.Cost)
	ended := agent.TurnEnded{Failure: s.apiFailure.failure(l, s.feed.Interrupted())}
	s.apiFailure = apiFailure{}
	if ended.Failure == nil {
		ended.Interrupted = s.feed.Interrupted()
	}
	if !l.IsError {
		ended.Text = l.Result
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.working = false
	if s.feed.Interrupted() {
		s.carryUnread()
	}
	// A message that came too late for this turn gets another, and the two count as one.
	if len(s.unread) == 0 {
		s.feed.End(ended)
	} else if ended.Text != "" {
		s.feed.Emit(agent.Text{Delta: "\n\n"})
	}
}
