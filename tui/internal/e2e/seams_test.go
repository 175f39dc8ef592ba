package e2e

import (
	"strings"
	"testing"

	"ultraplan/agent/agenttest"
)

// handPlan needs no agent and no compiler.
const handPlan = "# Implementation Plan: Count\n\n## Context\nCount on.\n\n## Changes\n\n### List\n- **File**: `list.txt:2`\n\n" +
	"## Implementation Sequence\n1. Add three to `list.txt`\n\n## Edge Cases & Risks\n- None\n\n## Verification\n`grep two list.txt`\n"

func TestOtherCommandsWorkBesideAnOpenWorkbench(t *testing.T) {
	anyAgentWillDo(t)
	t.Parallel()
	p := newProject(t, map[string]string{"list.txt": "number one\nnumber two\n"})
	p.write(".ultraplan/plan.md", handPlan)
	term := p.start("--resume")
	term.WaitFor(askedForApproval, "✓ 2 references")

	p.write("list.txt", "number zero\nnumber one\nnumber two\n")
	term.WaitFor("moved")
	p.shows(p.ends(0, "check", "--fix").stdout, "1 renumbered")
	term.WaitFor("list.txt:3", "✓ 2 references")
	for _, command := range []string{"approve", "execute"} {
		p.shows(p.ends(1, command).stderr, "has this plan open")
	}
	approveOnScreen(term)

	term.WaitFor(askedToConfirm, "not confirmed", "allow Bash(grep two list.txt)")
	p.ends(0, "review", "--yes")
	term.WaitFor("do step 1 yourself")
	p.write(".ultraplan/bundle/bundle.json", strings.Replace(p.read(".ultraplan/bundle/bundle.json"), `"allow": [`, `"allow": ["Bash",`, 1))
	term.WaitFor(askedToStart)
	term.Press("4")
	term.WaitFor(askedToConfirm, "not confirmed")
	p.shows(p.ends(0, "status").stdout, "bundle")
	term.Press("a")
	term.WaitFor("Confirm this bundle?", "all of Bash")
	term.Press("y")

	term.WaitFor("do step 1 yourself")
	p.ends(0, "track", "--done", "1")
	term.WaitFor("1/1")
	term.Press("v")
	term.WaitFor("1 of 1 step done; verified")

	term.Press("P")
	term.WaitFor(askedToContinue)
	term.Press("+")
	term.Type("another number")
	term.Press("enter")
	term.WaitFor(askedToFinish)
	term.Press("5")
	term.WaitFor("Once the plan is approved, it is carried out")
	term.Press("P")
	term.WaitFor(askedToContinue, "archived")
	term.Press("j", "enter")
	term.WaitFor("1 of 1 step done; verified", "approved ✓")
	quitWorkbench(t, term)
}

func TestExecuteWithOpencode(t *testing.T) {
	e := newExecution(t)
	e.env = agenttest.Opencode(t, e.api).Env
	e.write(".ultraplan/plan.md", sumPlan)
	e.ends(0, "approve", "--agent", "none")
	steps := e.sumSteps("+")
	steps[0].Calls = append([]agenttest.Call{{Name: "Bash", Input: `{"command": "touch planted"}`}}, steps[0].Calls...)
	e.api.Add(steps...)
	e.shows(e.ends(0, "execute", "--headless", "--yes").stdout, "3 of 3 steps done; verified", "refused: Bash touch planted")
	if changed := e.git("status", "--porcelain", "--", ".", ":!.ultraplan"); changed != " M README.md\n M calc.go\n?? calc_test.go\n" {
		t.Errorf("the run changed:\n%s", changed)
	}
}

func TestExecuteTabHeedsTheTimeLimit(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"list.txt": "number one\nnumber two\n"})
	p.write(".ultraplan/plan.md", strings.Replace(handPlan, "grep two list.txt", "sleep 600", 1))
	p.ends(0, "approve")
	p.ends(0, "review", "--yes")
	p.setenv("ULTRA_PLAN_TIMEOUT=1")
	term := p.start("--resume")
	term.WaitFor("do step 1 yourself")
	term.Press("v")
	term.WaitFor("stopped at the time limit")
}
