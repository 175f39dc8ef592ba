package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"ultraplan/agent/workspace"
	"ultraplan/bundle"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/shell"
)

// This file finds what `execute` is to carry out, and has it confirmed.

// openForExecution opens the repository's plan or a bundle folder. The workbench's
// bundle counts only with its approved plan, even when it is named by its folder.
func (a *app) openForExecution(ctx context.Context, args []string, f executeFlags) (*workspace.Workspace, error) {
	root, folder, err := findBundle(args)
	if err != nil {
		return nil, err
	}
	if root != "" {
		options, err := a.executionOptions(ctx, root, f)
		if err != nil {
			return nil, err
		}
		if dir, err := repo.At(cmp.Or(f.cwd, root)); err != nil || dir.Root != options.Repo.Root {
			return nil, badInput(fmt.Errorf("this plan runs in its repository's root, %s; leave out --cwd", options.Repo.Root))
		}
		// A plan that is not approved stays where it is, and meets its error there.
		if now, _ := workspace.Look(ctx, options); f.apart.worktree != "" && now.Cleared() {
			if options, err = a.makeWorktree(ctx, options, &workspace.Opening{}, f.apart.name(), !options.Headless && !f.yes); err != nil {
				return nil, err
			}
		}
		return workspace.Open(ctx, options)
	}
	if f.apart != (apartFlags{}) {
		return nil, badInput(errors.New("--worktree and --detach are for a repository's plan, and not for a bundle folder; make one with 'ultraplan TASK'"))
	}
	opened, err := openBundle(folder)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("there is no plan or %s in %s; name a bundle's folder, or make a plan with 'ultraplan TASK'", bundle.File, folder.Path(""))
	}
	if err != nil {
		return nil, badInput(err)
	}
	dir, err := f.workingDirectory(folder.Path(""))
	if err != nil {
		return nil, badInput(err)
	}
	options, err := a.executionOptions(ctx, dir, f)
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
func (a *app) executionOptions(ctx context.Context, dir string, f executeFlags) (workspace.Options, error) {
	options, err := a.withAgents()
	if err != nil {
		return workspace.Options{}, err
	}
	if f.native && options.Agent == nil {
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
	if a.flags.Changed("budget") || a.flags.Changed("token-limit") {
		options.BoundLane = state.Executor
	}
	options.Headless = f.headless || f.json || !a.terminal()
	options.Prove = f.prove || f.strict
	if f.native && options.Sandbox == nil {
		options.Sandbox = new(false)
	}
	f.asksNobody, f.hasHeader = options.Headless, !options.Headless && !f.native
	return a.prepareAgent(ctx, options, f.agentFlags, state.Executor)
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
func (a *app) confirmForExecution(ctx context.Context, w *workspace.Workspace, f executeFlags) error {
	if err := w.OpenBundle(); err != nil {
		return err
	}
	now := w.Snapshot()
	if now.Bundle == nil {
		return errors.New("plan.md has just changed; approve it, and execute again")
	}
	// The code may have changed since the approval. Once the steps have begun, it is meant to.
	if report := now.Bundle.Checked; report != nil && !report.OK && !now.Executing {
		a.warnOf(short(w.Options().Store().PlanPath()), *report)
	}
	if now.Bundle.Confirmed {
		return nil
	}
	if now.Bundle.Notice != "" {
		a.warn("Note: %s.", now.Bundle.Notice)
	}
	// That --native has no sandbox is no choice for later runs.
	if !f.native {
		if err := w.Bundle().AdoptSandbox(); err != nil {
			return err
		}
	}
	summary := w.Bundle().Summarise()
	show := a.warn
	if f.yes {
		show = a.progress
	}
	show("Working directory: %s\n\n%s", text.Line(w.Options().Repo.Root), summary.Grants)
	if !f.yes && (f.json || !a.terminal()) {
		return badInput(errors.New("you have not confirmed this bundle, and there is no screen to ask on; if the above is right, add --yes"))
	}
	if !f.yes && !a.agrees(ctx, "Confirm this and execute the plan? [y/N] ") {
		return errors.New("nothing was executed; 'ultraplan review' changes what the bundle grants")
	}
	return w.Bundle().Confirm(summary.Hash)
}

func (a *app) agrees(ctx context.Context, question string) bool {
	shell.DropTyped(a.stdin) // only what is typed after the question answers it
	fmt.Fprint(a.stderr, question)
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.stdin).ReadString('\n') // the end of input is a no
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case said := <-answer:
		return said == "y" || said == "yes"
	case <-ctx.Done():
		return false
	}
}
