package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"ultraplan/agent/agenttest"
	"ultraplan/plan/sys/disk"
)

// This file runs one table of settings through every command and front.

type settingsCase struct {
	name, config     string
	variables        []string
	bounds, confines []string // flags
	pause            string   // what the bound says; "" for no bound
	confined, grants bool
}

const (
	overBudget = "budget of $0.10 is reached"
	overTokens = "limit of 40k tokens is reached"
)

// Each source must beat the one before it.
var settingsCases = []settingsCase{
	{name: "defaults", confined: true},
	{name: "config", config: "budget = 0.10\nsandbox = true\n", pause: overBudget, confined: true, grants: true},
	{
		name: "variables", config: "token_limit = 9000000\nsandbox = true\n",
		variables: []string{"ULTRAPLAN_TOKEN_LIMIT=40000", "ULTRAPLAN_SANDBOX=false"}, pause: overTokens,
	},
	{
		name: "flags", variables: []string{"ULTRAPLAN_BUDGET=500", "ULTRAPLAN_SANDBOX=false"},
		bounds: []string{"--budget", "0.10"}, confines: []string{"--sandbox"}, pause: overBudget, confined: true, grants: true,
	},
}

// front runs a command until it says words.
type front func(h headless, words string, args ...string)

func onScreen(h headless, words string, args ...string) { h.start(args...).WaitFor(words) }

// withoutScreen gives the command the flags that it has for that.
func withoutScreen(flags ...string) front {
	return func(h headless, words string, args ...string) {
		got := h.run(append(args, flags...)...)
		h.shows(got.stderr+got.stdout, words)
	}
}

func detached(h headless, words string, args ...string) {
	h.t.Cleanup(func() {
		stop := exec.Command(binary, "stop") // the test's context has ended
		stop.Dir, stop.Env = h.dir, h.env
		must(h.t, stop.Run())
	})
	h.ends(0, append(args, "--detach")...)
	h.start("--resume").WaitFor(words)
}

// onEach runs a test for each case of the table on each front.
func onEach(t *testing.T, cases []settingsCase, fronts map[string]front, test func(headless, settingsCase, front)) {
	t.Parallel()
	for _, c := range cases {
		for name, front := range fronts {
			t.Run(c.name+" "+name, func(t *testing.T) {
				t.Parallel()
				h := newHeadless(t)
				h.user.AddBubblewrap()
				h.user.WriteFile(".config/ultraplan/config.toml", c.config)
				h.setenv(c.variables...)
				test(h, c, front)
			})
		}
	}
}

// spendsWithoutEnd is a model each of whose requests would reach the table's bounds.
func (h headless) spendsWithoutEnd(call agenttest.Call) {
	const most = 3 // the one that reaches a bound, and those that may close the turn
	h.api.Add(agenttest.Rule{Times: 10, InputTokens: 50_000, Calls: []agenttest.Call{call}})
	h.t.Cleanup(func() {
		if made := len(h.api.Requests()); made > most {
			h.t.Errorf("%d requests were made", made)
		}
	})
}

func (h headless) readsMain() agenttest.Call {
	return agenttest.Call{Name: "Read", Input: fields{"file_path": h.path("main.go")}}
}

var (
	boundedCases = settingsCases[1:]
	everyFront   = map[string]front{"screen": onScreen, "headless": withoutScreen("--headless"), "detached": detached}
	// approve and run only print, and are the same with a terminal and without.
	printingFronts = map[string]front{"terminal": onScreen, "headless": withoutScreen()}
)

func TestEveryFrontBoundsPlanning(t *testing.T) {
	anyAgentWillDo(t)
	onEach(t, boundedCases, everyFront, func(h headless, c settingsCase, front front) {
		h.spendsWithoutEnd(h.readsMain())
		front(h, c.pause, slices.Concat([]string{"--quick", throttleTask}, c.bounds, c.confines)...)
	})
}

func TestEveryFrontBoundsTheReviewOfAnApproval(t *testing.T) {
	anyAgentWillDo(t)
	onEach(t, boundedCases, printingFronts, func(h headless, c settingsCase, front front) {
		h.write(".ultraplan/plan.md", limitPlan)
		h.spendsWithoutEnd(h.readsMain())
		front(h, c.pause, append([]string{"approve", "--agent", "claude"}, c.bounds...)...)
	})
}

func TestEveryFrontBoundsASearch(t *testing.T) {
	anyAgentWillDo(t)
	onEach(t, boundedCases, printingFronts, func(h headless, c settingsCase, front front) {
		h.spendsWithoutEnd(agenttest.Call{Name: "submit_bundle", Input: `{"bundle": {}}`})
		front(h, c.pause, append([]string{"run", "limit it"}, c.bounds...)...)
	})
}

func TestEveryFrontBoundsAndConfinesAnExecution(t *testing.T) {
	anyAgentWillDo(t)
	onEach(t, settingsCases, everyFront, func(h headless, c settingsCase, front front) {
		h.write("test.sh", "touch tested ~/escaped\n")
		h.write(".ultraplan/plan.md", strings.Replace(throttlePlan, "go test ./...", "sh test.sh", 1))
		h.ends(0, "approve", "--agent", "none")
		first := agenttest.Rule{InputTokens: 50_000, Calls: []agenttest.Call{runs("sh test.sh")}}
		if c.confined {
			first.Calls = append(first.Calls, runs("touch unruled"))
		}
		h.api.Add(first)
		words := "no rule allows"
		if c.pause != "" {
			words = c.pause
			h.spendsWithoutEnd(h.readsMain())
		}
		front(h, words, slices.Concat([]string{"execute", "--yes"}, c.bounds, c.confines)...)
		tree := disk.At(h.dir)
		h.await("the test", func() bool { return tree.Exists("tested") })
		if confined, grants := !disk.At(h.home).Exists("escaped"), tree.Exists("unruled"); confined != c.confined || grants != c.grants {
			h.t.Errorf("confined: %t; a command with no rule ran: %t", confined, grants)
		}
	})
}
