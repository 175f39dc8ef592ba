package discover

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/agent/fake"
	"ultraplan/bundle"
	"ultraplan/plan/journal"
)

const valid = `{"task": "reworded", "expected_outcome": "", "plan_markdown": "", "prompt_recommendations": "",
	"skills": [], "permissions": {}, "tools": [{"name": "db", "kind": "mcp", "source_url": "https://example.org", "install": "", "rationale": ""}]}`

// search is one discovery with a scripted agent.
type search struct {
	agent   *fake.Agent
	journal *journal.Journal
	replies []string
}

type turn func(*search, *fake.Session)

func run(t *testing.T, request Request, turns ...turn) (*search, bundle.Bundle, error) {
	s := &search{agent: fake.Playing(), journal: journal.Unsaved(t.Context())}
	for _, play := range turns {
		s.agent.Script = append(s.agent.Script, func(session *fake.Session) { play(s, session) })
	}
	request.Meter, request.Progress = conversation.NewMeter(s.journal, conversation.Budget{}), func(string) {}
	found, err := Run(t.Context(), s.agent, request)
	return s, found, err
}

func submits(bundles ...string) turn {
	return func(s *search, session *fake.Session) {
		for _, b := range bundles {
			reply, err := session.Host(submitTool, `{"bundle": `+b+`}`)
			if err != nil {
				reply = err.Error()
			}
			s.replies = append(s.replies, reply)
		}
	}
}

func fails(cause agent.Cause) turn {
	return func(_ *search, session *fake.Session) {
		session.Failure = &agent.Failure{Cause: cause, Message: string(cause)}
	}
}

func TestHowARunEnds(t *testing.T) {
	quoted, _ := json.Marshal(valid)
	wrongKind, noAddress := strings.Replace(valid, `"mcp"`, `"app"`, 1), strings.Replace(valid, "https://example.org", "unknown", 1)
	busy, crash := fails(agent.Unavailable), fails(agent.Crashed)
	type turns = []turn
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
		"never handed in":    {turns{submits(), submits()}, `said: "My last words."`, "", 1},
		"never valid":        {turns{submits(slices.Repeat([]string{"{}"}, 6)...)}, "5 invalid bundles", "no further bundle", 1},
		"at the third try":   {turns{busy, busy, submits(valid)}, "", "accepted", 3},
		"always crashing":    {turns{crash, crash, crash}, "crashed", "", 3},
		"logged out":         {turns{fails(agent.LoggedOut)}, "logged-out", "", 1},
		"failing afterwards": {turns{func(s *search, session *fake.Session) { submits(valid)(s, session); busy(s, session) }}, "", "accepted", 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, found, err := run(t, Request{Task: "the task"}, c.turns...)
				starts, cost := len(s.agent.Started()), s.journal.State().Usage().USD
				if (c.err == "" && (err != nil || found.Task != "the task" || len(found.Tools) != 1)) || (c.err != "" && (err == nil || !strings.Contains(err.Error(), c.err))) {
					t.Errorf("got %+v, %v; want the error %q", found, err, c.err)
				}
				if starts != c.starts || cost != 0.25*float64(len(c.turns)) || !strings.Contains(strings.Join(s.replies, "\n"), c.replies) {
					t.Errorf("%d starts, $%v, and the replies %q", starts, cost, s.replies)
				}
			})
		})
	}
}

func TestASilentAgentMeetsTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if _, _, err := run(t, Request{Limit: time.Hour}, func(_ *search, s *fake.Session) { <-s.Turn().Done() }); !errors.Is(err, context.DeadlineExceeded) {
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
		s, _, err := run(t, Request{Task: "/clear", Sources: sources, Dir: "/bundle"}, submits(valid))
		spec := s.agent.Started()[0].Spec
		if prompt := s.agent.Heard()[0]; err != nil || strings.Count(prompt, c.says) != 1 || strings.Contains(prompt, c.omits) || prompt[0] == '/' {
			t.Errorf("%v: got %v, after asking:\n%s", c, err, prompt)
		}
		if spec.Mode != agent.Discover || spec.Dir != "" || spec.ConfigDir != "/bundle" || len(spec.Tools) != c.tools {
			t.Errorf("%v: started with %+v", c, spec)
		}
	}
}
