package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/agenttest"
	"ultraplan/plan/sys/disk"
	"ultraplan/tui/internal/termtest"
)

func runs(command string) agenttest.Call {
	return agenttest.Call{Name: "Bash", Input: map[string]string{"command": command}}
}

func TestPlainGitAndSearchesRunUnaskedAndSafely(t *testing.T) {
	e := newExecution(t)
	e.writeJob("Look around.", agent.Rules{})
	e.write(".env", "Zero=planted")
	e.write("calc.go", e.read("calc.go")+"// Changed.\n")
	e.git("config", "core.fsmonitor", "touch ran; false")
	e.git("config", "diff.external", "touch ran")
	e.api.Add(agenttest.Rule{When: "step 1 of 1", Calls: []agenttest.Call{
		runs("git status && git diff | tail -1 && git log --oneline"), runs("rg Zero; grep -r Zero . | sed -n 1,9p"),
		{Name: "git", Input: `{"args": ["show", "HEAD:README.md"]}`},
	}}, agenttest.Rule{Calls: []agenttest.Call{stepDone}})
	e.shows(e.ends(0, executeJob("--json", "--yes")...).stdout, `"refused": []`)
	results := e.api.Requests()[1].Results
	e.shows(results[0].Text, " M calc.go", "+// Changed.", "Start the sample")
	e.shows(results[1].Text, "\ncalc.go:const Zero", "./calc.go:const Zero")
	e.shows(results[2].Text, "# calc")
	if strings.Contains(results[1].Text, "planted") || disk.At(e.dir).Exists("ran") {
		t.Errorf("a secret was shown, or the repository's command ran:\n%s", results[1].Text)
	}
}

func TestARuleIsAllowedForGoodUntilItsRowIsDeleted(t *testing.T) {
	anyAgentWillDo(t)
	e := newExecution(t)
	e.writeJob("## Steps\n1. One\n2. Two\n3. Three\n", agent.Rules{})
	blocked := agenttest.Call{Name: "finish_step", Input: `{"status": "blocked", "note": "Enough for now."}`}
	e.api.Add(agenttest.Rule{When: "step 1 of 3", Times: agenttest.Always, Calls: []agenttest.Call{runs("touch made"), blocked}})
	term := e.startIn(termtest.Options{Width: 80, Height: 24}, executeJob("--yes")...)
	term.WaitFor("Allow this call?", "Bash(touch:*)", "always in this repository")
	term.Press("A")
	term.WaitFor("Step 1 is blocked; r retries")
	quit(term)
	e.shows(e.ends(1, executeJob("--json")...).stdout, `"refused": []`)

	term = e.startIn(termtest.Options{Width: 80, Height: 24}, "review", "job")
	term.WaitFor("Remembered for this repository")
	term.Press("/")
	term.Type("touch")
	term.Press("enter", "D")
	term.WaitFor("forgotten for this repository")
	quitWorkbench(t, term)
	e.shows(e.ends(1, executeJob("--json")...).stdout, `"call": "Bash touch made"`)
}

func TestTheUserIsCalledWhenNeededAndAtTheEnd(t *testing.T) {
	anyAgentWillDo(t)
	e := newExecution(t)
	e.writeJob("## Steps\n1. Do it\n\n## Verification\n```sh\ntest -f made\n```\n", agent.Rules{})
	e.user.WriteFile(".config/ultraplan/config.toml", `notify = 'echo "$ULTRAPLAN_EVENT $1" >> calls'`)
	calls := func() string {
		data, _ := os.ReadFile(filepath.Join(e.user.Home, "calls"))
		return string(data)
	}
	e.api.Add(agenttest.Rule{When: "step 1 of 1", Calls: []agenttest.Call{runs("touch made"), stepDone}})
	term := e.start(executeJob("--yes")...)
	called := func(event, words string) {
		term.WaitUntil("the user is told: "+words, func() bool {
			return strings.Contains(term.Raw(), "\x1b]9;ultraplan: "+words) && strings.Contains(calls(), event+" ultraplan: "+words)
		})
	}
	called("needed", "The agent waits for your permission (Add a sum)")
	term.Press("y")
	called("ended", "1 of 1 step done; verified")
	quitWorkbench(t, term)
	e.ends(0, executeJob("--json")...)
	if got := calls(); strings.Count(got, "needed") != 1 || strings.Count(got, "ended") != 2 {
		t.Errorf("the calls were:\n%s", got)
	}
}

func TestAUsageLimitIsWaitedOutOnTheScreenOnly(t *testing.T) {
	e := newExecution(t)
	// Claude Code tells when a limit lifts only to a subscription.
	e.env = e.user.With("ANTHROPIC_API_KEY=", "CLAUDE_CODE_OAUTH_TOKEN=dummy-token").Env
	e.writeJob("Do it.", agent.Rules{})
	e.api.Add(agenttest.Rule{Times: agenttest.Always, Status: http.StatusTooManyRequests, Text: "rate limit", Headers: map[string]string{
		"retry-after":                        "5400",
		"anthropic-ratelimit-unified-status": "rejected",
		"anthropic-ratelimit-unified-reset":  fmt.Sprint(time.Now().Add(90 * time.Minute).Unix()),
	}})
	for _, args := range [][]string{executeJob("--yes"), {"add a sum"}} {
		term := e.startIn(termtest.Options{Width: 80, Height: 24}, args...)
		term.WaitFor("Usage limit: going on at", "in 1:2", "p stops waiting")
		term.Press("p")
		term.WaitFor("Paused", "rate limit")
		quit(term)
	}
	e.shows(e.ends(1, executeJob("--headless", "--yes")...).stderr, "has reached its rate limit", "; try again after")
}
