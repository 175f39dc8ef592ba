package e2e

import (
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func (s stall) timesTold(words string) (n int) {
	for _, request := range s.api.Requests() {
		if strings.Contains(request.Tail, words) {
			n++
		}
	}
	return n
}

func (p *project) holder() int {
	pid, err := strconv.Atoi(p.read(".ultraplan/state/owner"))
	must(p.t, err)
	return pid
}

func TestAnExecutionOutlivesItsSSHLink(t *testing.T) {
	s := newStall(t)
	second := s.stocks("apples", "stock.txt", s.project)
	s.approveApples()
	host := newSSHHost(t, s.project)
	first := host.connect(binary + " execute --yes")
	first.WaitRow("[x]", "Describe them")
	first.Press("Z")
	first.WaitFor("the work goes on")
	first.cut()

	again := host.connect(binary)
	again.WaitFor("execute · working", "Opening it interrupts nothing")
	again.Press("enter")
	again.WaitRow("[x]", "Describe them")
	again.Resize(120, 30)
	again.WaitRow("┗" + strings.Repeat("━", 118) + "┛")
	again.cut()

	close(second)
	s.awaitNotice("2 of 2 steps done; verified")
	host.connect(binary).WaitFor("2 of 2 steps done; verified")
	if begun := s.timesTold("step 1 of 2") + s.timesTold("step 2 of 2"); begun != 2 {
		t.Errorf("two steps were begun %d times", begun)
	}
}

func TestADetachedRunSurvivesQuittingAndResumesAfterAKill(t *testing.T) {
	s := newStall(t)
	s.stocks("apples", "stock.txt", s.project)
	s.approveApples()
	term := s.startIn(smallest, "execute", "--yes")
	s.api.WaitFor(t, "step 2 of 2")
	term.WaitFor("Execute with claude")
	term.Press("q")
	term.WaitFor("leave it running")
	term.Press("Z")
	term.Wait()
	s.await("the step in the detached process", func() bool { return s.timesTold("step 2 of 2") == 2 })
	s.shows(s.ends(0, "status", "--json").stdout, `"running": true`)

	term = s.startIn(smallest, "--resume")
	term.WaitRow("[x]", "Describe them")
	must(t, syscall.Kill(s.holder(), syscall.SIGKILL))
	term.WaitFor("process has died", "execute · stopped")
	s.await("the end of its children", func() bool { return len(s.survivors()) == 1 })

	s.api.Replace()
	close(s.stocks("apples", "stock.txt", s.project))
	term.Press("enter")
	term.WaitFor("goes on at step 2")
	term.Press("x")
	term.WaitFor("2 of 2 steps done; verified")
	quitWorkbench(t, term)
}

func TestOpeningADetachedPlanDropsNoFlag(t *testing.T) {
	s := newStall(t)
	s.asksAbout("pears")
	s.ends(0, "--detach", "--token-limit", "900000", "Sell pears")
	detached := s.holder()
	lacking := s.start("--resume", "--budget", "2")
	lacking.WaitFor("without --budget 2", "900000")
	lacking.Press("y")
	lacking.WaitFor("that would drop --token-limit 900000")
	lacking.Kill()
	term := s.startIn(smallest, "--resume", "--budget", "2", "--sandbox", "--token-limit", "900000")
	term.WaitFor("without --budget 2 --sandbox")
	term.Press("y")
	term.WaitFor("Which kind?", "$2.00")
	if s.holder() == detached {
		t.Error("the detached process still has the plan")
	}
}

func TestTwoTerminalsGiveOneAnswer(t *testing.T) {
	anyAgentWillDo(t)
	s := newStall(t)
	s.asksAbout("pears")
	s.stocks("pears", "stock.txt", s.project)
	s.ends(0, "--detach", "Sell pears")
	one, other := s.start("--resume"), s.start("--resume")
	one.WaitFor("Which kind?")
	other.WaitFor("Which kind?")
	other.Press("j")
	one.Press("enter")
	other.Press("enter")
	one.WaitFor("Stock pears")
	other.WaitFor("Stock pears")
	if answers := strings.Count(s.read(".ultraplan/state/journal.jsonl"), `"answered"`); answers != 1 {
		t.Errorf("%d answers were recorded", answers)
	}
	s.await("the wait for approval", func() bool { return strings.Contains(s.ends(0, "status", "--json").stdout, `"waits": "approval"`) })
	s.shows(s.ends(0, "status", "--json").stdout, `"running": true`, `"waiting": true`)
	s.shows(s.ends(0, "-C", s.dir, "stop", filepath.Base(s.dir)).stderr, "Stopped “")
	one.WaitFor("process has stopped", "current")
	other.WaitFor("process has stopped", "current")
	s.stands("validate", false)
}
