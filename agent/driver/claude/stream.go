package claude

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"ultraplan/agent"
	"ultraplan/plan/sys/text"
)

// handle turns one line of the CLI into events. It never waits for a person.
func (s *session) handle(l line, size int) {
	s.Feed.Heard(size)
	switch l.Type {
	case "control_request":
		s.serve(l.RequestID, l.Request)
	case "control_cancel_request":
		s.withdraw(l.RequestID)
	case "system":
		s.onSystem(l)
	case "rate_limit_event":
		s.apiFailure.noteLimit(l)
		s.mu.Lock()
		s.owed.Extra = l.RateLimit.Extra
		s.mu.Unlock()
		if l.RateLimit.Extra {
			s.notice("Your subscription's limit is reached, so requests are now billed as extra usage.")
		}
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
		s.checkTools(l.Tools)
	case "compact_boundary":
		s.NoteCompaction()
	case "model_fallback":
		s.notice(fmt.Sprintf("%s cannot use %s, and uses %s in its place.", program.Name, l.OriginalModel, l.FallbackModel))
	case "api_retry":
		if s.apiFailure.noteRetry(l) {
			_ = s.Interrupt() // it cannot fail
		}
	}
}

// checkTools stops a session that lacks a tool. One that is not expected, as after
// an update of the CLI, is only mentioned, since the hook refuses its calls.
func (s *session) checkTools(offered []string) {
	var needed []string
	if s.Spec.Mode == agent.Plan {
		needed = builtIns(s.Spec)
	}
	for _, tool := range s.Box.Served() {
		needed = append(needed, hostPrefix+tool.Name)
	}
	if i := slices.IndexFunc(needed, func(tool string) bool { return !slices.Contains(offered, tool) }); i >= 0 {
		s.Feed.Close(program.Unlocked("it lacks the tool " + needed[i]))
	}
	if unknown := slices.DeleteFunc(offered, s.expects); len(unknown) > 0 {
		s.notice(fmt.Sprintf("%s offers %s that ultraplan does not know, and whose calls it refuses: %s.",
			program.Name, text.Count(len(unknown), "tool"), strings.Join(unknown, ", ")))
	}
}

// notice is given once for all the sessions of an agent.
func (s *session) notice(sentence string) {
	if _, given := s.noticed.LoadOrStore(sentence, true); !given {
		s.Feed.Emit(agent.Notice{Text: sentence})
	}
}

func (s *session) expects(tool string) bool {
	if strings.HasPrefix(tool, hostPrefix) || slices.Contains(builtIns(s.Spec), tool) {
		return true
	}
	return s.Spec.Mode == agent.Execute && slices.ContainsFunc(s.Spec.Grant.Servers, func(server agent.Server) bool {
		return strings.HasPrefix(tool, agent.ServerTool(server.Name, ""))
	})
}

func (s *session) onDelta(l line) {
	switch {
	case l.Event.Type == "message_start":
		s.streamed = l.Event.Message.ID
		s.stopReason = ""
		s.used = l.Event.Message.Usage
	case l.Event.Type == "message_delta":
		s.stopReason = l.Event.Delta.StopReason
		s.used = s.used.updated(l.Event.Usage)
	case l.Event.Type == "message_stop":
		s.onAnswer(s.stopReason, s.used)
	case l.Event.Delta.Text != "":
		s.Feed.Emit(agent.Text{Delta: l.Event.Delta.Text})
	}
}

func (s *session) onAssistant(l line) {
	if l.Error != "" {
		s.apiFailure.kind = l.Error // its text is the CLI's, and comes again in the result
		return
	}
	if l.Message.ID != s.streamed && l.Message.ID != s.whole {
		s.whole = l.Message.ID // the CLI retries a broken stream without streaming
		s.stopReason = l.Message.StopReason
		s.onAnswer(s.stopReason, l.Message.Usage)
	}
	if words := l.Message.Content.text(); words != "" {
		s.words = words
	}
	for _, block := range l.Message.Content {
		switch {
		case block.Type == "text" && l.Message.ID != s.streamed:
			s.Feed.Emit(agent.Text{Delta: block.Text})
		case block.Type == "tool_use":
			s.unexpected[block.ID] = !s.expects(block.Name)
			s.calls[block.ID] = s.describe(block.ID, block.Name, block.Input)
			s.Feed.Emit(agent.ToolStarted{Call: s.calls[block.ID]})
		}
	}
}

func (s *session) describe(id, name string, input json.RawMessage) agent.Call {
	if served, ok := strings.CutPrefix(name, hostPrefix); ok {
		return s.Box.Describe(id, served, input)
	}
	call := agent.Call{ID: id, Tool: name, Input: input}.Describe(s.Spec.Dir, s.home)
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
		if !block.IsError && s.unexpected[call.ID] {
			s.Feed.Close(program.Unlocked("it ran its own tool " + call.Tool))
		}
		delete(s.unexpected, call.ID)
		output := strings.TrimSuffix(strings.TrimPrefix(block.Content.text(), "<tool_use_error>"), "</tool_use_error>")
		s.closeCall(call, block.IsError && deniedEarly().MatchString(output))
		s.Feed.Emit(agent.ToolEnded{ID: call.ID, Output: output, Failed: block.IsError})
	}
}

func (s *session) onResult(l line) {
	s.reportCost(l.Cost)
	ended := agent.TurnEnded{Failure: s.apiFailure.explain(l, s.Feed.Interrupted(), s.login)}
	if ended.Failure != nil && s.stopReason == "refusal" {
		ended.Failure = program.Declined()
	}
	s.apiFailure, s.stopReason = apiFailure{}, ""
	if ended.Failure == nil {
		ended.Interrupted = s.Feed.Interrupted()
	}
	if !l.IsError {
		ended.Text = cmp.Or(l.Result, s.words) // a turn that ends at a closing call has no result
	}
	s.words = ""
	s.mu.Lock()
	defer s.mu.Unlock()
	s.working = false
	if s.Feed.Interrupted() {
		s.carryUnread()
	}
	// A message that came too late for this turn gets another, and the two count as one.
	if len(s.unread) == 0 {
		s.Feed.End(ended)
	} else if ended.Text != "" {
		s.Feed.Emit(agent.Text{Delta: "\n\n"})
	}
}
