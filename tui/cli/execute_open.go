package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"ultraplan/agent/workspace"
	"ultraplan/bundle"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// This file finds what `execute` is to carry out, and has it confirmed.

// openForExecution opens the repository's plan or a bundle folder. The workbench's
// bundle counts only with its approved plan, even when it is named by its folder.
func (c *executeCommand) openForExecution(ctx context.Context, args []string) (*workspace.Workspace, error) {
	root, folder, err := findBundle(args)
	if err != nil {
		return nil, err
	}
	if root != "" {
		options, err := c.executionOptions(ctx, root)
		if err != nil {
			return nil, err
		}
		if dir, err := repo.At(cmp.Or(c.flags.cwd, root)); err != nil || dir.Root != options.Repo.Root {
			return nil, badInput(fmt.Errorf("this plan runs in its repository's root, %s; leave out --cwd", options.Repo.Root))
		}
		// A plan that is not approved stays where it is, and meets its error there.
		if now, _ := workspace.Glance(ctx, options); c.flags.apart.worktree != "" && now.Cleared() {
			if options, err = c.makeWorktree(ctx, options, &workspace.Opening{}, c.flags.apart.name()); err != nil {
				return nil, err
			}
		}
		return workspace.Open(ctx, options)
	}
	if c.flags.apart != (apartFlags{}) {
		return nil, badInput(errors.New("--worktree and --detach are for a repository's plan, and not for a bundle folder; make one with 'ultraplan TASK'"))
	}
	opened, err := openBundle(folder)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("there is no plan or %s in %s; name a bundle's folder, or make a plan with 'ultraplan TASK'", bundle.File, folder.Path(""))
	}
	if err != nil {
		return nil, badInput(err)
	}
	dir, err := c.flags.workingDirectory(folder.Path(""))
	if err != nil {
		return nil, badInput(err)
	}
	options, err := c.executionOptions(ctx, dir)
	if err != nil {
		return nil, err
	}
	return workspace.OpenToExecute(ctx, options, opened)
}

// findBundle gives the root of the repository whose plan args mean, or else a bundle folder.
func findBundle(args []string) (root string, folder disk.Folder, err error) {
	if root := plannedRoot(args); root != "" {
		return root, disk.Folder{}, nil
	}
	folder, err = reviewFolder(args)
	if err != nil {
		return "", folder, badInput(err)
	}
	return workbenchRoot(folder), folder, nil
}

func openBundle(folder disk.Folder) (workspace.BundleFolder, error) {
	userState, err := disk.UserState()
	if err != nil {
		return workspace.BundleFolder{}, err
	}
	return workspace.ReadBundle(folder, disk.NewTrust(userState))
}

// executionOptions are those for work in dir.
func (c *executeCommand) executionOptions(ctx context.Context, dir string) (workspace.Options, error) {
	options, err := c.withAgents()
	if err != nil {
		return workspace.Options{}, err
	}
	if c.flags.native && options.Agent == nil {
		return workspace.Options{}, badInput(errors.New("--native needs an agent; install one, or leave the flag out"))
	}
	in, err := repo.At(dir)
	if err != nil {
		return workspace.Options{}, err
	}
	options, err = placed(options, in)
	if err != nil {
		return options, err
	}
	// The settings bound the whole plan, as they do on its screen.
	if c.flagSet.Changed("budget") || c.flagSet.Changed("token-limit") {
		options.BoundLane = state.Executor
	}
	options.Headless = c.flags.headless || c.flags.json || !c.terminal()
	options.Prove = c.flags.prove || c.flags.strict
	if c.flags.native && options.Sandbox == nil {
		options.Sandbox = new(false)
	}
	c.flags.asksNobody, c.flags.hasHeader = options.Headless, !options.Headless && !c.flags.native
	c.flags.opening = &workspace.Opening{}
	return c.prepareAgent(ctx, options, c.flags.agentFlags, state.Executor)
}

func (f executeFlags) workingDirectory(folder string) (string, error) {
	folder, err := filepath.EvalSymlinks(folder)
	if err != nil || f.cwd == "" {
		return folder, err
	}
	dir, err := realPath(f.cwd)
	if info, statErr := os.Stat(dir); err != nil || statErr != nil || !info.IsDir() {
		return "", fmt.Errorf("--cwd %s is not a folder; name one that exists", f.cwd)
	}
	if _, inside := disk.Within(folder, dir); !inside && !f.external {
		return "", fmt.Errorf("--cwd %s is outside the bundle folder; add --allow-external-cwd to work there", dir)
	}
	return dir, nil
}

// confirmForExecution asks only about content that this user has not confirmed.
func (c *executeCommand) confirmForExecution(ctx context.Context, w *workspace.Workspace) error {
	if err := w.OpenBundle(); err != nil {
		return err
	}
	now := w.Snapshot()
	if now.Bundle == nil {
		return errors.New("plan.md has just changed; approve it, and execute again")
	}
	// The code may have changed since the approval. Once the steps have begun, it is meant to.
	if report := now.Bundle.Checked; report != nil && !report.OK && !now.Executing {
		c.warnOf(short(w.Options().Store().PlanPath()), *report)
	}
	if now.Bundle.Confirmed {
		return nil
	}
	if now.Bundle.Notice != "" {
		c.warn("Note: %s.", now.Bundle.Notice)
	}
	// That --native has no sandbox is no choice for later runs.
	if !c.flags.native {
		if err := w.Bundle().AdoptSandbox(); err != nil {
			return err
		}
	}
	summary := w.Bundle().Summarise()
	show := c.warn
	if c.flags.yes {
		show = c.progress
	}
	show("Working directory: %s\n\n%s", text.Line(w.Options().Repo.Root), summary.Grants)
	if !c.flags.yes && (c.flags.json || !c.terminal()) {
		return badInput(errors.New("you have not confirmed this bundle, and there is no screen to ask on; if the above is right, add --yes"))
	}
	if !c.flags.yes && !c.agrees(ctx, "Confirm this and execute the plan? [y/N] ") {
		return errors.New("nothing was executed; 'ultraplan review' changes what the bundle grants")
	}
	return w.Bundle().Confirm(summary.Hash)
}
