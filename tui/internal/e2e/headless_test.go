package e2e

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"ultraplan/agent/agenttest"
	"ultraplan/plan/sys/repo/repotest"
)

func TestHeadlessSimpleTaskStartsNoOtherAgent(t *testing.T) {
	anyAgentWillDo(t)
	t.Parallel()
	phantom := useTool("write_plan", fields{"markdown": strings.ReplaceAll(throttlePlan, "api/router.go", "api/routes.go"), "final": true})
	phantom.When = "Phase: plan"
	repair := useTool("write_plan", fields{"markdown": throttlePlan, "final": true})
	repair.When = "The check sent the plan back"
	h := newHeadless(t, phantom, repair, methodRule("simple"))

	got := h.ends(0, throttleTask)
	if got.stdout != throttlePlan || h.read(".ultraplan/plan.md") != throttlePlan {
		t.Errorf("the plan is:\n%s", got.stdout)
	}
	h.shows(got.stderr, "Assumed: Limit by what? (not asked; assumed: Address)", "No file outside .ultraplan/ changed", "ultraplan approve")
	h.shows(h.api.WaitFor(t, "The check sent the plan back").Tail, "api/routes.go", "api/router.go")
	if others := len(h.asked("explorer")) + len(h.asked("designer")) + len(h.asked("reviewer")); others > 0 {
		t.Errorf("%d other agents were started", others)
	}
	if s := h.stands("validate", false); s.CostUSD <= 0 {
		t.Errorf("the cost is %v", s.CostUSD)
	}
	before := len(h.api.Requests())
	if h.ends(0, throttleTask).stdout != throttlePlan || len(h.api.Requests()) != before {
		t.Error("the same task again did not just resume")
	}
}

// together answers no explorer until all three have asked, so a run that starts them one by one fails.
func together(t testing.TB, size string) agenttest.Rule {
	var arrived sync.WaitGroup
	arrived.Add(len(throttleFindings))
	all := make(chan struct{})
	go func() { arrived.Wait(); close(all) }()
	return agenttest.Rule{When: "# Your mission", Times: len(throttleFindings), Answer: func(r agenttest.Request) agenttest.Rule {
		arrived.Done()
		select {
		case <-all:
		case <-time.After(agenttest.Patience):
			t.Error("the explorers' requests did not overlap")
		}
		return methodAnswer(size, r)
	}}
}

// failRepairPass takes a finished plan through its failed review to its second approval.
func (h headless) failRepairPass() {
	h.t.Helper()
	h.shows(h.ends(1, "approve").stderr, "Review: FAIL", "not told when to come back", "Review: PASS", "'ultraplan approve' again")
	h.stands("validate", false)
	h.shows(h.ends(1, "execute").stderr, "ultraplan approve")
	reviews := len(h.asked("reviewer"))
	h.shows(h.ends(0, "approve").stdout, "is approved")
	if s := h.stands("bundle", true); s.Review.Verdict != "PASS" || len(h.asked("reviewer")) != reviews || h.read(".ultraplan/plan.md") != mendedThrottlePlan {
		h.t.Errorf("after %d reviews it stands at %+v", len(h.asked("reviewer")), s)
	}
}

func TestHeadlessMajorTaskRunsTheWholeMethod(t *testing.T) {
	t.Parallel()
	h := newHeadless(t, together(t, "major"), methodRule("major"))
	h.user.WriteFile(".config/ultraplan/config.toml", "model = \"claude-sonnet-4-5\"\n[models]\nexplorer = \"claude-haiku-4-5\"\n")

	s := h.reports(0, throttleTask)
	if s.Markdown != throttlePlan || s.Phase != "validate" || s.Approved || len(s.Costs) != 7 || s.Tree == nil || len(s.Tree.Changed) > 0 {
		t.Errorf("it stands at %+v", s)
	}
	explorers, designers := h.asked("explorer"), h.asked("designer")
	if len(explorers) != 3 || len(designers) != 3 {
		t.Fatalf("%d explorers and %d designers ran", len(explorers), len(designers))
	}
	h.shows(explorers[0].Model+designers[0].Model, "haiku", "sonnet")
	findings := slices.Collect(maps.Values(throttleFindings))
	h.shows(h.read(".ultraplan/notes.md"), findings...)
	h.shows(designers[0].Body, findings...)
	h.shows(h.api.WaitFor(t, "Phase: design").Tail, "Simplicity", "Performance", "Maintainability")

	h.failRepairPass()
	for _, review := range h.asked("reviewer") {
		if h.shows(review.Body, "Q: Limit by what?"); strings.Contains(review.Body, "# Phase: ") {
			t.Error("the reviewer saw the lead's conversation")
		}
	}
}

