package opencode

import (
	"cmp"
	"encoding/json"
	"time"

	"ultraplan/agent"
)

type v1Event struct {
	Type       string
	Properties struct {
		SessionID, MessageID, PartID, Delta string

		Status struct {
			Type, Message string
			Attempt       int
			Next          int64 // in Unix milliseconds
		}
		Error v1Error
		Info  struct {
			ID, SessionID, Mode string
			Time                struct{ Completed int64 }
		}
		Part v1Part
	}
}

type v1Error struct {
	Name string
	Data struct {
		Message    string
		StatusCode int
	}
}

// v1Part is a part of a message. It comes whole at each change.
type v1Part struct {
	usage
	Type, ID, SessionID, CallID, Tool, Reason string

	State struct {
		Status, Output, Error string
		Input                 json.RawMessage
	}
}

func (*v1) events() string { return "/event" }

func (v *v1) hear(data []byte) bool {
	var event v1Event
	_ = json.Unmarshal(data, &event) // a field that has another type in some kind of event is skipped
	about := event.Properties
	if cmp.Or(about.SessionID, about.Part.SessionID, about.Info.SessionID) != v.conversation {
		return false
	}
	switch event.Type {
	case "session.status":
		v.setIdle(about.Status.Type == "idle")
		if about.Status.Type == "retry" {
			v.retrying(about.Status.Attempt, time.UnixMilli(about.Status.Next), about.Status.Message)
		}
	case "session.error":
		v.hearError(about.Error)
	case "session.compacted":
		v.NoteCompaction()
	case "permission.asked", "question.asked":
		v.asked()
	case "message.updated":
		if about.Info.Mode == "compaction" {
			v.summary = about.Info.ID
		}
		if about.Info.Time.Completed != 0 {
			v.settle(about.Info.ID)
		}
	case "message.part.updated":
		v.hearPart(about.Part)
	case "message.part.delta":
		if about.PartID == v.speech && about.MessageID != v.summary {
			v.said(about.MessageID, about.Delta)
		}
	}
	return true
}

func (v *v1) hearError(err v1Error) {
	switch err.Name {
	case "MessageAbortedError":
	case "ProviderAuthError":
		v.setRefusal(program.LoggedOut())
	case "ContentFilterError":
		v.setRefusal(program.Declined())
	default:
		v.setRefusal(explainTurn(err.Data.StatusCode, cmp.Or(err.Data.Message, err.Name)))
	}
}

func (v *v1) hearPart(part v1Part) {
	switch {
	case part.Type == "text":
		v.speech = part.ID
	case part.Type == "step-finish":
		v.responded(part.usage, part.Reason)
	case part.Type != "tool":
	case part.State.Status == "pending":
		v.announced(part.CallID, part.Tool)
	case part.State.Status == "running":
		v.called(part.CallID, part.State.Input)
	default:
		output := cmp.Or(part.State.Output, part.State.Error)
		v.returned(agent.ToolEnded{ID: part.CallID, Output: output, Failed: part.State.Status == "error"})
	}
}
