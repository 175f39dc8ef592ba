package tui

import (
	"cmp"
	"strconv"

	"ultraplan/agent/workspace"
	"ultraplan/plan/state"
	"ultraplan/tui/bundlepane"
	"ultraplan/tui/frame"
	"ultraplan/tui/progress"
)

// tabEntry is a row of the table of tabs.
type tabEntry struct {
	name  string
	phase state.Phase // the first of those whose work it shows
	// pane is what the tab has at present.
	pane func() frame.Pane
	// show, which may be nil, brings it up to date after every key and message. inFront means that it is the tab on show.
	show func(news workspace.News, inFront bool)
	// passedBy, which may be nil, reports whether its phase had no work in a plan.
	passedBy func(now workspace.Snapshot) bool
}

// tabTable has the tabs in the order of their keys.
type tabTable []tabEntry

// newTabs is the table of tabs. A new one is a row here, and a file for its pane.
func (b *workbench) newTabs() tabTable {
	base := tab{openPlan: &b.openPlan}
	b.interview, b.run = &interviewTab{tab: base}, progress.New(b.host, b.workspace)
	research := &researchTab{tab: base}
	b.notes = &notesPane{tab: base}
	b.run.OnCaveat = func() { b.calledAgain = true }
	bundle := bundlepane.New(b.ctx, b.host, b.workspace, bundlepane.Options{
		PlanIsExport: true, Empty: "Once the plan is approved, the skills, tools and permissions of its execution can be switched here.",
	})
	noRun := &placeholder{tab: base, title: "Execute", words: "Once the plan is approved, it is carried out here, step by step."}
	noChanges := &placeholder{tab: base, title: "Changes", words: "Once the plan is being carried out, you read its changes here, comment on them and commit them."}
	return tabTable{
		{
			name: "Interview", phase: state.Interview, pane: always(b.interview), show: b.interview.follow,
			passedBy: func(now workspace.Snapshot) bool { return now.Brief == nil && len(now.Rounds) == 0 },
		},
		{
			name: "Research", phase: state.Explore, pane: always(research), show: research.follow,
			passedBy: func(now workspace.Snapshot) bool { return state.Succeeded(now.Explorers)+len(now.Approaches) == 0 },
		},
		{name: "Plan", phase: state.Plan, pane: always(b.notes)},
		{
			name: "Bundle", phase: state.Bundle, pane: always(bundle),
			show: func(workspace.News, bool) { bundle.Show(b.now) },
		},
		{
			name: "Execute", phase: state.Execute,
			pane: func() frame.Pane { return cmp.Or(b.run.StepsPane(), frame.Pane(noRun)) },
			show: func(news workspace.News, _ bool) { b.run.Show(b.now, news) },
		},
		{
			name: "Changes", phase: state.Done,
			pane: func() frame.Pane { return cmp.Or(b.run.ChangesPane(), frame.Pane(noChanges)) },
			show: func(_ workspace.News, inFront bool) { b.run.RefreshChanges(inFront) },
		},
	}
}

func always(pane frame.Pane) func() frame.Pane { return func() frame.Pane { return pane } }

// of is the index of a phase's tab.
func (t tabTable) of(phase state.Phase) int {
	at := len(t) - 1
	for t[at].phase > phase {
		at--
	}
	return at
}

// keyOf is the digit that leads to a tab.
func keyOf(tab int) string { return strconv.Itoa(tab + 1) }

// wasPassedBy reports whether the tab's phase, which is over, had no work in a plan.
func (e tabEntry) wasPassedBy(now workspace.Snapshot) bool {
	if e.passedBy != nil {
		return e.passedBy(now)
	}
	return now.NoChange != nil
}
