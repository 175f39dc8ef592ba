package e2e

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"ultraplan/agent/agenttest"
	"ultraplan/tui/internal/termtest"
)

// confirmedByHand is a repository whose plan is ready for the user to carry out, and has been opened once.
func confirmedByHand(t testing.TB) *project {
	p := newProject(t, map[string]string{"stock.txt": "bread\n"})
	p.write(".ultraplan/plan.md", stockPlan("apples", "stock.txt"))
	p.setenv("ULTRAPLAN_AGENT=none", "ULTRAPLAN_SANDBOX=false")
	p.ends(0, "approve")
	p.ends(1, "execute", "--headless", "--yes")
	return p
}

// resumeOnSlowDisk opens the workbench with each fsync delayed: those of the given paths, or else all.
func (p *project) resumeOnSlowDisk(delay time.Duration, paths ...string) *termtest.Terminal {
	strace, err := exec.LookPath("strace")
	if err != nil {
		agenttest.Lacks(p.t, err)
	}
	args := []string{"-f", "--seccomp-bpf", "-o", p.path("../fsyncs"), "-e", "trace=fsync,fdatasync"}
	args = append(args, "-e", fmt.Sprintf("inject=fsync,fdatasync:delay_enter=%d", delay.Microseconds()))
	for _, path := range paths {
		args = append(args, "-P", p.path(path))
	}
	traced := *p
	traced.program = strace
	term := traced.start(append(args, binary, "--resume")...)
	term.WaitFor("do step 1 yourself")
	return term
}

func TestEveryTabAnswersWhileATickWaitsForTheDisk(t *testing.T) {
	t.Parallel()
	p := confirmedByHand(t)
	term := p.resumeOnSlowDisk(30*time.Minute, ".ultraplan")
	term.Press("space")
	term.WaitRow("[·]", "1.")
	term.WaitUntil("the tick is held in its fsync", func() bool { return strings.Contains(p.read("../fsyncs"), "fsync(") })

	term.Press("4")
	term.WaitFor("Bundle · ✓ confirmed")
	term.Press("6")
	term.WaitFor("[6 Changes]")
	term.Press("3", "c")
	term.Type("more pears")
	term.WaitFor("Comment on line", "more pears")
	term.Press("enter")
	term.WaitFor("» more pears")
	term.Press("5")
	term.WaitRow("[·]", "1.")

	p.killTraced(term)
}

// killTraced ends the program first. Once strace is gone it would go on writing, while its folder is being removed.
func (p *project) killTraced(term *termtest.Terminal) {
	must(p.t, syscall.Kill(p.holder(), syscall.SIGKILL))
	term.Kill()
	p.await("the end of the program", func() bool { return len(p.survivors()) == 0 })
}

// BenchmarkKeysOnASlowDisk times a key that gives a command, and the key after it, up to the second one's frame.
// Every fsync is delayed by a second, and in the baseline by a microsecond.
func BenchmarkKeysOnASlowDisk(b *testing.B) {
	for _, c := range []struct {
		name    string
		prepare func(*termtest.Terminal, int)
		key     string
	}{
		{"tick", func(term *termtest.Terminal, _ int) { term.Press("5") }, "space"},
		{"toggle", func(term *termtest.Terminal, _ int) { term.Press("4") }, "space"},
		{"comment", func(term *termtest.Terminal, round int) {
			term.Press("3", "c")
			term.Type(fmt.Sprint(" round_", round))
			term.WaitFor(fmt.Sprint("round_", round))
		}, "enter"},
	} {
		b.Run(c.name, func(b *testing.B) {
			delayed, plain := confirmedByHand(b), confirmedByHand(b)
			slow, quick := delayed.resumeOnSlowDisk(time.Second), plain.resumeOnSlowDisk(time.Microsecond)
			defer delayed.killTraced(slow)
			defer plain.killTraced(quick)
			times := map[*termtest.Terminal][]time.Duration{}
			for round := range 21 * b.N {
				for _, term := range []*termtest.Terminal{slow, quick} {
					c.prepare(term, round)
					<-time.After(100*time.Millisecond + rand.N(17*time.Millisecond))
					began := time.Now()
					term.Press(c.key, "?")
					term.WaitFor("What can be done now")
					times[term] = append(times[term], time.Since(began))
					term.Press("esc")
					term.WaitGone("What can be done now")
				}
			}
			b.ReportMetric(median(times[slow]), "ms")
			b.ReportMetric(median(times[quick]), "baseline-ms")
			b.ReportMetric(median(times[slow])/median(times[quick]), "ratio")
		})
	}
}
