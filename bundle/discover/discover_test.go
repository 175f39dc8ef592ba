package discover

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"ultraplan/agent"
)

const valid = `{"task": "reworded", "expected_outcome": "", "plan_markdown": "", "prompt_recommendations": "",
	"skills": [], "permissions": {}, "tools": [{"name": "db", "kind": "mcp", "source_url": "https://example.org", "install": "", "rationale": ""}]}`

// scripted is an agent, and its session, that answers each message with the next turn.
type scripted struct {
	agent.Agent
	agent.Session
	turns   []func(*scripted) *agent.Failure
	spec    agent.Spec
	events  chan agent.Event
	stop    func()
	starts  int
	heard   []string
	replies []string
}

func (s *scripted) Name() string               { return "scripted" }
func (s *scripted) Events() <-chan agent.Event { return s.events }
func (s *scripted) Interrupt() error           { return nil }
func (s *scripted) Stop()                      { s.stop() }

func (s *scripted) Start(_ context.Context, spec agent.Spec) (agent.Session, error) {
	events := make(chan agent.Event, 100)
	s.spec, s.events, s.stop = spec, events, sync.OnceFunc(func() { close(events) })
	s.starts++
	return s, nil
}

// Send leaves the turn open for ever once the script has run out.
func (s *scripted) Send(text string) error {
	if s.heard = append(s.heard, text); len(s.heard) <= len(s.turns) {
		failure := s.turns[len(s.heard)-1](s)
		s.events <- agent.Spent{USD: 0.25}
		s.events <- agent.TurnEnded{Text: "That is all.", Failure: failure}
	}
	return nil
}

func submits(bundles ...string) func(*scripted) *agent.Failure {
	return func(s *scripted) *agent.Failure {
		for _, b := range bundles {
			reply, err := s.spec.Tools[0].Run(context.Background(), json.RawMessage(`{"bundle": `+b+`}`))
			if err != nil {
				reply = err.Error()
			}
			s.replies = append(s.replies, reply)
		}
		return nil
	}
}

func fails(cause agent.Cause) func(*scripted) *agent.Failure {
	return func(*scripted) *agent.Failure { return &agent.Failure{Cause: cause, Message: string(cause)} }
}

func TestHowARunEnds(t *testing.T) {
	quoted, _ := json.Marshal(valid)
	wrongKind, noAddress := strings.Replace(valid, `"mcp"`, `"app"`, 1), strings.Replace(valid, "https://example.org", "unknown", 1)
	busy := fails(agent.Unavailable)
	type turns = []func(*scripted) *agent.Failure
	for name, c := range map[string]struct {
		turns        turns
		err, replies string
		starts       int
	}{
		"at once":            {turns{submits(valid)}, "", "accepted", 1},
		"as a string":        {turns{submits(string(quoted))}, "", "accepted", 1},
		"after a complaint":  {turns{submits(wrongKind, valid)}, "", "at /tools/0/kind: value must be one of", 1},
		"with no address":    {turns{submits(noAddress, valid)}, "", "/tools/0/source_url", 1},
		"after a reminder":   {turns{submits(), submits(valid)}, "", "accepted", 1},
		"never handed in":    {turns{submits(), submits()}, `said: "That is all."`, "", 1},
		"never valid":        {turns{submits(slices.Repeat([]string{"{}"}, 6)...)}, "5 invalid bundles", "no further bundle", 1},
		"at the third try":   {turns{busy, busy, submits(valid)}, "", "accepted", 3},
		"never available":    {turns{busy, busy, busy}, "unavailable", "", 3},
		"logged out":         {turns{fails(agent.LoggedOut)}, "logged-out", "", 1},
		"failing afterwards": {turns{func(s *scripted) *agent.Failure { _ = submits(valid)(s); return busy(s) }}, "", "accepted", 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, cost := &scripted{turns: c.turns}, 0.0
				found, err := Run(t.Context(), s, Request{Task: "the task", Progress: func(string) {}, Spent: func(spent agent.Spent) { cost += spent.USD }})
				if c.err == "" && (err != nil || found.Task != "the task" || len(found.Tools) != 1) || c.err != "" && (err == nil || !strings.Contains(err.Error(), c.err)) {
					t.Errorf("got %+v, %v; want the error %q", found, err, c.err)
				}
				if s.starts != c.starts || cost != 0.25*float64(len(c.turns)) || !strings.Contains(strings.Join(s.replies, "\n"), c.replies) {
					t.Errorf("%d starts, $%v, and the replies %q", s.starts, cost, s.replies)
				}
			})
		})
	}
}

func TestASilentAgentMeetsTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if _, err := Run(t.Context(), &scripted{}, Request{Limit: time.Hour, Progress: func(string) {}}); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}

func TestSourcesShapeTheRequest(t *testing.T) {
	for _, c := range []struct {
		list, preset, says, omits string
		tools                     int
	}{
		{"", "wide", "The web at large", "do not search", 2},
		{" mcp, github,mcp", "local-only", "MCP registries", "The web at large", 2},
		{"", "local-only", "do not search", "GitHub", 1},
	} {
		sources, err := ParseSources(c.list, c.preset)
		if err != nil {
			t.Fatal(err)
		}
		s := &scripted{turns: []func(*scripted) *agent.Failure{submits(valid)}}
		_, err = Run(t.Context(), s, Request{Task: "/clear", Sources: sources, Dir: "/bundle", Progress: func(string) {}, Spent: func(agent.Spent) {}})
		if prompt := s.heard[0]; err != nil || strings.Count(prompt, c.says) != 1 || strings.Contains(prompt, c.omits) || prompt[0] == '/' {
			t.Errorf("%v: got %v, after asking:\n%s", c, err, prompt)
		}
		if s.spec.Mode != agent.Discover || s.spec.Dir != "" || s.spec.ConfigDir != "/bundle" || len(s.spec.Tools) != c.tools {
			t.Errorf("%v: started with %+v", c, s.spec)
		}
	}
}
