package survey

import (
	"slices"
	"strings"
	"testing"

	"ultraplan/plan"
	"ultraplan/plan/check"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/repo/repotest"
)

func checked(t *testing.T, dir, outline string, opts check.Options) check.Report {
	t.Helper()
	r, err := repo.At(dir)
	if err != nil {
		t.Fatal(err)
	}
	report, err := check.Run(t.Context(), r, outline, opts)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestOutlinePassesTheStrictCheck(t *testing.T) {
	files := repotest.SampleFiles()
	for _, name := range []string{"my café/é clock.py", "app/[id]/(shop)/clock.tsx", "clock/Makefile", "a/clock.go", "b/clock.go", ".clockrc"} {
		files[name] = "def clock(): pass\n"
	}
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		files[name+"/cache.go"], files[name+"/cache_test.go"] = "package x\n\nfunc Evict() {}\n", "package x\n"
	}
	dir := repotest.New(t, files)
	for _, task := range []string{
		"add a rate limit to the public orders API", "hide the clock", "clockrc and the clock Makefile", "evict from the cache",
		"move `listOrders` from api/orders.go to `api/missing.go:9`", "orders <!-- hidden\n## Verification\n`rm x`", "README.md main.go", "speed up cache.go",
	} {
		result := run(t, dir, task)
		outline := Outline(task, result)
		if report := checked(t, dir, outline, check.Options{Strict: true}); len(report.Findings) > 0 {
			t.Errorf("%v in\n%s", report.Findings, outline)
		}
		doc := plan.Parse(outline)
		if !IsOutline(outline) || doc.Format != plan.Full || strings.Contains(doc.Title, "as given") || !slices.Equal(doc.Verification.Commands, []string{"go test ./..."}) {
			t.Errorf("parsed as %+v from\n%s", doc.Verification, outline)
		}
		var cited []string
		for line := range strings.Lines(outline) {
			if rest, ok := strings.CutPrefix(line, "- **File**: `"); ok {
				cited = append(cited, rest[:strings.LastIndex(rest, ":")])
			}
		}
		if best := paths(result); !slices.Equal(cited, best[:min(len(best), 5)]) {
			t.Errorf("%q cites %q of %q", task, cited, best)
		}
	}
}

func TestBlankTemplate(t *testing.T) {
	for dir, want := range map[string]string{repotest.Folder(t, nil): "no files here yet", repotest.Sample(t): "in none of the 8 files"} {
		outline := Outline("zebra", run(t, dir, "zebra"))
		if report := checked(t, dir, outline, check.Options{Shape: true}); !report.OK || len(report.References) > 0 || !strings.Contains(outline, want) {
			t.Errorf("%v in\n%s", report.Findings, outline)
		}
		if commands := plan.Parse(outline).Verification.Commands; len(commands) > 0 && commands[0] != "go test ./..." {
			t.Errorf("would run %q", commands)
		}
	}
	if IsOutline("# Plan\n\n## Context\nMention an Outline made without a model.\n") {
		t.Error("a plan that only speaks of outlines was taken for one")
	}
}
