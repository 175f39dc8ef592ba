package workspace

import (
	"strings"
	"testing"

	"ultraplan/agent/fake"
	"ultraplan/agent/planning"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/repo/repotest"
)

func finishes(s *fake.Session) { _, _ = s.Host("finish_step", `{"status":"done"}`) }

// saysYes answers the approval dialog with its first key, and waits for any review.
func saysYes(t *testing.T, options Options, plan string, meanwhile func()) *Workspace {
	t.Helper()
	w := enter(t, options, Opening{Task: &planning.Task{Text: "Greet", Plan: plan}})
	now := must(w.Checked(t.Context()))
	preview := must(w.Preview(now))
	if options.Store().Bundle().Exists("bundle.json") {
		t.Error("the preview wrote a bundle")
	}
	meanwhile()
	ok(t, w.ApproveAndStart(now.Terms(), Waiver{Errors: true}, preview))
	until(t, w, "the end of the review", func() bool { return !w.Snapshot().ReviewWanted })
	return w
}

func TestOneYesStartsOnlyAfterAPass(t *testing.T) {
	reviewed := strings.Replace(greeting, "`a.txt:1`\n", "`a.txt:1`\n- **File**: `api/b.txt` (new)\n", 1)
	for verdict, starts := range map[string]bool{
		`{"verdict": "PASS"}`: true,
		`{"verdict": "PASS", "issues": ["the greeting is curt"]}`: true,
		`{"verdict": "PARTIAL", "unverified": ["who reads it"]}`:  false,
	} {
		options := newOptions(t)
		options.Agent = fake.Playing(func(s *fake.Session) { must(s.Host("report_verdict", verdict)) }, finishes)
		w := saysYes(t, options, reviewed, func() {})
		if len(w.Snapshot().Reviews) != 1 || bundleOfPlan(t, w).Confirmed != starts || (!starts && w.Snapshot().StartsWhenConfirmed) {
			t.Errorf("after %s: confirmed is not %v, with the reviews %v", verdict, starts, w.Snapshot().Reviews)
		}
		if !starts {
			confirm(t, w)
		}
		if now := runOf(t, w); (now.Busy() || !now.Untouched()) != starts {
			t.Errorf("after %s: the run is at %s", verdict, now.Stage)
		}
	}
}

func TestOneYesConfirmsNothingThatItDidNotShow(t *testing.T) {
	for name, c := range map[string]struct {
		plan  string
		files repotest.Files // that appear after the preview
	}{
		"a risk":        {plan: strings.Replace(greeting, "test -f a.txt", "npx -y some-checker", 1)},
		"further rules": {plan: greeting, files: repotest.Files{"go.mod": "module x\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			options := newOptions(t)
			options.Agent = fake.Playing(func(s *fake.Session) { <-s.Turn().Done() })
			w := saysYes(t, options, c.plan, func() { repotest.Write(t, options.Repo.Root, c.files) })
			if bundleOfPlan(t, w).Confirmed || w.Snapshot().Phase() != state.Bundle {
				t.Fatal("the bundle was confirmed")
			}
			confirm(t, w)
			until(t, w, "the first step, after the bundle's own confirmation", func() bool {
				run := w.Snapshot().Run
				return run != nil && !run.Untouched()
			})
			w.Execution().Pause()
			until(t, w, "the pause", func() bool { return !w.Snapshot().RunIsBusy() })
			if runOf(t, w).Busy() {
				t.Error("the yes started the run a second time")
			}
		})
	}
}
