package earlier

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ultraplan/plan/decide"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/repo/repotest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func find(t testing.TB, root string, opts Options) []Plan {
	t.Helper()
	r, err := repo.At(root)
	must(t, err)
	plans, err := Find(t.Context(), r, opts)
	must(t, err)
	return plans
}

func names(plans []Plan) (found []string) {
	for _, p := range plans {
		found = append(found, p.Name)
	}
	return found
}

func homeWith(t testing.TB, plans repotest.Files) string {
	home := repotest.Folder(t, nil)
	repotest.Write(t, filepath.Join(home, ".claude", "plans"), plans)
	return home
}

func TestEveryKindIsFoundAndNothingChanges(t *testing.T) {
	root := repotest.Sample(t)
	repotest.Write(t, root, repotest.Files{
		".ultraplan/plan.md":                        "# Implementation Plan: Current \x1b[2J\n\n## Context\nWhy.\n",
		".ultraplan/task_plan.md":                   "- [ ] belongs to the current plan\n",
		".ultraplan/archive/2026-01-02-old/plan.md": "# Old\n",
		".ultraplan/archive/stray.txt":              "",
		"api/task_plan.md":                          "\xef\xbb\xbf---\r\nstatus: completed\r\n---\r\n# Task: Listed\r\n- [x] a\r\n- [ ] b\r\n",
		"task_plan.md":                              "caf\xe9",
	})
	records := decide.NewStore(disk.At(root).Sub(".ultraplan/decisions"))
	for id, phase := range map[string]state.DecisionPhase{"dp-final": decide.Done, "dp-open": decide.Init, "dp-wb-own": decide.Done} {
		must(t, records.Save(decide.Session{SessionID: id, Problem: "Decided", Phase: phase}))
	}
	home := homeWith(t, repotest.Files{"calm-otter.md": "# Plan: Foreign\nEdit `api/router.go:6`.\n"})
	before := []map[string]string{repotest.Snapshot(t, home), repotest.Snapshot(t, root), repotest.Snapshot(t, root+"/.ultraplan")}

	plans := find(t, root, Options{Dir: root + "/api", Home: home})
	var got []string
	for _, p := range plans {
		got = append(got, fmt.Sprintf("%s|%s|%s|%s", p.Kind, p.Name, p.Title, p.Status))
	}
	slices.Sort(got[1:])
	want := []string{
		"current|plan.md|Current <U+001B>[2J|",
		"archived|2026-01-02-old|Old|",
		"claude|calm-otter.md|Foreign|",
		"decision|dp-final|Decided|finalized",
		"task_plan|task_plan.md|Listed|1/2 done",
		"task_plan|task_plan.md|task_plan.md|unreadable",
	}
	if !slices.Equal(got, want) || plans[0].Preview != "## Context\nWhy." {
		t.Errorf("got\n%s\nwith the preview %q", strings.Join(got, "\n"), plans[0].Preview)
	}
	for i, dir := range []string{home, root, root + "/.ultraplan"} {
		if !maps.Equal(before[i], repotest.Snapshot(t, dir)) {
			t.Errorf("%s changed", dir)
		}
	}
}

func journalOf(t *testing.T, events ...state.Event) string {
	lines := "{\"format\":1}\n"
	for _, event := range events {
		line, err := state.Record{Time: time.Now(), Event: event}.MarshalJSON()
		must(t, err)
		lines += string(line) + "\n"
	}
	return lines
}

func TestJournalsGiveTaskAndPhase(t *testing.T) {
	root := repotest.Folder(t, repotest.Files{
		".ultraplan/state/journal.jsonl":               journalOf(t, state.Started{Task: "Taken up\nwith details", DecisionID: "dp-taken"}),
		".ultraplan/archive/newer/plan.md":             "# From a later version\n",
		".ultraplan/archive/newer/state/journal.jsonl": "{\"format\":99}\n",
	})
	must(t, decide.NewStore(disk.At(root).Sub(".ultraplan/decisions")).Save(decide.Session{SessionID: "dp-taken", Phase: decide.Done}))
	plans := find(t, root, Options{})
	if len(plans) != 2 || plans[0].Title != "Taken up" || plans[0].Status != "interview" || plans[0].Age(time.Now().Add(3*time.Hour)) != "3 hours ago" {
		t.Fatalf("got %+v", plans)
	}
	if p := plans[1]; p.Title != "From a later version" || !strings.Contains(p.Problem, "format 99") {
		t.Errorf("got %+v", p)
	}
}

