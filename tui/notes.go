package tui

import (
	"slices"
	"strings"

	"ultraplan/agent/conversation"
	"ultraplan/plan/state"
)

// notesPane stands beside the plan: the agents at work on it, and what they and the user have said of it.
type notesPane struct{ tab }

func (n *notesPane) Title() string {
	if n.beingWritten() {
		return "The lead"
	}
	return "Notes"
}

func (n *notesPane) beingWritten() bool {
	return !n.now.Final && n.now.NoChange == nil && n.now.AgentName != ""
}

// hasNews reports whether there is more to say than the plan and its approval do.
func (n *notesPane) hasNews() bool {
	now := n.now
	filesChanged := now.Proof != nil && len(now.Proof.Changed) > 0
	reviewed := now.ReviewWanted || len(now.Reviews) > 0
	return n.beingWritten() || now.NoChange != nil || reviewed || filesChanged || len(now.Exchanges()) > 0
}

func (n *notesPane) View() string {
	p := n.page()
	n.scroll.Tail = n.beingWritten()
	switch {
	case n.now.NoChange != nil:
		n.noChange(p)
	case n.beingWritten():
		n.writing(p)
	default:
		n.notes(p)
	}
	return n.show(p)
}

func (n *notesPane) writing(p *page) {
	now := n.now
	switch entries := now.Activity[state.Lead]; {
	case len(entries) > 0:
		p.activity(entries, scrollback)
	case now.Reply != "":
		p.say(plain, now.Reply)
	default:
		p.say(p.theme.Muted, "What the lead says and does shows here, until the plan is written.")
	}
	if last := len(now.Reviews) - 1; last >= 0 && now.ReviewWanted {
		p.list("What the reviewer found", now.Reviews[last].Issues)
	}
}

func (n *notesPane) notes(p *page) {
	now := n.now
	if proof := now.Proof; proof != nil && len(proof.Changed) > 0 {
		p.item(p.theme.Warn.Render("! "), plain, proof.String())
	}
	p.review(now)
	if now.ReviewWanted {
		p.heading(strings.TrimSuffix("The reviewer, "+now.ReviewerName, ", ") + "  " + n.laneCost(state.Reviewer))
		p.activity(sinceVerdict(now.Activity[state.Reviewer]), 6)
	}
	if exchanges := now.Exchanges(); len(exchanges) > 0 {
		p.heading("Your messages")
		p.exchanges(exchanges)
	}
	p.brief(now.State)
}

// sinceVerdict leaves out the reviewer's earlier reviews.
func sinceVerdict(entries []conversation.Entry) []conversation.Entry {
	for i, entry := range slices.Backward(entries) {
		if entry.Tool == "report_verdict" {
			return entries[i+1:]
		}
	}
	return entries
}

func (n *notesPane) noChange(p *page) {
	t, conclusion := p.theme, n.now.NoChange
	p.say(t.Strong, "No change is needed, says the lead:")
	p.gap()
	p.say(plain, conclusion.Evidence)
	if conclusion.Accepted {
		p.gap()
		p.item(t.Good.Render("✓ "), plain, "You have accepted that.")
	}
}
