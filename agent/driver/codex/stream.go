package codex

import (
	"fmt"

	"ultraplan/agent"
)

const methodNotFound = -32601

// ownTools are the kinds of item by which Codex reports a tool of its own that must never run.
var ownTools = map[string]bool{
	"commandExecution": true, "fileChange": true, "mcpToolCall": true, "collabAgentToolCall": true,
	"imageView": true, "imageGeneration": true,
}

// handle takes one notification or request of Codex's. It must not wait.
func (s *session) handle(message envelope) {
	s.Feed.Heard(len(message.Params))
	s.update(func() {
		switch {
		case message.Method == "item/tool/call":
			s.arrive(message.ID, decode[toolCall](message.Params))
		case message.ID != nil: // such as a request for approval
			s.link.write(envelope{ID: message.ID, Error: &rpcError{Code: methodNotFound, Message: "not allowed"}})
		case message.Method == "thread/tokenUsage/updated":
			s.noteUsage(decode[notification](message.Params))
		case s.theirs != nil && !s.theirs.over:
			s.noteInTurn(s.theirs, message.Method, decode[notification](message.Params))
		}
	})
}

func (s *session) noteInTurn(t *codexTurn, method string, n notification) {
	switch method {
	case "turn/started":
		t.id = n.Turn.ID
	case "turn/completed":
		s.completed(t, n.Turn.Error)
	case "item/agentMessage/delta":
		t.streamed = n.ItemID
		s.Feed.Emit(agent.Text{Delta: n.Delta})
	case "item/started":
		if n.Item.Type == "userMessage" && len(t.unread) > 0 {
			t.unread = t.unread[1:]
		}
	case "item/completed":
		s.noteItem(t, n)
	case "rawResponseItem/completed":
		s.expect(t, n.Item.answerItem)
	case "rawResponse/completed":
		t.answer.complete = true
		s.Feed.Report(n.Usage.spent())
		s.Feed.Emit(agent.Responded{})
	case "error":
		if n.WillRetry { // or else the end of the turn brings it again
			s.giveUp(n.Error.explainRetry())
		}
	case "model/rerouted":
		s.Feed.Emit(agent.Notice{Text: fmt.Sprintf("The service of Codex answers with %s in place of %s.", n.ToModel, n.FromModel)})
	}
}

func (s *session) noteItem(t *codexTurn, n notification) {
	switch item := n.Item; {
	case item.Type == "agentMessage":
		if item.ID != t.streamed {
			s.Feed.Emit(agent.Text{Delta: item.Text})
		}
		if s.ours != nil {
			s.ours.words = item.Text
		}
	case item.Type == "contextCompaction":
		s.NoteCompaction()
	case item.Type == "webSearch" && s.Spec.Searches():
		s.Feed.Emit(agent.ToolStarted{Call: agent.Call{ID: item.ID, Tool: "WebSearch", Query: item.Query, Input: encode(item.Query)}})
		s.Feed.Emit(agent.ToolEnded{ID: item.ID})
	case item.Type == "webSearch", ownTools[item.Type] && item.Status != "failed" && item.Status != "declined":
		s.Feed.Close(program.Unlocked("it ran a tool of its own: " + item.Type))
	}
}

// noteUsage takes Codex's count of tokens, which comes once all the calls of an answer have
// their results. It may repeat a count, and tells that of a resumed past before the first turn.
func (s *session) noteUsage(n notification) {
	t, repeated := s.theirs, n.TokenUsage.Total == s.total
	s.total = n.TokenUsage.Total
	if t == nil || t.id == "" || repeated {
		return
	}
	t.answer = answer{open: t.answer.open}
	if s.Resumed() { // a new thread has reported each request as it ended
		s.Feed.Report(n.TokenUsage.Last.spent())
		s.Feed.Emit(agent.Responded{})
	}
}
