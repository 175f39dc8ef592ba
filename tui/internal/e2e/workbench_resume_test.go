//go:build unix

package e2e

import (
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"ultraplan/tui/internal/demo/shop"
	"ultraplan/tui/internal/termtest"
)

func TestWorkbenchLosesNothingToAKillInAnyPhase(t *testing.T) {
	s := newShopRun(t)
	scan, exploring, designing := s.holdAt("Nothing limits a caller yet"), s.holdAt("All state is in memory"), s.holdAt("A counter and a deadline")
	writing, reviewing, executing := s.holdAt("The check is right"), s.holdAt("The balancer is a client"), s.holdAt("Wrapping the public routes")

	term := s.start("--size", "medium", shop.Task)
	scan.await(term)
	term.Kill()

	term = s.relaunch("")
	answerUpToTheLimit(term)
	term.Type("about for")
	term.WaitFor("about for")
	term.Kill()

	term = s.relaunch("answer the pending questions")
	term.WaitFor("about for")
	term.Type("ty")
	sendAnswers(term)
	exploring.await(term)
	term.WaitFor("1 of 2 explorers at work")
	term.Kill()

	term = s.relaunch("")
	designing.await(term)
	term.Kill()
	s.shows(s.api.WaitFor(t, "# Your perspective").Tail, "A: A Retry-After header; A JSON error", "A: about forty", "builds the handler once", "builds every route")
	if finished, cut := s.timesSent("# Your mission\n\nFeature trace"), s.timesSent("# Your mission\n\nImpact"); finished != 1 || cut != 2 {
		t.Errorf("the finished lane ran %d times, and the one cut short %d", finished, cut)
	}

	term = s.relaunch("")
	writing.await(term)
	term.Kill()

	term = s.relaunch("")
	reviewing.await(term)
	term.Kill()

	term = s.relaunch("run the review")
	term.WaitFor(askedForApproval, "Fixed window for each client", "PASS")
	term.Press("m")
	term.Type("half a thoug")
	term.WaitFor("half a thoug")
	term.Kill()

	term = s.relaunch("")
	term.WaitFor("What should change?", "half a thoug")
	term.Type("ht")
	term.Press("enter")
	term.WaitFor(askedForApproval, "~ 1 changed")
	s.shows(s.planText(), "You asked: half a thought")
	approveOnScreen(term)
	term.WaitFor(askedToConfirm)
	term.Kill()
	s.wantUntouched()

	term = s.relaunch("")
	confirmAndStart(term)
	executing.await(term)
	term.Kill()

	term = s.relaunch("")
	term.WaitFor("1/4", "x goes on at step 2")
	term.Press("x")
	term.WaitFor("4 of 4 steps done; verified")
	s.shows(s.read("api/limit.go"), "window of a minute")
	if n := s.timesSent("Now do step 1"); n != 1 {
		t.Errorf("step 1 was given %d times", n)
	}
}

func TestWorkbenchKeepsAHalfTypedAnswerThroughAHangUp(t *testing.T) {
	s := newShopRun(t)
	term := s.start("--size", "simple", shop.Task)
	answerUpToTheLimit(term)
	term.Paste("forty by day,\nand by ni")
	term.WaitFor("and by ni")
	term.Signal(syscall.SIGHUP)
	term.Wait()

	term = s.relaunch("answer the pending questions")
	term.WaitFor("✓\u00a0Client", "✓\u00a0Refusal", "and by ni")
	term.Type("ght ten")
	sendAnswers(term)
	// The scan is in the request only if the conversation was resumed.
	s.shows(s.api.WaitFor(t, "A: forty by day,\nand by night ten").Body, "I will look at the routes")
	term.WaitFor(askedForApproval)
	if s.timesSent("# Your perspective") > 0 {
		t.Error("a simple task had a designer")
	}
}

func TestWorkbenchIsWatchedAndThenTakenOver(t *testing.T) {
	anyAgentWillDo(t)
	s := newShopRun(t)
	first := s.start(shop.Task)
	first.WaitFor(askedForAnswers)
	second := s.start()
	second.WaitFor("This plan is open in another terminal", "w watch", "enter take over")
	second.Press("w")
	second.WaitFor("You are watching", "Waiting for an answer")

	answerTheInterview(first)
	second.WaitFor("major: 3 explorers")
	second.Press("enter")
	second.WaitFor("you are only watching")
	second.Press("T")
	if code := first.Wait(); code != 0 || first.AltScreen() || !strings.Contains(first.Screen(), "took this plan over") {
		t.Errorf("the first ended with code %d, showing:\n%s", code, first.Screen())
	}
	second.WaitGone("You are watching")
	second.WaitFor(askedToExplore)
	if s.timesSent("# Your mission") > 0 {
		t.Error("the watcher started the explorers")
	}
}

func TestWorkbenchIsSuspendedAndBroughtBack(t *testing.T) {
	p := newShop(t)
	shell := exec.Command("bash", "--norc", "-i")
	p.setenv("PS1=ready> ", "HISTFILE=")
	shell.Dir, shell.Env = p.dir, p.env
	term := termtest.Start(t, shell, termtest.Options{})
	term.WaitFor("ready>")
	term.Type("ultraplan '" + shop.Task + "'\r")
	term.WaitFor(askedToFinish)
	term.Press("ctrl+z")
	term.WaitFor("Stopped", "ready>")
	if term.AltScreen() {
		t.Error("the shell was left on the alternate screen")
	}
	term.Type("fg\r")
	term.WaitFor(askedToFinish)
	term.Press("q")
	term.WaitFor("Saved in")
}
