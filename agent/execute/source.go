package execute

import (
	"errors"
	"fmt"

	"ultraplan/agent"
	"ultraplan/bundle"
	"ultraplan/plan/sys/disk"
)

// ErrBundleChanged stops work under a bundle that is no longer the confirmed one.
var ErrBundleChanged = errors.New("the bundle is not confirmed as it stands; review and confirm it, and execute again")

// PlanChanged is an error of Job.Intact that is about the plan's own file.
type PlanChanged struct{ Err error }

func (p PlanChanged) Error() string { return p.Err.Error() }
func (p PlanChanged) Unwrap() error { return p.Err }

// ForBundle is the job of a confirmed bundle. The caller adds the journal, the meter and the agent.
func ForBundle(review *bundle.Review, userState disk.Folder, dir string) Job {
	// The hash is taken first, so that content that changes meanwhile does not pass for it.
	hash := review.Hash()
	b := review.Bundle()
	job := Job{
		Bundle: review.Folder(), State: userState, Dir: dir, Timeout: DefaultTimeout,
		Task: b.Task, Plan: b.PlanMarkdown, Outcome: b.ExpectedOutcome, Recommendations: b.PromptRecommendations,
		Watch: review.Files(), Sandbox: b.Sandbox, Runners: b.Runners, Memory: new(review.Memory()),
	}
	given, warnings := review.Grant()
	job.Grant, job.Warnings = agent.Grant{Rules: given.Rules, Servers: given.Servers, Skills: given.Skills}, warnings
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
	job.Intact = func() error {
		if review.Hash() != hash || !review.Confirmed() {
			return ErrBundleChanged
		}
		return nil
	}
	return job
}

func aid(kind string, item bundle.Item) string {
	return fmt.Sprintf("%s (%s, %s): %s", item.Name, kind, item.SourceURL, item.Rationale)
}
