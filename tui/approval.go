package tui

import (
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ultraplan/agent/workspace"
	"ultraplan/plan/check"
	"ultraplan/plan/comment"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/keys"
	"ultraplan/tui/shell"
)

// askApproval shows what the user must know, once the text on the screen has been checked.
func (b *workbench) askApproval() tea.Cmd {
	// Plans in other worktrees may have changed since the preview was made.
	if b.now.Checked && b.grantsReady() && len(b.options.Repo.Worktrees()) == 1 {
		b.showApproval(b.now, b.grants)
		return nil
	}
	// The dialog opens at once, so that keys typed ahead reach it.
	typedYes := false
	waiting := b.host.Show(shell.Dialog{
		Title: "Approve the plan?", Body: "Its references are being checked…",
		Actions: []keys.Action{keys.Yes.Call(func() { typedYes = true }).Hidden(), keys.No.Call(func() {}).Hidden()},
	})
	var granted *grants
	board := b.app.board
	checked := func() (workspace.Snapshot, error) {
		now, err := b.workspace.Checked(b.ctx)
		if err == nil {
			granted = b.previewOf(now, board)
		}
		return now, err
	}
	return shell.Go(checked, func(now workspace.Snapshot, err error) tea.Cmd {
		if wanted := waiting.Dismiss() || typedYes; !wanted || !b.report(err) {
			return nil
		}
		// A yes that came before the check waives nothing, and grants nothing, that the user has not seen.
		if terms := now.Terms(); typedYes && terms.Errors() == 0 && !terms.Uncleared {
			b.approve(terms)
		} else {
			b.showApproval(now, granted)
		}
		return nil
	})
}

// showApproval asks about the very text of a checked snapshot.
func (b *workbench) showApproval(now workspace.Snapshot, granted *grants) {
	terms, t := now.Terms(), b.area.Theme
	page := page{theme: t, width: b.host.Width()}
	page.checkResult(now)
	page.findings(now.Report, check.Error)
	page.reading(now.Report.Reading)
	if unsent := len(comment.Unsent(now.Comments)); unsent > 0 {
		page.item(t.Warn.Render("! "), plain, "You have "+text.Count(unsent, "unsent comment")+", which no agent will see. "+keys.SendComments.Key()+" sends comments.")
	}
	page.grants(granted)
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
	actions, effect := b.approvalAnswers(now, granted, verb)
	page.gap()
	page.say(t.Muted, effect+" Any later edit withdraws the approval.")
	b.host.Show(shell.Dialog{
		Title: fmt.Sprintf("Approve revision %d?", terms.Revision.Number), Body: strings.Join(page.rows, "\n"),
		Actions: append(append(actions, b.mendActions(now)...), keys.No.Call(func() {}).Hidden()),
	})
}

// mendActions settle what is in doubt, in place of approving.
func (b *workbench) mendActions(now workspace.Snapshot) (actions []keys.Action) {
	reading := now.Report.Reading
	change := func(work func() error, done string) func() tea.Cmd {
		return func() tea.Cmd {
			return shell.Go(func() (string, error) { return done, work() }, func(done string, err error) tea.Cmd {
				if b.report(err) {
					b.host.Say(done)
				}
				return nil
			})
		}
	}
	if command := reading.ProjectCommand; command != "" {
		add := func() error { return b.workspace.Edit(now.Current().Number, []text.Edit{reading.Offer}) }
		actions = append(actions, keys.MakeCommand.Do(change(add, "The verification now runs "+command+".")).As("add "+command))
	}
	if len(reading.Doubts) > 0 && planContent(now).NoLead == "" {
		ask := func() error { return b.workspace.RequestChange(reading.MendRequest()) }
		actions = append(actions, keys.MendReading.Do(change(ask, "Asked the lead to mend the plan.")))
	}
	return actions
}

// approve waives what the dialog showed.
func (b *workbench) approve(terms workspace.Terms) {
	b.stayOnPlan = ""
	if b.report(b.workspace.Approve(terms, workspace.Waiver{Errors: true, Review: terms.Uncleared})) {
		b.host.Say(fmt.Sprintf("Revision %d is approved.", terms.Revision.Number))
	}
}
