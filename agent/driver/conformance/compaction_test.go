package conformance

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"

	"ultraplan/agent"
	"ultraplan/agent/agenttest"
	"ultraplan/agent/conversation"
	"ultraplan/plan/journal"
)

// The model fills its context with its first answer, and its summary leaves the brief out.
func testCompaction(t *testing.T, b bench, a agent.Agent) {
	const brief, summary = "The approved text: paint it ultramarine.", "## Objective\nSome painting has been done."
	dir := folder(t, map[string]string{"sub/AGENTS.md": "MARK-sub", "sub/CLAUDE.md": "MARK-sub", "sub/before": "db://u:LEAK-url@db", "sub/briefed": "2"})
	ask := func(words string) []call {
		return []call{read(dir + "/sub/" + words), use("ask_user", args{"question": words})}
	}
	b.api.Add(
		rule{When: "first job", Text: "Ready."},
		rule{When: "second job", Calls: ask("before"), InputTokens: 990_000},
		rule{Text: summary},
		rule{Times: agenttest.Always, Answer: func(request agenttest.Request) rule {
			switch {
			case strings.Contains(request.Tail, brief):
				return rule{Calls: ask("briefed")}
			case strings.Contains(request.Tail, "the answer to briefed"):
				return rule{Text: "Painted."}
			}
			return rule{Calls: ask("unbriefed")}
		}},
	)
	var mu sync.Mutex
	var served []string
	var said strings.Builder
	talk := conversation.New(t.Context(), conversation.Options{
		Agent: a,
		Spec: agent.Spec{Dir: dir, System: "Standing order 17.", Tools: askUser(func(_ context.Context, q question) (string, error) {
			mu.Lock()
			defer mu.Unlock()
			served = append(served, q.Question)
			return "the answer to " + q.Question, nil
		})},
		Meter: conversation.NewMeter(journal.Unsaved(t.Context()), conversation.Budget{}),
		Log: conversation.NewLog(conversation.LogOptions{
			Limit: 100, Subject: func(agent.Call) (string, bool) { return "", true }, OnChange: func() {},
		}),
		OnEvent: func(event agent.Event) {
			if text, isText := event.(agent.Text); isText {
				said.WriteString(text.Delta)
			}
		},
	})
	defer talk.Close()
	for _, job := range []string{"first job", "second job"} {
		_, err := talk.Run(t.Context(), conversation.Turn{Message: func(fresh bool) (string, error) {
			if fresh {
				return brief + " Now the " + job, nil
			}
			return "Now the " + job, nil
		}})
		must(t, err)
	}
	if !slices.Equal(served, []string{"before", "briefed"}) {
		t.Errorf("the calls that ran: %q", served)
	}
	holds(t, b.api.WaitFor(t, "the answer to briefed").Body, summary, brief+" Now the second job")
	holds(t, b.api.WaitFor(t, "the answer to briefed").Tail, "MARK-sub") // a folder's instructions come again too
	holds(t, b.api.WaitFor(t, "the answer to briefed").System, "Standing order 17.")
	lacks(t, b.api.WaitFor(t, "the answer to briefed").Body, "LEAK") // Claude Code may bring back the files that were read
	lacks(t, said.String(), summary)
}
