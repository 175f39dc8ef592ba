package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"ultraplan/agent"
	"ultraplan/agent/workspace"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

type approveFlags struct {
	agentFlags
	overrule, asJSON bool
}

func (a *app) approveCommand() *cobra.Command {
	var flags approveFlags
	cmd := &cobra.Command{
		Use:   "approve",
		Short: "Approve the current plan, exactly as it stands",
		Long: `Approve the current plan, exactly as it stands. Any later edit withdraws the approval.

A plan with check errors is refused. Where an adversarial review is due, it runs
now; if the lead then has to change the plan, read it and approve again.`,
		Example: "  ultraplan approve\n  ultraplan approve --overrule",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.approve(cmd.Context(), flags) },
	}
	flags.bind(cmd, "the plan")
	bindReviewer(cmd)
	cmd.Flags().BoolVar(&flags.overrule, "overrule", false, "approve in spite of check errors, and with no further review")
	cmd.Flags().BoolVar(&flags.asJSON, "json", false, "print the status as JSON")
	return cmd
}

func (a *app) approve(ctx context.Context, flags approveFlags) error {
	w, err := a.openForApproval(ctx, flags.agentFlags)
	if err != nil {
		return err
	}
	defer w.Close()
	now := w.Snapshot()
	if now.NoChange != nil {
		return a.acceptNoChange(w, flags.asJSON)
	}
	if !now.Cleared() {
		if err := a.approveChecked(ctx, w, flags.overrule); err != nil {
			return err
		}
	}
	if w.Snapshot().ReviewWanted {
		a.progress("Approved. An adversarial reviewer now reads the plan.")
		if err := w.Planning().Continue(); err != nil {
			return err
		}
	}
	if now, err = a.drive(w); err != nil {
		return err
	}
	if flags.asJSON {
		err = a.printJSON(newStatus(now, w.Options().Store()))
	}
	switch {
	case err != nil:
		return err
	case now.Objected() && !now.Cleared():
		return fmt.Errorf("the review did not clear the plan; %s", now.NextCommand())
	case !now.Cleared():
		return errors.New("the lead changed the plan to pass its review, so it is no longer approved; read it, and run 'ultraplan approve' again")
	case !flags.asJSON:
		a.printf("Revision %d is approved. Next: %s.\n", now.Current().Number, now.NextCommand())
	}
	return nil
}

func (a *app) acceptNoChange(w *workspace.Workspace, asJSON bool) error {
	if err := w.Planning().AcceptNoChange(); err != nil {
		return err
	}
	if asJSON {
		return a.printJSON(newStatus(w.Snapshot(), w.Options().Store()))
	}
	a.printf("Accepted: no change is needed.\n")
	return nil
}

func (a *app) openForApproval(ctx context.Context, flags agentFlags) (*workspace.Workspace, error) {
	current, _, err := currentPlan(ctx)
	switch {
	case err != nil:
		return nil, err
	case a.flags.Changed("agent"):
	case current.Modelless:
		nameAgent(&a.settings, "none")
	case slices.ContainsFunc(a.agents, func(each agent.Agent) bool { return each.Name() == current.Agent && each.Installed() }):
		nameAgent(&a.settings, current.Agent)
	}
	options, err := a.optionsHere()
	if err != nil {
		return nil, err
	}
	options.Headless = true
	options, _, err = a.answerProjectSettings(ctx, options, flags, state.Reviewer)
	if err != nil {
		return nil, err
	}
	return workspace.Open(ctx, options)
}

// approveChecked shows what the check finds, and approves the very text that it checked.
func (a *app) approveChecked(ctx context.Context, w *workspace.Workspace, overrule bool) error {
	if err := w.Snapshot().Unapprovable(); err != nil {
		return fmt.Errorf("%w: run 'ultraplan --resume'", err)
	}
	now, err := w.Checked(ctx)
	if err != nil {
		return err
	}
	a.warnOf(short(w.Options().Store().PlanPath()), now.Report)
	for _, doubt := range now.Report.Reading.Doubts {
		a.warn("Note: %s.", text.Line(doubt.Message))
	}
	if own := now.Report.Reading.ProjectCommand; own != "" {
		a.warn("Note: the project's own command is %s; add it to the plan under Verification.", own)
	}
	terms := now.Terms()
	err = w.Approve(terms, workspace.Waiver{Errors: overrule, Review: overrule})
	switch refusal, refused := errors.AsType[workspace.Refusal](err); {
	case refused && refusal.Errors > 0:
		return fmt.Errorf("%w; mend the plan, or add --overrule", err)
	case refused:
		return fmt.Errorf("%w; %s", err, now.NextCommand())
	case err != nil || overrule:
	case now.Outline:
		a.warn("Note: the plan still calls itself an outline, so its steps may be only the search's guesses.")
	case terms.ReviewReason != "" && !now.ReviewWanted && now.AgentName == "":
		a.warn("Note: %s, but there is no agent to review it.", terms.ReviewReason)
	}
	return err
}
