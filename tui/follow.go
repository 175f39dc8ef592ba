package tui

import (
	"strings"

	"ultraplan/agent/job"
	"ultraplan/agent/workspace"
	"ultraplan/plan/state"
)

// This file takes the user to where the work is, or where it needs them.

// place is a tab, and whether the plan should have the focus there.
type place struct {
	tab    int
	onPlan bool
}

// focus is where the user is, and why.
type focus struct {
	place
	pinned  bool  // the user has put the focus on the plan
	visited place // where the work last called them
	// calledAgain means that it has called them since, if only to the same place.
	calledAgain bool
	// overruled means that they have chosen a tab after a command whose result would call them to another.
	overruled bool
}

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
	review, reviewed := now.Review()
	validate := b.tabs.of(state.Validate)
	switch phase := now.Phase(); {
	case now.Asking() != nil:
		return place{tab: b.tabs.of(state.Interview)}
	case now.NoChange != nil:
		return place{tab: validate}
	case phase == state.Validate:
		return place{tab: validate, onPlan: !now.ReviewWanted && !reviewed}
	case b.approver.staysOnPlan():
		return b.visited
	case phase == state.Bundle && len(review.Notes()) > 0 && b.visited.tab == validate:
		// The reviewer's notes are there to be read before going on.
		return b.visited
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
		// Approving is done from the plan, and what follows it is not.
		b.pinned = b.pinned && b.tabs[wanted.tab].phase < state.Bundle
		b.place = place{tab: wanted.tab, onPlan: wanted.onPlan || (b.pinned && b.onPlan)}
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
	b.place, b.pinned = place{tab: tab}, false
	b.overruled = b.host.Pending()
}
