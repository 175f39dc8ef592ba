package execute

import (
	"errors"
	"fmt"

	"ultraplan/agent"
	"ultraplan/agent/planning"
	"ultraplan/bundle"
	"ultraplan/plan/disk"
	"ultraplan/plan/store"
)

// lane is the name under which the workbench books a run's cost.
const lane = "executor"

var (
	errBundleChanged = errors.New("the bundle is not confirmed as it stands; review and confirm it, and execute again")
	errPlanChanged   = errors.New("plan.md is no longer the approved text; restore it, or approve it and execute again")
)

// ForBundle is the job of a confirmed bundle, with its tracking files in the
// bundle's folder. The caller adds the agent.
func ForBundle(review *bundle.Review, state disk.Folder, dir string) Job {
	// The hash is taken first, so that content that changes meanwhile does not pass for it.
	hash := review.Hash()
	b := review.Bundle()
	job := Job{
		Folder: review.Folder(), Bundle: review.Folder(), State: state, Dir: dir, Timeout: DefaultTimeout,
		Task: b.Task, Plan: b.PlanMarkdown, Outcome: b.ExpectedOutcome, Recommendations: b.PromptRecommendations,
		Watch: review.Files(),
	}
	job.Grant, job.Warnings = review.Grant()
	for _, skill := range b.Skills {
		if skill.Enabled {
			job.Aids = append(job.Aids, aid("skill", skill.Item))
		}
	}
	for _, tool := range b.Tools {
		if tool.Enabled {
			job.Aids = append(job.Aids, aid(tool.Kind, tool.Item))
		}
	}
	job.Hooks.Intact = func() error {
		if review.Hash() != hash || !review.Confirmed() {
			return errBundleChanged
		}
		return nil
	}
	return job
}

// ForPlan is the job of the workbench's approved plan and its confirmed bundle. It
// runs in the repository's root, and reports to the engine. The caller adds the agent.
func ForPlan(engine *planning.Engine, review *bundle.Review, state disk.Folder) (Job, error) {
	approved, err := engine.Handoff()
	if err != nil {
		return Job{}, err
	}
	in := engine.Snapshot().Repo
	plans := store.At(in.Root, disk.NewTrust(state))
	job := ForBundle(review, state, in.Root)
	if job.Plan != approved.Plan {
		return Job{}, errBundleChanged
	}
	job.Folder, job.Added, job.Watch = plans.Folder, in.Added, append(job.Watch, plans.Folder.Path(store.PlanFile))
	job.Answers, job.Decision, job.Baseline = approved.Answers, approved.Decision, &approved.Baseline
	bundleIntact := job.Hooks.Intact
	job.Hooks = Hooks{
		Intact: func() error {
			if file, err := plans.Plan(); err != nil || file.Text != approved.Plan {
				return errPlanChanged
			}
			return bundleIntact()
		},
		Begin:  engine.BeginExecution,
		Spend:  func(spent agent.Spent) { engine.Spend(lane, spent) },
		Finish: engine.FinishExecution,
		Replan: engine.Replan,
	}
	return job, nil
}

func aid(kind string, item bundle.Item) string {
	return fmt.Sprintf("%s (%s, %s): %s", item.Name, kind, item.SourceURL, item.Rationale)
}
