package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ultraplan/bundle"
	"ultraplan/bundle/execute"
	"ultraplan/plan/disk"
	"ultraplan/plan/repo"
	"ultraplan/plan/text"
	"ultraplan/tui/progress"
	"ultraplan/tui/shell"
)

type executeFlags struct {
	agentFlags
	headless, yes, native, json bool
	verifyFirst, external       bool
	cwd                         string
	timeout                     timeoutFlag
}

func (a *app) executeCommand() *cobra.Command {
	var f executeFlags
	cmd := &cobra.Command{
		Use:   "execute [DIR]",
		Short: "Carry out the approved plan, or a bundle, step by step, and verify it",
		Long: `Carry out the approved plan of this repository, or the bundle in DIR.

Work goes on from the first open box in task_plan.md. The program runs the plan's
verification itself and writes report.md. The exit code is 1 if a step is
unfinished or the verification failed.`,
		Example: "  ultraplan execute\n  ultraplan execute ultra-plan/add-a-health-check --cwd . --allow-external-cwd\n  ultraplan execute --headless --yes",
		Args:    cobra.MaximumNArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.execute(cmd.Context(), args, f) },
	}
	f.bind(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.headless, "headless", false, "run without the screen, refusing what no rule allows (needs --yes)")
	flags.BoolVar(&f.yes, "yes", false, "confirm the bundle as it stands, and start without asking")
	flags.BoolVar(&f.json, "json", false, "run without the screen, and print the result as JSON")
	flags.BoolVar(&f.native, "native", false, "hand the terminal to the agent's own interface")
	flags.BoolVar(&f.verifyFirst, "verify-first", false, "also run the verification before the first step")
	flags.StringVar(&f.cwd, "cwd", "", "`DIR` in which a bundle's agent works (default: the bundle folder)")
	flags.BoolVar(&f.external, "allow-external-cwd", false, "let --cwd lie outside the bundle folder")
	f.timeout.bind(cmd, "the agent's work, and on each verification command")
	return cmd
}

func (a *app) execute(ctx context.Context, args []string, f executeFlags) error {
	timeout, err := f.check(a.terminal())
	if err != nil {
		return badInput(err)
	}
	chosen, err := a.choose(f.agentFlags)
	if err != nil {
		return err
	}
	if f.native && chosen.agent == nil {
		return badInput(errors.New("--native needs an agent; install claude or opencode, or leave the flag out"))
	}
	job, release, err := a.findJob(ctx, args, f, chosen)
	if err != nil {
		return err
	}
	defer release()
	job.Agent, job.Model, job.PassEnv, job.Timeout = chosen.agent, chosen.models.Executor, chosen.passEnv, timeout
	in, err := repo.Open(job.Dir)
	if err == nil {
		job.Access, err = chosen.access(in)
	}
	if err != nil {
		return err
	}
	job.Headless = f.headless || f.json || !a.terminal()
	run, err := execute.Open(ctx, job)
	if err != nil {
		return err
	}
	switch {
	case f.native:
		defer run.Close()
		return a.executeNative(ctx, job, run)
	case job.Headless:
		return a.executeHeadless(ctx, job, run, f)
	}
	return a.executeOnScreen(ctx, job, run, f)
}

// check finds the flags that cannot work together, and returns the time limit.
func (f executeFlags) check(terminal bool) (time.Duration, error) {
	switch {
	case f.headless && !f.yes:
		return 0, errors.New("--headless needs --yes, since nobody is there to confirm the bundle")
	case f.native && (f.headless || f.json || !terminal):
		return 0, errors.New("--native needs a terminal, and works with neither --headless nor --json")
	}
	return f.timeout.limit()
}

// findJob gives a job whose bundle is confirmed. The workbench's bundle counts
// only with its approved plan, even when it is named by its folder.
func (a *app) findJob(ctx context.Context, args []string, f executeFlags, chosen choice) (job execute.Job, release func(), err error) {
	if root := plannedRoot(args); root != "" {
		return a.workbenchJob(ctx, root, f, chosen)
	}
	folder, err := reviewFolder(args)
	if err != nil {
		return job, nil, badInput(err)
	}
	if root := workbenchRoot(folder); root != "" {
		return a.workbenchJob(ctx, root, f, chosen)
	}
	job, err = a.bundleJob(ctx, folder, f, chosen)
	return job, func() {}, err
}

