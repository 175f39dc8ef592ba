package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ultraplan/agent/workspace"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
)

type finishFlags struct{ merge, squash, keep, discard, yes bool }

type finishCommand struct {
	*app
	flags finishFlags
}

func newFinishCommand(a *app) *cobra.Command {
	c := &finishCommand{app: a}
	cmd := &cobra.Command{
		Use:   "finish [NAME]",
		Short: "End a plan that has a worktree: merge, keep or discard its branch",
		Long: `End a plan that has a worktree. Each way archives the plan and removes the worktree.
Its uncommitted and ignored files are kept, but for dependencies and build output:
see 'ultraplan undo --list'.

A merge moves the branch that the plan came from only once exactly the merged code
has passed the verification. NAME is a worktree's, as 'list' shows it. Without one,
this worktree is meant, or else the only one that has a plan.`,
		Example: "  ultraplan finish --merge\n  ultraplan finish rate-limit --squash\n  ultraplan finish --discard --yes",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, names []string) error {
			if !exactlyOne(c.flags.merge, c.flags.squash, c.flags.keep, c.flags.discard) {
				return usageError(cmd, errors.New("finish needs one of --merge, --squash, --keep and --discard"))
			}
			return c.finishPlan(cmd.Context(), strings.Join(names, ""))
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&c.flags.merge, "merge", false, "merge the branch into the one that it came from")
	flags.BoolVar(&c.flags.squash, "squash", false, "the same, as one commit with the plan's message")
	flags.BoolVar(&c.flags.keep, "keep", false, "keep the branch, unmerged")
	flags.BoolVar(&c.flags.discard, "discard", false, "delete the branch")
	flags.BoolVar(&c.flags.yes, "yes", false, "do not ask before a branch or uncommitted work is removed")
	bindVerifying(cmd)
	return cmd
}

// bindVerifying gives a command that may run the verification the flags that say where and with what.
func bindVerifying(cmd *cobra.Command) {
	cmd.Flags().Bool("no-sandbox", false, "verify outside the sandbox")
	bindNeeds(cmd)
	cmd.Flags().StringArray("pass-env", nil, "give the verification the variable `NAME`, though it is named like a secret (repeatable)")
}

// printFailure shows how a verification ended. The sandbox's doing cannot always be told from that, so it names the ways out.
func (c *console) printFailure(output string, sandboxed bool) {
	c.printTail(output)
	if sandboxed {
		c.warn("Note: the verification ran in the sandbox. %s add --no-sandbox.", sandboxNeeds)
	}
}

func (c *finishCommand) finishPlan(ctx context.Context, name string) error {
	options, err := placedHere(workspace.Options{Settings: c.settings, Headless: true})
	if err != nil {
		return err
	}
	if err := repo.OwnDataOf(options.Repo).Adrift(); err != nil {
		return err
	}
	entry, err := worktreePlan(workspace.NewBoard(options, nil).Entries(ctx), options.Repo.Root, name)
	if err != nil {
		return err
	}
	if entry.Active() {
		return errors.New("an agent is at work on this plan; 'ultraplan stop' ends that")
	}
	ending := workspace.Merged
	if c.flags.keep {
		ending = workspace.Kept
	} else if c.flags.discard {
		ending = workspace.Discarded
	} else if err := c.merge(ctx, options, entry, c.flags.squash); err != nil {
		return err
	}
	removal, err := options.PlanRemoval(ctx, entry, ending)
	if err != nil {
		return fmt.Errorf("the worktree stays: %w", err)
	}
	if warning := removal.Warning(); warning != "" && !c.flags.yes {
		c.warn("%s", warning)
		if err := c.agree(ctx, "Remove the worktree?", "the worktree stays"); err != nil {
			return err
		}
	}
	outcome, err := options.Remove(context.WithoutCancel(ctx), removal)
	if err != nil {
		return fmt.Errorf("the worktree stays: %w", err)
	}
	c.printf("%s\n", outcome)
	if entry.Root == options.Repo.Root {
		c.progress("This folder is gone; go to another checkout.")
	}
	return nil
}

// worktreePlan finds the plan of the worktree with a name. Without one it is the plan at a root, or else the only one.
func worktreePlan(entries []workspace.Entry, root, name string) (workspace.Entry, error) {
	entries = slices.DeleteFunc(entries, func(e workspace.Entry) bool { return !e.Linked })
	var names []string
	for _, entry := range entries {
		names = append(names, filepath.Base(entry.Top))
		implied := name == "" && (entry.Root == root || len(entries) == 1)
		if implied || name == filepath.Base(entry.Top) {
			return entry, nil
		}
	}
	if len(entries) == 0 {
		return workspace.Entry{}, errors.New("no plan has a worktree; one that works in this checkout ends with 'ultraplan commit'")
	}
	return workspace.Entry{}, badInput(fmt.Errorf("the worktrees that have plans are %s; name one", text.Line(strings.Join(names, ", "))))
}

func (c *finishCommand) merge(ctx context.Context, options workspace.Options, entry workspace.Entry, squash bool) error {
	if err := entry.Unmergeable(); err != nil {
		return fmt.Errorf("nothing was merged: %w", err)
	}
	found, err := workspace.FindExecuted(ctx, disk.At(entry.Root).Sub(repo.OwnFolder), options.UserState)
	if err != nil {
		return err
	}
	w, err := c.openWork(ctx, found)
	if err != nil {
		return err
	}
	defer w.Close()
	outcome, err := w.Merge(ctx, squash)
	if blocked, isBlocked := errors.AsType[*work.Blocked](err); isBlocked {
		c.printFailure(blocked.Output, blocked.Sandboxed)
		return fmt.Errorf("nothing was merged: %w. Mend that in %s, or hand it to the agent with B on the screen", err, pasteable(entry.Root))
	} else if err != nil {
		return fmt.Errorf("nothing was merged: %w", err)
	}
	c.printf("%s\n", outcome)
	return nil
}
