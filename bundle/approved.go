package bundle

import (
	"ultraplan/agent/planning"
	"ultraplan/plan/store"
)

// ForApproved is ForPlan for an engine's plan, which must be approved as it stands.
func ForApproved(engine *planning.Engine, plans store.Store) (*Review, error) {
	approved, err := engine.Handoff()
	if err != nil {
		return nil, err
	}
	return ForPlan(plans.Bundle(), plans.Trust, engine.Snapshot().Repo, Planned{
		Task: approved.Task, Markdown: approved.Plan, Changes: approved.Changes,
		Constraints: approved.Constraints, Assumptions: approved.Assumptions, SuccessCriteria: approved.SuccessCriteria,
	})
}
