package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"ultraplan/agent/workspace"
	"ultraplan/bundle"
	"ultraplan/plan/state"
	"ultraplan/plan/store"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/tui/bundlepane"
	"ultraplan/tui/frame"
)

// reviewFlags are the flags that `run` and `review` share.
type reviewFlags struct {
	agentFlags
	yes bool
}

func (f *reviewFlags) bind(cmd *cobra.Command) {
	f.agentFlags.bind(cmd, "the search")
	bindTimeout(cmd, "the search")
	cmd.Flags().BoolVar(&f.yes, "yes", false, "print the bundle and confirm it as it stands, without the review screen")
	cmd.Flags().Int("port", 0, "`N` is ignored, since no port is opened")
	cmd.Flags().Bool("no-browser", false, "ignored, since no browser is opened")
}

type reviewCommand struct{ *app }

func newReviewCommand(a *app) *cobra.Command {
	c := &reviewCommand{app: a}
	var flags reviewFlags
	cmd := &cobra.Command{
		Use:   "review [DIR]",
		Short: "Toggle a bundle's skills, tools and permissions, and confirm it",
		Long: `Open the bundle in DIR. With no DIR, it is the one in this folder, or the
workbench's, or the only one in ./ultra-plan/. The workbench's is first brought up
to date with its plan, which must be approved.

Each toggle is saved at once. With no terminal, the bundle and its risks are
printed, and --yes confirms it.`,
		Example: "  ultraplan review ultra-plan/add-a-health-check\n  ultraplan review ultra-plan/add-a-health-check --yes",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			options, err := c.withAgents()
			if err != nil {
				return err
			}
			opened, err := c.openForReview(cmd.Context(), args)
			if err != nil {
				return err
			}
			return c.reviewBundle(cmd.Context(), opened, options, flags)
		},
	}
	flags.bind(cmd)
	return cmd
}

func (c *reviewCommand) openForReview(ctx context.Context, args []string) (workspace.BundleFolder, error) {
	folder, err := reviewFolder(args)
	if err != nil {
		return workspace.BundleFolder{}, badInput(err)
	}
	root := workbenchRoot(folder)
	if root == "" && !folder.Exists(bundle.File) {
		root = plannedRoot(args)
	}
	if root != "" {
		return c.openPlannedBundle(ctx, root)
	}
	opened, err := openBundle(folder)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("there is no %s in %s; name a bundle's folder, or make one with 'ultraplan run TASK'", bundle.File, short(folder.Path("")))
	}
	return opened, badInput(err)
}

// openPlannedBundle makes or refreshes the bundle of the approved plan at root.
func (c *reviewCommand) openPlannedBundle(ctx context.Context, root string) (workspace.BundleFolder, error) {
	in, err := repo.At(root)
	if err != nil {
		return workspace.BundleFolder{}, err
	}
	options, err := placed(workspace.Options{Settings: c.settings, Headless: true}, in)
	if err != nil {
		return workspace.BundleFolder{}, err
	}
	return workspace.PlannedBundle(ctx, options)
}

// reviewFolder is the folder that was named, or else the one that is evidently meant.
func reviewFolder(args []string) (disk.Folder, error) {
	if len(args) == 1 {
		dir := args[0]
		if info, err := os.Stat(dir); err == nil && !info.IsDir() {
			if filepath.Base(dir) != bundle.File {
				return disk.Folder{}, fmt.Errorf("%s is a file; name the folder that holds %s", dir, bundle.File)
			}
			dir = filepath.Dir(dir)
		}
		return disk.At(dir), nil
	}
	dir := disk.At(".")
	in, err := here()
	if err != nil || dir.Exists(bundle.File) {
		return dir, err
	}
	if workbench := store.Untrusting(in.Root).Bundle(); workbench.Exists(bundle.File) {
		return workbench, nil
	}
	entries, err := dir.Sub(bundle.Home).List()
	var names []string
	for _, entry := range entries {
		if name := bundle.Home + "/" + entry.Name(); dir.Sub(name).Exists(bundle.File) {
			names = append(names, name)
		}
	}
	switch len(names) {
	case 0:
		return dir, err
	case 1:
		return dir.Sub(names[0]), nil
	}
	return dir, fmt.Errorf("there are %d bundles here; name one of %s", len(names), strings.Join(names, ", "))
}

// reviewBundle shows the review screen, or prints the bundle, and then says what comes next.
func (a *app) reviewBundle(ctx context.Context, opened workspace.BundleFolder, options workspace.Options, flags reviewFlags) error {
	options, err := placedHere(options)
	if err != nil {
		return err
	}
	ofWorkbench := workbenchRoot(opened.Folder) != ""
	onScreen := a.terminal() && !flags.yes
	if onScreen {
		options, _, err = a.answerProjectSettings(ctx, options, flags.agentFlags, state.Discovery)
		if err != nil {
			return err
		}
	}
	options.Headless = true
	w := workspace.OpenToReview(ctx, options, opened)
	if onScreen {
		host := &frame.Host{}
		pane := bundlepane.Alone(w.Context(), host, w, bundlepane.Options{PlanIsExport: ofWorkbench, AfterConfirm: host.Quit})
		err = a.show(ctx, host, frame.Alone("review", w.Snapshot().Bundle.Content.Task, pane))
	} else {
		err = a.printBundle(w, flags.yes)
	}
	a.endSearches(w)
	if err != nil {
		return err
	}
	confirmed, quoted := w.Snapshot().Bundle.Confirmed, pasteable(opened.Path(""))
	switch {
	case confirmed && ofWorkbench:
		a.printf("Confirmed. Carry it out with: ultraplan execute\n")
	case confirmed:
		a.printf("Confirmed. Carry it out with: ultraplan execute %s\n", quoted)
	case a.terminal():
		a.printf("Not confirmed; your toggles are kept. Go on with: ultraplan review %s\n", quoted)
	default:
		a.printf("Not confirmed. Confirm it with: ultraplan review %s --yes\n", quoted)
	}
	return nil
}

func (a *app) printBundle(w *workspace.Workspace, confirm bool) error {
	if notice := w.Snapshot().Bundle.Notice; notice != "" {
		a.warn("Note: %s.", notice)
	}
	summary := w.Bundle().Summarise()
	a.printf("%s%s\n", summary.Listing, summary.Grants)
	if confirm {
		return w.Bundle().Confirm(summary.Hash)
	}
	return nil
}
