package opencode

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"sync"
	"time"
)

const (
	// announceWait is how long a call that came over MCP waits to be announced in the event stream.
	announceWait = 10 * time.Second
	// composeLimit is how long the model may take to write one call's arguments.
	composeLimit = 15 * time.Minute
)

// calls are a turn's open tool calls, in the model's order.
//
// The event stream announces each with an ID, and MCP then delivers it without one, all of an
// answer's calls at once. Pairing the two gives the judge the ID, and has the calls
// run one after the other, so that a test does not overtake the edit before it.
type calls struct {
	mu      sync.Mutex
	changed *sync.Cond
	open    []*openCall
}

type openCall struct {
	id, tool  string
	announced time.Time
	input     json.RawMessage // nil until the model has written it
	claimed   bool
	served    bool
	// overtaken means that a later call was written first. opencode may leave a call
	// open, and never deliver it, when its answer breaks off and is retried.
	overtaken bool
}

func newCalls() *calls {
	c := &calls{}
	c.changed = sync.NewCond(&c.mu)
	return c
}

// change runs f, if any, under the lock, and wakes those who wait.
func (c *calls) change(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if f != nil {
		f()
	}
	c.changed.Broadcast()
}

func (c *calls) announce(id, tool string) {
	c.change(func() {
		if !slices.ContainsFunc(c.open, func(call *openCall) bool { return call.id == id }) {
			c.open = append(c.open, &openCall{id: id, tool: tool, announced: time.Now()})
		}
	})
}

// advance notes a call's input, and drops the call if it is over. Before any
// waiting call goes on, report is told the tool and whether the input is news.
func (c *calls) advance(id string, input json.RawMessage, over bool, report func(tool string, started bool)) {
	c.change(func() {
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

func (c *calls) reset() { c.change(func() { c.open = nil }) }

// claim waits until the calls before a delivered one are over, and gives its ID.
// A call that is never announced runs without one.
func (c *calls) claim(ctx context.Context, tool string, input json.RawMessage) (id string, done func()) {
	announcing, cancel := context.WithTimeout(ctx, announceWait)
	defer cancel()
	for _, until := range []context.Context{ctx, announcing} {
		defer context.AfterFunc(until, func() { c.change(nil) })()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	matches := func(call *openCall) bool { return !call.claimed && call.tool == tool && sameJSON(call.input, input) }
	for !slices.ContainsFunc(c.open, matches) {
		if announcing.Err() != nil {
			return "", func() {}
		}
		c.changed.Wait()
	}
	call := c.open[slices.IndexFunc(c.open, matches)]
	call.claimed = true
	comesFirst := func(earlier *openCall) bool {
		if earlier.claimed {
			return !earlier.served
		}
		return earlier.input != nil && announcing.Err() == nil
	}
	for ctx.Err() == nil && slices.ContainsFunc(c.open[:max(0, slices.Index(c.open, call))], comesFirst) {
		c.changed.Wait()
	}
	return call.id, func() { c.change(func() { call.served = true }) }
}

// composing reports whether the model is still writing a call's arguments.
func (c *calls) composing() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(c.open, func(call *openCall) bool {
		return call.input == nil && !call.overtaken && time.Since(call.announced) < composeLimit
	})
}

func sameJSON(a, b json.RawMessage) bool {
	var x, y any
	return json.Unmarshal(a, &x) == nil && json.Unmarshal(b, &y) == nil && reflect.DeepEqual(x, y)
}
