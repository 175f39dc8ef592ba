package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"ultraplan/agent/execute"
	"ultraplan/agent/workspace"
	"ultraplan/plan/attach"
	"ultraplan/plan/journal"
	"ultraplan/tui"
	"ultraplan/tui/progress"
	"ultraplan/tui/shell"
)

type executeFlags struct {
	agentFlags
	headless, yes, native, json bool
	verifyFirst, external       bool
	review, prove, strict       bool
	cwd, message                string
	apart                       apartFlags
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
	f.bind(cmd, "the execution")
	bindReviewer(cmd)
	bindExecution(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.headless, "headless", false, "run without the screen, refusing what no rule allows (needs --yes)")
	flags.BoolVar(&f.yes, "yes", false, "confirm the bundle as it stands, and start without asking")
	flags.BoolVar(&f.json, "json", false, "run without the screen, and print the result as JSON")
	flags.BoolVar(&f.native, "native", false, "hand the terminal to the agent's own interface")
	flags.BoolVar(&f.verifyFirst, "verify-first", false, "also run the verification before the first step")
	flags.StringVar(&f.cwd, "cwd", "", "`DIR` in which a bundle's agent works (default: the bundle folder)")
	flags.BoolVar(&f.external, "allow-external-cwd", false, "let --cwd lie outside the bundle folder")
	f.apart.bind(cmd)
	flags.StringVar(&f.message, "message", "", "tell the agent `TEXT`; after the last step it is a follow-up, or a question")
	flags.BoolVar(&f.review, "review", false, "afterwards, have a fresh agent review the code against the plan")
	flags.BoolVar(&f.prove, "prove", false, "after a pass, verify again with the change taken back, and with the old tests")
	flags.BoolVar(&f.strict, "strict", false, "as --prove, and exit with 1 unless the change is proved and has no caveat")
	return cmd
}

func (a *app) execute(ctx context.Context, args []string, f executeFlags) error {
	if err := f.check(a.terminal()); err != nil {
		return badInput(err)
	}
	if required, _ := a.flags.GetBool("sandbox"); required && f.native {
		return badInput(errors.New("--native runs the agent's commands outside the sandbox; leave out --sandbox"))
	}
	// A flag whose value is optional does not take the word after it.
	if f.apart.worktree == namedByTask && len(args) == 1 && !exists(args[0]) {
		f.apart.worktree, args = args[0], nil
	}
	w, err := a.openForExecution(ctx, args, f)
	if err != nil {
		return err
	}
	defer w.Close()
	if err := a.confirmForExecution(ctx, w, f); err != nil {
		return err
	}
	attachments, _ := a.attachments(w.Options().Files(), nil, f.message, attach.Typed) // only --attach can fail
	if err := w.Attach(attachments); err != nil {
		return err
	}
	if err := w.OpenRun(); err != nil {
		return err
	}
	byHand := w.Snapshot().Run.AgentName == ""
	switch {
	case (f.review || f.message != "") && byHand:
		return badInput(errors.New("--message and --review need an agent; install one, or name it with --agent"))
	case f.apart.detach && byHand:
		return badInput(errors.New("--detach needs an agent; install one, or name it with --agent"))
	case f.apart.detach:
		w.Close()
		return a.detach(w.Options(), workspace.Opening{Execute: new(f.order())})
	case f.native:
		return a.executeNative(ctx, w)
	case w.Options().Headless:
		return a.executeHeadless(ctx, w, f)
	}
	return a.executeOnScreen(ctx, w, f)
}

func (f executeFlags) order() workspace.Order {
	return workspace.Order{Message: f.message, Review: f.review, VerifyFirst: f.verifyFirst}
}

// check finds the flags that cannot work together.
func (f executeFlags) check(terminal bool) error {
	switch {
	case f.headless && !f.yes:
		return errors.New("--headless needs --yes, since nobody is there to confirm the bundle")
	case f.apart.detach && (f.headless || f.json || f.native || f.strict):
		return errors.New("--detach returns at once and waits for you later, so it works with none of --headless, --json, --native and --strict")
	case f.native && (f.review || f.message != ""):
		return errors.New("--native works with neither --message nor --review")
	case f.native && (f.prove || f.strict):
		return errors.New("--native verifies nothing, so it works with neither --prove nor --strict")
	case f.message != "" && strings.TrimSpace(f.message) == "":
		return errors.New("--message is empty; say what should change, or ask a question")
	case f.native && (f.headless || f.json || !terminal):
		return errors.New("--native needs a terminal, and works with neither --headless nor --json")
	}
	return nil
}

// startsAtOnce reports whether there is an order to give before the screen opens.
func (f executeFlags) startsAtOnce(run *workspace.Run) bool {
	switch {
	case f.review, f.message != "", run.Stage == execute.Due:
		return true
	case run.Stage == execute.Finished:
		return f.prove || f.strict
	}
	agreed := f.yes || f.verifyFirst
	return agreed && run.Stage == execute.Ready && run.AgentName != ""
}

func (a *app) executeOnScreen(ctx context.Context, w *workspace.Workspace, f executeFlags) (err error) {
	run := w.Snapshot().Run
	if f.startsAtOnce(run) {
		err = f.order().Give(w.Execution())
	}
	if err == nil {
		host := &shell.Host{Files: new(w.Options().Files()), Attach: w.Attach}
		var gone bool
		gone, err = a.showExecution(ctx, w, host, shell.Alone("execute", run.Task, progress.Alone(host, w)))
		if gone {
			return err
		}
	}
	w.Close()
	if w.TakenOver() {
		return journal.ErrTakenOver
	}
	run = w.Snapshot().Run
	err = cmp.Or(err, a.printExecution(run), f.unproved(run))
	a.noteSandbox(run)
	if run.Replanning {
		a.printf("Plan the remaining steps with: ultraplan --resume\n")
	}
	return err
}

// showExecution runs the screen. gone means that the work went on without it, as only a repository's plan can.
func (a *app) showExecution(ctx context.Context, w *workspace.Workspace, host *shell.Host, screen shell.Screen) (gone bool, err error) {
	if !w.Snapshot().Planned {
		screenCtx, leave := context.WithCancel(ctx)
		defer leave()
		leaveOnTakeover(w, func() bool { return true }, leave)
		return false, a.show(screenCtx, host, screen)
	}
	holder := a.newHolder(ctx)
	defer holder.close()
	hide := holder.Show(w.Options().Repo.Root)
	holder.Adopt(w)
	leavable := tui.NewLeavable(host, holder.Held, screen)
	shown := holder.show(host, leavable)
	hide()
	if gone, err := holder.afterScreen(leavable.Exit); gone {
		return true, err
	}
	return false, shown
}

func (a *app) executeNative(ctx context.Context, w *workspace.Workspace) error {
	run := w.Snapshot().Run
	for _, warning := range run.Warnings {
		a.warn("Note: %s.", warning)
	}
	// ctrl+c is the agent's own key now, and must not end it from outside.
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	leaveOnTakeover(w, func() bool { return true }, stop)
	cmd, cleanup, err := w.Execution().Native(ctx)
	if err != nil {
		return err
	}
	defer cleanup()
	cmd.Stdin = cmp.Or(cmd.Stdin, a.stdin)
	cmd.Stdout, cmd.Stderr = a.stdout, a.stderr
	err = cmd.Run()
	a.progress("Not verified: nothing is tracked under --native. To tick the steps and verify, execute again with --agent none.")
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return fmt.Errorf("%s ended with %w", run.AgentName, exit)
	}
	return err
}
