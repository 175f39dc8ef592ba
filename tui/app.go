// Package tui is the workbench: the launch screen, and the tabs beside the plan.
//
// A key runs an action, which gives the workspace a command. That journals
// what happens and signals; the workbench then takes a snapshot, and draws from that
// alone. An agent's event travels the second half of the same way.
package tui

import (
	"context"
	"errors"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ultraplan/agent/planning"
	"ultraplan/plan/disk"
	"ultraplan/plan/earlier"
	"ultraplan/plan/state"
	"ultraplan/plan/text"
	"ultraplan/plan/track"
	"ultraplan/tui/keys"
	"ultraplan/tui/progress"
	"ultraplan/tui/shell"
	"ultraplan/tui/workspace"
)

// Options are what the command line chose.
type Options struct {
	Workspace workspace.Options
	// Opening is the plan to open at once, or nil to offer a choice.
	Opening *workspace.Opening
	// Task is the new task, if one was given, with the settings for any new plan.
	Task        planning.Task
	Attachments []state.Attachment // of that task
	Fresh       bool               // ask for a task rather than offer plans

	Earlier earlier.Options
	Label   string // shown in the header
	// OnOpen gets each workspace that the screen opens.
	OnOpen func(*workspace.Workspace)
}

// App is the whole screen. It shows the launcher, a workbench, or a task list.
type App struct {
	ctx       context.Context
	host      *shell.Host
	options   Options
	area      shell.Area
	workbench *workbench         // nil until a plan is chosen
	unwatch   context.CancelFunc // ends the watch of a task list that is on show
	shell.Screen
}

// New makes the screen. Its owner must Close it.
func New(ctx context.Context, host *shell.Host, options Options) *App {
	a := &App{ctx: ctx, host: host, options: options, unwatch: func() {}}
	host.Files = new(options.Workspace.Files())
	a.Screen = newLauncher(a, options.Task.Text)
	return a
}

// Init implements shell.Screen.
func (a *App) Init() tea.Cmd {
	if a.options.Opening != nil {
		return a.open(*a.options.Opening, false)
	}
	return a.Screen.Init()
}

// Layout implements shell.Screen.
func (a *App) Layout(area shell.Area) tea.Cmd {
	a.area = area
	return a.Screen.Layout(area)
}

// Update implements shell.Screen. A workbench behind another screen goes on working.
func (a *App) Update(msg tea.Msg) tea.Cmd {
	if a.workbench != nil && a.Screen != a.workbench && !isInput(msg) {
		return tea.Batch(a.workbench.Update(msg), a.Screen.Update(msg))
	}
	return a.Screen.Update(msg)
}

// Actions implements shell.Screen.
func (a *App) Actions() []keys.Action {
	actions := a.Screen.Actions()
	if _, launching := a.Screen.(*launcher); a.Screen != a.workbench && !launching && !a.Typing() {
		actions = append(actions, keys.Plans.Do(a.offerPlans))
	}
	return actions
}

func isInput(msg tea.Msg) bool {
	switch msg.(type) {
	case tea.KeyPressMsg, tea.PasteMsg, tea.MouseWheelMsg:
		return true
	}
	return false
}

func (a *App) show(screen shell.Screen) tea.Cmd {
	a.unwatch()
	a.Screen = screen
	if a.area.Width == 0 {
		return nil
	}
	return screen.Layout(a.area)
}

func (a *App) showTasks(file track.File) tea.Cmd {
	ctx, unwatch := context.WithCancel(a.ctx)
	screen := shell.Alone("track", file.Name, progress.Track(ctx, a.host, file))
	laidOut := a.show(screen)
	a.unwatch = unwatch
	return tea.Batch(laidOut, screen.Init())
}

func (a *App) offerPlans() tea.Cmd {
	a.options.Fresh = false
	l := newLauncher(a, "")
	return tea.Batch(a.show(l), l.Init())
}

// open shows the workbench at once, and fills it when the plan is open.
func (a *App) open(opening workspace.Opening, watch bool) tea.Cmd {
	previous := a.workbench
	b := newWorkbench(a, opening)
	a.workbench = b
	options := a.options.Workspace
	options.Watch = watch
	return tea.Batch(a.show(b), b.enter(previous, options, opening, func(err error) tea.Cmd {
		if a.workbench != b {
			return nil
		}
		a.workbench = nil
		if !errors.Is(err, context.Canceled) {
			a.host.Fail(err)
		}
		task := ""
		if opening.Task != nil && opening.Task.Plan == "" {
			task = opening.Task.Text
		}
		l := newLauncher(a, task)
		return tea.Batch(a.show(l), l.Init())
	}))
}

// Close stops the open plan's agents, and saves.
func (a *App) Close() {
	if a.workbench != nil {
		a.workbench.close()
	}
}

// Workspace is the open plan's, or nil.
func (a *App) Workspace() *workspace.Workspace {
	if a.workbench == nil {
		return nil
	}
	return a.workbench.workspace
}

// taskDraft keeps a half-typed task in the user's own folder, until a plan holds it.
func (a *App) taskDraft() disk.Draft {
	options := a.options.Workspace
	return disk.Draft{Folder: options.UserState.Sub("drafts"), Name: text.Hash(options.Repo.Root)}
}

// dropTaskDraft leaves a draft of any other task alone.
func (a *App) dropTaskDraft(begun string) error {
	if draft, _ := a.host.Unfold(a.taskDraft().Text()); strings.TrimSpace(draft) != begun {
		return nil
	}
	return a.taskDraft().Save("")
}
