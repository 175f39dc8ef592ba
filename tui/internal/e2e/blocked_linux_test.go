package e2e

import (
	"strings"
	"testing"

	"ultraplan/agent/agenttest"
)

func TestOnlyAStepThatRanACommandIsAdvisedToLeaveTheSandbox(t *testing.T) {
	anyAgentWillDo(t)
	const advice = "the step ran in the sandbox"
	blocked := agenttest.Call{Name: "finish_step", Input: `{"status": "blocked", "note": "There is no way."}`}
	e := newSandboxed(t, "true")
	e.api.Add(
		agenttest.Rule{When: "step 1 of 1", Calls: []agenttest.Call{blocked}},
		agenttest.Rule{When: "step 1 of 1", Calls: []agenttest.Call{runs("false")}},
		agenttest.Rule{Calls: []agenttest.Call{blocked}},
	)
	got := e.ends(1, executeJob("--yes", "--sandbox")...)
	e.shows(got.stderr, "There is no way.")
	if strings.Contains(got.stderr, advice) {
		t.Errorf("no command has run, and yet:\n%s", got.stderr)
	}
	e.shows(e.ends(1, executeJob("--yes", "--sandbox")...).stderr, advice, "--no-sandbox")
}
