package tui

import (
	"strings"

	"ultraplan/agent/job"
	"ultraplan/agent/workspace"
	"ultraplan/plan/state"
)

// This file takes the user to where the work is, or where it needs them.

// place is a tab, and on the Plan tab whether the notes have the focus.
type place struct {
	tab     int
	onNotes bool
}

// focus is where the user is, and why.
type focus struct {
	place
	visited place // where the work last called them
	// calledAgain means that it has called them since, if only to the same place.
	calledAgain bool
	// overruled means that they have chosen a tab after a command whose result would call them to another.
	overruled bool
}

func (b *workbench) onPlanTab() bool { return b.tab == b.tabs.of(state.Plan) }

// hasTwoPanes reports whether the tab on show has both the plan and notes on it.
func (b *workbench) hasTwoPanes() bool { return b.onPlanTab() && b.notes.hasNews() }

// onPlan reports whether the plan has the focus.
func (b *workbench) onPlan() bool { return b.onPlanTab() && (!b.onNotes || !b.notes.hasNews()) }

// unheard is the news that waits until the user is neither typing nor in a dialog.
type unheard struct {
	stalled bool
	answers []state.Exchange
}

// hear says what can be said at once, and keeps the rest.
func (b *workbench) hear(news workspace.News) {
	if news.ApprovalWithdrawn {
		b.host.Say("The approval is withdrawn.")
	}
	if len(news.Notices) > 0 {
		b.host.Say(strings.Join(news.Notices, ". "))
	}
	b.host.Fail(news.BundleProblem)
	b.unheard.stalled = b.now.Halt.Is(job.Stalled) && (b.unheard.stalled || news.Halted)
	b.unheard.answers = append(b.unheard.answers, news.Answers...)
	reviewed := len(news.Reviews) > 0 && b.now.Phase() == state.Validate
	followedUp := news.FollowedUp && b.now.Phase() >= state.Execute
	if news.Asked || reviewed || followedUp {
		b.calledAgain = true
	}
}

func (b *workbench) wanted() place {
	now := b.now
	switch phase, plan := now.Phase(), b.tabs.of(state.Plan); {
	case now.Asking() != nil:
		return place{tab: b.tabs.of(state.Interview)}
	case now.NoChange != nil:
		return place{tab: plan, onNotes: true}
	case b.tabs.of(phase) == plan:
		return place{tab: plan, onNotes: !now.WasFinal || now.Objected()}
	case b.approver.staysOnPlan(), phase == state.Bundle && now.Starting:
		return b.visited
	case phase == state.Bundle && now.OwesAYes():
		return place{tab: plan}
	case phase >= state.Execute && b.run.WantsChanges():
		return place{tab: b.tabs.of(state.Done)}
	default:
		return place{tab: b.tabs.of(min(phase, state.Execute))}
	}
}

// follow goes along with the work, but never while the user is typing or in a dialog. It reports whether it went anywhere.
func (b *workbench) follow() (moved bool) {
	if b.host.Engaged() || b.Typing() {
		return false
	}
	wanted := b.wanted()
	moved = !b.overruled && (wanted != b.visited || b.calledAgain)
	b.visited, b.calledAgain = wanted, false
	b.overruled = b.overruled && b.host.Pending()
	if moved {
		b.place = wanted
	}
	switch {
	case b.unheard.stalled:
		b.unheard.stalled = false
		b.compose()
	case len(b.unheard.answers) > 0:
		b.showAnswers(b.unheard.answers)
		b.unheard.answers = nil
	}
	return moved
}

func (b *workbench) goTo(tab int) {
	b.place = place{tab: tab}
	if tab == b.visited.tab {
		b.place = b.visited
	}
	b.overruled = b.host.Pending()
}
