package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"ultraplan/agent/agenttest"
	"ultraplan/tui/internal/termtest"
)

const greetingPlan = "# Greet by name\n\n" +
	"## Context\nThe greeting ignores who is there.\n\n" +
	"## Changes\n\n### Greeting\n" +
	"- **File**: `greet.go:3`\n" +
	"- **Change**: take a name and say hello\n\n" +
	"## Implementation Sequence\n1. Add the parameter in `greet.go`\n\n" +
	"## Edge Cases & Risks\n- An empty name: say nothing\n\n" +
	"## Verification\n`go test ./...`\n"

const ownPlanFile = ".ultraplan/plan.md"

func offerPlan(markdown string) []agenttest.Call {
	return []agenttest.Call{{Name: "write_plan", Input: map[string]any{"markdown": markdown, "final": true}}}
}

// reviewGreeting plans with the real Claude Code until the plan is before the user.
func reviewGreeting(t *testing.T) (*project, *agenttest.API, *termtest.Terminal) {
	t.Helper()
	p := newProject(t, map[string]string{
		"go.mod":   "module sample\n",
		"greet.go": "package sample\n\nfunc Greet() string { return \"hello\" }\n",
	})
	api := agenttest.NewAPI(
		t,
		agenttest.Rule{Tool: "finish_interview", Calls: []agenttest.Call{
			{Name: "finish_interview", Input: `{"summary": "Greet by name.", "size": "simple", "kind": "feature"}`},
		}},
		agenttest.Rule{When: "write_plan", Calls: offerPlan(greetingPlan)},
	)
	p.env = agenttest.Claude(t, api).Env
	term := p.start("greet the user by name")
	term.WaitFor("Execute this plan, or change it?", "c comment", "13/40 lines")
	term.WaitRow("✓", "File: greet.go:3")
	return p, api, term
}

func isApproved(p *project) bool {
	p.t.Helper()
	var status struct{ Approved bool }
	must(p.t, json.Unmarshal([]byte(p.run("status", "--json").stdout), &status))
	return status.Approved
}

func TestReviewingFromCommentsToApprovalAndItsWithdrawal(t *testing.T) {
	anyAgentWillDo(t)
	t.Parallel()
	p, api, term := reviewGreeting(t)
	revised := strings.Replace(greetingPlan, "say hello", "say welcome", 1)
	api.Add(agenttest.Rule{When: "Hello is too cold", Calls: offerPlan(revised)})

	goTo(term, "take a name")
	term.Type("cHello is too cold\r")
	goTo(term, "An empty name")
	term.Type("cIs silence wise?\r")
	term.WaitFor("2 unsent")
	term.Press("S")
	batch := api.WaitFor(t, "Hello is too cold").Tail
	for _, want := range []string{"## Line 10 (id: ", "> - **Change**: take a name and say hello\n\nHello is too cold", "## Line 16 (id: ", "Is silence wise?"} {
		if !strings.Contains(batch, want) {
			t.Errorf("the lead's one message lacks %q:\n%s", want, batch)
		}
	}

	term.WaitFor("sent · its lines changed", "sent · its lines are unchanged", "a approve", "d diff")
	term.WaitRow("~", "say welcome")
	term.Press("d")
	term.WaitFor("Changes since you last looked", "say hello", "say welcome")
	term.Press("esc", "a")
	term.WaitFor("Approve revision")
	term.Press("a")
	term.WaitFor("is approved")
	if !isApproved(p) || p.read(ownPlanFile) != revised {
		t.Fatalf("the revision is not what was approved:\n%s", p.read(ownPlanFile))
	}

	replaceIn(p, ownPlanFile, "say nothing", "say stranger")
	term.WaitFor("Changed since you approved", "d diff")
	if isApproved(p) {
		t.Error("the approval outlived an edit")
	}
	term.Press("d")
	term.WaitFor("Changes since approval", "say nothing", "say stranger")
}

func TestReviewingAHandEditRacesTheLeadsWrite(t *testing.T) {
	t.Parallel()
	p, api, term := reviewGreeting(t)
	leads := strings.Replace(greetingPlan, "say hello", "say welcome", 1)
	both := strings.Replace(leads, "say nothing", "say stranger", 1)
	saved := make(chan struct{})
	api.Add(
		agenttest.Rule{When: "Be warmer", Hold: saved, Calls: offerPlan(leads)},
		agenttest.Rule{When: "say stranger", Calls: offerPlan(both)},
	)

	term.Type("cBe warmer\rS")
	api.WaitFor(t, "Be warmer")
	replaceIn(p, ownPlanFile, "say nothing", "say stranger")
	close(saved) // the lead now writes from a text that lacks the user's edit

	if results := api.WaitFor(t, "say stranger").Results; len(results) != 1 || !results[0].Failed {
		t.Errorf("the stale write was not refused with the user's text: %+v", results)
	}
	term.WaitFor("say welcome", "say stranger", "a approve")
	if got := p.read(ownPlanFile); got != both {
		t.Errorf("the plan became:\n%s", got)
	}
	term.Press("H", "j", "enter")
	term.WaitFor("History:", "· you", "say hello", "say stranger")
}

func TestReviewingResumesAHalfTypedCommentAndSendsDrift(t *testing.T) {
	t.Parallel()
	p, api, term := reviewGreeting(t)
	goTo(term, "take a name")
	term.Type("cSaved\rjcHalf typ")
	term.WaitFor("Half typ")
	term.Kill()

	replaceIn(p, "greet.go", `func Greet() string { return "hello" }`, `var Motto = 42`)
	term = p.start("--resume")
	term.WaitFor("» Saved", "Comment on line 12", "Half typ", "saved as you type")
	term.Type("ed\r")
	term.WaitFor("» Half typed", "2 unsent")
	term.WaitRow("!", "File: greet.go:3")
	term.Press("L")
	api.WaitFor(t, "greet.go:3 (line 9 of the plan)")
}
