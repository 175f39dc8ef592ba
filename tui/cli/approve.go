package cli

import (
	"cmp"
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

type approveCommand struct {
	*app
	agentFlags
	overrule, asJSON bool
}

func newApproveCommand(a *app) *cobra.Command {
	c := &approveCommand{app: a}
	cmd := &cobra.Command{
		Use:   "approve",
		Short: "Approve the current plan, exactly as it stands",
		Long: `Approve the current plan, exactly as it stands. Any later edit withdraws the approval.

A plan with check errors is refused. Where a review is due, it runs
now; if the lead then has to change the plan, read it and approve again.`,
		Example: "  ultraplan approve\n  ultraplan approve --overrule",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return c.approve(cmd.Context()) },
	}
	c.bind(cmd, "the plan")
	bindReviewer(cmd)
	cmd.Flags().BoolVar(&c.overrule, "overrule", false, "approve in spite of check errors, and with no further review")
	cmd.Flags().BoolVar(&c.asJSON, "json", false, "print the status as JSON")
	return cmd
}

func (c *approveCommand) approve(ctx context.Context) error {
	w, err := c.openForApproval(ctx)
	if err != nil {
		return err
	}
	defer w.Close()
	now := w.Snapshot()
	if now.NoChange != nil {
		return c.acceptNoChange(w)
	}
	if !now.Cleared() {
		if err := c.approveChecked(ctx, w); err != nil {
			return err
		}
	}
	if w.Snapshot().ReviewWanted {
		c.progress("Approved. A reviewer now reads the plan.")
		if err := w.Planning().Continue(); err != nil {
			return err
		}
	}
	if now, err = c.drive(w); err != nil {
		return err
	}
	if c.asJSON {
		err = c.printJSON(newStatus(now, w.Options().Store()))
	}
	switch {
	case err != nil:
		return err
	case now.Objected() && !now.Cleared():
		return fmt.Errorf("the review did not clear the plan; %s", now.NextCommand())
	case !now.Cleared():
		return errors.New("the lead changed the plan to pass its review, so it is no longer approved; read it, and run 'ultraplan approve' again")
	case !c.asJSON:
		c.printf("Revision %d is approved. Next: %s.\n", now.Current().Number, now.NextCommand())
	}
	return nil
}

func (c *approveCommand) acceptNoChange(w *workspace.Workspace) error {
	if err := w.Planning().AcceptNoChange(); err != nil {
		return err
	}
	if c.asJSON {
		return c.printJSON(newStatus(w.Snapshot(), w.Options().Store()))
	}
	c.printf("Accepted: no change is needed.\n")
	return nil
}

func (c *approveCommand) openForApproval(ctx context.Context) (*workspace.Workspace, error) {
	current, _, err := currentPlan(ctx)
	switch {
	case err != nil:
		return nil, err
	case c.flagSet.Changed("agent"):
	case current.Modelless:
		nameAgent(&c.settings, "none")
	case slices.ContainsFunc(c.agents, func(each agent.Agent) bool { return each.Name() == current.Agent && each.Installed() }):
		nameAgent(&c.settings, current.Agent)
	}
	options, err := c.optionsHere()
	if err != nil {
		return nil, err
	}
	options.Headless = true
	options, _, err = c.answerProjectSettings(ctx, options, c.agentFlags, state.Reviewer)
	if err != nil {
		return nil, err
	}
	return workspace.Open(ctx, options)
}

// approveChecked shows what the check finds, and approves the very text that it checked.
func (c *approveCommand) approveChecked(ctx context.Context, w *workspace.Workspace) error {
	if err := w.Snapshot().Unapprovable(); err != nil {
		return fmt.Errorf("%w: run 'ultraplan --resume'", err)
	}
	now, err := w.Checked(ctx)
	if err != nil {
		return err
	}
	c.warnOf(short(w.Options().Store().PlanPath()), now.Report)
	for _, doubt := range now.Report.Reading.Doubts {
		c.warn("Note: %s.", text.Line(doubt.Message))
	}
	wider, _ := w.WiderCommand(now.Text)
	if own := cmp.Or(now.Report.Reading.ProjectCommand, wider); own != "" {
		c.warn("Note: the project's own command is %s; add it to the plan under Verification.", own)
	}
	terms := now.Terms()
	err = w.Approve(terms, workspace.Waiver{Errors: c.overrule, Review: c.overrule})
	switch refusal, refused := errors.AsType[workspace.NotApproved](err); {
	case refused && refusal.Errors > 0:
		return fmt.Errorf("%w; mend the plan, or add --overrule", err)
	case refused:
		return fmt.Errorf("%w; %s", err, now.NextCommand())
	case err != nil || c.overrule:
	case now.Outline:
		c.warn("Note: the plan still calls itself an outline, so its steps may be only the search's guesses.")
	case terms.ReviewReason != "" && !now.ReviewWanted && now.AgentName == "":
		c.warn("Note: %s, but there is no agent to review it.", terms.ReviewReason)
	}
	return err
}
