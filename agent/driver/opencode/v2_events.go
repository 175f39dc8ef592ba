package opencode

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"ultraplan/agent"
)

type v2Event struct {
	Type string
	Data v2Data
}

type v2Data struct {
	usage
	SessionID, AssistantMessageID, InboxID, Delta, Finish, Reason string

	ID, Name string // of a call
	Input    json.RawMessage
	Content  []struct{ Text string }

	Attempt int
	At      int64 // of a retry, in Unix milliseconds
	Error   struct {
		Type, Message string
		Status        int
	}
	Form struct{ SessionID string }
}

func (*v2) events() string { return "/api/event" }

func (v *v2) hear(data []byte) bool {
	var event v2Event
	_ = json.Unmarshal(data, &event) // a field that has another type in some kind of event is skipped
	about := event.Data
	if cmp.Or(about.SessionID, about.Form.SessionID) != v.conversation {
		return false
	}
	switch kind := strings.TrimPrefix(event.Type, "session."); kind {
	case "text.delta":
		v.said(about.AssistantMessageID, about.Delta)
	case "tool.input.started":
		v.announced(about.ID, about.Name)
	case "tool.called":
		v.called(about.ID, about.Input)
	case "tool.success":
		var texts []string
		for _, content := range about.Content {
			texts = append(texts, content.Text)
		}
		v.returned(agent.ToolEnded{ID: about.ID, Output: strings.Join(texts, "\n")})
	case "tool.failed":
		v.hearFailedCall(about)
	case "step.ended":
		v.responded(about.usage, about.Finish)
	case "step.failed", "compaction.failed":
		v.spent(about.usage)
	case "compaction.ended":
		v.spent(about.usage)
		v.NoteCompaction()
	case "retry.scheduled":
		v.retrying(about.Attempt, time.UnixMilli(about.At), about.Error.Message)
	case "permission.asked", "form.created":
		v.asked()
	default:
		v.hearProgress(kind, about)
	}
	return true
}

// hearFailedCall drops a call that the service broke off before it was written, since it is asked for again.
func (v *v2) hearFailedCall(about v2Data) {
	if strings.HasPrefix(about.Error.Type, "provider.") {
		v.calls.advance(about.ID, nil, true, func(string, bool) {})
	}
	v.returned(agent.ToolEnded{ID: about.ID, Output: about.Error.Message, Failed: true})
}

// hearProgress follows the messages through the inbox. One that comes as a run is ending starts the next.
func (v *v2) hearProgress(kind string, about v2Data) {
	switch kind {
	case "inbox.enqueued", "inbox.delivered":
		v.inbox[about.InboxID] = kind == "inbox.delivered"
	case "execution.started":
		v.setIdle(false)
	case "execution.succeeded":
		v.endRun(false)
	case "execution.failed":
		v.setRefusal(explainRun(about))
		v.endRun(true)
	case "execution.interrupted":
		// It counts only if this program did not ask for it.
		v.setRefusal(program.Crashed("it broke the turn off, with the reason " + about.Reason))
		v.endRun(true)
	}
}

// endRun settles the messages that were delivered, and after a run that was cut short the others too.
func (v *v2) endRun(cutShort bool) {
	for id, delivered := range v.inbox {
		if delivered || cutShort {
			v.settle(id)
			delete(v.inbox, id)
		}
	}
	v.setIdle(true)
}

func explainRun(failed v2Data) *agent.Failure {
	switch failed.Error.Type {
	case "output-limit":
		return nil // each answer was reported as cut short
	case "provider.content-filter":
		return program.Declined()
	}
	return explainTurn(failed.Error.Status, failed.Error.Message)
}
