package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"ultraplan/agent/workspace"
	"ultraplan/plan/sys/repo"
	"ultraplan/tui/frame"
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

// makeWorktree gives the options for an opening in a new worktree. It offers the install command only if it may ask.
func (a *app) makeWorktree(ctx context.Context, from workspace.Options, opening *workspace.Opening, name string, asks bool) (workspace.Options, error) {
	made, err := from.WorktreeFor(ctx, opening, name, func() {})
	if errors.Is(err, repo.ErrBranchTaken) {
		err = fmt.Errorf("%w; give another name with --worktree=NAME", err)
	}
	if err != nil {
		return from, badInput(err)
	}
	root := made.Options.Repo.Root
	a.progress("The worktree is %s, on the branch %s.", root, made.Branched.Branch)
	for _, note := range made.Notes {
		a.warn("%s", note)
	}
	switch {
	case made.Install == "":
	case !asks:
		a.warn("Note: it has no dependencies yet; run '%s' there.", made.Install)
	case a.agrees(ctx, fmt.Sprintf("Run '%s' there first, as you and with the network? [y/N] ", made.Install)):
		defer frame.DropTyped(a.stdin)
		install := made.InstallCommand()
		install.Stdin, install.Stdout, install.Stderr = a.stdin, a.stderr, a.stderr
		if err := install.Run(); err != nil {
			a.warn("Note: %s failed (%v); run it yourself in %s.", made.Install, err, root)
		}
	}
	return made.Options, ctx.Err()
}
