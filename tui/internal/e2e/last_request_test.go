package e2e

import (
	"testing"

	"ultraplan/agent"
	"ultraplan/agent/agenttest"
)

func TestATokenLimitHoldsOnEveryAgentAfterOneMoreRequest(t *testing.T) {
	onAgents(t, everyAgent, func(t *testing.T, h headless) {
		h.writeJob("## Steps\n1. Do it\n", agent.Rules{})
		search := agenttest.Call{Name: "Grep", Input: fields{"pattern": "nothing"}}
		h.api.Add(agenttest.Rule{Times: agenttest.Always, InputTokens: 50_000, Calls: []agenttest.Call{search}})
		got := h.ends(1, executeJob("--yes", "--headless", "--token-limit", "70000")...)
		h.shows(got.stderr+got.stdout, "the limit of 70k tokens is reached")
		if made := len(h.api.Requests()); made != 3 {
			t.Errorf("%d requests were made, want 3:\n%s", made, got.stderr)
		}
	})
}
