package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ultraplan/tui/internal/termtest"
)

// syntheticPlan has headings, prose, lists, tables and code, and no two sections alike.
func syntheticPlan(stamp string, size int) string {
	var plan strings.Builder
	fmt.Fprintf(&plan, "# Plan\n\nStamped %s today.\n\n", stamp)
	for n := 1; plan.Len() < size; n++ {
		plan.WriteString(strings.ReplaceAll(`## Part @

Section @ puts a limiter before the handlers, so that one client cannot starve the
others. It keeps its counts in memory, and **answers 429** once a bucket is empty.

- **File**: `+"`api/limit.go:4`"+` in part @
- **Change**: refuse request @ when the bucket is empty, and say when to try again
- **Reuses**: `+"`clientIP()` from `api/util.go:3`"+` in part @

| Route | Limit | Burst |
|---|---|---|
| /orders/@ | 10 | 20 |
| /users/@ | 5 | 10 |

`+"```go\nfunc allow@(ip string) bool {\n\treturn buckets[ip].Take() // one token\n}\n```\n\n", "@", fmt.Sprint(n)))
	}
	return plan.String()
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2].Microseconds()) / 1000
}

// timeViewer starts a viewer, and saves a change of one word under it in each of
// the two usual ways. It adds what each step took to times.
func timeViewer(p *project, size int, cmd *exec.Cmd, times map[string][]time.Duration) {
	var term *termtest.Terminal
	step := func(name, stamp string, act func()) {
		// Frames come on a clock. A person's saves do not keep step with it.
		<-time.After(100*time.Millisecond + rand.N(17*time.Millisecond))
		began := time.Now()
		act()
		term.WaitFor("Stamped "+stamp+" today", "Part 2")
		times[name] = append(times[name], time.Since(began))
	}
	p.write("plan.md", syntheticPlan("first", size))
	p.write("next", syntheticPlan("second", size))
	third := syntheticPlan("third", size)
	cmd.Dir, cmd.Env = p.dir, p.env
	step("first-frame", "first", func() { term = termtest.Start(p.t, cmd, termtest.Options{}) })
	step("save-by-rename", "second", func() { must(p.t, os.Rename(p.path("next"), p.path("plan.md"))) })
	step("save-in-place", "third", func() { p.write("plan.md", third) })
	term.Kill()
}

// BenchmarkViewAgainstWholeRender reports medians, and their ratios to those of a
// viewer that renders the whole file with glamour at every change.
func BenchmarkViewAgainstWholeRender(b *testing.B) {
	baseline := filepath.Join(b.TempDir(), "baseline")
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", baseline, "./testdata/baseline").CombinedOutput(); err != nil {
		b.Fatalf("build the baseline: %v\n%s", err, out)
	}
	for _, c := range []struct{ kilobytes, rounds int }{{6, 15}, {200, 5}} {
		b.Run(fmt.Sprintf("%dKB", c.kilobytes), func(b *testing.B) {
			p := newProject(b, limiterFiles())
			ours, theirs := map[string][]time.Duration{}, map[string][]time.Duration{}
			for range c.rounds * b.N {
				timeViewer(p, c.kilobytes<<10, p.command("view", "plan.md"), ours)
				timeViewer(p, c.kilobytes<<10, exec.Command(baseline, p.path("plan.md")), theirs)
			}
			for name := range ours {
				b.ReportMetric(median(ours[name]), name+"-ms")
				b.ReportMetric(median(theirs[name]), name+"-baseline-ms")
				b.ReportMetric(median(ours[name])/median(theirs[name]), name+"-ratio")
			}
		})
	}
}

// cursorRow is the number of the row that holds the cursor, or -1.
func cursorRow(term *termtest.Terminal) int {
	return slices.IndexFunc(strings.Split(term.Screen(), "\n"), func(row string) bool { return strings.Contains(row, "▸") })
}

// moveCursor goes down the first screen and up again, and reports the most bytes for one move.
func moveCursor(term *termtest.Terminal) (times []time.Duration, mostBytes int) {
	const steps = 18
	for _, key := range slices.Concat(slices.Repeat([]string{"j"}, steps), slices.Repeat([]string{"k"}, steps)) {
		row, written, began := cursorRow(term), len(term.Raw()), time.Now()
		term.Press(key)
		term.WaitUntil("the cursor moves", func() bool { now := cursorRow(term); return now != row && now >= 0 })
		times, mostBytes = append(times, time.Since(began)), max(mostBytes, len(term.Raw())-written)
	}
	return times, mostBytes
}

func viewSynthetic(t testing.TB, size int) *termtest.Terminal {
	p := newProject(t, limiterFiles())
	p.write("plan.md", syntheticPlan("once", size))
	term := p.start("view", "plan.md")
	term.WaitRow("✓", "api/limit.go:4 in part 1")
	term.WaitGone("Checking")
	return term
}

func TestViewCursorMoveWritesLittle(t *testing.T) {
	t.Parallel()
	if _, bytes := moveCursor(viewSynthetic(t, 6<<10)); bytes > 400 {
		t.Errorf("one move wrote %d bytes, want at most 400", bytes)
	}
}

// BenchmarkViewCursor reports what a move costs in a small and a large plan, and
// what an idle screen writes over two rounds of the watcher's poll.
func BenchmarkViewCursor(b *testing.B) {
	small, large := viewSynthetic(b, 6<<10), viewSynthetic(b, 200<<10)
	var times [2][]time.Duration
	mostBytes := 0
	for range 3 * b.N {
		for i, term := range []*termtest.Terminal{small, large} {
			moves, bytes := moveCursor(term)
			times[i], mostBytes = append(times[i], moves...), max(mostBytes, bytes)
		}
	}
	written := len(small.Raw()) + len(large.Raw())
	<-time.After(2500 * time.Millisecond)
	b.ReportMetric(float64(len(small.Raw())+len(large.Raw())-written), "idle-bytes")
	b.ReportMetric(float64(mostBytes), "most-bytes/move")
	b.ReportMetric(median(times[0]), "6KB-ms/move")
	b.ReportMetric(median(times[1]), "200KB-ms/move")
	b.ReportMetric(median(times[1])/median(times[0]), "200KB/6KB-ratio")
}

// BenchmarkViewHugePlans reports the slowest answer to a key, alone and in the
// workbench, while the plan is being saved over and over.
func BenchmarkViewHugePlans(b *testing.B) {
	for name, plan := range hugePlans() {
		b.Run(name, func(b *testing.B) {
			b.ReportMetric(slowestKey(b, plan, "view"), "view-slowest-key-ms")
			b.ReportMetric(slowestKey(b, plan, "--resume"), "workbench-slowest-key-ms")
		})
	}
}

func slowestKey(b *testing.B, plan string, args ...string) float64 {
	p := newFolder(b, map[string]string{ownPlanFile: "the start\n\n" + plan})
	term := p.start(args...)
	defer term.Kill()
	term.WaitRow("▸", "the start")
	var slowest time.Duration
	for n := range 10 * b.N {
		p.write("next", fmt.Sprintf("the start\n\n%d\n\n%s", n, plan))
		must(b, os.Rename(p.path("next"), p.path(ownPlanFile)))
		for _, step := range [][2]string{{"G", "the end"}, {"g", "the start"}} {
			began := time.Now()
			term.Press(step[0])
			term.WaitRow("▸", step[1])
			slowest = max(slowest, time.Since(began))
		}
	}
	return float64(slowest.Milliseconds())
}
