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
	// announceWait is how long a call that came over MCP waits to be announced over ACP.
	announceWait = 10 * time.Second
	// composeLimit is how long the model may take to write one call's arguments.
	composeLimit = 15 * time.Minute
)

// calls are a turn's open tool calls, in the model's order.
//
// ACP announces each with an ID, and MCP then delivers it without one, all of an
// answer's calls at once. Pairing the two gives the judge the ID, and has the calls
// run one after the other, so that a test does not overtake the edit before it.
type calls struct {
	mu      sync.Mutex
	changed *sync.Cond
	open    []*openCall
	active  int // calls being served
}

type openCall struct {
	id, tool  string
	announced time.Time
	input     json.RawMessage // nil until the model has written it
	claimed   bool
}

func (c *calls) init() { c.changed = sync.NewCond(&c.mu) }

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
	c.change(func() { c.open = append(c.open, &openCall{id: id, tool: tool, announced: time.Now()}) })
}

// advance notes a call's input, and drops the call if it is over. Before any
// waiting call goes on, report is told the tool and whether the input is news.
func (c *calls) advance(id string, input json.RawMessage, over bool, report func(tool string, started bool)) {
	c.change(func() {
		i := slices.IndexFunc(c.open, func(call *openCall) bool { return call.id == id })
		if i < 0 {
			return
		}
		report(c.open[i].tool, c.open[i].input == nil)
		if c.open[i].input == nil {
			c.open[i].input = input
		}
		if over {
			c.open = slices.Delete(c.open, i, i+1)
		}
	})
}

func (c *calls) reset() { c.change(func() { c.open = nil }) }

// claim waits until a delivered call is the first that is open, and gives its ID.
// A call that is never announced runs without one.
func (c *calls) claim(ctx context.Context, tool string, input json.RawMessage) (id string, done func()) {
	announcing, cancel := context.WithTimeout(ctx, announceWait)
	defer cancel()
	for _, until := range []context.Context{ctx, announcing} {
		defer context.AfterFunc(until, func() { c.change(nil) })()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.active++
	done = func() { c.change(func() { c.active-- }) }
	matches := func(call *openCall) bool { return !call.claimed && call.tool == tool && sameJSON(call.input, input) }
	for !slices.ContainsFunc(c.open, matches) {
		if announcing.Err() != nil {
			return "", done
		}
		c.changed.Wait()
	}
	call := c.open[slices.IndexFunc(c.open, matches)]
	call.claimed = true
	for slices.Index(c.open, call) > 0 && ctx.Err() == nil {
		c.changed.Wait()
	}
	return call.id, done
}

func (c *calls) running() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.active > 0
}

// composing reports whether the model is still writing a call's arguments.
func (c *calls) composing() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(c.open, func(call *openCall) bool { return call.input == nil && time.Since(call.announced) < composeLimit })
}

func sameJSON(a, b json.RawMessage) bool {
	var x, y any
	return json.Unmarshal(a, &x) == nil && json.Unmarshal(b, &y) == nil && reflect.DeepEqual(x, y)
}
