package e2e

import (
	"strings"
	"testing"
)

func TestWhatIsTypedBehindAnEditorApprovesNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"stock.txt": "bread\n"})
	p.write(".ultraplan/plan.md", stockPlan("apples", "stock.txt"))
	// Like an editor with a window of its own, it leaves the terminal unread.
	p.write("../editor", "#!/bin/sh\necho editing; until test -e ../closed; do sleep 0.01; done\n")
	p.setenv("EDITOR=" + p.path("../editor"))
	term := p.relaunch("")
	term.WaitFor(askedForApproval)
	term.Press("e")
	term.WaitFor("editing")
	term.Type("okay")
	term.WaitFor("okay")
	p.write("../closed", "")
	term.WaitUntil("the screen is back", term.AltScreen)
	term.Press("?") // any earlier key is dealt with before this one
	term.WaitFor("What can be done now")
	term.Press("esc")
	term.WaitFor(askedForApproval)
	p.shows(p.ends(0, "status", "--json").stdout, `"approved": false`)
}

func TestACommitFromADetachedPlanHasTheVisitorsKeyAgent(t *testing.T) {
	anyAgentWillDo(t)
	s := newStall(t)
	second := s.stocks("apples", "stock.txt", s.project)
	s.approveApples()
	s.write(".git/hooks/pre-commit", "#!/bin/sh\necho \"$SSH_AUTH_SOCK,$GPG_TTY\" > ../login\n")
	visitor := *s.project
	visitor.env = append([]string{"SSH_AUTH_SOCK=" + s.path("../visiting")}, s.env...)
	s.setenv("SSH_AUTH_SOCK="+s.path("../gone"), "GPG_TTY="+s.path("../gone"))
	s.ends(0, "execute", "--yes", "--detach")
	term := visitor.start("--resume")
	term.WaitRow("[x]", "Describe them")
	close(second)
	term.WaitFor("2 of 2 steps done; verified", "K commit")
	term.Press("K")
	term.WaitFor("e edit message")
	term.Press("y")
	s.await("the commit", func() bool { return strings.Contains(s.git("log", "-1", "--stat"), "apples.txt") })
	if got, want := s.read("../login"), s.path("../visiting")+",\n"; got != want {
		t.Errorf("git had %q, want %q", got, want)
	}
}
