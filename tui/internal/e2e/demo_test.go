package e2e

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ultraplan/agent/agenttest"
	"ultraplan/tui/internal/demo/shop"
	"ultraplan/tui/internal/termtest"
)

func TestDemoSaysThatItIsScriptedAndCanBeResumed(t *testing.T) {
	t.Parallel()
	agenttest.Claude(t, agenttest.NewAPI(t)) // skips where the demo could not run
	dir := t.TempDir()
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", dir, "ultraplan/tui/internal/demo").CombinedOutput(); err != nil {
		t.Fatalf("build the demo: %v\n%s", err, out)
	}
	start := func(args ...string) *termtest.Terminal {
		cmd := exec.Command(filepath.Join(dir, "demo"), args...)
		cmd.Env = append(os.Environ(), "ULTRAPLAN_DEMO_BINARY="+binary, "TERM=xterm-256color")
		return termtest.Start(t, cmd, termtest.Options{Width: 200})
	}
	if term := start("-C", dir); term.Wait() != 1 {
		t.Errorf("the demo ran in a folder that is not its own:\n%s", term.Screen())
	}

	term := start("--quick")
	term.WaitFor("[scripted]", "Will more than one server run")
	_, sample, _ := strings.Cut(term.Raw(), "The sample repository: ")
	sample, _, _ = strings.Cut(sample, "\r")
	if filepath.Base(sample) != "shop" {
		t.Fatalf("the sample is said to be in %q", sample)
	}
	t.Cleanup(func() { os.RemoveAll(filepath.Dir(sample)) })
	term.Press("ctrl+c")
	term.WaitFor("The model was scripted", "go run ./tui/internal/demo -C "+sample)

	term = start("-C", sample, "--resume")
	term.WaitFor("[scripted]", "The lead has 1 question")
	term.Press("ctrl+c")
	term.Wait()
}

var pictures = flag.String("pictures", "", "a folder for the screens that the manual shows")

func savePicture(t *testing.T, term *termtest.Terminal, name string) {
	if *pictures != "" {
		must(t, os.WriteFile(filepath.Join(*pictures, name+".ansi"), []byte(term.Styled()), 0o644))
	}
}

// TestTheWalkThrough takes the steps of docs/walk-through.md, with the demo's model.
func TestTheWalkThrough(t *testing.T) {
	t.Parallel()
	if *pictures == "" {
		anyAgentWillDo(t)
	}
	p, api := newProject(t, shop.Files()), agenttest.NewAPI(t)
	user := agenttest.Claude(t, api).With("ULTRAPLAN_LABEL=scripted")
	user.AddBubblewrap()
	p.env = user.Env
	api.Add(shop.Model{Dir: p.dir, Cheats: true}.Rule())
	term := p.startIn(termtest.Options{Width: 110, Height: 30}, shop.Task)
	picture := func(name string, shows ...string) {
		term.WaitFor(shows...)
		savePicture(t, term, name)
	}
	picture("interview", askedForAnswers, "An IP address")
	answerTheInterview(term)
	term.WaitFor(askedToExplore)
	term.Press("enter")
	term.WaitFor(askedForApproval)
	term.Press("a")
	term.WaitFor("Approve revision")
	term.Press("y")
	picture("plan", "Changed since you approved", "PASS", "references checked")
	term.Press("a")
	picture("approval", "Approve revision", "approve and start")
	term.Press("y")

	term.WaitFor("4 of 4 steps done", "test-weakened", "1 unsent")
	term.Press("!")
	picture("weakened", `t.Skip("flaky")`, "test-weakened")
	term.Press("c")
	term.Type("Put this test back, and mend the cause")
	term.Press("enter", "S")
	term.WaitUntil("the test is back", func() bool {
		screen := term.Screen()
		return strings.Contains(screen, "verified, partly proved") && !strings.Contains(screen, "caveat")
	})
	term.Press("K")
	picture("commit", "Make 1 commit")
	term.Press("enter")
	term.WaitFor("Made 1 commit")
	quitWorkbench(t, term)
	if files := p.git("show", "--format=", "--name-only"); files != "README.md\napi/limit.go\napi/limit_test.go\napi/router.go\n" {
		t.Errorf("the commit holds:\n%s", files)
	}
	p.shows(p.git("show"), "withLimit(public)", "429 Too Many Requests")
}
