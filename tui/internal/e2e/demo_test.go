package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ultraplan/agent/agenttest"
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
