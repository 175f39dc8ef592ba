package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"ultraplan/agent/execute"
	"ultraplan/agent/workspace"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
	"ultraplan/tui/wording"
)

type commitCommand struct{ *app }

func newCommitCommand(a *app) *cobra.Command {
	c := &commitCommand{app: a}
	var bundle bundleFlag
	var request work.Request
	var yes, dryRun bool
	cmd := &cobra.Command{
		Use:   "commit",
		Short: "Commit what the execution has changed, and nothing else",
		Long: `Commit what the execution has changed, with the agent's message, or one from the plan.

Your other work stays out, staged or not, even in the same file, but a hand edit of
the run's lines goes in whole. If that makes the commit differ from the files that
were verified, it is verified by itself first. Your own git makes the commit, so your
identity, signing and hooks apply. Nothing is pushed.`,
		Example: "  ultraplan commit\n  ultraplan commit --per-step --branch rate-limit\n  ultraplan commit --with src/helper.go --without notes.md\n  ultraplan commit --dry-run",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("message") && strings.TrimSpace(request.Message) == "" {
				return usageError(cmd, errors.New("the message is empty"))
			}
			return c.commit(cmd.Context(), bundle, request, yes, dryRun)
		},
	}
	bundle.bind(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&request.PerStep, "per-step", false, "make one commit for each step")
	flags.StringVar(&request.Branch, "branch", "", "commit on a new branch with this `NAME`")
	flags.StringVarP(&request.Message, "message", "m", "", "the message `TEXT`; with --per-step, the start of each subject")
	flags.BoolVar(&dryRun, "dry-run", false, "say what would be committed")
	flags.BoolVar(&request.WholeFiles, "whole-files", false, "where the run built on your uncommitted lines, commit the whole file")
	flags.StringArrayVar(&request.With, "with", nil, "take in the file or folder at `PATH` as it is (repeatable)")
	flags.StringArrayVar(&request.Without, "without", nil, "leave out the file or folder at `PATH` (repeatable)")
	bindVerifying(cmd)
	flags.BoolVar(&yes, "yes", false, "commit work that is not verified, without asking")
	return cmd
}

func (c *commitCommand) commit(ctx context.Context, bundle bundleFlag, request work.Request, yes, dryRun bool) error {
	found, err := bundle.find(ctx)
	if err != nil {
		return err
	}
	var errWith, errWithout error
	request.With, errWith = fromRoot(found.Work.Repo.Root, request.With)
	request.Without, errWithout = fromRoot(found.Work.Repo.Root, request.Without)
	if err := cmp.Or(errWith, errWithout); err != nil {
		return err
	}
	w, err := c.openWork(ctx, found)
	if err != nil {
		return err
	}
	defer w.Close()
	proposal, err := c.propose(ctx, w, request, dryRun)
	if err != nil {
		return err
	}
	mayAsk := c.terminal() && !dryRun && !yes
	if offer := proposal.Offer(); len(offer) > 0 && mayAsk && c.agrees(ctx, "Take in "+text.Few(offer)+"? [y/N] ") {
		request.With = append(request.With, offer...)
		if proposal, err = c.propose(ctx, w, request, dryRun); err != nil {
			return err
		}
	}
	if dryRun {
		c.printCommits(proposal, proposal.Commits)
		return nil
	}
	if proposal.Warning() != "" && !yes {
		if err := c.agree(ctx, "Commit it anyway?", "nothing was committed"); err != nil {
			return err
		}
	}
	made, err := w.Work().Commit(proposal)
	c.printCommits(proposal, made)
	if errors.As(err, new(*repo.UserGitError)) {
		return fmt.Errorf("%w\nMend that and commit again, with --message for another message, or pipe this into 'ultraplan execute --message -'", err)
	}
	if note := proposal.Aftermath(); note != "" {
		c.warn("%s", note)
	}
	if now := w.Snapshot(); err == nil && len(now.Stages.Later) > 0 && proposal.Unfinished == "" {
		c.printf("'ultraplan next' plans the next stage: %s\n", text.Line(now.Stages.Later[0]))
	}
	return err
}

// propose works out a commit, verifies it unless it is a dry run, and says what the user should know of it.
func (c *commitCommand) propose(ctx context.Context, w *workspace.Workspace, request work.Request, dryRun bool) (execute.Proposal, error) {
	proposal, err := w.Work().Propose(ctx, request)
	switch {
	case errors.As(err, new(*work.Entangled)):
		return proposal, fmt.Errorf("%w; add --whole-files to commit those with them, or leave the files out with --without", err)
	case err != nil:
		return proposal, asInput(err)
	}
	for _, note := range proposal.Notes() {
		c.warn("%s", note)
	}
	if proposal.NeedsVerifying() && dryRun {
		c.warn("It would be verified first%s.", proposal.Apart())
		return proposal, nil
	}
	if proposal.NeedsVerifying() {
		c.progress("Verifying the commit%s.", proposal.Apart())
		if err := w.Work().VerifyProposal(proposal); err != nil {
			return proposal, err
		}
	}
	if v := proposal.Verification; v.Failed() {
		c.printFailure(v.Last().Output, v.Sandboxed)
	}
	const most = 20
	for _, doubt := range wording.Doubts(proposal, most) {
		c.warn("! %s", doubt)
	}
	if warning := proposal.Warning(); warning != "" {
		c.warn("%s", warning)
	}
	if offer := proposal.Offer(); len(offer) > 0 {
		c.warn("To take a file in: ultraplan commit --with %s", pasteable(filepath.Join(w.Options().Repo.Root, offer[0])))
	}
	return proposal, nil
}

func (c *commitCommand) printCommits(proposal execute.Proposal, commits []work.Commit) {
	where := wording.Where(proposal)
	for _, commit := range commits {
		if commit.ID == "" {
			c.printf("Would commit %s:\n    %s\n", where, strings.ReplaceAll(strings.TrimSpace(commit.Message), "\n", "\n    "))
		} else {
			c.printf("Committed %.7s %s: %s\n", commit.ID, where, commit.Subject())
		}
		for _, path := range commit.Paths {
			c.printf("  %s\n", text.Line(path))
		}
	}
	if n := len(commits); n > 0 && commits[n-1].ID != "" {
		c.printf("%s\n", wording.Committed(proposal, commits))
	}
}
