package execute

import (
	"cmp"

	"ultraplan/plan/check"
	"ultraplan/plan/state"
)

// recordOrigin opens the execution of this plan in the journal, unless it is open.
// A revision goes on from the plan to which task_plan.md still belongs.
func (r *Run) recordOrigin() error {
	earlier := r.history.Origin
	if earlier != nil && earlier.Plan == r.planID() && earlier.Dir == r.job.Dir {
		return nil
	}
	report, err := check.Run(r.ctx, r.repo, r.job.Plan, check.Options{})
	if err != nil {
		return err
	}
	opened := state.ExecutionOpened{
		Plan: r.planID(), Dir: r.job.Dir, Steps: r.steps,
		Baseline: *cmp.Or(r.job.Baseline, &report.Baseline), Planned: report.Changes,
	}
	if earlier != nil && earlier.Plan == r.listedPlan() && earlier.Dir == r.job.Dir {
		opened.Tree, opened.Revised = earlier.Tree, true
		return r.record(opened)
	}
	tree, err := r.repo.Fingerprint(r.ctx)
	if err != nil {
		return err
	}
	opened.Tree = tree
	return r.record(opened)
}

// listedPlan is the ID of the plan to which task_plan.md belongs, or "".
func (r *Run) listedPlan() string {
	list, err := r.file().Read()
	if err != nil {
		return ""
	}
	return list.Front.Plan
}
