package tui

import (
	tea "charm.land/bubbletea/v2"

	"ultraplan/bundle"
	"ultraplan/plan/state"
	"ultraplan/tui/progress"
	"ultraplan/tui/review"
	"ultraplan/tui/shell"
)

// executionTabs fills the Bundle, Execute and Changes tabs as approval and confirmation come and go.
type executionTabs struct {
	*workbench
	bundle             *review.Pane
	waiting, unchanged *placeholder
	run                *progress.Pane // nil until a bundle is confirmed

	bundleFor string // the approved plan that the Bundle tab has, or is being given
	runFor    string // the confirmation that the Execute tab has
}

func newExecutionTabs(b *workbench) *executionTabs {
	e := &executionTabs{workbench: b}
	e.waiting = &placeholder{
		tab: tab{openPlan: &b.openPlan}, title: "Execute",
		words: "Once the plan is approved and its bundle confirmed, it is carried out here, step by step.",
	}
	e.unchanged = &placeholder{
		tab: tab{openPlan: &b.openPlan}, title: "Changes",
		words: "Once the plan is being carried out, you read its changes here, comment on them and commit them.",
	}
	e.bundle = review.New(b.ctx, b.host, nil, review.Options{
		Agent: b.options.AgentOf(state.Executor), PlanIsExport: true,
		Empty:      "Once the plan is approved, you confirm here which skills, tools and permissions its execution gets.",
		Searcher:   func() review.Searcher { return b.workspace },
		Sandbox:    b.options,
		Starts:     func() bool { return b.workspace.StartsWhenConfirmed() },
		OnStanding: func() { b.report(b.workspace.NoteConfirmation()) },
	})
	return e
}

// changesTab follows the tabs of the phases.
const changesTab = state.Execute + 1

// refreshChanges is called after every key and message.
func (e *executionTabs) refreshChanges() tea.Cmd {
	e.tabs[changesTab] = e.unchanged
	if e.run == nil || e.run.ChangesPane() == nil {
		return nil
	}
	e.tabs[changesTab] = e.run.ChangesPane()
	return e.run.RefreshChanges(e.tab == changesTab)
}

// talksToExecutor reports whether a message is for the executing agent, and not for the lead.
func (e *executionTabs) talksToExecutor() bool {
	return e.runFor != "" && e.now.Cleared() && e.run.Begun()
}

func (e *executionTabs) busy() bool { return e.run != nil && e.run.Working() }

// lockBundle keeps the bundle as it is while a step runs.
func (e *executionTabs) lockBundle() {
	reason := ""
	if e.busy() {
		reason = "a step is running; pause it first"
	}
	e.bundle.Lock(reason)
}

func (e *executionTabs) refresh() tea.Cmd {
	approved := ""
	if e.now.Cleared() && !e.now.Watching {
		approved = e.now.Approval
	}
	if approved != e.bundleFor {
		e.bundleFor, e.runFor = approved, ""
		return tea.Batch(e.bundle.SetReview(nil), e.showBundle(approved))
	}
	if confirmation := e.now.Confirmation; e.bundle.Confirmed() && confirmation != "" && confirmation != e.runFor {
		e.runFor = confirmation
		e.run = progress.New(e.host, e.workspace.Execution)
		e.tabs[state.Execute] = e.run
		return e.run.Init()
	}
	// What has been done can be read, undone and committed, whatever has become of the plan since.
	if e.run == nil && !e.now.Watching && e.now.Confirmation == "" && e.now.Execution.HasWork() {
		e.run = progress.New(e.host, e.workspace.Work)
		e.tabs[state.Execute] = e.run
		return e.run.Init()
	}
	return nil
}

func (e *executionTabs) showBundle(approved string) tea.Cmd {
	if approved == "" {
		return nil
	}
	return shell.Go(e.workspace.Bundle, func(made *bundle.Review, err error) tea.Cmd {
		if e.bundleFor != approved || !e.report(err) {
			return nil
		}
		return e.bundle.SetReview(made)
	})
}
