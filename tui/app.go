// Package tui is the workbench: the launch screen, and the tabs of a plan.
//
// A key runs an action, which queues a command for the workspace. That journals what
// happens and signals; the workbench then takes a snapshot, and draws from that alone.
// An agent's event travels the second half of the same way.
package tui

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"ultraplan/agent/planning"
	"ultraplan/agent/workspace"
	"ultraplan/plan/earlier"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/track"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
	"ultraplan/tui/notify"
	"ultraplan/tui/progress"
	"ultraplan/tui/visit"
)

// Options are what the command line chose.
type Options struct {
	Workspace workspace.Options
	// Opening is the plan to open at once, or nil to offer a choice.
	Opening *workspace.Opening
	// Worktree, if not nil, is the name of a new worktree for that plan or for the first task. "" is for a name from the task.
	Worktree *string
	// Task is the new task, if one was given, with the settings for any new plan.
	Task        planning.Task
	Attachments []state.Attachment // of that task
	Fresh       bool               // ask for a task rather than offer plans

	Earlier earlier.Options
	Label   string // shown in the header

	// Held has the plans that the screen opens. Its owner closes it.
	Held *workspace.Held
	// Unseen tells of those that come to rest while another is on show. It may be nil.
	Unseen <-chan notify.Note
	// Guest means that the screen shows one held plan in a visitor's terminal.
	Guest bool
}

// App is the whole screen. It shows the launcher, a workbench, or a task list.
type App struct {
	Exit
	ctx     context.Context
	host    *frame.Host
	options Options
	area    frame.Area
	board   *workspace.Board

	benches   map[string]*workbench // by root
	workbench *workbench            // the one last on show, or nil
	unshow    func()                // is called when the screen on show is replaced
	frame.Screen
}

// New makes the screen. Its owner must Close it.
func New(ctx context.Context, host *frame.Host, options Options) *App {
	a := &App{ctx: ctx, host: host, options: options, unshow: func() {}, benches: map[string]*workbench{}}
	a.Exit = Exit{host: host, held: options.Held, guest: options.Guest}
	a.board = workspace.NewBoard(options.Workspace, options.Held)
	host.Files = new(options.Workspace.Files())
	a.Screen = newLauncher(a, options.Task.Text)
	return a
}

// Init implements frame.Screen.
func (a *App) Init() {
	switch opening := a.options.Opening; {
	case opening == nil:
		a.Screen.Init()
	case a.options.Worktree != nil:
		a.inWorktree(a.options.Workspace, *opening, *a.options.Worktree)
	default:
		a.open(a.options.Workspace, *opening)
	}
	a.followUnseen()
}

func (a *App) followUnseen() {
	next := func() (notify.Note, error) {
		select {
		case note := <-a.options.Unseen:
			return note, nil
		case <-a.ctx.Done():
			return notify.Note{}, a.ctx.Err()
		}
	}
	frame.Go(a.host, next, func(note notify.Note, err error) {
		if err != nil {
			return
		}
		a.host.Notify(note)
		if _, onBoard := a.Screen.(*launcher); !onBoard {
			a.host.Say(fmt.Sprintf("“%s” (%s): %s shows all plans.", text.Clip(note.Subject, 30), text.Clip(note.Text, 24), keys.Plans.Key()))
		}
		a.followUnseen()
	})
}

// Layout implements frame.Screen.
func (a *App) Layout(area frame.Area) {
	a.area = area
	a.Screen.Layout(area)
}

// Actions implements frame.Screen.
func (a *App) Actions() []keys.Action {
	actions := a.Screen.Actions()
	if a.Typing() {
		return actions
	}
	if _, launching := a.Screen.(*launcher); a.Screen != a.workbench && !launching {
		actions = append(actions, keys.Plans.Do(a.offerPlans))
	}
	return a.over(actions)
}

// show replaces the screen. Every workbench goes on working behind it.
func (a *App) show(screen frame.Screen) {
	defer a.unshow() // last, so that a plan that stays on show is never taken for unseen
	a.Screen, a.unshow = screen, func() {}
	a.host.Files, a.host.Attach = new(a.options.Workspace.Files()), nil
	if b, isBench := screen.(*workbench); isBench {
		a.workbench, a.host.Files = b, new(b.options.Files())
		a.unshow = a.options.Held.Show(b.options.Repo.Root)
		if b.workspace != nil {
			a.host.Attach = b.workspace.Attach
		}
	}
	if a.area.Width > 0 {
		screen.Layout(a.area)
	}
}

