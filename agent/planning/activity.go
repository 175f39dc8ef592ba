package planning

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/agent"
	"ultraplan/plan/state"
)

// A lane keeps only its latest activity, so that memory stays flat however much is streamed.
const (
	maxEntries   = 200
	maxEntrySize = 4096
)

// EntryKind is what an Entry shows.
type EntryKind int

// The kinds of entry.
const (
	Said   EntryKind = iota // the agent's words
	Called                  // a tool call
	Heard                   // the user's words
)

// Entry is a piece of what an agent is doing. Its text is not safe to show.
type Entry struct {
	Serial int // counts up within the lane
	Kind   EntryKind
	Tool   string
	Text   string
	Open   bool   // the call has not ended
	Fault  string // why the call failed

	id string
}

func (e *Engine) log(lane string, entry Entry) {
	entries := e.activity[lane]
	entry.Serial = 1
	if len(entries) > 0 {
		entry.Serial += entries[len(entries)-1].Serial
	}
	if len(entries) >= maxEntries {
		entries = slices.Delete(entries, 0, maxEntries/4)
	}
	entry.Text = head(entry.Text)
	e.activity[lane] = append(entries, entry)
}

// observe takes in a session's words, calls and costs. It takes the mutex itself.
func (e *Engine) observe(lane string, event agent.Event) {
	if spent, ok := event.(agent.Spent); ok {
		e.Spend(lane, spent)
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	entries := e.activity[lane]
	switch event := event.(type) {
	case agent.Text:
		if n := len(entries) - 1; n >= 0 && entries[n].Kind == Said && entries[n].Open && len(entries[n].Text)+len(event.Delta) <= maxEntrySize {
			entries[n].Text += event.Delta
		} else {
			e.log(lane, Entry{Kind: Said, Text: event.Delta, Open: true})
		}
	case agent.ToolStarted:
		e.log(lane, Entry{Kind: Called, Tool: event.Call.Tool, Text: e.subject(event.Call), Open: true, id: event.Call.ID})
	case agent.ToolEnded:
		if i := slices.IndexFunc(entries, func(entry Entry) bool { return entry.Kind == Called && entry.id == event.ID }); i >= 0 {
			if entries[i].Open = false; event.Failed {
				entries[i].Fault = clip(head(event.Output), 160)
			}
		}
	}
	signal(e.changes)
}

// closeEntries ends whatever a lane left open when its turn ended.
func (e *Engine) closeEntries(lane string) {
	for i := range e.activity[lane] {
		e.activity[lane][i].Open = false
	}
}

// Spend adds to the cost of a lane. It counts even while the engine is closing.
func (e *Engine) Spend(lane string, spent agent.Spent) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.haltOn(e.record(state.Spent{Lane: lane, USD: spent.USD, Subscription: spent.Subscription}))
	signal(e.changes)
}

// subject says in a few words what a call is about.
func (e *Engine) subject(call agent.Call) string {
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
	if relative, err := filepath.Rel(e.repo.Root, path); err == nil && filepath.IsLocal(relative) {
		path = filepath.ToSlash(relative)
	}
	return cmp.Or(call.Query, path, call.Command)
}

// head is a copy of the start of a text, which does not keep the rest in memory.
func head(s string) string { return strings.Clone(s[:min(len(s), maxEntrySize)]) }
