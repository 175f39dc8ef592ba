package workspace

import (
	"ultraplan/agent/execute"
	"ultraplan/agent/permit"
	"ultraplan/agent/planning"
	"ultraplan/agent/verify"
	"ultraplan/bundle"
	"ultraplan/plan/state"
)

// This file carries one yes from the approval through the confirmation to the first step.

// Consent is a yes to a plan and to what was shown of its bundle. It is never stored, and
// lasts only as long as the process, or as the detached one to which that hands it.
type Consent struct {
	Plan    string // its hash
	Reviews int    // how many there had been
	Bundle  string // the hash of what was shown, or "" if that needs a confirmation of its own
	Risks   int    // how many that had, all agreed to before
}

func planned(h planning.Handoff, sandbox bundle.Sandbox) bundle.Planned {
	return bundle.Planned{
		Task: h.Task, Markdown: h.Plan, Changes: h.Report.Changes, Replanned: h.Replanned, Sandbox: sandbox,
		Constraints: h.Constraints, Assumptions: h.Assumptions, SuccessCriteria: h.SuccessCriteria,
		CommandRules: permit.CommandRules, RunnerRules: permit.RunnerRules, Installed: Installed, Registry: registryOf,
		Calls: func(root, command string) []string { return verify.RouteIn(root, command).Calls },
	}
}

// Preview says what the bundle of a checked snapshot's text would grant. It is slow, and writes nothing in the repository.
func (w *Workspace) Preview(now Snapshot) (bundle.Preview, error) {
	o := w.options
	offered := w.firstSandbox(true)
	preview, err := bundle.PreviewForPlan(o.Store().Bundle(), o.Trust(), now.Repo, planned(now.Handoff(), offered), o.AgentOf(state.Executor))
	preview.Sandbox = o.SandboxInForce(w.Context(), preview.Sandbox)
	return preview, err
}

// OwesAYes reports whether the plan is approved, and nothing more happens until the user agrees to what it grants.
func (s Snapshot) OwesAYes() bool {
	return s.Phase() == state.Bundle && !s.Watching && !s.consented
}

// Unstartable says why ApproveAndStart has nothing to do at this moment, or is nil.
func (s Snapshot) Unstartable() error {
	if s.OwesAYes() && s.Problem == nil {
		return nil
	}
	return s.Unapprovable()
}

// ApproveAndStart approves, and says yes to the preview too. Once any review that is still due has passed,
// the bundle is confirmed if it is still the preview's and needs no confirmation of its own. Its confirmation starts the run.
func (w *Workspace) ApproveAndStart(terms Terms, waiver Waiver, preview bundle.Preview) error {
	given := &Consent{Plan: terms.Revision.Hash, Reviews: len(w.journal.State().Reviews)}
	if !preview.NeedsOwnConfirmation() {
		given.Bundle, given.Risks = preview.Hash, len(preview.Risks)
	}
	return w.approve(terms, waiver, given)
}

// standingConsent is the user's yes if it holds for the plan as it stands, or else nil.
func (w *Workspace) standingConsent(now state.State) *Consent {
	given := w.consent.Load()
	if given == nil || !now.Cleared() || now.Approval != given.Plan {
		return nil
	}
	review, _ := now.Review()
	if unseen := len(now.Reviews) - given.Reviews; unseen > 1 || (unseen == 1 && review.Verdict != state.Pass) {
		return nil
	}
	return given
}

// confirmAsShown confirms a bundle to which the user has said yes in the approval dialog.
func (b *Bundle) confirmAsShown() error {
	given := b.owner.standingConsent(b.owner.journal.State())
	if given == nil || b.review.Confirmed() {
		return nil
	}
	if b.review.Hash() != given.Bundle || len(b.review.Risks()) > given.Risks {
		return nil
	}
	return b.review.Confirm()
}

// startAsAgreed uses the consent up.
func (w *Workspace) startAsAgreed() error {
	defer w.consent.Store(nil)
	now := w.Snapshot()
	canStart := now.Run.AgentName != "" && !now.Run.Busy() && now.Run.Stage != execute.Finished
	if !now.StartsWhenConfirmed || !canStart {
		return nil
	}
	return w.Execution().Start(false)
}
