package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"ultraplan/agent"
	"ultraplan/agent/planning"
	"ultraplan/plan/check"
	"ultraplan/plan/state"
	"ultraplan/plan/store"
	"ultraplan/plan/text"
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
	flags.bind(cmd)
	cmd.Flags().BoolVar(&flags.overrule, "overrule", false, "approve in spite of check errors, and with no further review")
	cmd.Flags().BoolVar(&flags.asJSON, "json", false, "print the status as JSON")
	return cmd
}

func (a *app) approve(ctx context.Context, flags approveFlags) error {
	engine, plans, err := a.openForApproval(ctx, flags.agentFlags)
	if err != nil {
		return err
	}
	defer engine.Close()
	now := engine.Snapshot()
	if !now.Cleared() {
		if err := a.approveChecked(ctx, engine, plans, flags.overrule); err != nil {
			return err
		}
	}
	if engine.Snapshot().ReviewWanted {
		a.progress("Approved. An adversarial reviewer now reads the plan.")
		if err := engine.Continue(); err != nil {
			return err
		}
	}
	if now, err = a.drive(engine); err != nil {
		return err
	}
	if flags.asJSON {
		err = a.printJSON(newStatus(now, plans))
	}
	switch {
	case err != nil:
		return err
	case now.Objected() && !now.Cleared():
		return fmt.Errorf("the review did not clear the plan; %s", nextStep(now))
	case !now.Cleared():
		return errors.New("the lead changed the plan to pass its review, so it is no longer approved; read it, and run 'ultraplan approve' again")
	case !flags.asJSON:
		a.printf("Revision %d is approved. Next: %s.\n", now.Current().Number, nextStep(now))
	}
	return nil
}

func (a *app) openForApproval(ctx context.Context, flags agentFlags) (*planning.Engine, store.Store, error) {
	current, r, plans, err := a.current()
	switch {
	case err != nil:
		return nil, plans, err
	case flags.name != "":
	case current.Modelless:
		flags.name = "none"
	case slices.ContainsFunc(a.agents, func(each agent.Agent) bool { return each.Name() == current.Agent && each.Installed() }):
		flags.name = current.Agent
	}
	chosen, err := a.choose(flags)
	if err != nil {
		return nil, plans, err
	}
	options, err := chosen.flowOptions(r, plans)
	if err != nil {
		return nil, plans, err
	}
	options.Headless, options.Budget = true, a.config.Budget
	engine, err := planning.Open(ctx, options)
	return engine, plans, err
}

// approveChecked shows what the check finds, and approves the very text that it checked.
func (a *app) approveChecked(ctx context.Context, engine *planning.Engine, plans store.Store, overrule bool) error {
	now := engine.Snapshot()
	if err := now.Unapprovable(); err != nil {
		return fmt.Errorf("%w: run 'ultraplan --resume'", err)
	}
	report, err := engine.Check(ctx)
	if err != nil {
		return err
	}
	a.warnOf(short(plans.PlanPath()), report)
	review, reviewed := now.Review()
	switch reason := planning.ReviewReason(now.Text); {
	case overrule:
	case !report.OK:
		return fmt.Errorf("not approved, because the check found %s; mend the plan, or add --overrule", text.Count(report.Count(check.Error), "error"))
	case review.Verdict == state.Fail && !now.ReviewWanted || now.Objected() && now.AgentName == "":
		return fmt.Errorf("not approved, because its review did not clear it; %s", nextStep(now))
	case now.Outline:
		a.warn("Note: the plan still calls itself an outline, so its steps may be only the search's guesses.")
	case !reviewed && !now.ReviewWanted && now.AgentName == "" && reason != "":
		a.warn("Note: %s, but there is no agent to review it.", reason)
	}
	return engine.Approve(now.Current().Hash, overrule)
}
