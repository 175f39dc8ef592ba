package codex

import (
	"encoding/json"
	"slices"
	"time"

	"ultraplan/agent"
)

// This file puts calls back into the order in which the model made them, since Codex
// asks for them side by side. It tells that order only in a thread that was not resumed.
// The methods are called under the session's lock.

// arrivalPatience is how long a call waits for an earlier one, which Codex may have turned down itself.
const arrivalPatience = 10 * time.Second

// expectedCall is a call that the model has made, and that is not being served yet.
type expectedCall struct {
	id     string
	accept func() // nil until Codex has asked for it
}

// expect notes an item of the model's answer, if Codex is going to ask for it.
func (s *session) expect(t *codexTurn, item answerItem) {
	_, served := s.tool(item.Name)
	if item.Type == "function_call" && item.Namespace == agent.HostServer && served && json.Valid([]byte(item.Arguments)) {
		t.expected = append(t.expected, expectedCall{id: item.CallID})
	}
}

// arrive accepts a call once those before it have been.
func (s *session) arrive(id json.RawMessage, call toolCall) {
	t, at := s.theirs, -1
	isThis := func(c expectedCall) bool { return c.id == call.CallID }
	if t != nil {
		at = slices.IndexFunc(t.expected, isThis)
	}
	if at < 0 {
		s.accept(t, id, call)
		return
	}
	t.expected[at].accept = func() { s.accept(t, id, call) }
	t.acceptInOrder(0)
	if at > 0 {
		time.AfterFunc(arrivalPatience, func() { s.update(func() { t.acceptInOrder(slices.IndexFunc(t.expected, isThis)) }) })
	}
}

// acceptInOrder accepts the calls up to the first that is missing. It does not wait for any among the first few.
func (t *codexTurn) acceptInOrder(few int) {
	for ; len(t.expected) > 0 && (few > 0 || t.expected[0].accept != nil); few-- {
		accept := t.expected[0].accept
		t.expected = t.expected[1:]
		if accept != nil {
			accept()
		}
	}
}
