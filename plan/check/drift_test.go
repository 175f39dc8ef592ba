package check

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ultraplan/plan/sys/repo/repotest"
	"ultraplan/plan/sys/text"
)

// lines makes a file with a line for each word.
func lines(words string) repotest.Files {
	return repotest.Files{"a.txt": strings.ReplaceAll(words, " ", "\n") + "\n"}
}

func TestDrift(t *testing.T) {
	for _, c := range []struct {
		before, after, cited, fixed string
		status                      Status
	}{
		{"a b c", "a b c d", "2", "2", OK},
		{"a b c", "a \tb c", "2", "2", OK},
		{"a b c", "x a b c", "2", "3", Moved},
		{"a b c", "c", "3", "1", Moved},
		{"a b c", "a x c", "2", "2", Changed},
		{"a b c d b", "a x c d b", "2", "2", Changed},
		{"a b c", "a", "3", "3", PastEnd},
		{"a b c", "b x y b", "2", "2", Changed},
		{"a } b c } d", "x y z a } b c } d", "5", "8", Moved},
		{"a b c d", "x a b c d", "2-3", "3-4", Moved},
		{"a b c d", "x a b y c d", "2–L3", "3–L5", Moved},
		{"a b c d", "a x c d", "1-3", "1-3", Changed},
		{"a b c d", "x a b", "2-3", "2-3", Changed},
		{"f{ \ta } g{ \tb }", "x f{ \tc \td } g{ \te }", "1-3", "2-5", Moved},
	} {
		dir, markdown := repotest.Folder(t, lines(c.before)), "See `a.txt:"+c.cited+"`"
		baseline := run(t, open(t, dir), markdown, Options{}).Baseline
		repotest.Write(t, dir, lines(c.after))
		report := run(t, open(t, dir), markdown, Options{Baseline: baseline})
		if fixed := apply(t, markdown, report.Renumber()...); report.References[0].Status != c.status || fixed != "See `a.txt:"+c.fixed+"`" {
			t.Errorf("%+v: %s, fixed to %s", c, digest(report), fixed)
		}
	}
}

func TestDriftStaysUntilTheReferenceChanges(t *testing.T) {
	dir := repotest.Folder(t, lines("a b password d"))
	r, baseline := open(t, dir), Baseline{}
	expect := func(markdown, want string) {
		t.Helper()
		report := run(t, r, markdown, Options{Baseline: baseline})
		if got, _, _ := strings.Cut(digest(report), " |"); strings.ReplaceAll(got, "a.txt=", "") != want {
			t.Fatalf("%q: got %s, want %s", markdown, got, want)
		}
		saved, _ := json.Marshal(report.Baseline)
		if baseline = (Baseline{}); json.Unmarshal(saved, &baseline) != nil || strings.Contains(string(saved), "password") {
			t.Fatalf("the baseline is %s", saved)
		}
	}
	expect("- a.txt:1\n- a.txt:2\n- Fix a.txt:3", "ok ok ok")
	repotest.Write(t, dir, lines("x a b y d"))
	expect("- a.txt:1\n- a.txt:2\n- Fix a.txt:3", "moved moved changed")
	expect("- a.txt:2\n- a.txt:1\n- Mend a.txt:3", "moved moved changed")
	expect("- a.txt:3\n- a.txt:2\n- Mend a.txt:3", "ok ok changed")
	expect("- a.txt:3\n- a.txt:2\n- Mend a.txt:4", "ok ok ok")
}

