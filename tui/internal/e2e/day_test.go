package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"ultraplan/agent"
	"ultraplan/agent/agenttest"
	"ultraplan/agent/execute"
	"ultraplan/tui/internal/termtest"
)

func calls(all ...agenttest.Call) []agenttest.Call { return all }

// keyAt is a key, and what the screen shows when it is pressed.
type keyAt struct{ shows, key string }

// toCommit types a task at 80x24, and presses only those keys.
func (e execution) toCommit(presses ...keyAt) *termtest.Terminal {
	e.user.AddBubblewrap()
	term := e.startIn(termtest.Options{Width: 80, Height: 24})
	term.WaitFor("Describe the change")
	term.Type("add a sum")
	for _, press := range presses {
		term.WaitFor(press.shows)
		term.Press(press.key)
	}
	term.WaitFor("Made 1 commit")
	return term
}

func TestASmallFixTakesFiveKeys(t *testing.T) {
	anyAgentWillDo(t)
	e := newExecution(t)
	plan := "# Implementation Plan: Add a sum\n\n## Context\nCallers need a sum.\n\n## Changes\n- **File**: `calc.go:4`\n- **Change**: add Sum\n\n" +
		"## Implementation Sequence\n1. Add it to `calc.go`\n\n## Edge Cases & Risks\n- None\n\n## Verification\n`go vet ./...`\n"
	e.api.Add(
		agenttest.Rule{Tool: "finish_interview", Calls: calls(agenttest.Call{Name: "finish_interview", Input: `{"summary": "Add it.", "size": "simple", "kind": "feature"}`})},
		agenttest.Rule{When: "write_plan", Calls: offerPlan(plan)},
		agenttest.Rule{When: "step 1 of 1", Calls: e.sumSteps("+")[0].Calls},
	)
	e.toCommit(
		keyAt{"plan it", "enter"}, keyAt{askedForApproval, "a"}, keyAt{"approve and start", "y"},
		keyAt{"1 of 1 step done; verified", "K"}, keyAt{"Make 1 commit", "enter"},
	)
	e.shows(e.git("show"), "+func Sum")
}

func TestAFeatureWithAQuestionAnExplorerAndBothReviewsTakesSixKeys(t *testing.T) {
	anyAgentWillDo(t)
	e := newExecution(t)
	e.write("mine.txt", "uncommitted\n")
	once := func(when, tool, input string) agenttest.Rule {
		return agenttest.Rule{When: when, Tool: tool, Calls: calls(agenttest.Call{Name: tool, Input: input})}
	}
	e.api.Add(
		once("Phase: interview", "ask_user", `{"questions": [{"question": "Call it `+"`Sum`"+`?", "options": [{"label": "Yes"}, {"label": "No"}]}]}`),
		once("A: Yes", "finish_interview", `{"summary": "Add it.", "size": "medium", "kind": "feature", "missions": ["Read it"]}`),
		once("# Your mission", "record_finding", `{"topic": "Patterns", "text": "It is one file.", "last": true}`),
		agenttest.Rule{When: "Phase: plan", Calls: offerPlan(sumPlan)},
		once("", "report_verdict", `{"verdict": "PASS", "issues": ["Mind the overflow."]}`),
		once("", "report_review", `{"summary": "It fits."}`),
	)
	e.api.Add(e.sumSteps("+")...)
	term := e.toCommit(
		keyAt{"plan it", "enter"}, keyAt{"Call it Sum?", "enter"}, keyAt{askedForApproval, "a"}, keyAt{"Mind the overflow.", "y"},
		keyAt{"found no fault", "K"}, keyAt{"Make 1 commit", "enter"},
	)
	e.shows(e.api.WaitFor(t, "step 1 of 3").Body, "Mind the overflow.")
	e.shows(e.git("show"), "+func Sum", "+func TestSum")

	e.git("checkout", "-qb", "sums")
	e.write("calc.go", e.read("calc.go")+"\n// More.\n")
	term.WaitRow("ultraplan", "sums*")
}

