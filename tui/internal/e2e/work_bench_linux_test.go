package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"ultraplan/agent/agenttest"
	"ultraplan/agent/process"
	"ultraplan/plan/sys/repo/repotest"
)

// cpuWithChildren is how long a process has run, with the children that have ended. The agent is not yet among those.
func cpuWithChildren(pid int) time.Duration {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	_, rest, _ := strings.Cut(string(stat), ") ")
	var ticks time.Duration
	for _, field := range strings.Fields(rest)[11:15] {
		var n time.Duration
		_, _ = fmt.Sscan(field, &n)
		ticks += n
	}
	return ticks * 10 * time.Millisecond
}

func cpuOf(b *testing.B, cmd *exec.Cmd) time.Duration {
	b.Helper()
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%v: %v\n%s", cmd.Args, err, out)
	}
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}

// BenchmarkWorkAmong100000Files gives our CPU time beside git's for the same kind of job.
func BenchmarkWorkAmong100000Files(b *testing.B) {
	const calls = 10
	api := agenttest.NewAPI(b)
	user := agenttest.Claude(b, api)
	p := &project{t: b, dir: repotest.Large(b, 100_000), env: user.Env, home: user.Home}
	p.git("config", "user.name", "The User")
	p.git("config", "user.email", "user@example.com")
	p.git("config", "gc.auto", "0")
	p.write(".git/info/exclude", ".ultraplan/\n")
	time.Sleep(2 * time.Second) // files as new as these would be read again at each look
	p.git("status")
	git := func(args ...string) time.Duration { return cpuOf(b, repotest.Command(p.dir, args...)) }
	least := func(measure func() time.Duration) float64 {
		return float64(slices.Min([]time.Duration{measure(), measure(), measure()}))
	}
	file := repotest.LargeFile(4711)
	plan := fmt.Sprintf("# Mark it\n\n## Context\nA mark.\n\n## Changes\n- **File**: `%s`\n\n## Implementation Sequence\n1. Mark `%[1]s`\n\n"+
		"## Edge Cases & Risks\n- None\n\n## Verification\n`grep -q mark %[1]s`\n", file)
	var pid atomic.Int64
	var marks []time.Duration
	api.Add(agenttest.Rule{Tool: "finish_step", Times: agenttest.Always, Answer: func(agenttest.Request) agenttest.Rule {
		marks = append(marks, cpuWithChildren(int(pid.Load())))
		call := stepDone
		switch n := len(marks); {
		case n == 1:
			call = agenttest.Call{Name: "Read", Input: fields{"file_path": p.path(file)}}
		case n <= 1+calls:
			call = agenttest.Call{Name: "Edit", Input: fields{"file_path": p.path(file), "old_string": "package filler", "new_string": "package filler // mark"}}
		case n <= 1+2*calls:
			call = agenttest.Call{Name: "Bash", Input: fields{"command": "echo hello"}}
		}
		return agenttest.Rule{Calls: []agenttest.Call{call}}
	}})
	for b.Loop() {
		status := least(func() time.Duration { return git("status") })
		p.ends(0, "--agent=none", "--fresh", "Mark it")
		p.write(".ultraplan/plan.md", plan)
		p.ends(0, "approve", "--agent=none")
		marks = nil
		run := p.command("execute", "--yes", "--no-sandbox")
		must(b, run.Start())
		pid.Store(int64(run.Process.Pid))
		must(b, run.Wait())
		b.ReportMetric(float64(marks[0])/status, "start/status")
		b.ReportMetric(float64(marks[1+calls]-marks[1])/calls/status, "edit/status")
		b.ReportMetric(float64(marks[1+2*calls]-marks[1+calls])/calls/status, "command/status")

		commit := least(func() time.Duration {
			defer p.git("reset", "--quiet", "HEAD~")
			return cpuOf(b, p.command("commit"))
		})
		commitAll := least(func() time.Duration {
			defer p.git("reset", "--quiet", "HEAD~")
			return git("commit", "-am", "Mark it")
		})
		undo := least(func() time.Duration {
			defer p.ends(0, "undo", "--redo", "--yes")
			return cpuOf(b, p.command("undo", "--all", "--yes"))
		})
		stash := least(func() time.Duration {
			defer p.git("stash", "pop")
			return git("stash")
		})
		b.ReportMetric(commit/commitAll, "commit/git")
		b.ReportMetric(undo/stash, "undo/stash")
		b.ReportMetric(status/1e6, "status-ms")
		b.ReportMetric(commitAll/1e6, "git-commit-ms")
		p.git("checkout", "--quiet", ".")
	}
}

// BenchmarkGuard gives the CPU time of a guard around a command that does nothing, beside that of the last release.
func BenchmarkGuard(b *testing.B) {
	lifeline, held, err := os.Pipe()
	must(b, err)
	defer held.Close()
	cost := func(program string) (sum time.Duration) {
		for range 50 {
			guard := exec.Command(program, process.GuardArgument, "", "/bin/true")
			guard.Env, guard.ExtraFiles = []string{}, []*os.File{lifeline}
			sum += cpuOf(b, guard)
		}
		return sum
	}
	for b.Loop() {
		b.ReportMetric(float64(cost(binary))/float64(cost(builtRelease(b, "aa96618"))), "x-release")
	}
}
