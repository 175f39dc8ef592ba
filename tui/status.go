package tui

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"ultraplan/agent/workspace"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
	"ultraplan/tui/status"
)

// Status is what is happening or what is waited for, whichever tab is on show.
func (b *workbench) Status() frame.Status {
	if b.workspace == nil {
		return frame.Status{Text: "Opening the plan…", Busy: true, Brief: true}
	}
	shown := b.workStatus()
	if own := b.plan.Status(); b.onPlan() && own.Text != "" {
		shown.Text = own.Text
	}
	if nextStageIsDue(b.now.State) && !shown.Busy && b.now.Wait.For == workspace.ForCommit {
		shown.Text = keys.NextStage.Key() + " plans the next stage: " + text.Line(b.now.Stages.Later[0])
	}
	shown.Busy = shown.Busy || b.now.Working()
	shown.Task = b.headline()
	return shown
}

func (b *workbench) workStatus() frame.Status {
	planning, ofPlanning := status.OfPlanning(b.now)
	if !ofPlanning && b.now.OwesAYes() && b.tabs[b.tab].phase != state.Bundle {
		return status.NotStarted(b.now)
	}
	if !ofPlanning {
		tab := b.speakingTab()
		own := b.tabs[tab].pane().Status()
		if onWork := b.tabs[b.tab].phase == state.Done; !onWork || !own.Busy {
			own.Text += b.directions(tab)
		}
		return own
	}
	if phase, elsewhere := answeredIn[b.now.Wait.For]; elsewhere && !b.now.Watching {
		planning.Text += b.directions(b.tabs.of(phase))
	}
	return planning
}

// answeredIn has the phase whose tab has the keys for a wait, where no other tab has them.
var answeredIn = map[workspace.Awaited]state.Phase{
	workspace.ForAnswers: state.Interview, workspace.ForMissions: state.Explore, workspace.ForNoChange: state.Validate,
}

// speakingTab is the one whose status counts once the plan is approved.
func (b *workbench) speakingTab() int {
	front := b.tabs[b.tab]
	onBundle := front.phase == state.Bundle && !b.now.RunIsBusy()
	if onBundle || (front.phase == state.Done && front.pane().Status().Text != "") {
		return b.tab
	}
	return b.tabs.of(min(b.now.Phase(), state.Execute))
}

// directions say how to get to a tab that is not in front.
func (b *workbench) directions(tab int) string {
	if b.tab == tab {
		return ""
	}
	return "  (on tab " + keyOf(tab) + ")"
}

// sentence gives an error's words a capital and a full stop, unless they begin with a name or a path.
func sentence(words string) string {
	first, _, _ := strings.Cut(words, " ")
	if r, size := utf8.DecodeRuneInString(words); size > 0 && !strings.ContainsAny(first, "./:-") {
		words = string(unicode.ToUpper(r)) + words[size:]
	}
	return strings.TrimRight(words, ". ") + "."
}
