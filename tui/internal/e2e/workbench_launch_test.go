package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ultraplan/tui/internal/demo/shop"
	"ultraplan/tui/internal/termtest"
)

const loggingPlan = "# Implementation Plan: Log the status\n\n## Context\nThe log lacks status codes.\n\n" +
	"## Changes\n\n### Log\n- **File**: `api/middleware.go:9`\n- **Change**: record the status\n\n" +
	"## Implementation Sequence\n1. Record the status in `api/middleware.go`\n\n## Verification\n`grep status api/middleware.go`\n"

// newShop is the sample, for a user who has no agent.
func newShop(t *testing.T) *project {
	t.Parallel()
	return newProject(t, shop.Files())
}

func TestWorkbenchOutlinesThisRepositoryWithoutAnAgent(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	for _, folder := range []string{"tui", "plan"} {
		must(t, os.CopyFS(p.path(folder), os.DirFS(filepath.Join("..", "..", "..", folder))))
	}
	term := p.start("add a flag to hide the clock")
	term.WaitFor(askedToFinish, "no agent")
	term.WaitRow("✓", "File:", ".go:")
	quitWorkbench(t, term)
	p.shows(term.Screen(), "Saved in .ultraplan/plan.md")
	if cited := strings.Count(p.planText(), "**File**"); cited != 5 {
		t.Errorf("the outline cites %d files:\n%s", cited, p.planText())
	}
	p.ends(0, "check")
}

func TestWorkbenchAsksForATaskAndKeepsItsDraft(t *testing.T) {
	p := newShop(t)
	term := p.start()
	term.WaitFor("What do you want to change?")
	term.Press("enter")
	term.WaitFor("describe the change first")
	term.Type("cancel an ord")
	term.WaitFor("cancel an ord")
	term.Kill()

	term = p.start()
	term.WaitFor("cancel an ord")
	term.Type("er")
	term.Press("enter")
	term.WaitFor(askedToFinish, "cancel an order", "store/store.go")
}

func TestWorkbenchKeepsATaskThatCouldNotBeBegun(t *testing.T) {
	p := newShop(t)
	term := p.start()
	term.WaitFor("What do you want to change?")
	term.Type("cancel an order")
	p.write(".ultraplan", "a file in the folder's place")
	term.Press("enter")
	term.WaitFor("✗", "What do you want to change?")
	term.Kill()

	must(t, os.Remove(p.path(".ultraplan")))
	term = p.start()
	term.WaitFor("What do you want to change?", "cancel an order")
}

func TestWorkbenchStartsFreshAndResumesFromTheArchive(t *testing.T) {
	p := newShop(t)
	p.ends(0, shop.Task)
	first := p.planText()
	p.commit("Go on with other work")
	term := p.start("cancel an order")
	term.WaitFor(askedToContinue, "1 commit since", "next: finish the outline", "cancel an order")
	term.Press("+")
	term.WaitFor("This checkout has an unfinished plan", "a worktree", "enter choose")
	savePicture(t, term, "where")
	term.Press("j", "enter")
	term.WaitFor(askedToFinish, "store/store.go")
	if archived := p.archivedPlans(); len(archived) != 1 || archived[0] != first {
		t.Fatalf("the archive holds %q", archived)
	}
	second := p.planText()

	term.Press("P")
	term.WaitRow("archived", shop.Task)
	term.Press("j", "enter")
	term.WaitFor(askedToFinish)
	term.WaitRow("ultraplan", shop.Task)
	if archived := p.archivedPlans(); len(archived) != 1 || archived[0] != second || p.planText() != first {
		t.Errorf("the plan is %q, and the archive holds %q", p.planText(), archived)
	}
}

func TestWorkbenchGivesTheLeadAnEarlierPlanForReference(t *testing.T) {
	s := newShopRun(t)
	s.write(".ultraplan/plan.md", loggingPlan)
	term := s.start()
	term.WaitFor(askedToContinue)
	term.Run("reference")
	term.WaitFor("as context")
	term.Type(shop.Task)
	term.Press("enter", "j", "enter")
	s.shows(s.api.WaitFor(t, "# Phase: interview").Tail, shop.Task, "<earlier-plan>\n"+loggingPlan)
}

func TestWorkbenchEditsAndApprovesABarePlan(t *testing.T) {
	p := newShop(t)
	p.write(".ultraplan/plan.md", loggingPlan)
	editor := filepath.Join(p.home, "bin", "editor")
	must(t, os.WriteFile(editor, []byte("for file; do :; done\necho '- Checked by hand' >> \"$file\"\n"), 0o644))
	p.setenv("EDITOR=false", "VISUAL=sh "+editor)
	term := p.relaunch("")
	term.WaitFor(askedForApproval, "record the status")
	approveOnScreen(term)
	term.WaitFor(askedToConfirm, "approved ✓")

	term.Press("3", "e")
	term.WaitFor("Checked by hand", "Changed since you approved")
	p.shows(p.run("status", "--json").stdout, `"approved": false`)
}

func TestWorkbenchTakesUpAFinalizedDecision(t *testing.T) {
	p := newShop(t)
	server := startMCP(p)
	for _, call := range decisionCalls {
		server.call("deep_planning", call)
	}
	term := p.start()
	term.WaitFor("tab earlier plans")
	term.Press("tab")
	term.WaitRow("▸", "decision", "Limit the API")
	term.Press("enter")
	term.WaitFor(askedForApproval, "Mount it", "no new service")
	term.Press("2")
	term.WaitRow("✓ Middleware", "7.98")
}

func TestWorkbenchTicksATaskListThatItFinds(t *testing.T) {
	p := newShop(t)
	p.write("task_plan.md", "# Task: Open the shop\n## Build\n- [x] Cart\n- [ ] Till\n")
	term := p.start()
	term.WaitFor("tab earlier plans")
	term.Press("tab")
	term.WaitRow("▸", "task list", "Open the shop")
	term.Press("enter")
	term.WaitRow("▸ [ ] Till")
	term.Press("space")
	term.WaitFor("2/2")
	p.shows(p.read("task_plan.md"), "- [x] Till")
	term.Press("P")
	term.WaitRow("▸", "task list", "2/2 done")
}

func TestWorkbenchFollowsTheSizeOfTheTerminal(t *testing.T) {
	p := newShop(t)
	term := p.startIn(termtest.Options{Width: 160, Height: 50}, shop.Task)
	term.WaitRow("┗" + strings.Repeat("━", 158) + "┛") // with no notes, the plan has the whole width
	term.Resize(80, 24)
	term.WaitRow("1 Interview", "2 Research", "3 Plan", "4 Bundle", "5 Execute", "6 Changes")
	term.WaitFor("plan.md", "a approve", "? actions")
	term.Press("a")
	term.WaitFor("Approve revision")
	term.Resize(40, 10)
	term.WaitFor("too small: 40x10")
	term.Resize(120, 40)
	term.WaitFor("Approve revision", "plan.md")
}

func TestWorkbenchCallsTheUserByTitleAndBell(t *testing.T) {
	s := newShopRun(t)
	asking := s.holdAt("Three things are yours")
	term := s.start(shop.Task)
	asking.await(term)
	if title := term.Title(); title != "ultraplan: interview · "+shop.Task || term.Bells() != 0 {
		t.Errorf("at work, the title is %q and the bell rang %d times", title, term.Bells())
	}
	asking.release()
	answerUpToTheLimit(term)
	if title := term.Title(); !strings.HasPrefix(title, "[input needed] ultraplan: interview") || term.Bells() != 1 {
		t.Errorf("asking, the title is %q and the bell rang %d times", title, term.Bells())
	}
}