func (a *app) bundleJob(ctx context.Context, folder disk.Folder, f executeFlags, chosen choice) (execute.Job, error) {
	state, err := disk.UserState()
	if err != nil {
		return execute.Job{}, err
	}
	opened, err := bundle.Open(folder, disk.NewTrust(state))
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("there is no plan or %s in %s; name a bundle's folder, or make a plan with 'ultraplan TASK'", bundle.File, folder.Path(""))
	}
	if err != nil {
		return execute.Job{}, badInput(err)
	}
	dir, err := f.workingDirectory(folder.Path(""))
	if err != nil {
		return execute.Job{}, badInput(err)
	}
	if err := a.confirmForExecution(ctx, opened, dir, f, chosen); err != nil {
		return execute.Job{}, err
	}
	return execute.ForBundle(opened, state, dir), nil
}

func (f executeFlags) workingDirectory(home string) (string, error) {
	home, err := filepath.EvalSymlinks(home)
	if err != nil || f.cwd == "" {
		return home, err
	}
	dir, err := realPath(f.cwd)
	if info, statErr := os.Stat(dir); err != nil || statErr != nil || !info.IsDir() {
		return "", fmt.Errorf("--cwd %s is not a folder; name one that exists", f.cwd)
	}
	if relative, err := filepath.Rel(home, dir); !f.external && (err != nil || !filepath.IsLocal(relative)) {
		return "", fmt.Errorf("--cwd %s is outside the bundle folder; add --allow-external-cwd to work there", dir)
	}
	return dir, nil
}

// confirmForExecution asks only about content that this user has not confirmed.
func (a *app) confirmForExecution(ctx context.Context, opened *bundle.Review, dir string, f executeFlags, chosen choice) error {
	if opened.Confirmed() {
		return nil
	}
	if notice := opened.Notice(); notice != "" {
		a.warn("Note: %s.", notice)
	}
	show := a.warn
	if f.yes {
		show = a.progress
	}
	show("Working directory: %s\n\n%s", text.Line(dir), opened.Summary(chosen.agent))
	if !f.yes && (f.json || !a.terminal()) {
		return badInput(errors.New("you have not confirmed this bundle, and there is no screen to ask on; if the above is right, add --yes"))
	}
	if !f.yes && !a.agrees(ctx, "Confirm this and execute the plan? [y/N] ") {
		return errors.New("nothing was executed; 'ultraplan review' changes what the bundle grants")
	}
	return opened.Confirm()
}

func (a *app) agrees(ctx context.Context, question string) bool {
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

func (a *app) executeOnScreen(ctx context.Context, job execute.Job, run *execute.Run, f executeFlags) (err error) {
	if s := run.Snapshot(); s.Stage == execute.Due || (f.yes || f.verifyFirst) && s.Stage == execute.Ready && job.Agent != nil {
		err = run.Start(f.verifyFirst)
	}
	if err == nil {
		host := &shell.Host{}
		err = a.show(ctx, host, shell.Alone("execute", job.Task, progress.Started(host, job, run)))
	}
	run.Close()
	s := run.Snapshot()
	err = cmp.Or(err, a.printExecution(job, s))
	if s.Replanning {
		a.printf("Plan the remaining steps with: ultraplan --resume\n")
	}
	return err
}

func (a *app) executeNative(ctx context.Context, job execute.Job, run *execute.Run) error {
	for _, warning := range job.Warnings {
		a.warn("Note: %s.", warning)
	}
	// ctrl+c is the agent's own key now, and must not end it from outside.
	cmd, cleanup, err := run.Native(context.WithoutCancel(ctx))
	if err != nil {
		return err
	}
	defer cleanup()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = cmp.Or(cmd.Stdin, a.stdin), a.stdout, a.stderr
	err = cmd.Run()
	a.progress("Not verified: nothing is tracked under --native. To tick the steps and verify, execute again with --agent none.")
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return fmt.Errorf("%s ended with %w", job.Agent.Name(), exit)
	}
	return err
}
