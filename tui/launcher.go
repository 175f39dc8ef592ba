package tui

import (
	"fmt"
	"path/filepath"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ultraplan/plan/attach"
	"ultraplan/plan/disk"
	"ultraplan/plan/earlier"
	"ultraplan/plan/journal"
	"ultraplan/plan/track"
	"ultraplan/tui/keys"
	"ultraplan/tui/shell"
	"ultraplan/tui/widget"
	"ultraplan/tui/workspace"
)

// launcher asks for a task, and offers the plans that can be resumed.
type launcher struct {
	app  *App
	area shell.Area

	current   workspace.Snapshot
	holder    *journal.Busy // another process that has the current plan
	since     int           // commits since the current plan began
	plans     []earlier.Plan
	searching bool
	cursor    widget.Cursor

	task      *shell.Field
	given     bool // the task came from the command line
	typing    bool
	reference *earlier.Plan
}

func newLauncher(a *App, task string) *launcher {
	l := &launcher{app: a, given: task != ""}
	l.task = a.host.NewField("Describe the change, such as: rate-limit the public API. @ names a file", task, func() {
		a.host.Fail(a.taskDraft().Save(l.task.Value()))
	})
	l.task.ForAgent = true
	return l
}

// Init reads the current plan at once, and looks for the others in the background.
func (l *launcher) Init() tea.Cmd {
	a, options := l.app, l.app.options.Workspace
	if !l.given {
		l.task.SetValue(a.taskDraft().Text())
	}
	if current, err := workspace.Look(a.ctx, options); !a.host.Fail(err) && current.Task != "" {
		l.current = current
		l.plans = []earlier.Plan{{Kind: earlier.Current, Title: titleOf(current), Status: current.Phase().String(), Markdown: current.Text, Modified: current.Updated}}
		if a.workbench == nil || a.workbench.now.Watching {
			l.holder = options.Store().Holder()
		}
	}
	l.typing = len(l.plans) == 0 || a.options.Fresh || !l.given && l.task.Value() != ""
	l.searching = true
	where := a.options.Earlier
	where.Task = l.task.Value()
	find := shell.Go(func() ([]earlier.Plan, error) { return earlier.Find(a.ctx, options.Repo, where) }, l.found)
	git := l.current.Git
	if git == nil || !options.Repo.IsGit() {
		return find
	}
	return tea.Batch(find, shell.Go(func() (int, error) { return options.Repo.CommitsSince(a.ctx, git.Head) }, func(n int, _ error) tea.Cmd {
		l.since = n // history that was rewritten leaves nothing to count
		return nil
	}))
}

func (l *launcher) found(plans []earlier.Plan, err error) tea.Cmd {
	l.searching = false
	if l.app.host.Fail(err) {
		return nil
	}
	if len(l.plans) > 0 && len(plans) > 0 && plans[0].Kind == earlier.Current {
		plans[0].Status = l.plans[0].Status // the listing believes claims that this user never made
	}
	l.plans = plans
	return nil
}

func (l *launcher) Layout(area shell.Area) tea.Cmd { l.area = area; return nil }
func (l *launcher) Refresh() tea.Cmd               { return nil }
func (l *launcher) Typing() bool                   { return l.typing }
func (l *launcher) Badge() string                  { return "" }
func (l *launcher) Title() string                  { return l.app.options.Workspace.Repo.Name() }

func (l *launcher) Update(msg tea.Msg) tea.Cmd {
	l.cursor.Move(widget.Wheel(msg)/3, len(l.plans))
	if _, pasted := msg.(tea.PasteMsg); pasted {
		l.typing = true
	}
	if l.typing {
		l.task.Update(msg)
	}
	return nil
}

func (l *launcher) Status() shell.Status {
	switch {
	case l.typing && l.current.Task != "":
		return shell.Status{Text: "Starting this archives the current plan, which can be resumed later."}
	case l.typing:
		return shell.Status{Text: "Describe the change, and press " + keys.Submit.Key() + ". Planning changes none of your files."}
	case l.holder != nil && l.selected().Kind == earlier.Current:
		return shell.Status{Text: fmt.Sprintf("This plan is open in another terminal (process %d). Watch it, or take over?", l.holder.PID)}
	}
	return shell.Status{Text: "Continue a plan, or start fresh?"}
}

