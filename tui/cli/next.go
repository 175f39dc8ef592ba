package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"ultraplan/agent/planning"
	"ultraplan/agent/workspace"
	"ultraplan/plan/state"
)

func newNextCommand(a *app) *cobra.Command {
	c := &planCommand{app: a, next: true}
	cmd := &cobra.Command{
		Use:   "next",
		Short: "Plan the next stage of a task that takes several plans",
		Long: `Plan the next stage of the task, against the code as it is now.

The stage before must be finished and committed, unless you give --fresh. Its plan is
archived, and its answers, findings and decisions carry over.`,
		Example: "  ultraplan next\n  ultraplan next --headless --json\n  ultraplan next --worktree",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return c.plan(cmd.Context(), nil) },
	}
	c.bind(cmd)
	return cmd
}

// nextStage is the opening of that stage, planned as the flags for a task say.
func (c *planCommand) nextStage(ctx context.Context, options workspace.Options, as planning.Task) (*workspace.Opening, error) {
	opening, err := options.NextStage(ctx, c.flags.fresh)
	if errors.Is(err, workspace.ErrUnfinished) {
		err = fmt.Errorf("%w, or add --fresh to go on regardless", err)
	}
	if err != nil {
		return nil, badInput(err)
	}
	opening.Task.Quick, opening.Task.Size = as.Quick, as.Size
	current, _ := workspace.Glance(ctx, options) // it has just been read
	inTheWay := current.Task != "" && current.Phase() != state.Done
	if inTheWay && !c.flags.fresh && c.flags.apart.worktree == "" {
		return nil, badInput(fmt.Errorf("there is an unfinished plan for %q; go on with it by 'ultraplan --resume', or add --worktree to plan the stage beside it, or --fresh to archive it", headline(current.Task)))
	}
	return &opening, nil
}
