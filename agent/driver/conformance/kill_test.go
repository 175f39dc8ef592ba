package conformance

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"ultraplan/agent"
	"ultraplan/agent/driver"
)

// victimVariable makes this test binary a host that waits to be killed.
const victimVariable = "CONFORMANCE_VICTIM"

// startFailed begins the line that the victim prints in place of its session's ID.
const startFailed = "the start failed:"

func executing(dir string) agent.Spec {
	return agent.Spec{Mode: agent.Execute, Dir: dir, Grant: agent.Grant{
		Rules: agent.Rules{Allow: []string{"Bash"}},
		Judge: func(context.Context, agent.Call) agent.Verdict { return agent.Verdict{Allow: true} },
	}}
}

func victim(name string) {
	a := driver.All(os.Environ())[slices.Index(driver.Names(), name)]
	dir, _ := os.Getwd()
	session, err := a.Start(context.Background(), executing(dir))
	if err == nil {
		err = session.Send("remember the walrus")
	}
	if err != nil {
		fmt.Println(startFailed, err)
		os.Exit(1)
	}
	fmt.Println(session.ID())
	for event := range session.Events() {
		fmt.Fprintf(os.Stderr, "%+v\n", event)
	}
	os.Exit(1)
}

// processesOf lists the processes that have a user's HOME, by their command lines.
func processesOf(t *testing.T, home string) (found []string) {
	listing, err := exec.Command("ps", "axeww", "-o", "command").Output()
	must(t, err)
	for line := range strings.Lines(string(listing)) {
		if strings.Contains(line, "HOME="+home) {
			found = append(found, line)
		}
	}
	return found
}

func TestKillAndResume(t *testing.T) {
	eachAgent(t, func(t *testing.T, b bench) {
		dir := folder(t, nil)
		// The command ignores SIGTERM, as does the child that it leaves behind.
		b.api.Add(
			rule{When: "walrus", Calls: []call{bash("echo tusk$((6*7))")}},
			rule{When: "tusk42", Calls: []call{bash("trap '' TERM HUP; sleep 600 & touch started; wait"), bash("touch after")}},
		)
		self, err := os.Executable()
		must(t, err)
		host := exec.Command(self)
		host.Dir, host.Env = dir, b.With(victimVariable+"="+b.Name).Env
		output, err := host.StdoutPipe()
		must(t, err)
		must(t, host.Start())
		t.Cleanup(func() { _ = host.Process.Kill() })
		id, err := bufio.NewReader(output).ReadString('\n')
		if err != nil || strings.HasPrefix(id, startFailed) {
			t.Fatal(id, err)
		}
		eventually(t, "the command started", func() bool { _, err := os.Stat(dir + "/started"); return err == nil })
		if running := processesOf(t, b.Home); len(running) < 4 {
			t.Fatalf("too few processes are seen: %v", running)
		}

		must(t, host.Process.Kill())
		_ = host.Wait()
		eventually(t, "every process ended", func() bool { return len(processesOf(t, b.Home)) == 0 })
		if _, err := os.Stat(dir + "/after"); err == nil {
			t.Error("a tool ran after the host was killed")
		}

		spec := executing(dir)
		spec.Resume = strings.TrimSpace(id)
		a := b.Agent()
		s := b.start(t, a, spec)
		if got := s.send("go on").turn(); !s.Resumed() || got.Failure != nil || len(got.started) > 0 {
			t.Errorf("resumed %v, got %+v", s.Resumed(), got)
		}
		holds(t, b.api.WaitFor(t, "go on").Body, "walrus", "tusk42")
		a.Close()
		if left := processesOf(t, b.Home); len(left) > 0 {
			t.Errorf("left after Close: %v", left)
		}
	})
}
