package check

import (
	"fmt"
	"strings"
	"testing"

	"ultraplan/plan/sys/repo/repotest"
)

const largeFiles = 100_000

// largePlan cites that many files: whole or by a suffix, and every tenth one misspelt.
func largePlan(references int) string {
	var out strings.Builder
	for i := range references {
		p := repotest.LargeFile(i * (largeFiles / references))
		switch {
		case i%20 == 0:
			p = strings.TrimSuffix(p, ".go") + "x.go"
		case i%10 == 0:
			p = strings.TrimSuffix(tail(p, 1), ".go") + "x.go"
		case i%3 != 0:
			p = tail(p, 2)
		}
		fmt.Fprintf(&out, "- Change the handler in `%s:%d` so that it returns early\n", p, 1+i%40)
	}
	return out.String()
}

// BenchmarkCheck holds 200 references, 20 of them missing, against git's own
// listing of the same 100,000 files, and then ten times as many against those.
func BenchmarkCheck(b *testing.B) {
	dir := repotest.Large(b, largeFiles)
	r := open(b, dir)
	checking := func(references int) func() {
		markdown := largePlan(references)
		return func() {
			if report := run(b, r, markdown, Options{}); len(report.References) != references || report.Count(Error) != references/10 {
				b.Fatal(report.Summary())
			}
		}
	}
	listing := func() { repotest.Git(b, dir, "ls-files", "-co", "--exclude-standard") }
	for b.Loop() {
		b.ReportMetric(repotest.Ratio(checking(200), listing), "x-ls-files")
		b.ReportMetric(repotest.Ratio(checking(2000), checking(200)), "x-for-10x-references")
	}
}
