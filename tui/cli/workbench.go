package cli

import (
	"context"

	"ultraplan/plan/flow"
)

func (a *app) workbench(ctx context.Context, options flow.Options, chosen choice, task flow.Task, opening *flow.Opening, fresh bool) error {
	options.Headless = true
	return a.planHeadless(ctx, options, flow.Opening{Task: &task}, false)
}
