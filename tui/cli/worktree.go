package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"ultraplan/agent/workspace"
	"ultraplan/plan/sys/repo"
)

// apartFlags are for work apart from this checkout, or from this terminal.
type apartFlags struct {
	worktree string
	detach   bool
}

// namedByTask is the value of a bare --worktree.
const namedByTask = "auto"

func (f *apartFlags) bind(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.worktree, "worktree", "", "work in a new worktree, on the branch ultraplan/`NAME`")
	cmd.Flags().Lookup("worktree").NoOptDefVal = namedByTask
	cmd.Flags().BoolVar(&f.detach, "detach", false, "go on with no terminal, and wait at any question or approval")
}

// name is the worktree's, or "" for one from the task.
func (f apartFlags) name() string {
	if f.worktree == namedByTask {
		return ""
	}
	return f.worktree
}

// makeWorktree gives the options for an opening in a new worktree.
func (a *app) makeWorktree(ctx context.Context, from workspace.Options, opening *workspace.Opening, name string) (workspace.Options, error) {
	made, err := from.WorktreeFor(ctx, opening, name, func() {})
	if errors.Is(err, repo.ErrBranchTaken) {
		err = fmt.Errorf("%w; give another name with --worktree=NAME", err)
	}
	if err != nil {
		return from, badInput(err)
	}
	a.progress("The worktree is %s, on the branch %s.", made.Options.Repo.Root, made.Branched.Branch)
	for _, note := range made.Notes {
		a.warn("%s", note)
	}
	return made.Options, ctx.Err()
}