func TestWhatTiesAPlanToTheRepository(t *testing.T) {
	root := repotest.Sample(t)
	repotest.Git(t, root, "remote", "add", "origin", "git@example.com:team/corner-shop.git")
	related := repotest.Files{
		"directory.md": "---\ndirectory: " + root + "/api\n---\n# A\n",
		"project.md":   "---\nproject: Corner-Shop\ndirectory: /another/clone\n---\n# A\n",
		"absolute.md":  "Create " + root + "/new.go\n",
		"name.md":      "Speed up corner-shop.\n",
		"files.md":     "Edit api\\router.go and ./api/util.go:9, and create api/limit.go.\n",
	}
	all := repotest.Files{
		"elsewhere.md": "---\ndirectory: " + root + "-two\n---\nEdit api/router.go\n",
		"common.md":    "Edit README.md, main.go, go.mod and .gitignore\n",
		"mostly.md":    "Edit api/util.go, web/a.ts, web/b.ts and web/c.ts\n",
		"longer.md":    "Speed up corner-shopping and old-corner-shop.\n",
		"mention.md":   "As in corner-shop, edit web/a.ts, web/b.ts and web/c.ts\n",
		"binary.md":    "\x00 corner-shop",
		"record.jsonl": "corner-shop",
	}
	maps.Copy(all, related)
	got := names(find(t, root, Options{Home: homeWith(t, all)}))
	if got[0] != "directory.md" || got[len(got)-1] != "name.md" || !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(maps.Keys(related))) {
		t.Errorf("got %v", got)
	}
}

// crowd is plans of many projects. One in twenty is about the sample.
func crowd(count, lines int) repotest.Files {
	plans := repotest.Files{}
	for i := range count {
		file := repotest.LargeFile(i)
		if i%20 == 0 {
			file = "api/orders.go"
		}
		plans[fmt.Sprintf("plan-%d.md", i)] = fmt.Sprintf("# Plan: Limit the size of export %d\n\nEdit `%s:3`, `main.go` and `README.md`.\n", i, file) +
			strings.Repeat("- Keep the public behaviour as it is, and cover it with a test.\n", lines)
	}
	return plans
}

func TestTheRightPlanRanksFirstAmongThousands(t *testing.T) {
	root, plans := repotest.Sample(t), crowd(2000, 2)
	plans["right.md"] = "# Rate limiting for the API\nWrap `api/router.go:6`.\n"
	plans["other-project.md"] = "# Rate-limit the public API\nWrap `server/routes.py` and `server/limits.py`.\n"
	plans["stated.md"] = "---\ndirectory: " + root + "\n---\n# Move to Postgres\n- [ ] schema\n"
	home := homeWith(t, plans)
	old := time.Now().AddDate(0, -3, 0)
	must(t, os.Chtimes(filepath.Join(home, ".claude/plans/right.md"), old, old))
	for task, want := range map[string]string{"Rate-limit the public API": "right.md", "": "stated.md"} {
		if got := names(find(t, root, Options{Home: home, Task: task})); got[0] != want || len(got) != maxForeign || slices.Contains(got, "other-project.md") {
			t.Errorf("for %q: %v", task, got)
		}
	}
}

func TestOpenAndRecentWorkComesFirst(t *testing.T) {
	now := time.Now()
	plans := []Plan{
		{Path: "finished", Modified: now.AddDate(0, -2, 0), finished: true},
		{Path: "old", Modified: now.AddDate(0, -2, 0)},
		{Path: "recent", Modified: now},
		{Path: "current", Kind: Current, finished: true},
	}
	rank(plans, "", now)
	for i, want := range []string{"current", "recent", "old", "finished"} {
		if plans[i].Path != want {
			t.Errorf("place %d has %s, want %s", i, plans[i].Path, want)
		}
	}
}

func BenchmarkFindAmong2000(b *testing.B) {
	root, few, many := repotest.Sample(b), homeWith(b, crowd(200, 60)), homeWith(b, crowd(2000, 60))
	among := func(home string) func() {
		return func() { find(b, root, Options{Home: home, Task: "Rate-limit the public API"}) }
	}
	for b.Loop() {
		b.ReportMetric(repotest.Ratio(among(many), among(few)), "x-200-plans")
	}
}
