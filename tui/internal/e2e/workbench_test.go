package e2e

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"ultraplan/agent/agenttest"
	"ultraplan/tui/internal/demo/shop"
	"ultraplan/tui/internal/termtest"
)

func TestWorkbenchMajorRunFromTaskToVerification(t *testing.T) {
	anyAgentWillDo(t)
	s := newShopRun(t)
	s.setenv("ULTRAPLAN_LABEL=scripted")
	explorers := []*heldAnswer{s.holdAt("Errors have one shape"), s.holdAt("All state is in memory"), s.holdAt("The logger is the model")}
	scoring, repair := s.holdAt("Scoring the approaches"), s.holdAt("The check is right")
	mending := s.holdAt("The reviewer is right")
	term := s.start(shop.Task)
	term.WaitRow(shop.Task, "[scripted]", "main", "claude")
	answerTheInterview(term)
	s.shows(s.api.WaitFor(t, "A: about forty").Tail, "A: An IP address\n", "A: A Retry-After header; A JSON error\n")

	term.WaitFor(askedToExplore, "major: 3 explorers, 3 designers", "Feature trace: follow")
	term.Press("enter")
	for _, explorer := range explorers {
		explorer.await(term)
	}
	term.WaitFor("3 of 3 explorers at work, 4 findings so far", "Routes() at api/router.go:11")
	s.shows(s.read(".ultraplan/notes.md"), "`clientIP()` at `api/middleware.go:17`")
	for _, explorer := range explorers {
		explorer.release()
	}

	term.WaitFor("The lead is scoring", "Fixed window", "Token bucket", "Sliding log")
	scoring.release()
	repair.await(term)
	term.WaitFor("The check sent the plan back")
	term.Press("tab")
	term.WaitFor(shop.Phantom)
	term.Press("a")
	term.WaitFor("the plan is not written yet")
	s.shows(s.api.WaitFor(t, "The check sent the plan back").Tail, shop.Phantom)
	repair.release()

	mending.await(term)
	term.WaitFor("The review failed the plan", "What the reviewer found", "/healthz")
	s.shows(s.api.WaitFor(t, "An adversarial reviewer failed the plan").Tail, "/healthz")
	mending.release()

	term.WaitFor(askedForApproval, "PASS", "read-only ✓")
	term.WaitGone(shop.Phantom)
	term.Press("2")
	term.WaitRow("✓ Token bucket", "8.55")
	s.shows(s.run("status", "--json").stdout, `"approved": false`)
	s.wantUntouched()
	stating := s.holdAt("Stating the limit")
	term.Press("a")
	term.WaitFor("Approve revision", "No sandbox", "api/limit.go", "go test …", "gofmt")
	term.Press("y")
	stating.await(term)
	term.WaitFor("✓ $ gofmt -l api")
	term.Press("3")
	term.WaitFor("plan.md")
	if screen := term.Screen(); strings.Contains(screen, "the plan creates") {
		t.Errorf("the plan is faulted for its own work:\n%s", screen)
	}
	term.Press("5")
	stating.release()
	term.WaitFor("4 of 4 steps done; verified")
	quitWorkbench(t, term)
	s.shows(s.read("api/limit.go"), "bucket of tokens")
	s.shows(s.read("api/router.go"), "withLimit(public)")
	s.shows(s.read(".ultraplan/report.md"), "**Complete.**", "ok  \tshop/api")
	s.shows(s.run("status", "--json").stdout, `"phase": "done"`)
	s.wantOnlyThePhantomRefused()
}

// wantOnlyThePhantomRefused keeps the demo's script true to the sample and the tools.
func (s *shopRun) wantOnlyThePhantomRefused() {
	for _, request := range s.api.Requests() {
		for _, result := range request.Results {
			if result.Failed && !strings.Contains(result.Text, shop.Phantom) {
				s.t.Errorf("%s failed: %s", result.Tool, result.Text)
			}
		}
	}
}