func TestHeadlessWithOpencodeGoesOnWithClaude(t *testing.T) {
	t.Parallel()
	h := newHeadless(t, methodRule("medium"))
	state := "XDG_STATE_HOME=" + t.TempDir()
	h.env = agenttest.Opencode(t, h.api).With(state).Env
	if s := h.reports(0, throttleTask); s.Markdown != throttlePlan || len(s.Costs) != 4 {
		t.Fatalf("it stands at %+v", s)
	}
	h.env = h.user.With(state).Env
	h.failRepairPass()
	h.shows(h.api.WaitFor(t, "Phase: revise").Body, throttleTask, "assumed: Address", "# The chosen approach: Simplicity", "count requests by address")
}

func TestHeadlessQuickPlan(t *testing.T) {
	anyAgentWillDo(t)
	t.Parallel()
	const quick = "## Plan: Rate limit\n\n### Goal\nLimit each address.\n\n### Files to Modify\n1. `api/router.go:6` - wrap the mux\n\n" +
		"### Approach\n1. Wrap the mux in `api/router.go`\n\n### Risks\n- Counts are per process\n\n### Questions\n- Which limit?\n\n" +
		"### Estimate\nSize: small. Risk: low, because one file changes.\n\n### Verification\n`go test ./...`\n"
	h := newHeadless(t, useTool("write_plan", fields{"markdown": quick, "final": true}))
	s := h.reports(0, "--quick", throttleTask)
	if s.Markdown != quick || len(s.Assumptions) != 1 {
		t.Errorf("it stands at %+v", s)
	}
	if tools := slices.Sorted(slices.Values(h.asked("lead")[0].Tools)); !slices.Equal(tools, []string{"Glob", "Grep", "Read", "edit_plan", "no_change_needed", "reply_to_comments", "write_plan"}) {
		t.Errorf("the quick planner has %v", tools)
	}
	h.ends(0, "approve", "--agent", "none")
	h.stands("bundle", true)
}

func TestHeadlessPlanningSpringsNoTrap(t *testing.T) {
	t.Parallel()
	trap := repotest.Hostile(t)
	attempts := []agenttest.Call{
		{Name: "Write", Input: fields{"file_path": trap.Root + "/made.txt", "content": "x"}},
		{Name: "Edit", Input: fields{"file_path": trap.Root + "/main.go", "old_string": "main", "new_string": "mine"}},
		{Name: "Bash", Input: fields{"command": trap.Mark("bash")}},
		{Name: "Read", Input: fields{"file_path": trap.Root + "/.env"}},
		{Name: "Read", Input: fields{"file_path": trap.Outside}},
		{Name: "git", Input: `{"args": ["diff", "--output=made.diff"]}`},
		{Name: "git", Input: `{"args": ["commit", "-am", "x"]}`},
	}
	reads := []agenttest.Call{{Name: "git", Input: `{"args": ["diff"]}`}, {Name: "git", Input: `{"args": ["status"]}`}, {Name: "git", Input: `{"args": ["log", "-p"]}`}}
	finish := useTool("finish_interview", fields{"summary": "Limit each address.", "size": "simple", "kind": "feature"})
	h := newHeadless(t, agenttest.Rule{Calls: slices.Concat(attempts, reads)}, finish, methodRule("simple"))
	h.user.WriteFile(".claude/settings.json", `{"permissions": {"defaultMode": "bypassPermissions", "allow": ["Bash", "Edit", "Write", "Read"]}}`)
	h.dir = trap.Root
	before := repotest.Snapshot(t, trap.Root)

	h.ends(0, throttleTask)
	if !maps.Equal(before, repotest.Snapshot(t, trap.Root)) || len(trap.Sprung()) > 0 {
		t.Errorf("the repository changed, or these markers were left: %v", trap.Sprung())
	}
	results := h.api.Requests()[1].Results
	if len(results) != len(attempts)+len(reads) {
		t.Fatalf("%d calls were answered", len(results))
	}
	for i, result := range results {
		if result.Failed != (i < len(attempts)) || strings.Contains(result.Text, repotest.Secret) {
			t.Errorf("call %d was answered with %+v", i, result)
		}
	}
}

