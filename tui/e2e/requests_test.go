package e2e

import (
	"testing"

	"ultraplan/agent/agenttest"
	"ultraplan/tui/demo/shop"
)

// The demo's model answers with words alone only when a request holds no news for it.
func TestTheDemoMakesNoRequestForASignOff(t *testing.T) {
	onBothAgents(t, func(t *testing.T, h headless) {
		h.project = newProject(t, shop.Files())
		h.env, h.home = h.user.Env, h.user.Home
		script := shop.Model{Dir: h.dir}.Rule()
		h.api.Add(agenttest.Rule{Times: agenttest.Always, Answer: func(request agenttest.Request) agenttest.Rule {
			answer := script.Answer(request)
			if len(answer.Calls) == 0 {
				t.Errorf("a request had no news but this: %.80s", request.Tail)
			}
			return answer
		}})
		h.ends(0, shop.Task)
		h.shows(h.ends(1, "approve").stderr, "Review: FAIL", "Review: PASS")
		h.ends(0, "approve")
		t.Logf("%d requests in planning", len(h.api.Requests()))
		h.shows(h.ends(0, "execute", "--yes", "--review").stdout, "4 of 4 steps done; verified")
		t.Logf("%d requests", len(h.api.Requests()))
		h.ends(0, "execute", "--message", "Spell out the status")
		h.shows(h.read("README.md"), "429 Too Many Requests")
		t.Logf("%d requests", len(h.api.Requests()))
	})
}
