package planning_test

import (
	"slices"
	"strings"
	"testing"

	"ultraplan/agent/planning"
	"ultraplan/plan/check"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/repo/repotest"
)

func (r *rig) changeRouter(old, now string) {
	r.t.Helper()
	const name = "api/router.go"
	repotest.Write(r.t, r.options.Repo.Root, repotest.Files{name: strings.Replace(repotest.SampleFiles()[name], old, now, 1)})
}

func withStatus(report check.Report, status check.Status) []check.Reference {
	return slices.DeleteFunc(slices.Clone(report.References), func(r check.Reference) bool { return r.Status != status })
}

func checked(s planning.Snapshot) bool { return s.Checked }

func TestWithNoScreenOnlyTheHandoffChecksAnUnchangedPlan(t *testing.T) {
	r := newRig(t)
	r.options.Headless = true
	r.begin()
	r.brief("simple")
	r.present(soundPlan)
	r.rests(state.Validate)
	r.until("the baseline", checked)
	must(t, r.approve(true))

	r.resume()
	for _, moved := range []int{0, 1} {
		handoff, err := r.Handoff()
		must(t, err)
		same(t, "moved references", len(withStatus(handoff.Report, check.Moved)), moved)
		r.changeRouter("package api\n", "package api\n\n")
	}
	same(t, "checked unasked", r.Snapshot().Checked, false)
}

func TestDriftIsShownUntilTheLeadHasFollowedIt(t *testing.T) {
	r := planned(t)
	r.until("the baseline", checked)
	r.changeRouter("func NewRouter()", "func NewRouter(limit int)")
	drifted := func(s planning.Snapshot) bool { return len(withStatus(s.Report, check.Changed)) > 0 }
	must(t, r.SendDrift(withStatus(r.until("the drift", drifted).Report, check.Changed)))
	r.lead = r.sent("The code has changed", "api/router.go:6")
	r.present(soundPlan)
	r.until("the new baseline", func(s planning.Snapshot) bool { return s.Idle && s.Checked && !drifted(s) })
}
