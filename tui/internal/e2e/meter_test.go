package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"ultraplan/agent/agenttest"
	"ultraplan/tui/internal/termtest"
)

func TestABudgetHoldsOnAModelThatHasNoPrice(t *testing.T) {
	onAgents(t, []string{"opencode", "codex"}, func(t *testing.T, h headless) {
		if h.user.Name == "opencode" {
			const file = ".config/opencode/opencode.json"
			config, err := os.ReadFile(filepath.Join(h.home, file))
			must(t, err)
			h.user.WriteFile(file, strings.Replace(string(config), `, "cost": {"input": 3, "output": 15}`, "", 1))
		}
		rereads := useTool("Read", fields{"file_path": h.path("main.go")})
		rereads.InputTokens = 50_000
		rule, requests := runaway("write_plan", rereads)
		h.api.Add(rule)
		h.shows(h.ends(1, "--budget", "0.40", "--quick", throttleTask).stderr, "tokens that have no price")
		if requests.Load() > 3 {
			t.Errorf("%d requests were let through", requests.Load())
		}
	})
}

func TestPaidExtraUsageIsNamedAndPausesARunWithNoBudget(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("the stored login is in the Keychain there")
	}
	t.Parallel()
	h := newHeadless(t)
	h.setenv("ANTHROPIC_API_KEY=")
	h.user.WriteFile(".claude/.credentials.json", `{"claudeAiOauth": {"accessToken": "dummy", "refreshToken": "dummy",
		"expiresAt": 9999999999999, "scopes": ["user:inference"], "subscriptionType": "max"}}`)
	rereads := useTool("Read", fields{"file_path": h.path("main.go")})
	rereads.InputTokens, rereads.Headers = 50_000, map[string]string{
		"anthropic-ratelimit-unified-status": "rejected", "anthropic-ratelimit-unified-overage-status": "allowed",
		"anthropic-ratelimit-unified-reset": fmt.Sprint(time.Now().Add(time.Hour).Unix()),
	}
	rule, requests := runaway("write_plan", rereads)
	h.api.Add(rule)
	h.shows(h.ends(1, "--quick", throttleTask).stderr, "run into paid extra usage", "--budget")
	if status := h.ends(0, "status").stdout; requests.Load() > 3 || strings.Contains(status, "equivalent") || !strings.Contains(status, "paid extra usage") {
		t.Errorf("after %d requests:\n%s", requests.Load(), status)
	}
	h.shows(h.ends(1, "--resume", "--budget", "1").stderr, "now billed as extra usage", "the budget of $1.00 is reached")
}

func TestAMacStaysAwakeWhileAgentsWork(t *testing.T) {
	anyAgentWillDo(t)
	t.Parallel()
	h := newHeadless(t)
	h.user.Script("caffeinate", `echo "$@" > "$HOME/awake"; exec sleep 60`)
	h.api.Add(methodRule("simple"))
	h.ends(0, throttleTask)
	arguments, err := os.ReadFile(filepath.Join(h.home, "awake"))
	must(t, err)
	h.shows(string(arguments), "-i -w ")
}

func TestTheScreenSaysThatItWaitsOutAnOutage(t *testing.T) {
	t.Parallel()
	h := newHeadless(t, agenttest.Rule{Times: agenttest.Always, Status: http.StatusServiceUnavailable})
	term := h.startIn(termtest.Options{Width: 80, Height: 24}, throttleTask)
	term.WaitFor("does not answer, and is being tried again", "is overloaded or failing")
	h.api.Replace(methodRule("simple"))
	term.WaitFor("Limit by what?")
}