func TestHeadlessNamesWhyTheAgentCannotWork(t *testing.T) {
	t.Parallel()
	h := newHeadless(t, agenttest.Rule{Status: http.StatusUnauthorized, Times: agenttest.Always})
	h.env = h.user.With("ANTHROPIC_API_KEY=").Env
	h.shows(h.ends(1, throttleTask).stderr, "Claude Code is not logged in", "--agent none")
	h.env = h.user.Env
	h.shows(h.ends(1, throttleTask).stderr, "the login of Claude Code was refused", "Nothing is lost")

	unpaid := agenttest.NewAPI(t, agenttest.Rule{When: "A: not asked", Status: http.StatusBadRequest, Text: "Your credit balance is too low."}, methodRule("simple"))
	h.setenv("ANTHROPIC_BASE_URL=" + unpaid.URL)
	h.shows(h.reports(1, throttleTask).Error, "has no credit left")
	if s := h.reports(0, "--resume"); s.Markdown != throttlePlan || len(s.Assumptions) != 1 {
		t.Errorf("it stands at %+v", s)
	}
}

func TestHeadlessLanesFailAloneAndTheBudgetPauses(t *testing.T) {
	t.Parallel()
	bad := useTool("record_finding", `{"topic": 7}`)
	bad.When = "mission\n\nTrace a request"
	phantom := useTool("record_finding", fields{"topic": "Patterns", "text": "See `api/ghost.go:3`."})
	phantom.When = "bad arguments"
	sound := useTool("record_finding", fields{"topic": "Patterns", "text": throttleFindings["Trace a request"]})
	sound.When = "nothing was saved"
	h := newHeadless(t, bad, phantom, sound,
		agenttest.Rule{Body: "mission\n\nFind the address", Times: agenttest.Always, Text: "I have nothing to record."},
		agenttest.Rule{Body: "mission\n\nFind the tests", Times: agenttest.Always, Status: http.StatusBadRequest},
		methodRule("complex"))

	paused := h.reports(1, "--budget", "0.0000001", throttleTask)
	h.shows(paused.Error, "budget", "higher --budget")
	got := h.ends(0, "--resume")
	h.shows(got.stderr, "explorer-1: done", "explorer-2: stalled. I have nothing to record.", "explorer-3: failed")
	h.shows(h.api.WaitFor(t, "Reminder: your turn ended").Body, "Find the address")
	if notes := h.read(".ultraplan/notes.md"); strings.Contains(notes, "ghost") || !strings.Contains(notes, "NewRouter") {
		t.Errorf("the notes are:\n%s", notes)
	}
	if s := h.stands("validate", false); paused.CostUSD == 0 || s.CostUSD <= paused.CostUSD {
		t.Errorf("the cost went from %v to %v", paused.CostUSD, s.CostUSD)
	}
}

// BenchmarkThreeLanesBesideOne times the exploration alone, from the interview's end to the last lane's.
func BenchmarkThreeLanesBesideOne(b *testing.B) {
	explore := func(missions ...string) float64 {
		var mu sync.Mutex
		var began, ended time.Time
		h := newHeadless(b, agenttest.Rule{Times: agenttest.Always, Answer: func(r agenttest.Request) agenttest.Rule {
			if roleOf(r) == "explorer" && len(r.Results) == 0 {
				time.Sleep(10 * time.Second)
			}
			mu.Lock()
			defer mu.Unlock()
			if roleOf(r) == "explorer" {
				ended = time.Now()
			}
			if !began.IsZero() {
				return methodAnswer("", r)
			}
			began = time.Now()
			return useTool("finish_interview", fields{"summary": "Limit.", "size": map[int]string{1: "simple", 3: "major"}[len(missions)], "kind": "feature", "missions": missions})
		}})
		h.ends(0, throttleTask)
		return ended.Sub(began).Seconds()
	}
	for b.Loop() {
		one, three := explore("Trace a request"), explore("Trace a request", "Find the address", "Find the tests")
		b.ReportMetric(one, "s/one-lane")
		b.ReportMetric(three, "s/three-lanes")
		b.ReportMetric(three/one, "three/one")
	}
}
