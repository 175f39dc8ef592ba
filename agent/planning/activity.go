package planning

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"strings"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
)

// maxEntries bounds a lane's activity, so that memory stays flat however much is streamed.
const maxEntries = 200

// log is the activity of a lane.
func (e *Engine) log(lane string) *conversation.Log {
	if e.logs[lane] == nil {
		root := e.repo.Root
		e.logs[lane] = conversation.NewLog(conversation.LogOptions{
			Limit:    maxEntries,
			Subject:  func(call agent.Call) (string, bool) { return subject(call, root), true },
			OnChange: e.journal.Signal,
		})
	}
	return e.logs[lane]
}

// conversationOptions are those of a lane's conversation.
func (e *Engine) conversationOptions(role state.Role, lane string, spec agent.Spec) conversation.Options {
	choice := e.options.Roles[role]
	spec.Model = choice.Model
	if !e.options.Headless {
		spec.AskFolder = func(ctx context.Context, dir string) error { return e.askFolder(ctx, lane, dir) }
	}
	return conversation.Options{Agent: choice.Agent, Spec: spec, Role: role, Lane: lane, Meter: e.options.Meter, Log: e.log(lane)}
}

// subject says in a few words what a call is about.
func subject(call agent.Call, root string) string {
	if call.Host {
		var input struct {
			Args                   []string
			Topic, Name, URL, Size string
			Chosen, Verdict        string
		}
		_ = json.Unmarshal(call.Input, &input) // the tool itself answers bad input
		return cmp.Or(strings.Join(input.Args, " "), input.Topic, input.Name, input.URL, input.Size, input.Chosen, input.Verdict)
	}
	path := call.Path
	if relative, inside := disk.Within(root, path); inside {
		path = filepath.ToSlash(relative)
	}
	return cmp.Or(call.Query, path, call.Command)
}
