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
	"ultraplan/plan/sys/disk"
	"ultraplan/tui"
	"ultraplan/tui/frame"
	"ultraplan/tui/progress"
)

type executeFlags struct {
	agentFlags
	headless, yes, native, json bool
	verifyFirst, external       bool
	review, prove, strict       bool
	cwd, message                string
	until                       int
	apart                       apartFlags
}

type executeCommand struct {
	*app
	flags executeFlags
}

func newExecuteCommand(a *app) *cobra.Command {
	c := &executeCommand{app: a}
	cmd := &cobra.Command{
		Use:   "execute [DIR]",
		Short: "Carry out the approved plan, or a bundle, step by step, and verify it",
		Long: `Carry out the approved plan of this repository, or the bundle in DIR.

Work goes on from the first open box in task_plan.md. The program runs the plan's
verification itself and writes report.md. The exit code is 1 if a step is
unfinished or the verification failed.`,
		Example: "  ultraplan execute\n  ultraplan execute ultra-plan/add-a-health-check --cwd . --allow-external-cwd\n  ultraplan execute --headless --yes",
		Args:    cobra.MaximumNArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return c.execute(cmd.Context(), args) },
	}
	c.flags.bind(cmd, "the execution")
	bindReviewer(cmd)
	bindExecution(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&c.flags.headless, "headless", false, "run without the screen, refusing what no rule allows (needs --yes)")
	flags.BoolVar(&c.flags.yes, "yes", false, "confirm the bundle as it stands, and a worktree's set-up, and start without asking")
	flags.BoolVar(&c.flags.json, "json", false, "run without the screen, and print the result as JSON")
	flags.BoolVar(&c.flags.native, "native", false, "hand the terminal to the agent's own interface")
	flags.BoolVar(&c.flags.verifyFirst, "verify-first", false, "also run the verification before the first step")
	flags.StringVar(&c.flags.cwd, "cwd", "", "`DIR` in which a bundle's agent works (default: the bundle folder)")
	flags.BoolVar(&c.flags.external, "allow-external-cwd", false, "let --cwd lie outside the bundle folder")
	c.flags.apart.bind(cmd)
	flags.StringVar(&c.flags.message, "message", "", "tell the agent `TEXT`, or with - standard input; after the last step it is a follow-up, or a question")
	flags.IntVar(&c.flags.until, "until", 0, "stop after step `N`, and verify the work so far")
	flags.BoolVar(&c.flags.review, "review", false, "afterwards, have a fresh agent review the code against the plan")
	flags.BoolVar(&c.flags.prove, "prove", false, "after a pass, look for the test that notices each hunk, and run the old tests")
	flags.BoolVar(&c.flags.strict, "strict", false, "as --prove, and exit with 1 unless the change is verified, with evidence and no caveat")
	return cmd
}

func (c *executeCommand) execute(ctx context.Context, args []string) error {
	if err := c.flags.check(c.terminal()); err != nil {
		return badInput(err)
	}
	if required, _ := c.flagSet.GetBool("sandbox"); required && c.flags.native {
		return badInput(errors.New("--native runs the agent's commands outside the sandbox; leave out --sandbox"))
	}
	// A flag whose value is optional does not take the word after it.
	if c.flags.apart.worktree == namedByTask && len(args) == 1 && !disk.Exists(args[0]) {
		c.flags.apart.worktree, args = args[0], nil
	}
	origin, err := c.readMessage()
	if err != nil {
		return badInput(err)
	}
	c.settings.SetUp.Agreed = c.flags.yes
	w, err := c.openForExecution(ctx, args)
	if err != nil {
		return err
	}
	defer w.Close()
	if err := c.confirmForExecution(ctx, w); err != nil {
		return err
	}
	attachments, _ := c.attachments(w.Options().Files(), nil, c.flags.message, origin) // only --attach can fail
	if err := w.Attach(attachments); err != nil {
		return err
	}
	if err := w.OpenRun(); err != nil {
		return err
	}
	if mask, _ := w.Secrets(); origin == attach.Quoted {
		c.flags.message = mask.Text(c.flags.message)
	}
	if err := w.Execution().StopAfter(c.flags.until); err != nil {
		return badInput(fmt.Errorf("--until: %w", err))
	}
	byHand := w.Snapshot().Run.AgentName == ""
	switch {
	case (c.flags.review || c.flags.message != "") && byHand:
		return badInput(errors.New("--message and --review need an agent; install one, or name it with --agent"))
	case c.flags.apart.detach && byHand:
		return badInput(errors.New("--detach needs an agent; install one, or name it with --agent"))
	case c.flags.apart.detach:
		w.Close()
		return c.detach(w.Options(), workspace.Opening{Execute: new(c.flags.order())})
	case c.flags.native:
		return c.executeNative(ctx, w)
	case w.Options().Headless:
		return c.executeHeadless(ctx, w)
	}
	return c.executeOnScreen(ctx, w)
}