func TestWorkbenchRewritesThePlanAsTheUserSteers(t *testing.T) {
	anyAgentWillDo(t)
	s := newShopRun(t)
	term := s.startIn(termtest.Options{Width: 140, Height: 50}, "--size", "complex", shop.Task)
	answerTheInterview(term)
	term.WaitFor(askedForApproval, "Token bucket for each client")

	term.Press("2", "k", "enter")
	term.WaitFor("Choose Fixed window?")
	term.Press("y")
	term.WaitFor(askedForApproval, "Fixed window for each client")

	term.Press("m")
	term.WaitFor("What should change?")
	term.Type("spare the office, as in `nowhere.go:3`")
	term.Press("enter")
	term.WaitFor(askedForApproval, "You asked: spare the office", "✓ 10 references")

	term.Press("g", "c")
	term.Type("name the limit")
	term.Press("enter", "S")
	s.api.WaitFor(t, "name the limit")
	term.WaitFor("The lead: Noted among the risks.")
	term.WaitGone("You asked: spare the office")
	term.WaitFor(askedForApproval)
	if s.timesSent("Maintainability:") > 0 {
		t.Error("a complex task had a third designer")
	}
}

func TestWorkbenchQuickPlanInASmallTerminal(t *testing.T) {
	anyAgentWillDo(t)
	s := newShopRun(t)
	term := s.startIn(termtest.Options{Width: 80, Height: 24}, "--quick", shop.Task)
	term.WaitFor("The lead has 1 question", "Will more than one server run at a time?")
	term.Type("only one")
	term.Press("enter")
	s.api.WaitFor(t, "A: only one")
	term.WaitUntil("the question leaves the plan", func() bool { return !strings.Contains(s.planText(), "### Questions") })
	term.WaitFor(askedForApproval, "Files to Modify")
	if tools := strings.Join(slices.Sorted(slices.Values(s.api.Requests()[0].Tools)), " "); tools != "Glob Grep Read edit_plan no_change_needed reply_to_comments write_plan" {
		t.Errorf("the quick planner has %s", tools)
	}

	term.Run("full run")
	term.WaitFor("Make it a full run?")
	term.Press("y")
	term.WaitFor(askedForAnswers)
	s.shows(s.api.WaitFor(t, "# Phase: interview").Tail, "### Files to Modify", "A: only one")
}

func TestWorkbenchMessageAndInterrupt(t *testing.T) {
	s := newShopRun(t)
	first, second := s.holdAt("Nothing limits a caller yet"), s.holdAt("Three things are yours")
	term := s.start(shop.Task)
	first.await(term)
	term.WaitFor("I will look at the routes", "reading api/middleware.go")
	term.Press("m")
	term.WaitFor("Message to the lead")
	term.Type("mind the mobile app")
	term.Press("enter")
	term.WaitFor("Sent to the lead")
	first.release()
	s.api.WaitFor(t, "mind the mobile app")

	second.await(term)
	term.Press("p")
	term.WaitFor("You interrupted the work", "r go on")
	term.Press("r")
	term.WaitFor(askedForAnswers)
}

func TestWorkbenchRetriesOnceTheLoginWorks(t *testing.T) {
	var loggedIn atomic.Bool
	s := newShopRun(t, agenttest.Rule{Times: agenttest.Always, Answer: func(request agenttest.Request) agenttest.Rule {
		if loggedIn.Load() {
			return shop.Model{}.Rule().Answer(request)
		}
		return agenttest.Rule{Status: http.StatusUnauthorized}
	}})
	term := s.start(shop.Task)
	term.WaitFor("r tries again, ?outline goes on without the agent")
	loggedIn.Store(true)
	term.Press("r")
	term.WaitFor(askedForAnswers)
}

func TestWorkbenchOffersTheOutlineWhenLoggedOut(t *testing.T) {
	s := newShopRun(t)
	s.setenv("ANTHROPIC_API_KEY=")
	term := s.start(shop.Task)
	term.WaitFor("not logged in", "?outline goes on")
	term.Run("outline")
	term.WaitFor(askedToFinish, "api/router.go")
	quitWorkbench(t, term)

	s.setenv("ANTHROPIC_API_KEY=dummy-key")
	s.relaunch("finish the outline").WaitFor(askedForAnswers)
}
