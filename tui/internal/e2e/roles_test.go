package e2e

import (
	"slices"
	"strings"
	"testing"

	"ultraplan/agent/agenttest"
	"ultraplan/tui/internal/termtest"
)

// newPair is the sample shop, with a user who has Claude Code and, on a service of its own, Codex.
func newPair(t *testing.T) (h headless, second *agenttest.API) {
	t.Parallel()
	h, second = newHeadless(t, methodRule("simple")), agenttest.NewAPI(t, methodRule("simple"))
	h.user = h.user.AndCodex(second)
	h.env = h.user.Env
	return h, second
}

func rolesIn(api *agenttest.API) string {
	var roles []string
	for _, request := range api.Requests() {
		roles = append(roles, roleOf(request))
	}
	return strings.Join(slices.Compact(roles), " ")
}

func TestClaudePlansAndCodexReviewsAndExecutes(t *testing.T) {
	h, second := newPair(t)
	h.ends(0, "--agent", "claude", "--model", "haiku", "--size", "simple", throttleTask)
	if len(second.Requests()) > 0 {
		t.Fatal("a second service was asked, which the user had not chosen")
	}

	h.shows(h.ends(0, "--resume", "--headless").stderr, "haiku")
	term := h.start("--resume", "--reviewer", "codex:gpt-5.5")
	term.WaitFor(askedForApproval)
	term.Press("R")
	term.WaitFor("Of an earlier revision: codex:", "codex: PASS", "240 tokens", askedForApproval)
	term.Press("q") // nobody is at work, so it asks nothing
	term.Wait()
	if h.planText() != mendedThrottlePlan || rolesIn(h.api) != "lead" || rolesIn(second) != "reviewer" || second.Requests()[0].Model != "gpt-5.5" {
		t.Errorf("the first service had %q, the second %q, and the plan is:\n%s", rolesIn(h.api), rolesIn(second), h.planText())
	}
	h.shows(h.ends(0, "status").stdout, "PASS, by codex", " + 240 tokens")
	h.ends(0, "approve")

	planned := len(h.api.Requests())
	limiter := agenttest.Call{Name: "Write", Input: fields{"file_path": "api/limit.go", "content": "package api\n\n// Limit is per minute.\nconst Limit = 60\n"}}
	second.Replace(
		agenttest.Rule{When: "step 1 of 2", Calls: []agenttest.Call{limiter, stepDone}},
		agenttest.Rule{When: "step 2 of 2", Calls: append(execution{project: h.project}.rewrite("api/router.go", "package api\n", "package api // limited\n"), stepDone)},
	)
	h.user.WriteFile(".config/ultraplan/config.toml", "model = 'haiku'\n[agents]\nexecutor = 'codex'\n")
	got := h.ends(0, "execute", "--yes", "--json", "--budget", "1")
	h.shows(got.stdout, `"verified": true`, `"cost_usd": 0,`, `"tokens": 240`)
	h.shows(got.stderr, "Using codex: gpt-")
	h.shows(h.read(".ultraplan/report.md"), "240 tokens for execution.")
	if len(h.api.Requests()) != planned {
		t.Error("the first service was asked in the execution")
	}

	// The code goes to the other agent for review, and its comment back to Codex.
	h.api.Replace(useTool("report_review", fields{"summary": "Nearly.", "comments": []fields{{"kind": "missing", "path": "api/limit.go", "line": 4, "text": "Nothing uses it."}}}))
	second.Replace(agenttest.Rule{When: "Nothing uses it", Calls: append(execution{project: h.project}.rewrite("api/limit.go", "60", "61"), stepDone)})
	term = h.startIn(termtest.Options{}, "--resume")
	term.WaitFor("2 of 2 steps done")
	term.Press("6")
	term.WaitFor("Changes · ", "api/limit.go")
	term.Press("R")
	term.WaitFor("from the claude reviewer", "Nothing uses it")
	term.Press("S")
	term.WaitFor("= 61")
}

func TestRolesAreRefusedInPlainWords(t *testing.T) {
	h, _ := newPair(t)
	for flag, says := range map[string]string{
		"--reviewer=gpt-5.5":  `--reviewer names "gpt-5.5"; give one of claude, opencode, codex`,
		"--reviewer=opencode": "--reviewer names opencode, which is not on PATH",
	} {
		if got := h.run(flag, throttleTask); got.code == 0 || !strings.Contains(got.stderr, says) {
			t.Errorf("%s: exit code %d, %s", flag, got.code, got.stderr)
		}
	}
	h.shows(h.ends(2, "--agent=none", "--reviewer=codex", throttleTask).stderr, "--reviewer needs an agent")
	h.shows(h.ends(0, "doctor").stdout, "0.177.3", "its shell and patch tools cannot run")
	h.approveLimitPlan()
	h.ends(0, "review", "--yes")
	term := h.start("execute", "--agent=codex", "--native")
	term.WaitFor("codex cannot be run in its own interface")
	if term.Wait() == 0 {
		t.Error("it went on")
	}
}
