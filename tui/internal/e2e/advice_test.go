package e2e

import (
	"strings"
	"testing"

	"ultraplan/agent/agenttest"
)

func TestACheaperModelForExplorersIsNamedOnceAndNeverUsed(t *testing.T) {
	h := newHeadless(t, agenttest.Rule{Times: agenttest.Always, Answer: func(r agenttest.Request) agenttest.Rule {
		answer := methodAnswer("simple", r)
		if roleOf(r) == "explorer" {
			answer = useTool("record_finding", fields{"topic": "Tests", "text": throttleFindings["Find the tests"], "last": true})
			answer.InputTokens = 50_000
		}
		return answer
	}})
	h.shows(h.ends(0, "--size", "medium", throttleTask).stderr, "on sonnet would have saved about $0.10 of $0.20")
	if again := h.ends(0, "--fresh", "--size", "medium", throttleTask).stderr; strings.Contains(again, "would have saved") {
		t.Errorf("it is said again:\n%s", again)
	}
	for _, request := range h.api.Requests() {
		if strings.Contains(request.Model, "sonnet") {
			t.Errorf("the %s was given %s", roleOf(request), request.Model)
		}
	}
}
