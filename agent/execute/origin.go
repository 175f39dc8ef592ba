package execute

import (
	"cmp"
	"time"

	"ultraplan/plan/check"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/track"
)

// recordOrigin opens the execution of this plan in the journal, unless it is open.
// A revision goes on from the plan to which task_plan.md still belongs.
func (r *Run) recordOrigin() error {
	earlier := r.history.Origin
	if earlier != nil && earlier.Dir == r.job.Dir {
		if err := r.finishCutShort(); err != nil {
			return err
		}
	}
	if earlier != nil && earlier.Plan == r.planID() && earlier.Dir == r.job.Dir {
		return nil
	}
	report, err := check.Run(r.ctx, r.repo, r.job.Plan, check.Options{})
	if err != nil {
		return err
	}
	opened := state.ExecutionOpened{
		Plan: r.planID(), Dir: r.job.Dir, Steps: r.steps, Store: r.storeName, Own: r.ownPaths(),
		Baseline: *cmp.Or(r.job.Baseline, &report.Baseline), Planned: report.Changes,
	}
	opened.Revised = earlier != nil && earlier.Plan == r.listedPlan() && earlier.Dir == r.job.Dir
	if opened.Revised {
		return r.record(opened)
	}
	checkpoint.Prune(checkpoint.Shelf(r.job.State), r.storeName, time.Now())
	first, err := r.checkpoints.Record(r.ctx)
	if err != nil {
		return err
	}
	return r.record(opened, state.Checkpointed{Tree: first})
}

// listedPlan is the ID of the plan to which task_plan.md belongs, or "".
func (r *Run) listedPlan() string {
	list, err := r.file().Read()
	if err != nil {
		return ""
	}
	return list.Front.Plan
}

// ListedDir is the working directory that the task_plan.md in a folder names, or "".
func ListedDir(folder disk.Folder) string {
	file, _ := folder.ReadText(track.ListFile, text.MaxPlan) // without one, nothing is named
	return track.Parse(file.Text).Front.Directory
}
