package execute

import (
	"errors"
	"fmt"

	"ultraplan/bundle"
	"ultraplan/plan/disk"
)

var errBundleChanged = errors.New("the bundle is no longer the one that you confirmed; review and confirm it, and execute again")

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

func aid(kind string, item bundle.Item) string {
	return fmt.Sprintf("%s (%s, %s): %s", item.Name, kind, item.SourceURL, item.Rationale)
}
