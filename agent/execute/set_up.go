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
	"ultraplan/agent/sandbox"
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
	job   Job
	shell *shell

	heededFlag bool
	ran        string // says that the set-up was run again, and where, to follow a merge's verdict
}

// readyWorktree comes before any work in a plan's worktree. After an error the work must not start.
func (p *preparer) readyWorktree(ctx context.Context) error {
	now := p.journal.State()
	asked := p.job.SetUp.Command != "" && !p.heededFlag
	switch {
	case now.Branching == nil:
		return nil
	case !now.Readied && now.Branching.Reopened: // the agent has changed the files
		return p.readyAtFirst(ctx, now.Branching.Origin, p.job.Sandbox.VerifiesInside())
	case !now.Readied && !now.Execution.HasWork():
		return p.readyAtFirst(ctx, now.Branching.Origin, false)
	case asked:
		return p.install(ctx, p.job.SetUp.Command, p.job.Sandbox.VerifiesInside())
	}
	return nil
}

func (p *preparer) readyAtFirst(ctx context.Context, originRoot string, confined bool) error {
	p.status.setDoing("Getting the worktree ready")
	if origin, err := repo.At(originRoot); err == nil {
		brought, err := ready.Worktree(ctx, p.repo, origin)
		if len(brought) > 0 {
			p.log.Add(conversation.Called, "The worktree got "+strings.Join(brought, ", "))
		}
		if err != nil && ctx.Err() == nil {
			p.log.Add(conversation.Warning, capitalised(err.Error()))
		}
	}
	command, err := p.setUpCommand(ctx, !p.job.Headless)
	if err != nil {
		return err
	}
	if err := p.install(ctx, command, confined); err != nil {
		return err
	}
	if err := p.checkOwnCode(p.job.Sandbox.VerifiesInside()); err != nil {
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
// That may run what the agent wrote, so it is confined if the verification is.
func (p *preparer) followMerge(ctx context.Context, confined bool) error {
	if !ready.MergeChangesDependencies(ctx, p.repo) {
		return nil
	}
	command, err := p.setUpCommand(ctx, false)
	if command == "" || err != nil {
		return err
	}
	where := "with no sandbox"
	if confined {
		where = "in the sandbox"
	}
	p.ran = fmt.Sprintf("; the dependencies had changed, so %s ran first, %s", code(command), where)
	return p.install(ctx, command, confined)
}

// install runs a set-up command, unless it is empty. It is remembered even if it fails, so that no later start goes without it.
func (p *preparer) install(ctx context.Context, command string, confined bool) error {
	if command == "" {
		return nil
	}
	p.noteForgotten(p.memory.Replace(disk.SetUp, command))
	p.status.setDoing("Setting up: " + command)
	p.log.Add(conversation.Heading, "Set-up")
	cure := "mend that and start again, or name another with --setup"
	runner := checkRunner{root: p.job.Dir, limit: p.job.Timeout, mask: p.job.Mask}
	runner.watch = p.watching(BySetUp)
	runner.start = func(ctx context.Context, command string, output io.Writer) (exit, error) {
		if !confined {
			code, err := toolbox.PlainShell(p.job.Dir)(ctx, agent.ShellCommand{Text: command, Env: p.job.checkouts.Env(os.Environ())}, output)
			return exit{code: code}, err
		}
		ended, err := p.runConfined(ctx, command, output)
		cure = "it ran in the sandbox, since the agent has changed the files; --no-sandbox runs it as you"
		for _, name := range ended.wish.names {
			cure += ", or --reach " + name + " may do"
		}
		return ended, err
	}
	result, _, err := runner.runOne(ctx, command)
	p.heededFlag = result.Passed()
	if err != nil || result.Passed() {
		return err
	}
	lines := strings.Split(strings.TrimSpace(result.Output), "\n")
	last := cmp.Or(text.Clip(text.Line(lines[len(lines)-1]), 200), "it printed nothing")
	return fmt.Errorf("the set-up command %s %s (%s); %s", text.Command(command), result.Ending(), last, cure)
}

// runConfined runs a set-up command in a sandbox of its own, which also reaches the registry of the project's package manager.
func (p *preparer) runConfined(ctx context.Context, command string, output io.Writer) (exit, error) {
	spec := p.shell.sandboxSpec()
	manager, _, _ := strings.Cut(cmp.Or(p.repo.Project().InstallCommand(), "pip"), " ")
	if registry, found := sandbox.Registry(ctx, spec.Env, spec.Tree, manager); found {
		spec.Openings = func() []string { return append(p.shell.openings(), registry.String()) }
	}
	box, err := sandbox.Open(ctx, spec)
	if err != nil {
		return exit{}, withWayOut(err)
	}
	defer box.Close()
	return p.shell.runIn(ctx, box, agent.ShellCommand{Text: command, Env: p.job.Env()}, output)
}

// setUpCommand is "" if there is none, or the user does not want it.
func (p *preparer) setUpCommand(ctx context.Context, mayAsk bool) (string, error) {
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
