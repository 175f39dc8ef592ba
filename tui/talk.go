package tui

import (
	"fmt"
	"slices"
	"strings"

	"ultraplan/agent/job"
	"ultraplan/agent/workspace"
	"ultraplan/plan/comment"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
)

// This file has the user's messages to the lead, and its answers.

const messageDraft = "message"

// compose opens the box for a message to the lead, which is kept as it is typed.
func (d *openPlan) compose() {
	now := d.now
	prompt := frame.Prompt{Title: "Message to the lead", Placeholder: "A question, or anything it should know; @ names a file"}
	switch {
	case now.Halt.Is(job.Stalled):
		prompt.Title = "Reply to the lead"
		prompt.Hint = text.Safe(now.Reply)
		prompt.Placeholder = "Your reply"
	case now.NoChange != nil:
		prompt.Title, prompt.Placeholder = "What did the lead miss?", "It goes on planning with this"
	case now.Final:
		prompt.Title, prompt.Placeholder = "What should change?", "A change, or a question about the plan; @ names a file"
		if now.Approved() {
			prompt.Hint = fmt.Sprintf("A question leaves your approval of revision %d alone. A change withdraws it.", now.Current().Number)
		}
	case now.Asking() != nil:
		prompt.Hint = "The lead reads this once its questions are answered."
	}
	prompt.OnSent = func() { d.host.Say("Sent to the lead.") }
	d.askText(messageDraft, prompt, workspace.Planning.Tell)
}

// showAnswers puts new answers before the user, on whichever tab they asked. A changed
// plan is its own answer, and replies to comments stand under those.
func (d *openPlan) showAnswers(news []state.Exchange) {
	latest := news[len(news)-1]
	replied := slices.ContainsFunc(d.now.Comments, func(c comment.Comment) bool { return c.Reply != "" && strings.Contains(latest.Text, c.ID) })
	switch {
	case latest.Comments && replied:
		d.host.Say("The lead has replied under your comments.")
	case !latest.Changed && latest.Answer != "":
		draw := drawing(d.host, func(p *page) { p.exchanges(news) })
		reply := d.withAgent(keys.Message.Do(d.compose)).As("reply")
		d.host.Show(frame.Dialog{Title: "The lead answers", Draw: draw, Actions: []keys.Action{reply}})
	}
}

// exchanges draws messages with their answers. Messages that were answered together have the answer once.
func (p *page) exchanges(all []state.Exchange) {
	t := p.theme
	for i, x := range all {
		asked := text.Clip(text.Line(text.Clip(x.Text, 1000)), 160)
		if x.Comments {
			asked = "(comments on the plan)"
		}
		p.gap()
		p.item(t.Accent.Render("you: "), t.Muted, asked)
		if x.Answer != "" && (i == len(all)-1 || all[i+1].Answer != x.Answer) {
			p.say(plain, x.Answer)
		}
	}
}