func (l *launcher) selected() earlier.Plan {
	if l.cursor.Index >= len(l.plans) {
		return earlier.Plan{}
	}
	return l.plans[l.cursor.Index]
}

func (l *launcher) Actions() []keys.Action {
	back := keys.Back.Do(func() tea.Cmd { return l.app.show(l.app.workbench) }).Unless(l.app.workbench == nil, "press "+keys.Quit.Key()+" to quit")
	if l.typing {
		leave := func() { l.typing, l.reference = false, nil }
		toPlans := keys.SwapPane.Call(leave).As("earlier plans").Unless(len(l.plans) == 0, "there are no earlier plans here")
		if len(l.plans) > 0 {
			back = keys.Back.Call(leave).Hidden()
		} else if l.app.workbench == nil {
			back = keys.Back.Do(func() tea.Cmd { return tea.Quit }).As("quit")
		}
		return l.task.Actions(
			keys.Submit.Do(l.start).As("plan it").Unless(strings.TrimSpace(l.task.Value()) == "", "describe the change first"),
			toPlans, back,
		)
	}
	plan := l.selected()
	held := l.holder != nil && plan.Kind == earlier.Current
	resume := keys.Resume.Do(l.resume).Unless(plan.Kind == "", "there is no plan to resume")
	if held {
		resume = resume.As("take over")
	} else if plan.Kind == earlier.Current {
		resume = resume.As("continue")
	}
	return append([]keys.Action{
		resume,
		keys.WatchPlan.Do(func() tea.Cmd { return l.app.open(workspace.Opening{}, true) }).Unless(!held, "no other process has this plan open"),
		keys.StartFresh.Do(func() tea.Cmd { return l.fresh(nil) }),
		keys.Reference.Do(func() tea.Cmd { return l.fresh(&plan) }).Unless(plan.Markdown == "", "this plan has no text to refer to"),
		keys.SwapPane.Call(func() { l.typing = true }).As("edit task").Hidden(),
		back,
	}, widget.Moves(len(l.plans), func(by int) { l.cursor.Move(by, len(l.plans)) })...)
}

func (l *launcher) fresh(reference *earlier.Plan) tea.Cmd {
	l.reference = reference
	if l.given {
		return l.start()
	}
	l.typing = true
	return nil
}

func (l *launcher) start() tea.Cmd {
	task := l.app.options.Task
	whole, err := l.app.host.Unfold(l.task.Value())
	if l.app.host.Fail(err) {
		return nil
	}
	attached := attach.Found{Attachments: l.app.options.Attachments}
	// A task from the command line has been searched there, where it is known who wrote it.
	if !l.given || strings.TrimSpace(whole) != task.Text {
		attached.Add(l.app.host.Attachments(l.task.Value()))
	}
	task.Text = strings.TrimSpace(whole)
	if l.reference != nil {
		task.Reference = l.reference.Markdown
	}
	return l.replace(workspace.Opening{Task: &task, Attachments: attached.Attachments})
}

// replace opens another plan in place of the current one, asking first if someone is at work on that.
func (l *launcher) replace(opening workspace.Opening) tea.Cmd {
	a := l.app
	opening.TakeOver = l.holder != nil
	open := func() tea.Cmd { return a.open(opening, false) }
	switch {
	case opening.TakeOver:
		a.host.Confirm("Take over?", fmt.Sprintf("Process %d has the current plan open. It will save and exit, and its plan will be archived.", l.holder.PID), "take over", open)
	case a.workbench != nil && a.workbench.Status().Busy:
		a.host.Confirm("Stop the work?", "An agent is at work on the current plan. It will be stopped, and the plan archived.", "stop it", open)
	default:
		return open()
	}
	return nil
}

func (l *launcher) resume() tea.Cmd {
	a, plan := l.app, l.selected()
	switch {
	case plan.Kind == earlier.TaskPlan:
		file := track.File{Folder: disk.At(filepath.Dir(plan.Path)), Name: filepath.Base(plan.Path), State: a.options.Workspace.UserState}
		return a.showTasks(file)
	case plan.Kind == earlier.Current && a.workbench != nil && !a.workbench.now.Watching:
		return a.show(a.workbench)
	case plan.Kind == earlier.Current:
		return a.open(workspace.Opening{TakeOver: l.holder != nil}, false)
	}
	opening, err := workspace.Resume(a.options.Workspace.Store(), plan)
	if a.host.Fail(err) {
		return nil
	}
	return l.replace(opening)
}
