package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"ultraplan/agent/agenttest"
	"ultraplan/plan/sys/repo/repotest"
)

// BenchmarkEachCommand takes a one-line change through a day's commands, with no agent. It gives the least wall
// time of each in three days, in milliseconds, beside that of git status.
func BenchmarkEachCommand(b *testing.B) {
	for _, files := range []int{100, 100_000} {
		b.Run(fmt.Sprint(files, "-files"), func(b *testing.B) {
			user := agenttest.NoAgent(b)
			p := &project{t: b, dir: repotest.Large(b, files), env: user.Env, home: user.Home}
			p.git("config", "gc.auto", "0")
			p.write(".git/info/exclude", ".ultraplan/\n")
			time.Sleep(2 * time.Second) // files as new as these would be read again at each look
			p.git("status")
			times := map[string][]time.Duration{}
			timed := func(name string, work func()) {
				began := time.Now()
				work()
				times[name] = append(times[name], time.Since(began))
			}
			for b.Loop() {
				for day := range 3 {
					timed("git-status", func() { p.git("status") })
					run := func(code int, name string, args ...string) { timed(name, func() { p.ends(code, args...) }) }
					commandsOfADay(p, repotest.LargeFile(day), run)
					timed("git-worktree-add", func() { p.git("worktree", "add", "--detach", p.dir+"-plain") })
					timed("git-worktree-remove", func() { p.git("worktree", "remove", p.dir+"-plain") })
					run(0, "worktree", "--agent=none", fmt.Sprint("--worktree=day", day), "Mark another")
					run(0, "finish", "finish", "--discard", "--yes")
				}
			}
			for name, all := range times {
				b.ReportMetric(float64(slices.Min(all).Milliseconds()), name+"-ms")
			}
		})
	}
}

func commandsOfADay(p *project, file string, run func(code int, name string, args ...string)) {
	command := func(args ...string) { run(0, args[0], args...) }
	run(0, "outline", "--agent=none", "--fresh", "Mark it")
	p.write(".ultraplan/plan.md", fmt.Sprintf("# Mark it\n\n## Context\nA mark.\n\n## Changes\n- **File**: `%s`\n\n"+
		"## Implementation Sequence\n1. Mark `%[1]s`\n\n## Edge Cases & Risks\n- None\n\n## Verification\n`grep -q mark %[1]s`\n", file))
	command("check")
	command("approve", "--agent=none")
	command("review", "--yes")
	run(1, "execute-opens", "execute", "--agent=none", "--yes")
	p.write(file, p.read(file)+"// mark\n")
	command("track", "--done", "1")
	run(0, "execute-verifies", "execute", "--agent=none", "--yes")
	command("status")
	command("list")
	command("diff")
	command("log")
	command("undo", "--all", "--yes")
	run(0, "redo", "undo", "--redo", "--yes")
	p.ends(0, "execute", "--agent=none", "--yes")
	command("commit")
	command("doctor")
}