func TestACommittedPlanIsHeldToItsCommit(t *testing.T) {
	const markdown = "- a.txt:1\n- a.txt:2\n"
	files := lines("a b c")
	files["docs/plan.md"] = markdown
	dir := repotest.New(t, files)
	written := repotest.Git(t, dir, "rev-parse", "HEAD")
	repotest.Write(t, dir, lines("x a b c"))
	repotest.Commit(t, dir, "Shift the lines")
	report := run(t, open(t, dir), markdown, Options{PlanPath: "docs/plan.md"})
	fixed := apply(t, markdown, report.Renumber()...)
	if fixed != "- a.txt:2\n- a.txt:3\n" || report.Baseline.Commit != written {
		t.Fatalf("fixed to %q from %s", fixed, report.Baseline.Commit)
	}
	if again := run(t, open(t, dir), fixed, Options{PlanPath: "docs/plan.md"}); len(again.Findings) > 0 {
		t.Errorf("the fixed plan, not yet committed, has %+v", again.Findings)
	}
	if fresh := run(t, open(t, dir), markdown, Options{}).Baseline.Commit; fresh != repotest.Git(t, dir, "rev-parse", "HEAD") {
		t.Errorf("a new baseline has the commit %q", fresh)
	}
}

func TestRenumberingFollowsEveryUniqueLine(t *testing.T) {
	spellings := []string{"- `a.txt:%d`\n", "- a.txt:%d, in 2 steps\n", "- [é](a.txt#L%d)\n", "- line %d of `a.txt`\n"}
	dir := t.TempDir()
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		var before []string
		for i := range 30 {
			before = append(before, fmt.Sprint("line", i))
		}
		after := slices.Clone(before)
		for i := range 6 {
			after = slices.Insert(after, random.IntN(len(after)), fmt.Sprint("added", i))
			a, b := random.IntN(len(after)), random.IntN(len(after))
			after[a], after[b] = after[b], after[a]
		}
		after[random.IntN(len(after))] = "replaced"
		var markdown, want string
		for range 8 {
			line, spelling := 1+random.IntN(len(before)), spellings[random.IntN(len(spellings))]
			markdown += fmt.Sprintf(spelling, line)
			if i := slices.Index(after, before[line-1]); i >= 0 {
				line = i + 1
			}
			want += fmt.Sprintf(spelling, line)
		}
		repotest.Write(t, dir, lines(strings.Join(before, " ")))
		opts := Options{Baseline: run(t, open(t, dir), markdown, Options{}).Baseline}
		repotest.Write(t, dir, lines(strings.Join(after, " ")))
		if fixed := apply(t, markdown, run(t, open(t, dir), markdown, opts).Renumber()...); fixed != want {
			t.Fatalf("seed %d: got\n%swant\n%s", seed, fixed, want)
		}
		if again := run(t, open(t, dir), want, opts).Renumber(); len(again) > 0 {
			t.Fatalf("seed %d: a second fix makes %v", seed, again)
		}
	}
}

func FuzzFix(f *testing.F) {
	for _, seed := range []string{soundPlan, "\ufeff`a.txt:1-2, 3`\r\nalso `:2`, line 1 [a](a.txt#L2)", "`Sum` in `total.go:90` `~/x` `/` `../..` `@/` `**/*.{go,ts}`"} {
		f.Add([]byte(seed))
	}
	var trees [2]string
	for i, words := range []string{"a b c d", "x x x x x x x x x a b y c d"} {
		trees[i] = repotest.Folder(f, shop())
		repotest.Write(f, trees[i], lines(words))
	}
	number := regexp.MustCompile(`\d+`)
	f.Fuzz(func(t *testing.T, saved []byte) {
		file, err := text.Decode(saved)
		if err != nil || string(file.Apply()) != string(saved) {
			return // not a text file
		}
		opts := Options{Strict: true, Baseline: run(t, open(t, trees[0]), file.Text, Options{}).Baseline}
		data := file.Apply(run(t, open(t, trees[1]), file.Text, opts).Renumber()...)
		fixed, err := text.Decode(data)
		if err != nil || number.ReplaceAllString(fixed.Text, "0") != number.ReplaceAllString(file.Text, "0") {
			t.Fatalf("more than numbers changed: %q, %v", data, err)
		}
		if again := run(t, open(t, trees[1]), fixed.Text, opts).Renumber(); len(again) > 0 {
			t.Fatalf("a second fix of %q makes %v", data, again)
		}
	})
}
