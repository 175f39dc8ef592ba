package tui

import (
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ultraplan/agent/planning"
	"ultraplan/plan/check"
	"ultraplan/plan/comment"
	"ultraplan/plan/text"
)

// askApproval shows what the user must know, and approves the very text that was on the screen.
func (b *bench) askApproval() {
	now, t := b.now, b.area.Theme
	if !now.Checked {
		// Typing ahead of the check must not get a plan past it.
		report, err := b.engine.Check(b.ctx)
		if !b.did(err) {
			return
		}
		now.Report, now.Checked = report, true
	}
	width := b.host.Width()
	page := page{theme: t, width: width}
	page.checkResult(now)
	page.findings(now.Report)
	if unsent := len(comment.Unsent(now.Comments)); unsent > 0 {
		page.item(t.Warn.Render("! "), plain, "You have "+text.Count(unsent, "unsent comment")+", which no agent will see. S sends comments.")
	}
	page.brief(now.State)
	verb, overrule := "approve", now.Objected() || now.ReviewWanted
	_, reviewed := now.Review()
	switch reason := planning.ReviewReason(now.Text); {
	case overrule:
		verb = "overrule and approve"
		page.review(now)
		page.gap()
		page.say(t.Warn, "No review has cleared this plan. Approving overrules that.")
	case reason != "" && !reviewed && now.AgentName != "":
		page.gap()
		page.say(t.Muted, "An adversarial reviewer reads it next, since "+reason+".")
	}
	if errors := now.Report.Count(check.Error); errors > 0 && !overrule {
		verb = "approve with " + text.Count(errors, "error")
	}
	page.gap()
	page.say(t.Muted, "Any later edit withdraws the approval. Nothing runs until you confirm the bundle.")
	revision := now.Current()
	b.host.Confirm(fmt.Sprintf("Approve revision %d?", revision.Number), strings.Join(page.rows, "\n"), verb, func() tea.Cmd {
		if b.did(b.engine.Approve(revision.Hash, overrule)) {
			b.host.Say(fmt.Sprintf("Revision %d is approved.", revision.Number))
		}
		return nil
	})
}