func TestEachCommandShowsItsOutputAndIsKept(t *testing.T) {
	anyAgentWillDo(t)
	e := newExecution(t)
	const secret = "pw-5c1d9e7a42b8f036"
	e.write(".env", "DB_PASSWORD="+secret+"\n")
	e.write("go.sh", "echo early words\nprintf 'half way\\r'\nwhile [ ! -e ../go-on ]; do sleep 0.05; done\ngrep --color=always 9e7a .env\ni=0; while [ $i -lt 12000 ]; do i=$((i+1)); echo $i; done\n")
	e.writeJob(sumPlan, agent.Rules{Allow: []string{"Edit", "Bash"}})
	steps := e.sumSteps("+")
	steps[1].Calls = append(calls(bash("sh go.sh"), bash("printf 'it broke\\033[8m\\n'\nexit 3")), steps[1].Calls...)
	e.api.Add(steps...)
	e.api.Add(agenttest.Rule{Tool: "report_review", Calls: calls(agenttest.Call{Name: "report_review", Input: `{"summary": "It fits."}`})})

	term := e.startIn(termtest.Options{Width: 100, Height: 70}, executeJob("--yes", "--no-sandbox")...)
	term.WaitFor("› $ sh go.sh", "│ early words", "│ half way", "Step 2: running sh go.sh")
	e.shows(e.ends(0, "log", "--bundle", "job").stdout, "step 2, it has not ended", "$ sh go.sh\n  | early words\n")
	e.write("../go-on", "")
	term.WaitRow("✓ $ sh go.sh", "12002 lines")
	term.WaitFor("✗ $ printf", "    exit 3", "exit code 3", "│ it broke", "3 of 3 steps done; verified")
	term.WaitGone("│ 12000")
	savePicture(t, term, "commands")
	term.Press("z", "g")
	term.WaitFor("'ultraplan log' has more")
	quit(term)

	var kept struct{ Commands []execute.Command }
	printed := e.ends(0, "log", "--bundle", "job", "--json").stdout
	must(t, json.Unmarshal([]byte(printed), &kept))
	if all := kept.Commands; len(all) != 3 || all[0].Step != 2 || *all[1].ExitCode != 3 || all[2].By != execute.ByVerification || strings.Contains(printed, secret) {
		t.Fatalf("the log holds %.2000s", printed)
	}
	e.shows(kept.Commands[0].Output, "early words\nDB_PASSWORD=", "\n4998\n[2002 lines left out]\n7001\n", "\n12000\n")
	if step := e.ends(0, "log", "--bundle", "job", "--step", "2").stdout; strings.Contains(step, "go test") || strings.Contains(step, "\x1b") {
		t.Errorf("step 2 has %.2000s", step)
	}
	e.shows(e.ends(2, "log", "--bundle", "job", "--step", "9").stderr, "there is no step 9")
	e.shows(e.ends(2, "log", "2").stderr, "--help") // and plans no task
}

func TestAPlanThatWasOnlyApprovedStartsLaterWithTheSameGrants(t *testing.T) {
	anyAgentWillDo(t)
	e := newExecution(t)
	e.user.AddBubblewrap()
	e.write(ownPlanFile, sumPlan)
	steps := e.sumSteps("+")
	steps[0].Calls = append(calls(bash("touch made-by-a-command")), steps[0].Calls...)
	e.api.Add(steps...)
	e.api.Add(agenttest.Rule{Tool: "report_verdict", Calls: calls(agenttest.Call{Name: "report_verdict", Input: `{"verdict": "PASS"}`})})
	term := e.start("--resume")
	term.WaitFor(askedForApproval)
	term.Press("a")
	term.WaitFor("any command or edit", "approve only")
	term.Press("a")
	term.WaitFor(askedToStart)
	term.Press("4")
	term.WaitFor("not confirmed")
	quitWorkbench(t, term)

	term = e.start("--resume")
	term.WaitFor(askedToStart)
	term.Press("a")
	term.WaitFor("any command or edit", "approve and start")
	term.Press("y")
	term.WaitFor("3 of 3 steps done; verified")
}
