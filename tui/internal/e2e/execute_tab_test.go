package e2e

import (
	"strings"
	"testing"

	"ultraplan/agent/agenttest"
	"ultraplan/tui/internal/termtest"
)

func TestExecuteTabTakesABlockedStepBackToPlanning(t *testing.T) {
	anyAgentWillDo(t)
	e := newExecution(t)
	plan := strings.NewReplacer("- **File**: `calc_test.go` (new)\n", "", "2. Test it in `calc_test.go`\n3.", "2.", "go test ./...", "grep Sum calc.go").Replace(sumPlan)
	e.write(".ultraplan/plan.md", plan)
	e.ends(0, "approve", "--agent", "none")
	steps := e.sumSteps("+")
	e.api.Add(
		agenttest.Rule{When: "step 1 of 2", Calls: steps[0].Calls},
		agenttest.Rule{When: "step 2 of 2", Calls: []agenttest.Call{{Name: "finish_step", Input: `{"status": "blocked", "note": "It is generated."}`}}},
		agenttest.Rule{Tool: "write_plan", Body: "say it briefly", Calls: []agenttest.Call{{Name: "write_plan", Input: map[string]any{
			"markdown": strings.Replace(plan, "Mention it", "Name it", 1), "final": true,
		}}}},
		agenttest.Rule{When: "Name it", Tool: "finish_step", Calls: steps[2].Calls},
	)
	term := e.startIn(termtest.Options{Width: 100, Height: 30}, "--resume", "--agent", "claude")
	term.WaitFor("a confirm")
	term.Press("a")
	term.WaitFor("Grants")
	term.Press("y")
	term.WaitFor("Step 2 is blocked;", "b goes back to planning")
	term.Press("b")
	term.Type("say it briefly")
	term.Press("enter")
	term.WaitFor("Execute this plan, or change it?")
	e.shows(e.api.WaitFor(t, "say it briefly").Body, "It is generated.", "(edited calc.go)")
	term.Press("a")
	term.WaitFor("Approve revision", "Done already", "Add Sum")
	savePicture(t, term, "new-course")
	term.Press("y")
	term.WaitFor("2 of 2 steps done; verified")
	e.shows(e.read(".ultraplan/notes.md"), "The user said: say it briefly")
	term.Press("5")
	term.WaitFor("[x] 1. Add Sum", "[x] 2. Name it")
	if strings.Contains(term.Screen(), "Earlier step") {
		t.Errorf("the step that was given up is listed:\n%s", term.Screen())
	}
	quit(term)
	e.shows(e.ends(0, "status", "--json").stdout, `"phase": "done"`)
	e.shows(e.read("README.md"), "Sum adds.")
}
