package progress

import (
	tea "charm.land/bubbletea/v2"

	"ultraplan/agent/execute"
	"ultraplan/agent/workspace"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
	"ultraplan/tui/status"
)

// twoPanes shows a run's two panes in turn, on a screen that has no tabs.
type twoPanes struct {
	run       *Pane
	now       workspace.Snapshot
	onChanges bool
	frame.Base
	laidOut frame.Pane // the last that was told the area
}

// Alone is the pane of a workspace's run, which must be open, and at a key its Changes pane.
// A run that is ready starts as by the start key. Going back to planning quits.
func Alone(host *frame.Host, w *workspace.Workspace) frame.Screen {
	t := &twoPanes{run: New(host, w)}
	t.run.afterReplan = host.Quit
	t.run.OnCaveat = func() { t.onChanges = true }
	return t
}

func (t *twoPanes) front() frame.Pane {
	if t.onChanges {
		return t.run.changes
	}
	return t.run
}

func (t *twoPanes) Init() {
	w := t.run.workspace
	t.run.host.Redraw(w.Context(), w.Changes())
	t.Refresh()
	if now := t.run.now; now.Stage == execute.Ready && now.Halt == nil && now.AgentName != "" {
		t.run.command(start)
	}
}

func (t *twoPanes) Update(msg tea.Msg) { t.front().Update(msg) }
func (t *twoPanes) Typing() bool       { return t.front().Typing() }
func (t *twoPanes) Title() string      { return t.front().Title() }
func (t *twoPanes) View() string       { return t.front().View() }

func (t *twoPanes) Layout(area frame.Area) {
	t.Area, t.laidOut = area, t.front()
	t.run.Layout(area)
	t.front().Layout(area)
}

// Refresh takes a snapshot, and turns back to the run when the agent needs an answer.
func (t *twoPanes) Refresh() {
	was := t.now
	t.now = t.run.workspace.Snapshot()
	t.run.Show(t.now, t.now.Since(was))
	if t.run.now.Request != nil && !t.Typing() {
		t.onChanges = false
	}
	if t.laidOut != t.front() {
		t.Layout(t.Area)
	}
	t.run.RefreshChanges(t.onChanges)
}

func (t *twoPanes) Status() frame.Status {
	if own := t.front().Status(); own.Text != "" {
		return own
	}
	return t.run.Status()
}

func (t *twoPanes) Actions() []keys.Action {
	actions := t.front().Actions()
	if t.Typing() || t.run.request.form != nil {
		return actions
	}
	turn := keys.SwapPane.On(status.ChangesKey, "tab").As("changes")
	if t.onChanges {
		turn = keys.SwapPane.On(status.StepsKey, "tab").As("steps")
	}
	action := turn.Do(func() { t.onChanges = !t.onChanges })
	action.Quiet = !t.onChanges && !t.run.now.Changed()
	return append([]keys.Action{action}, actions...)
}
