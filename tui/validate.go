package tui

import (
	"fmt"
	"strings"

	"ultraplan/agent/workspace"
	"ultraplan/plan/check"
	"ultraplan/plan/state"
	"ultraplan/tui/keys"
	"ultraplan/tui/status"
)

// validateTab gathers all that bears on approving the plan.
type validateTab struct{ tab }

func (v *validateTab) Title() string { return "Validate" }

func (v *validateTab) View() string {
	p, now := v.page(), v.now
	t := p.theme
	if now.NoChange != nil {
		v.noChange(p)
		return v.show(p)
	}
	if !now.WasFinal {
		p.say(t.Muted, "Once the plan is written and checked, you approve it here, or ask for changes.")
		return v.show(p)
	}
	v.question(p)
	p.review(now)
	if now.Busy[state.Reviewer] && len(now.Activity[state.Reviewer]) > 0 {
		p.heading(strings.TrimSuffix("The reviewer, "+now.ReviewerName, ", ") + "  " + v.laneCost(state.Reviewer))
		p.activity(now.Activity[state.Reviewer], 6)
	}
	p.heading("Checks")
	p.checkResult(now)
	p.findings(now.Report, check.Error, check.Warning)
	if proof := now.Proof; proof != nil {
		mark := t.Good.Render("✓ ")
		if len(proof.Changed) > 0 {
			mark = t.Warn.Render("! ")
		}
		p.item(mark, plain, proof.String())
	}
	if approach, chosen := now.Decision().Approach(now.Chosen); chosen && !now.Replanned {
		p.heading("Approach: " + approach.Name)
		p.say(plain, now.Why)
		if len(now.Approaches) > 1 {
			p.say(t.Muted, fmt.Sprintf("Tab %s compares all %d, and lets you choose another.", keyOf(v.tabs.of(state.Design)), len(now.Approaches)))
		}
	}
	p.brief(now.State)
	if exchanges := now.Exchanges(); len(exchanges) > 0 {
		p.heading("Your messages")
		p.exchanges(exchanges)
	} else if now.Reply != "" && now.Final {
		p.heading("The lead says")
		p.say(t.Muted, now.Reply)
	}
	return v.show(p)
}

func (v *validateTab) noChange(p *page) {
	t, conclusion := p.theme, v.now.NoChange
	p.say(t.Strong, "No change is needed, says the lead:")
	p.gap()
	p.say(plain, conclusion.Evidence)
	p.gap()
	if conclusion.Accepted {
		p.item(t.Good.Render("✓ "), plain, "You have accepted that.")
	} else {
		p.item(t.Accent.Render(keys.Approve.Key())+"  ", plain, "accept that, and end here")
	}
	p.item(t.Accent.Render(keys.Message.Key())+"  ", plain, "tell the lead what it missed, and go on")
}

func (v *validateTab) question(p *page) {
	now, t := v.now, p.theme
	choice := func(key keys.Binding, words string) { p.item(t.Accent.Render(key.Key())+"  ", plain, words) }
	switch {
	case now.Answering:
		p.say(t.Strong, "The lead is reading your message…")
		return
	case now.Cleared():
		p.item(t.Good.Render("✓ "), t.Strong, fmt.Sprintf("Revision %d is approved.", now.ApprovedAt))
		p.say(t.Muted, "An edit would withdraw that. The Bundle tab ("+keyOf(v.tabs.of(state.Bundle))+") comes next.")
		return
	case now.ReviewWanted || !now.Final:
		p.say(t.Strong, activityOrPause(now))
		return
	}
	p.say(t.Strong, status.ApprovalQuestion(now))
	if now.ApprovedAt > 0 && now.ApprovedAt != now.Current().Number {
		p.say(t.Muted, fmt.Sprintf("You approved revision %d; "+keys.Diff.Key()+" shows what has changed.", now.ApprovedAt))
	}
	p.gap()
	if now.Objected() {
		choice(keys.Approve, "overrule the review, and approve")
		choice(keys.RequestReview, "review it again")
	} else {
		choice(keys.Approve, "approve it")
	}
	if now.AgentName != "" {
		choice(keys.Message, "ask the lead a question, or for a change")
		choice(keys.Comment, "comment on a line of the plan")
	}
	choice(keys.EditFile, "edit it yourself")
	if now.Quick && now.AgentName != "" {
		choice(keys.Deepen, "turn it into a full run")
	}
}

func activityOrPause(now workspace.Snapshot) string {
	if now.Working() {
		return status.Activity(now)
	}
	return status.Next(now)
}
