package tui

import (
	"context"
	"fmt"
	"slices"

	"ultraplan/agent/execute"
	"ultraplan/agent/workspace"
	"ultraplan/plan/check"
	"ultraplan/plan/comment"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
)

// approver has the approval dialog, and prepares it while the user reads the plan.
type approver struct {
	*openPlan
	ctx        context.Context
	board      func() *workspace.Board
	grants     *grants // of the text that waits for approval, or nil
	stayOnPlan string  // the hash of a text that was approved with no wish to go on
}

// ask shows what the user must know, once the text on the screen has been checked.
func (a *approver) ask() {
	// Plans in other worktrees may have changed since the preview was made.
	if a.now.Checked && a.grantsReady() && len(a.workspace.Options().Repo.Worktrees()) == 1 {
		a.show(a.now, a.grants)
		return
	}
	a.askOnceChecked()
}

// askOnceChecked checks the plan as it is now, and then asks about it.
func (a *approver) askOnceChecked() {
	// The dialog opens at once, so that keys typed ahead reach it.
	typedYes := false
	waiting := a.host.Show(frame.Dialog{
		Title: "Approve the plan?", Body: "Its references are being checked…",
		Actions: []keys.Action{keys.Yes.Do(func() { typedYes = true }).Hidden(), keys.No.Do(func() {}).Hidden()},
	})
	var granted *grants
	board := a.board()
	checked := func() (workspace.Snapshot, error) {
		now, err := a.workspace.Checked(a.ctx)
		if err == nil {
			granted = a.previewOf(now, board)
		}
		return now, err
	}
	frame.Go(a.host, checked, func(now workspace.Snapshot, err error) {
		stillOpen := waiting.Dismiss()
		if !stillOpen && !typedYes {
			return
		}
		if a.host.Fail(err) {
			return
		}
		// A yes that came before the check waives nothing, and grants nothing, that the user has not seen.
		if terms := now.Terms(); typedYes && terms.Errors() == 0 && !terms.Uncleared {
			a.approve(terms)
		} else {
			a.show(now, granted)
		}
	})
}

// show asks about the very text of a checked snapshot.
func (a *approver) show(now workspace.Snapshot, granted *grants) {
	terms, t := now.Terms(), a.host.Theme()
	page := dialogPage(a.host)
	page.checkResult(now)
	page.findings(now.Report, check.Error)
	page.reading(now.Report.Reading)
	if now.Report.Reading.Foreign && leadCanMend(now) {
		page.item("    ", t.Muted, keys.MendReading.Key()+" has the lead put the plan into ultraplan's format.")
	}
	if unsent := len(comment.Unsent(now.Comments)); unsent > 0 {
		page.item(t.Warn.Render("! "), plain, "You have "+text.Count(unsent, "unsent comment")+", which no agent will see. "+keys.SendComments.Key()+" sends comments.")
	}
	page.grants(granted)
	page.notRun(now.Report.Reading.NotRun(), a.listedKeys())
	if note := now.Report.ToCreateNote(maxToCreate); note != "" {
		page.item(t.Muted.Render("+ "), plain, "Not in the repository, so "+note)
	}
	page.list("Done already, and not done again", execute.StillDone(now.Execution, now.Text))
	if now.Report.Count(check.Warning) > 0 { // after what will run, which a small screen must show
		page.heading("Warnings")
		page.findings(now.Report, check.Warning)
	}
	page.brief(now.State)
	verb := "approve"
	if terms.Errors() > 0 {
		verb = "approve with " + text.Count(terms.Errors(), "error")
	}
	switch {
	case terms.Uncleared:
		verb = "overrule and approve"
		page.review(now)
		page.gap()
		page.say(t.Warn, "No review has cleared this plan. Approving overrules that.")
	case terms.ReviewReason != "" && now.AgentName != "":
		page.gap()
		page.say(t.Muted, "An adversarial reviewer reads it next, since "+terms.ReviewReason+".")
	}
	actions, effect := a.answers(now, granted, verb)
	page.gap()
	page.say(t.Muted, effect+" Any later edit withdraws the approval.")
	a.host.Show(frame.Dialog{
		Title: fmt.Sprintf("Approve revision %d?", terms.Revision.Number), Body: page.String(),
		Actions: append(append(actions, a.mendActions(now, granted)...), keys.No.Do(func() {}).Hidden()),
	})
}

// maxToCreate bounds the files yet to be made that the dialog names. The check names them all.
const maxToCreate = 12

func leadCanMend(now workspace.Snapshot) bool {
	return now.Report.Reading.InDoubt() && planContent(now).NoLead == ""
}

// listedKeys are the numbers of the commands that are not run. That of the Bundle tab approves, so it is passed over.
func (a *approver) listedKeys() []string {
	return slices.DeleteFunc(slices.Clone(keys.RunListed.Keys), func(key string) bool { return key == keyOf(a.tabs.of(state.Bundle)) })
}

// runListed marks one of the commands that are not run, and asks about the text that results.
func (a *approver) runListed(now workspace.Snapshot) keys.Action {
	checks := now.Report.Reading.NotRun()
	binding := keys.RunListed
	binding.Keys = a.listedKeys()[:min(len(checks), len(a.listedKeys()))]
	return keys.Action{Binding: binding, Quiet: true, Run: func(key string) {
		mark := []text.Edit{checks[slices.Index(binding.Keys, key)].Mark}
		a.host.CommandThen(func() error { return a.workspace.Planning().Edit(now.Current().Number, mark) }, func(err error) {
			if err == nil {
				a.askOnceChecked()
			}
		})
	}}
}

// mendActions settle what is in doubt, in place of approving.
func (a *approver) mendActions(now workspace.Snapshot, granted *grants) (actions []keys.Action) {
	reading := now.Report.Reading
	planning := a.workspace.Planning()
	change := func(work func() error, done string) func() {
		return func() { a.host.CommandSaying(work, done) }
	}
	if granted.wider != "" {
		reading.ProjectCommand, reading.Offer = granted.wider, granted.widen
	}
	if command := reading.ProjectCommand; command != "" {
		add := func() error { return planning.Edit(now.Current().Number, []text.Edit{reading.Offer}) }
		actions = append(actions, keys.MakeCommand.Do(change(add, "The verification now runs "+command+".")).As("add "+command))
	}
	if len(reading.NotRun()) > 0 {
		actions = append(actions, a.runListed(now))
	}
	if leadCanMend(now) {
		ask := func() error { return planning.RequestChange(reading.MendRequest()) }
		actions = append(actions, keys.MendReading.Do(change(ask, "Asked the lead to mend the plan.")))
	}
	return actions
}

// approve waives what the dialog showed.
func (a *approver) approve(terms workspace.Terms) {
	w, waiver := a.workspace, workspace.Waiver{Errors: true, Review: terms.Uncleared}
	a.stayOnPlan = ""
	a.host.CommandSaying(func() error { return w.Approve(terms, waiver) }, fmt.Sprintf("Revision %d is approved.", terms.Revision.Number))
}
