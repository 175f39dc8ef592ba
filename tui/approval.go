package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"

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
	// An approved plan's bundle, and plans in other worktrees, may have changed since the preview was made.
	if a.now.Checked && !a.now.Cleared() && a.grantsReady() && len(a.workspace.Options().Repo.Worktrees()) == 1 {
		a.show(a.now, a.grants)
		return
	}
	a.askOnceChecked()
}

// askOnceChecked checks the plan as it is now, and then asks about it.
func (a *approver) askOnceChecked() {
	// The dialog opens at once, so that keys typed ahead reach it. None of them agrees to what the user has not seen.
	waiting := a.host.Show(frame.Dialog{
		Title: "Approve the plan?", Body: "Its references are being checked…",
		Actions: []keys.Action{keys.No.Do(func() {}).Hidden()},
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
		if stillOpen := waiting.Dismiss(); stillOpen && !a.host.Fail(err) {
			a.show(now, granted)
		}
	})
}

// show asks about the very text of a checked snapshot.
func (a *approver) show(now workspace.Snapshot, granted *grants) {
	terms := now.Terms()
	answers, effect := a.answers(now, granted)
	draw := drawing(a.host, func(p *page) {
		a.doubts(p, now)
		p.reading(now.Report.Reading)
		if now.Report.Reading.Foreign && leadCanMend(now) {
			p.item("    ", p.theme.Muted, keys.MendReading.Key()+" has the lead put the plan into ultraplan's format.")
		}
		p.grants(granted)
		p.notRun(now.Report.Reading.NotRun(), a.listedKeys())
		if note := now.Report.ToCreateNote(maxToCreate); note != "" {
			p.item(p.theme.Muted.Render("+ "), plain, "Not in the repository, so "+note)
		}
		p.list("Done already, and not done again", execute.StillDone(now.Execution, now.Text))
		if now.Report.Count(check.Warning) > 0 { // after what will run, which a small screen must show
			p.heading("Warnings")
			p.findings(now.Report, check.Warning)
		}
		p.brief(now.State)
		p.gap()
		p.say(p.theme.Muted, effect+" Any later edit withdraws the approval.")
	})
	a.host.Show(frame.Dialog{
		Title: fmt.Sprintf("Approve revision %d?", terms.Revision.Number), Draw: draw,
		Answers: a.host.UnlessAWordFollows(answers), Actions: append(a.mendActions(now, granted), keys.No.Do(func() {}).Hidden()),
	})
}

// doubts are what the check, the reviewer and the user have said of the plan.
func (a *approver) doubts(p *page, now workspace.Snapshot) {
	t := p.theme
	p.checkResult(now)
	p.findings(now.Report, check.Error)
	if review, reviewed := now.Review(); reviewed {
		p.verdict(review, true, "Review: ")
		p.remarks(review, plain)
	}
	if now.Terms().Uncleared {
		p.item(t.Warn.Render("! "), t.Warn, "No review has cleared this plan. Approving overrules that.")
	}
	if unsent := len(comment.Unsent(now.Comments)); unsent > 0 {
		p.item(t.Warn.Render("! "), plain, "You have "+text.Count(unsent, "unsent comment")+", which no agent will see. Go back, and "+keys.SendComments.Key()+" sends comments.")
	}
}

// maxToCreate bounds the files yet to be made that the dialog names. The check names them all.
const maxToCreate = 12

func leadCanMend(now workspace.Snapshot) bool {
	return now.Report.Reading.InDoubt() && planContent(now).NoLead == ""
}

// listedKeys are the numbers of the commands that are not run. That of the Bundle tab approves, so it is passed over.
func (a *approver) listedKeys() []string {
	return slices.DeleteFunc(strings.Split("123456789", ""), func(key string) bool { return key == keyOf(a.tabs.of(state.Bundle)) })
}

// runListed each turn on one of the commands that are not run.
func (a *approver) runListed(now workspace.Snapshot) (actions []keys.Action) {
	checks, numbers := now.Report.Reading.NotRun(), a.listedKeys()
	for i, manual := range checks[:min(len(checks), len(numbers))] {
		actions = append(actions, keys.MakeCommand.On(numbers[i]).Do(a.editAndAsk(now, manual.Mark)).Hidden())
	}
	return actions
}

// editAndAsk gives a handler that edits a snapshot's text, and asks about the text that results.
func (a *approver) editAndAsk(now workspace.Snapshot, edit text.Edit) func() {
	planning := a.workspace.Planning()
	return func() {
		a.host.CommandThen(func() error { return planning.Edit(now.Current().Number, []text.Edit{edit}) }, func(err error) {
			if err == nil {
				a.askOnceChecked()
			}
		})
	}
}

// mendActions settle what is in doubt, in place of approving.
func (a *approver) mendActions(now workspace.Snapshot, granted *grants) (actions []keys.Action) {
	reading := now.Report.Reading
	if granted.wider != "" {
		reading.ProjectCommand, reading.Offer = granted.wider, granted.widen
	}
	if command := reading.ProjectCommand; command != "" {
		actions = append(actions, keys.MakeCommand.Do(a.editAndAsk(now, reading.Offer)).As("add "+command))
	}
	actions = append(actions, a.runListed(now)...)
	if leadCanMend(now) {
		ask := func() error { return a.workspace.Planning().RequestChange(reading.MendRequest()) }
		actions = append(actions, keys.MendReading.Do(func() { a.host.CommandSaying(ask, "Asked the lead to mend the plan.") }))
	}
	return actions
}

// approve waives what the dialog showed, and grants nothing.
func (a *approver) approve(terms workspace.Terms) {
	w, waiver := a.workspace, workspace.Waiver{Errors: true, Review: terms.Uncleared}
	a.stayOnPlan = terms.Revision.Hash
	a.host.CommandSaying(func() error { return w.Approve(terms, waiver) }, fmt.Sprintf("Revision %d is approved.", terms.Revision.Number))
}