func (a *App) showTasks(file track.File) {
	ctx, unwatch := context.WithCancel(a.ctx)
	screen := frame.Alone("track", file.Name, progress.Track(ctx, a.host, file))
	a.show(screen)
	a.unshow = unwatch
	screen.Init()
}

func (a *App) offerPlans() { a.launch("") }

func (a *App) askForTask() {
	a.launch("")
	if l, shown := a.Screen.(*launcher); shown {
		l.typing = true
	}
}

// launch shows the launcher, with a task that could not be begun or "". A visitor has its own.
func (a *App) launch(task string) {
	if a.options.Guest {
		a.ToBoard = true
		a.host.Quit()
		return
	}
	a.options.Fresh = false
	l := newLauncher(a, task)
	l.browsing = task == ""
	a.show(l)
	l.Init()
}

// notOpened goes back to the launcher, and keeps the task.
func (a *App) notOpened(opening workspace.Opening, err error) {
	if !errors.Is(err, context.Canceled) {
		a.host.Fail(err)
	}
	if opening.Task != nil && opening.Task.Plan == "" {
		a.launch(opening.Task.Text)
	} else {
		a.launch("")
	}
}

// open shows a plan's workbench at once, and fills it when the plan is open. A plan whose
// process goes on without a terminal is visited.
func (a *App) open(options workspace.Options, opening workspace.Opening) {
	root := options.Repo.Root
	continues := opening.Continues() && !opening.TakeOver && !options.Watch
	previous := a.benches[root]
	if continues && previous != nil && !previous.options.Watch {
		a.show(previous)
		return
	}
	if continues && a.options.Held.At(root) == nil && options.TakesVisits() {
		a.offerVisit(options, opening)
		return
	}
	if previous != nil {
		previous.close()
	}
	b := newWorkbench(a, options, opening)
	a.benches[root] = b
	a.show(b)
	b.enter(opening)
}

// offerVisit first asks, if the other process runs without some of this one's settings.
func (a *App) offerVisit(options workspace.Options, opening workspace.Opening) {
	unheeded := strings.Join(options.Unheeded(), " ")
	if unheeded == "" {
		a.visit(options)
		return
	}
	opening.TakeOver = true
	dropped := text.Line(strings.Join(options.Dropped(), " "))
	effect := "Taking it over stops that process, and goes on here from what it has saved."
	if dropped != "" {
		effect = "It has " + dropped + ". To take it over, give that too, or run 'ultraplan stop' first."
	}
	a.offerPlans()
	a.host.Show(frame.Dialog{
		Title: "Go on with your settings?",
		Body:  "This plan runs in another process, without " + text.Line(unheeded) + ". " + effect,
		Actions: []keys.Action{
			keys.Yes.Do(func() { a.open(options, opening) }).As("take it over").Unless(dropped != "", "that would drop "+dropped),
			keys.No.Do(func() { a.visit(options) }).As("open it as it runs"),
		},
	})
}

// visit gives the terminal to the process that has a plan.
func (a *App) visit(options workspace.Options) {
	var end visit.End
	work := func() (err error) {
		end, err = visit.Make(a.ctx, options.Running(options.Repo.Root), options.TakesVisits)
		return err
	}
	trees := options.Repo.Worktrees()
	a.host.WithTerminal(work, func(err error) {
		a.host.Say(end.Say)
		if err != nil && a.ctx.Err() == nil {
			a.host.Fail(fmt.Errorf("%w; the board can still watch the plan, or take it up", err))
		}
		a.leaveRemoved(trees)
		if err == nil && end.Quit && len(a.options.Held.Active()) == 0 {
			a.Visited = &options
			a.host.Quit()
			return
		}
		a.offerPlans()
	})
}

// forget drops a workbench whose plan has closed, and reports whether it is on show.
func (a *App) forget(b *workbench) bool {
	b.close()
	if root := b.options.Repo.Root; a.benches[root] == b {
		delete(a.benches, root)
	}
	if a.workbench == b {
		a.workbench = nil
	}
	return a.Screen == b
}

// Close lets go of what the screen has opened for itself.
func (a *App) Close() {
	a.unshow()
	for _, b := range a.benches {
		b.close()
	}
}

// Workspace is that of the plan last on show, or nil.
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
func (a *App) dropTaskDraft(begun string) {
	draft, _ := a.host.Unfold(a.host.DraftText(a.taskDraft())) // one that is lost in part is another task
	if draft != "" && strings.TrimSpace(draft) == begun {
		a.host.SaveDraft(a.taskDraft(), "")
	}
}