// readMessage puts standard input in the place of a message "-", and says whose words the message is.
func (c *executeCommand) readMessage() (_ attach.Origin, err error) {
	if c.flags.message != "-" {
		return attach.Typed, nil
	}
	if c.flags.message, err = c.readWords("-"); err != nil {
		err = fmt.Errorf("--message: %w; pipe in the text, or of a long log its last lines", err)
	}
	return attach.Quoted, err
}

func (f executeFlags) order() workspace.Order {
	return workspace.Order{Message: f.message, Review: f.review, VerifyFirst: f.verifyFirst, Until: f.until}
}

// check finds the flags that cannot work together.
func (f executeFlags) check(terminal bool) error {
	screenless := f.headless || f.json
	switch {
	case f.headless && !f.yes:
		return errors.New("--headless needs --yes, since nobody is there to confirm the bundle")
	case f.apart.detach && (screenless || f.native || f.strict):
		return errors.New("--detach returns at once and waits for you later, so it works with none of --headless, --json, --native and --strict")
	case f.native && (f.review || f.message != ""):
		return errors.New("--native works with neither --message nor --review")
	case f.native && (f.prove || f.strict):
		return errors.New("--native verifies nothing, so it works with neither --prove nor --strict")
	case f.native && f.until != 0:
		return errors.New("--native tracks no steps, so it does not work with --until")
	case f.message != "" && strings.TrimSpace(f.message) == "":
		return errors.New("--message is empty; say what should change, or ask a question")
	case f.native && (screenless || !terminal):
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

func (c *executeCommand) executeOnScreen(ctx context.Context, w *workspace.Workspace) (err error) {
	run := w.Snapshot().Run
	if c.flags.startsAtOnce(run) {
		err = c.flags.order().Give(w.Execution())
	}
	if err == nil {
		host := &frame.Host{Files: new(w.Options().Files()), Attach: w.Attach}
		var gone bool
		gone, err = c.showExecution(ctx, w, host, frame.Alone("execute", run.Task, progress.Alone(host, w)))
		if gone {
			return err
		}
	}
	w.Close()
	if w.TakenOver() {
		return journal.ErrTakenOver
	}
	run = w.Snapshot().Run
	err = cmp.Or(err, c.printExecution(run), c.flags.unproved(run))
	c.noteSandbox(run)
	if run.Replanning {
		c.printf("Plan the remaining steps with: ultraplan --resume\n")
	}
	return err
}

// showExecution runs the screen. gone means that the work went on without it, as only a repository's plan can.
func (c *executeCommand) showExecution(ctx context.Context, w *workspace.Workspace, host *frame.Host, screen frame.Screen) (gone bool, err error) {
	if !w.Snapshot().Planned {
		screenCtx, leave := context.WithCancel(ctx)
		defer leave()
		leaveOnTakeover(w, func() bool { return true }, leave)
		return false, c.show(screenCtx, host, screen)
	}
	holder := c.newHolder(ctx)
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

func (c *executeCommand) executeNative(ctx context.Context, w *workspace.Workspace) error {
	run := w.Snapshot().Run
	for _, warning := range run.Warnings {
		c.warn("Note: %s.", warning)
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
	cmd.Stdin = cmp.Or(cmd.Stdin, c.stdin)
	cmd.Stdout, cmd.Stderr = c.stdout, c.stderr
	err = cmd.Run()
	c.progress("Not verified: nothing is tracked under --native. To tick the steps and verify, execute again with --agent none.")
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return fmt.Errorf("%s ended with %w", run.AgentName, exit)
	}
	return err
}
