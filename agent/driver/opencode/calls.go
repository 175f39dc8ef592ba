package opencode

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"time"

	"ultraplan/agent/driver/feed"
)

// announceWait is how long a call that came over MCP waits to be announced in the event stream.
const announceWait = 10 * time.Second

// calls are a turn's open tool calls, in the model's order.
//
// The event stream announces each with an ID, and MCP then delivers it without one, all of an
// answer's calls at once. Pairing the two gives the judge the ID, and has the calls
// run one after the other, so that a test does not overtake the edit before it.
type calls struct {
	mu   feed.Monitor
	open []*openCall
}

type openCall struct {
	id, tool string
	input    json.RawMessage // nil until the model has written it
	claimed  bool
	served   bool
	// overtaken means that a later call was written first. opencode may leave a call
	// open, and never deliver it, when its answer breaks off and is retried.
	overtaken bool
}

func (c *calls) announce(id, tool string) {
	c.mu.Change(func() {
		if !slices.ContainsFunc(c.open, func(call *openCall) bool { return call.id == id }) {
			c.open = append(c.open, &openCall{id: id, tool: tool})
		}
	})
}

// advance notes a call's input, and drops the call if it is over. Before any
// waiting call goes on, report is told the tool and whether the input is news.
func (c *calls) advance(id string, input json.RawMessage, over bool, report func(tool string, started bool)) {
	c.mu.Change(func() {
		i := slices.IndexFunc(c.open, func(call *openCall) bool { return call.id == id })
		if i < 0 {
			return
		}
		call := c.open[i]
		if !over || !call.overtaken {
			report(call.tool, call.input == nil)
		}
		if call.input == nil {
			call.input = input
			call.overtaken = false
		}
		for _, earlier := range c.open[:i] {
			earlier.overtaken = earlier.input == nil
		}
		if over {
			c.open = slices.Delete(c.open, i, i+1)
		}
	})
}

func (c *calls) reset() { c.mu.Change(func() { c.open = nil }) }

// claim waits until the calls before a delivered one are over, and gives its ID.
// A call that is never announced runs without one.
func (c *calls) claim(ctx context.Context, tool string, input json.RawMessage) (id string, done func()) {
	announcing, cancel := context.WithTimeout(ctx, announceWait)
	defer cancel()
	var call *openCall
	matches := func(each *openCall) bool { return !each.claimed && each.tool == tool && sameJSON(each.input, input) }
	announced := c.mu.Await(announcing, func() bool {
		if i := slices.IndexFunc(c.open, matches); i >= 0 {
			call = c.open[i]
			call.claimed = true
		}
		return call != nil
	})
	if !announced {
		return "", func() {}
	}
	earlier := func() []*openCall { return c.open[:max(0, slices.Index(c.open, call))] }
	undelivered := func(each *openCall) bool { return !each.claimed && each.input != nil }
	running := func(each *openCall) bool { return each.claimed && !each.served }
	c.mu.Await(announcing, func() bool { return !slices.ContainsFunc(earlier(), undelivered) })
	c.mu.Await(ctx, func() bool { return !slices.ContainsFunc(earlier(), running) })
	return call.id, func() { c.mu.Change(func() { call.served = true }) }
}

func sameJSON(a, b json.RawMessage) bool {
	var x, y any
	return json.Unmarshal(a, &x) == nil && json.Unmarshal(b, &y) == nil && reflect.DeepEqual(x, y)
}
