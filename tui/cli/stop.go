package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ultraplan/agent/workspace"
	"ultraplan/plan/store"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

type stopCommand struct{ *app }

func newStopCommand(a *app) *cobra.Command {
	c := &stopCommand{app: a}
	var all bool
	cmd := &cobra.Command{
		Use:   "stop [NAME]",
		Short: "End a plan's run, with or without a terminal",
		Long: `Have the process that runs a plan save it and exit. 'ultraplan' goes on from there.
NAME is a worktree's, as 'list' shows it. Without one, this checkout's plan is meant,
or else the only one that is running.`,
		Example: "  ultraplan stop\n  ultraplan stop rate-limit-the-public-api\n  ultraplan stop --all",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, names []string) error {
			return c.stop(cmd.Context(), strings.Join(names, ""), all)
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "stop every plan of the repository")
	return cmd
}

func (c *stopCommand) stop(ctx context.Context, name string, all bool) error {
	options, err := placedHere(workspace.Options{})
	if err != nil {
		return err
	}
	running := slices.DeleteFunc(workspace.NewBoard(options, nil).Entries(ctx), func(e workspace.Entry) bool { return e.PID == 0 })
	var names []string
	var meant []workspace.Entry
	for _, entry := range running {
		names = append(names, filepath.Base(entry.Top))
		implied := name == "" && (len(running) == 1 || entry.Root == options.Repo.Root)
		if all || implied || name == filepath.Base(entry.Top) {
			meant = append(meant, entry)
		}
	}
	switch {
	case len(running) == 0:
		c.progress("No plan of this repository is running.")
	case len(meant) == 0:
		return badInput(fmt.Errorf("plans are running in %s; name one, or give --all", text.Line(strings.Join(names, ", "))))
	}
	for _, entry := range meant {
		if err := store.At(entry.Root, options.Trust()).TakeOver(ctx); err != nil {
			return err
		}
		c.progress("Stopped “%s”. Everything was saved.", entry.Plan.Title)
	}
	return nil
}

// namesWorktree reports whether the repository at dir has a worktree of that name.
func namesWorktree(dir, name string) bool {
	r, err := repo.Open(cmp.Or(dir, "."))
	return err == nil && slices.ContainsFunc(r.Worktrees(), func(tree repo.Worktree) bool { return filepath.Base(tree.Top) == name })
}
