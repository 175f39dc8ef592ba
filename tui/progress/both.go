package progress

import (
	tea "charm.land/bubbletea/v2"

	"ultraplan/tui/keys"
	"ultraplan/tui/shell"
)

// both shows a run's two panes in turn, on a screen that has no tabs.
type both struct {
	run          *Pane
	onChanges    bool
	area         shell.Area
	caveatsShown int
}

// WithChanges is a pane that is this one, or at a key its Changes pane.
func (p *Pane) WithChanges() shell.Pane { return &both{run: p} }

func (b *both) front() shell.Pane {
	if b.onChanges {
		return b.run.changes
	}
	return b.run
}

func (b *both) Init() tea.Cmd              { return b.run.Init() }
func (b *both) Update(msg tea.Msg) tea.Cmd { return b.front().Update(msg) }
func (b *both) Typing() bool               { return b.front().Typing() }
func (b *both) Title() string              { return b.front().Title() }
func (b *both) View() string               { return b.front().View() }

func (b *both) Layout(area shell.Area) tea.Cmd {
	b.area = area
	return tea.Batch(b.run.Layout(area), b.front().Layout(area))
}

// Refresh turns back to the run when the agent needs an answer, and to the changes for a caveat.
func (b *both) Refresh() tea.Cmd {
	if b.run.now.Request != nil && !b.Typing() {
		b.onChanges = false
	}
	var laidOut tea.Cmd
	if b.caveatsShown != b.run.caveatsShown {
		b.caveatsShown, b.onChanges = b.run.caveatsShown, true
		laidOut = b.Layout(b.area)
	}
	return tea.Batch(laidOut, b.run.RefreshChanges(b.onChanges))
}

func (b *both) Status() shell.Status {
	if own := b.front().Status(); own.Text != "" {
		return own
	}
	return b.run.Status()
}

func (b *both) Actions() []keys.Action {
	actions := b.front().Actions()
	if b.Typing() || b.run.changes == nil || b.run.form != nil {
		return actions
	}
	turn := keys.ShowChanges
	if b.onChanges {
		turn = keys.ShowSteps
	}
	action := turn.Do(func() tea.Cmd {
		b.onChanges = !b.onChanges
		return b.Layout(b.area)
	})
	action.Quiet = !b.onChanges && !b.run.now.Changed()
	return append([]keys.Action{action}, actions...)
}
