package e2e

import (
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"ultraplan/agent/agenttest"
	"ultraplan/plan/sys/repo/repotest"
)

var users = map[string]func(testing.TB, *agenttest.API) agenttest.Setup{
	"claude": agenttest.Claude, "opencode": agenttest.Opencode, "codex": agenttest.Codex,
}

var (
	everyAgent = []string{"claude", "opencode", "codex"}
	// bothKinds are for what differs only in whether an agent has file tools of its own, and reports
	// dollars or tokens. opencode costs ten times as much to start, and conformance holds it to the same events.
	bothKinds = []string{"claude", "codex"}
)

// onAgents runs a test on the sample shop for a user of each agent named.
func onAgents(t *testing.T, names []string, test func(t *testing.T, h headless)) {
	t.Parallel()
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := headless{api: agenttest.NewAPI(t)}
			h.user = users[name](t, h.api)
			h.project = newProject(t, repotest.SampleFiles())
			h.env, h.home = h.user.Env, h.user.Home
			test(t, h)
		})
	}
}

// limitPlan is throttlePlan with a verification that needs no compiler.
var limitPlan = strings.Replace(throttlePlan, "go test ./...", "grep -q Limit api/limit.go", 1)

func (p *project) approveLimitPlan() {
	p.t.Helper()
	p.write(".ultraplan/plan.md", limitPlan)
	p.ends(0, "approve", "--agent", "none")
}

// runaway answers at most 40 requests that offer a tool, so that a program without a limit fails rather than hangs.
func runaway(tool string, answer agenttest.Rule) (rule agenttest.Rule, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	return agenttest.Rule{Tool: tool, Times: 40, Answer: func(agenttest.Request) agenttest.Rule {
		requests.Add(1)
		return answer
	}}, requests
}

func TestAModelThatNeverStopsIsPaused(t *testing.T) {
	onAgents(t, bothKinds, func(t *testing.T, h headless) {
		rereads := useTool("Read", fields{"file_path": h.path("main.go")})
		cutShort := useTool("write_plan", fields{"markdown": throttlePlan, "final": true})
		cutShort.CutShort = true
		invalid := useTool("submit_bundle", fields{"bundle": fields{}})
		planning, executing := []string{"--fresh", "--quick", throttleTask}, []string{"execute", "--yes"}
		for _, c := range []struct {
			tool   string
			answer agenttest.Rule
			args   []string
			budget bool
			says   string
			most   int32
		}{
			{"write_plan", rereads, planning, true, "the budget of $0.10 is reached", 3},
			{"write_plan", cutShort, planning, true, "the budget of $0.10 is reached", 3},
			{"write_plan", rereads, planning, false, "makes no progress: it repeated the same calls", 12},
			{"write_plan", cutShort, planning, false, "answers were cut short", 5},
			{"finish_step", rereads, executing, true, "higher --budget", 3},
			{"finish_step", rereads, executing, false, "makes no progress", 12},
			{"submit_bundle", invalid, []string{"run", "limit it"}, true, "higher --budget", 3},
		} {
			if h.user.Name == "codex" && c.budget {
				if c.answer.CutShort {
					continue // it reports no tokens for such an answer
				}
				c.args = append(c.args, "--token-limit", "40000")
				c.says = strings.NewReplacer("budget of $0.10", "limit of 40k tokens", "--budget", "--token-limit").Replace(c.says)
			}
			if c.budget {
				c.answer.InputTokens = 50_000 // one request reaches the budget
				c.args = append(c.args, "--budget", "0.10")
			}
			if c.tool == "finish_step" && c.budget {
				must(t, os.RemoveAll(h.path(".ultraplan")))
				h.approveLimitPlan()
			}
			rule, requests := runaway(c.tool, c.answer)
			h.api.Replace(rule)
			got := h.run(c.args...)
			if said := got.stderr + got.stdout; got.code != 1 || !strings.Contains(said, c.says) || requests.Load() > c.most {
				t.Errorf("%v: exit code %d after %d requests, want %q:\n%s", c.args, got.code, requests.Load(), c.says, said)
			}
		}
	})
}

func TestAConversationThatIsRefusedForGoodIsReplaced(t *testing.T) {
	onAgents(t, bothKinds, func(t *testing.T, h headless) {
		const poison = "words that only the first conversation holds"
		refusal := agenttest.Rule{Body: poison, Times: agenttest.Always, Status: 400, Text: "The encrypted content could not be verified."}
		first := useTool("record_finding", fields{"topic": "Patterns", "text": throttleFindings["Trace a request"]})
		first.Text, first.Tool = poison, "write_plan"
		h.api.Add(refusal, first, methodRule("simple"))
		got := h.ends(0, throttleTask)
		h.shows(got.stderr, "A new conversation is briefed from the files")
		h.shows(h.api.WaitFor(t, "A: not asked").Body, throttleTask, "builds the one mux")
		if got.stdout != throttlePlan {
			t.Errorf("the plan is:\n%s", got.stdout)
		}
	})
}
