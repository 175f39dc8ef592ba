package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"ultraplan/agent/execute"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

func (a *app) commitCommand() *cobra.Command {
	var bundle bundleFlag
	var request execute.CommitRequest
	var yes bool
	cmd := &cobra.Command{
		Use:   "commit",
		Short: "Commit what the execution has changed, and nothing else",
		Long: `Commit what the execution has changed, with a message from the plan.

Your other work stays out, staged or not, even in the same file. Your own git
makes the commit, so your identity, signing and hooks apply. Nothing is pushed.`,
		Example: "  ultraplan commit\n  ultraplan commit --per-step --branch rate-limit\n  ultraplan commit --dry-run",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("message") && strings.TrimSpace(request.Message) == "" {
				return usageError(cmd, errors.New("the message is empty"))
			}
			return a.commit(cmd.Context(), bundle, request, yes)
		},
	}
	bundle.bind(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&request.PerStep, "per-step", false, "make one commit for each step")
	flags.StringVar(&request.Branch, "branch", "", "commit on a new branch with this `NAME`")
	flags.StringVarP(&request.Message, "message", "m", "", "the message `TEXT`; with --per-step, the start of each subject")
	flags.BoolVar(&request.DryRun, "dry-run", false, "say what would be committed")
	flags.BoolVar(&request.WholeFiles, "whole-files", false, "where the run built on your uncommitted lines, commit the whole file")
	flags.BoolVar(&yes, "yes", false, "commit work that is not verified, without asking")
	return cmd
}

func (a *app) commit(ctx context.Context, bundle bundleFlag, request execute.CommitRequest, yes bool) error {
	w, run, err := a.openRun(ctx, bundle)
	if err != nil {
		return err
	}
	defer w.Close()
	trial := request
	trial.DryRun = true
	result, err := run.Commit(trial)
	if errors.As(err, new(*checkpoint.Entangled)) {
		return fmt.Errorf("%w; add --whole-files to commit those with them", err)
	} else if err != nil {
		return err
	}
	if result.Doubt != "" {
		a.warn("This work is not verified: %s.", text.Line(result.Doubt))
	}
	if proof := result.Proof; proof != nil && proof.Status != state.Proved && !proof.Expected {
		a.warn("%s", text.Line(proof.Sentence()))
	}
	for _, caveat := range result.Caveats {
		a.warn("Caveat, %s: %s", caveat.Kind, text.Line(caveat.String()))
	}
	if !request.DryRun {
		if result.Doubt != "" && !yes {
			if err := a.agree(ctx, "Commit it anyway?", "nothing was committed"); err != nil {
				return err
			}
		}
		result, err = run.Commit(request)
	}
	a.printCommits(result, request.DryRun)
	if errors.As(err, new(*repo.Refusal)) {
		return fmt.Errorf("%w\nMend that and commit again, or hand it to the agent with 'ultraplan execute --message'", err)
	}
	return err
}

func (a *app) printCommits(result execute.CommitResult, dryRun bool) {
	where := cmp.Or(result.Branch, "the detached HEAD")
	for _, commit := range result.Commits {
		message := strings.TrimSpace(commit.Message)
		if dryRun {
			a.printf("Would commit on %s:\n    %s\n", where, strings.ReplaceAll(message, "\n", "\n    "))
		} else {
			subject, _, _ := strings.Cut(message, "\n")
			a.printf("Committed %.7s on %s: %s\n", commit.ID, where, subject)
		}
		for _, path := range commit.Paths {
			a.printf("  %s\n", text.Line(path))
		}
	}
	for _, path := range result.Nested {
		a.warn("Note: %s belongs to a submodule, so it is left out; commit it there.", text.Line(path))
	}
	for _, file := range result.Unrecorded {
		a.warn("Note: %s is %s, so it is left out.", text.Line(file.Path), file.Reason)
	}
}
