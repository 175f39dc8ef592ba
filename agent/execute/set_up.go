package execute

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/agent/ready"
	"ultraplan/agent/toolbox"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// SetUp is what the command line says of a worktree's set-up command.
type SetUp struct {
	Command string // takes the place of the one that is remembered
	Agreed  bool   // the project's usual one needs no question
}

// preparer makes a plan's worktree ready for work. One activity uses it at a time.
type preparer struct {
	*core
	job Job
}

// readyWorktree comes before the first work in a plan's worktree. After an error the work must not start.
func (p preparer) readyWorktree(ctx context.Context) error {
	now := p.journal.State()
	if now.Branching == nil || now.Readied || now.Execution.HasWork() {
		return nil
	}
	p.status.setDoing("Getting the worktree ready")
	if origin, err := repo.At(now.Branching.Origin); err == nil {
		brought, err := ready.Worktree(ctx, p.repo, origin)
		if len(brought) > 0 {
			p.log.Add(conversation.Called, "The worktree got "+strings.Join(brought, ", "))
		}
		if err != nil && ctx.Err() == nil {
			p.log.Add(conversation.Warning, capitalised(err.Error()))
		}
	}
	if err := p.install(ctx, !p.job.Headless); err != nil {
		return err
	}
	tree, err := p.work().Look(ctx)
	if err != nil {
		return err
	}
	saved, err := p.checkpoints.Save(ctx, tree)
	if err != nil {
		return err
	}
	return p.record(state.WorktreeReadied{Tree: saved})
}

// followMerge installs again if the merge that is under way has changed the dependencies.
func (p preparer) followMerge(ctx context.Context) error {
	if !ready.MergeChangesDependencies(ctx, p.repo) {
		return nil
	}
	return p.install(ctx, false)
}

// install runs the repository's set-up command, if the user has agreed to one, and remembers one that has worked.
func (p preparer) install(ctx context.Context, mayAsk bool) error {
	command, err := p.setUpCommand(ctx, mayAsk)
	if command == "" || err != nil {
		return err
	}
	p.status.setDoing("Setting up: " + command)
	p.log.Add(conversation.Heading, "Set-up")
	p.log.Add(conversation.Called, "$ "+command)
	runner := checkRunner{limit: p.job.Timeout, mask: p.job.Mask, show: func(line string) { p.log.Add(conversation.Output, line) }}
	runner.start = func(ctx context.Context, command string, output io.Writer) (exit, error) {
		code, err := toolbox.PlainShell(p.job.Dir)(ctx, agent.ShellCommand{Text: command, Env: os.Environ()}, output)
		return exit{code: code}, err
	}
	result, _, err := runner.runOne(ctx, command)
	if err != nil {
		return err
	}
	if !result.Passed() {
		lines := strings.Split(strings.TrimSpace(result.Output), "\n")
		return fmt.Errorf("the set-up command %s %s (%s); mend that and start again, or name another with --setup",
			text.Command(command), result.Ending(), text.Clip(text.Line(lines[len(lines)-1]), 200))
	}
	p.noteForgotten(p.memory.Replace(disk.SetUp, command))
	return nil
}

// setUpCommand is "" if there is none, or the user does not want it.
func (p preparer) setUpCommand(ctx context.Context, mayAsk bool) (string, error) {
	if chosen := cmp.Or(p.job.SetUp.Command, cmp.Or(p.recall(disk.SetUp)...)); chosen != "" {
		return chosen, nil
	}
	usual := p.repo.Project().InstallCommand()
	switch {
	case usual == "" || slices.Contains(p.recall(disk.Declined), usual):
		return "", nil
	case p.job.SetUp.Agreed:
		return usual, nil
	case !mayAsk:
		p.log.Add(conversation.Warning, fmt.Sprintf("The worktree's dependencies are not installed; give --setup '%s' for that.", usual))
		return "", nil
	}
	reply, err := p.askUser(ctx, &Request{
		Lasting: "Set up new worktrees with this? It runs as you, with the network and the project's own scripts.",
		Call:    usual, Editable: true, Reason: "this worktree has no dependencies yet",
	})
	if err == nil && !reply.Allow {
		p.remember(disk.Declined, usual)
		return "", nil
	}
	return cmp.Or(strings.TrimSpace(reply.Edited), usual), err
}

// borrowing says how commands in a linked worktree would load the code of the checkout that it came from.
func (c *core) borrowing() ready.Borrowing {
	origin := repo.Identity(c.repo.Root)
	if branching := c.journal.State().Branching; branching != nil {
		origin = branching.Origin
	}
	if origin == c.repo.Root {
		return ready.Borrowing{}
	}
	return ready.Borrowed(c.repo.Root, origin, os.Environ(), c.plan.commands)
}

// checkOwnCode refuses a verification that could pass on another checkout's code. The sandbox hides that code.
func (c *core) checkOwnCode(sandboxed bool) error {
	if sandboxed {
		return nil
	}
	if through := c.borrowing().Through; through != "" {
		return fmt.Errorf("the tests would load the main checkout's code and not this worktree's, through %s; "+
			"install the project in the worktree, leave the other environment, and verify again", text.Line(through))
	}
	return nil
}
