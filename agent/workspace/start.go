package workspace

import (
	"ultraplan/agent/execute"
	"ultraplan/agent/permit"
	"ultraplan/agent/planning"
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
}

func planned(h planning.Handoff, sandbox bundle.Sandbox) bundle.Planned {
	return bundle.Planned{
		Task: h.Task, Markdown: h.Plan, Changes: h.Report.Changes, Sandbox: sandbox,
		Constraints: h.Constraints, Assumptions: h.Assumptions, SuccessCriteria: h.SuccessCriteria,
		CommandRules: permit.CommandRules, RunnerRules: permit.RunnerRules, Installed: Installed,
	}
}

// Preview says what the bundle of a checked snapshot's text would grant. It is slow, and writes nothing in the repository.
func (w *Workspace) Preview(now Snapshot) (bundle.Preview, error) {
	o := w.options
	offered := w.firstSandbox(now.CanStart())
	preview, err := bundle.PreviewForPlan(o.Store().Bundle(), o.Trust(), now.Repo, planned(now.Handoff(), offered), o.AgentOf(state.Executor))
	preview.Sandbox = o.SandboxInForce(w.Context(), preview.Sandbox)
	return preview, err
}

// CanStart reports whether the reviews so far let a yes go on to the first step.
func (s Snapshot) CanStart() bool { return passedCleanly(s.State) && !s.Terms().Uncleared }

// passedCleanly reports whether the plan as it stands has had no review, or a PASS with no remark.
func passedCleanly(s state.State) bool {
	review, reviewed := s.Review()
	return !reviewed || (review.Verdict == state.Pass && len(review.Issues)+len(review.Unverified) == 0)
}

// ApproveAndStart is Approve, and a yes to the preview too. Once any review that is due has passed
// cleanly, Bundle confirms the bundle if it is still the preview's and needs no confirmation
// of its own, and Execution starts the run.
func (w *Workspace) ApproveAndStart(terms Terms, waiver Waiver, preview bundle.Preview) error {
	given := &Consent{Plan: terms.Revision.Hash, Reviews: len(w.journal.State().Reviews)}
	if !preview.NeedsOwnConfirmation() {
		given.Bundle = preview.Hash
	}
	return w.approve(terms, waiver, given)
}

// StartsWhenConfirmed reports whether the run starts by itself once the bundle is confirmed.
func (w *Workspace) StartsWhenConfirmed() bool {
	return w.standingConsent() != nil && w.options.Agent != nil
}

func (w *Workspace) standingConsent() *Consent {
	given, now := w.consent.Load(), w.journal.State()
	if given == nil || !now.Cleared() || now.Approval != given.Plan || now.Overruled {
		return nil
	}
	if len(now.Reviews) > given.Reviews+1 || !passedCleanly(now) {
		return nil
	}
	return given
}

// confirmAsShown confirms a bundle to which the user has said yes in the approval dialog.
func (w *Workspace) confirmAsShown(review *bundle.Review) error {
	given := w.standingConsent()
	if given == nil || review.Hash() != given.Bundle || len(review.Risks()) > 0 {
		return nil
	}
	return review.Confirm()
}

// startAsAgreed uses the consent up.
func (w *Workspace) startAsAgreed(run *execute.Run) error {
	given := w.standingConsent()
	defer w.consent.Store(nil)
	if now := run.Snapshot(); given == nil || run.Job().Agent == nil || now.Busy() || now.Stage == execute.Finished {
		return nil
	}
	return run.Start(false)
}

// carryOn acts on a yes that has come due, so that the work starts with no screen on it. A
// failure uses the yes up, and whoever next opens the bundle or the run meets it.
func (w *Workspace) carryOn() {
	given := w.standingConsent()
	if given == nil {
		return
	}
	review, err := w.Bundle()
	confirmed := err == nil && review.Confirmed()
	w.needsConfirming.Store(!confirmed)
	if confirmed {
		_, err = w.Execution()
	}
	if err != nil {
		w.consent.CompareAndSwap(given, nil)
	}
}

// Tell is the engine's. Whoever writes to the lead is not ready for the work to start by itself.
func (w *Workspace) Tell(message string) error {
	w.consent.Store(nil)
	return w.Engine.Tell(message)
}

// SendComments is the engine's, and takes a yes back as Tell does.
func (w *Workspace) SendComments(ids []string, batch string) error {
	w.consent.Store(nil)
	return w.Engine.SendComments(ids, batch)
}
