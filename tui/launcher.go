package tui

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"ultraplan/agent/workspace"
	"ultraplan/plan/attach"
	"ultraplan/plan/earlier"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/track"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
	"ultraplan/tui/widget"
)

// launcher asks for a task, and is the board: the current plan of each worktree, and below them the earlier plans.
type launcher struct {
	app *App
	frame.Base

	current  workspace.Snapshot // this checkout's plan, as it was when the launcher opened
	compared bool               // its Stale is known
	since    int                // commits since that began
	entries  []workspace.Entry
	earlier  []earlier.Plan
	cursor   widget.Cursor // among the entries and then the earlier plans
	window   widget.Cursor // among their rows
	moved    bool          // the user has moved the cursor, or the entries are in their order

	task      *frame.Field
	given     bool // the task came from the command line
	browsing  bool // the user came for the plans
	typing    bool
	reference *earlier.Plan
}

func newLauncher(a *App, task string) *launcher {
	l := &launcher{app: a, given: task != ""}
	l.task = a.host.NewField("Describe the change, such as: rate-limit the public API. @ names a file", task, func() {
		a.host.SaveDraft(a.taskDraft(), l.task.Value())
	})
	l.task.ForAgent = true
	return l
}

// Init reads this checkout's plan at once, and the others in the background.
func (l *launcher) Init() {
	a, options := l.app, l.app.options.Workspace
	if !l.given {
		l.task.SetValue(a.host.DraftText(a.taskDraft()))
	}
	if current, err := workspace.Glance(a.ctx, options); !a.host.Fail(err) && current.Task != "" {
		l.current, l.entries = current, []workspace.Entry{a.board.Own(current)}
	}
	l.entries = append(l.entries, a.board.Unread()...)
	nothingToOffer := len(l.entries) == 0 && !l.browsing
	askedForNew := a.options.Fresh || a.options.Worktree != nil
	hasDraft := !l.given && l.task.Value() != ""
	l.typing = nothingToOffer || askedForNew || hasDraft
	where := a.options.Earlier
	where.Task = l.task.Value()
	l.poll(0)
	frame.Go(a.host, func() ([]earlier.Plan, error) { return earlier.Find(a.ctx, options.Repo, where) }, l.found)
	l.compare()
	git := l.current.Git
	if git == nil || !options.Repo.IsGit() {
		return
	}
	frame.Go(l.app.host, func() (int, error) { return options.Repo.History().CommitsSince(a.ctx, git.Head) }, func(n int, _ error) {
		l.since = n // history that was rewritten leaves nothing to count
	})
}

// compare finds out in the background whether the files are still those that were verified.
func (l *launcher) compare() {
	l.compared = !l.current.Execution.Verification.Passed()
	if l.compared {
		return
	}
	ctx, options := l.app.ctx, l.app.options.Workspace
	look := func() (workspace.Snapshot, error) { return workspace.Look(ctx, options) }
	frame.Go(l.app.host, look, func(now workspace.Snapshot, err error) {
		if !l.app.host.Fail(err) {
			l.current, l.compared = now, true
		}
	})
}

func (l *launcher) found(plans []earlier.Plan, err error) {
	if !l.app.host.Fail(err) {
		l.earlier = slices.DeleteFunc(plans, func(p earlier.Plan) bool { return p.Kind == earlier.Current })
	}
}

// poll reads the board after a while, and again for as long as the launcher is on show.
func (l *launcher) poll(after time.Duration) {
	ctx, board := l.app.ctx, l.app.board
	read := func() ([]workspace.Entry, error) {
		time.Sleep(after)
		return board.Entries(ctx), ctx.Err()
	}
	frame.Go(l.app.host, read, func(entries []workspace.Entry, err error) {
		if err != nil || l.app.Screen != l {
			return
		}
		selected, was := l.entry()
		if at := slices.IndexFunc(entries, func(e workspace.Entry) bool { return e.Root == selected.Root }); was && l.moved && at >= 0 {
			l.cursor.Index = at
		} else if !was && l.moved {
			l.cursor.Index += len(entries) - len(l.entries)
		}
		l.entries, l.moved = entries, true
		l.fillInBarePlan()
		l.move(0)
		l.poll(1500 * time.Millisecond)
	})
}

// fillInBarePlan gives a plan.md that has no journal yet the state that opening it would.
func (l *launcher) fillInBarePlan() {
	for i, entry := range l.entries {
		if entry.Plan.Kind == earlier.Current && entry.Task == "" && entry.Plan.Markdown == l.current.Text {
			l.entries[i].State, l.entries[i].Plan.Status = l.current.State, l.current.Phase().String()
		}
	}
}

func (l *launcher) count() int { return len(l.entries) + len(l.earlier) }

func (l *launcher) move(by int) {
	l.moved = l.moved || by != 0
	l.cursor.Move(by, l.count())
}

// entry is the selected one, unless the cursor is on an earlier plan.
func (l *launcher) entry() (_ workspace.Entry, selected bool) {
	if l.cursor.Index >= len(l.entries) {
		return workspace.Entry{}, false
	}
	return l.entries[l.cursor.Index], true
}

// own is this checkout's entry, or the zero value.
func (l *launcher) own() workspace.Entry {
	if at := slices.IndexFunc(l.entries, func(e workspace.Entry) bool { return e.Plan.Kind == earlier.Current }); at >= 0 {
		return l.entries[at]
	}
	return workspace.Entry{}
}

// elsewhere reports whether another process has a plan open.
func elsewhere(entry workspace.Entry) bool { return entry.PID != 0 && entry.PID != os.Getpid() }

// offersWorktree reports whether a new task would displace a plan that is not finished.
func (l *launcher) offersWorktree() bool {
	own := l.own()
	done, steps := own.Execution.Progress()
	committed := own.Executing && own.Execution.AllCommitted() && done == steps
	unfinished := own.Task != "" && !own.Finished() && own.NoChange == nil && !committed
	return unfinished && l.app.options.Workspace.Repo.IsGit() && !l.app.options.Fresh
}

func (l *launcher) Typing() bool  { return l.typing }
func (l *launcher) Title() string { return l.app.options.Workspace.Repo.Name() }

func (l *launcher) Update(msg tea.Msg) {
	l.move(widget.Wheel(msg) / 3)
	if _, pasted := msg.(tea.PasteMsg); pasted {
		l.typing = true
	}
	if l.typing {
		l.task.Update(msg)
	}
}

func (l *launcher) Status() frame.Status {
	entry, _ := l.entry()
	switch {
	case l.typing && l.app.options.Worktree != nil:
		return frame.Status{Text: "Describe the change, and press " + keys.Submit.Key() + ". It gets a worktree of its own."}
	case l.typing && l.offersWorktree():
		return frame.Status{Text: "A plan is unfinished here. The new one can get a worktree, or take its place."}
	case l.typing && l.own().Task != "":
		return frame.Status{Text: "Starting this archives the current plan, which can be resumed later."}
	case l.typing:
		return frame.Status{Text: "Describe the change, and press " + keys.Submit.Key() + ". Planning changes none of your files."}
	case entry.Missing:
		return frame.Status{Text: "Its worktree is gone. " + keys.Branch.Key() + " keeps or discards its branch."}
	case elsewhere(entry) && entry.Outlives:
		return frame.Status{Text: fmt.Sprintf("This plan runs in process %d. Opening it interrupts nothing.", entry.PID)}
	case elsewhere(entry):
		return frame.Status{Text: fmt.Sprintf("This plan is open in another terminal (process %d). Watch it, or take over?", entry.PID)}
	}
	return frame.Status{Text: "Continue a plan, or start fresh?"}
}

func (l *launcher) selected() earlier.Plan {
	if entry, is := l.entry(); is {
		return entry.Plan
	}
	if at := l.cursor.Index - len(l.entries); at < len(l.earlier) {
		return l.earlier[at]
	}
	return earlier.Plan{}
}

func (l *launcher) Actions() []keys.Action {
	a := l.app
	back := keys.Back.Do(func() { a.show(a.workbench) }).Unless(a.workbench == nil, "press "+keys.Quit.Key()+" to quit")
	if l.typing {
		leave := func() { l.typing, l.reference = false, nil }
		toPlans := keys.SwapPane.Do(leave).As("earlier plans").Unless(l.count() == 0, "there are no earlier plans here")
		if l.count() > 0 {
			back = keys.Back.Do(leave).Hidden()
		} else if a.workbench == nil {
			back = keys.Back.Do(l.app.host.Quit).As("quit")
		}
		empty := strings.TrimSpace(l.task.Value()) == ""
		// One who expects a completion would miss the move, and reopen an old plan with enter.
		toPlans = toPlans.Unless(!empty, keys.Back.Key()+" goes to the earlier plans, and keeps what you typed")
		return l.task.Actions(
			keys.Submit.Do(l.start).As("plan it").Unless(empty, "describe the change first"), toPlans, back,
			keys.InWorktree.Do(func() {
				a.options.Worktree = new("")
				l.start()
			}).Unless(empty, "describe the change first"),
		)
	}
	plan := l.selected()
	entry, isEntry := l.entry()
	open := func(opening workspace.Opening, watch bool) func() {
		return func() {
			options, err := a.optionsAt(entry.Root)
			if a.host.Fail(err) {
				return
			}
			options.Watch = watch
			a.openAsking(options, opening)
		}
	}
	resume := keys.Open.Do(l.resume).As("resume").Unless(plan.Kind == "", "there is no plan to resume")
	switch {
	case entry.Missing:
		resume = resume.Unless(true, entry.Plan.Problem)
	case elsewhere(entry) && entry.Outlives:
		resume = keys.Open.Do(open(workspace.Opening{}, false)).As("open")
	case elsewhere(entry):
		resume = keys.Open.Do(open(workspace.Opening{TakeOver: true}, false)).As("take over")
	case isEntry:
		resume = keys.Open.Do(open(workspace.Opening{}, false)).As("continue")
	}
	const notHeld = "no other process has this plan open"
	return append([]keys.Action{
		resume,
		keys.Watch.Do(open(workspace.Opening{}, true)).Unless(!elsewhere(entry), notHeld),
		keys.Add.Do(func() { l.fresh(nil) }).As("new plan"),
		keys.Branch.Do(func() { a.finish(entry.Root) }).As("finish").Unless(entry.Branching == nil && !entry.Missing, "this plan has no worktree of its own"),
		keys.Reference.Do(func() { l.fresh(&plan) }).Unless(plan.Markdown == "", "this plan has no text to refer to"),
		keys.TakeOver.Do(open(workspace.Opening{TakeOver: true}, false)).Hidden().Unless(!elsewhere(entry), notHeld),
		keys.SwapPane.Do(func() { l.typing = true }).As("edit task").Hidden(),
		back,
	}, widget.Moves(l.count(), l.move)...)
}

func (l *launcher) fresh(reference *earlier.Plan) {
	l.reference = reference
	if l.given {
		l.start()
	} else {
		l.typing = true
	}
}

func (l *launcher) start() {
	task := l.app.options.Task
	whole, err := l.app.host.Unfold(l.task.Value())
	if l.app.host.Fail(err) {
		return
	}
	attached := attach.Found{Attachments: l.app.options.Attachments}
	// A task from the command line has been searched there, where it is known who wrote it.
	if !l.given || strings.TrimSpace(whole) != task.Text {
		attached.Add(l.app.host.Attachments(l.task.Value())())
	}
	task.Text = strings.TrimSpace(whole)
	if l.reference != nil {
		task.Reference = l.reference.Markdown
	}
	l.replace(workspace.Opening{Task: &task, Attachments: attached.Attachments})
}

// replace begins a plan. Where one is unfinished, the user chooses between a worktree and its place.
func (l *launcher) replace(opening workspace.Opening) {
	a, own := l.app, l.own()
	here := a.options.Workspace
	if name := a.options.Worktree; name != nil && opening.Task != nil {
		a.inWorktree(here, opening, *name)
		return
	}
	if own.Root != "" {
		own.Standing = a.board.Standing(own)
	}
	archiving := opening
	archiving.TakeOver = elsewhere(own)
	archive := func() { a.open(here, archiving) }
	title, cost, verb := "", "It can be resumed later.", ""
	switch {
	case elsewhere(own):
		title, verb = "Take over?", "take over"
		cost = fmt.Sprintf("Process %d has the current plan open. It will save and exit, and its plan will be archived.", own.PID)
	case own.Active():
		title, verb = "Stop the work?", "stop it"
		cost = "An agent is at work on the current plan. It will be stopped, and the plan archived."
	}
	switch {
	case opening.Task != nil && l.offersWorktree():
		body := "With a worktree both plans go on, and your uncommitted work stays behind.\n\n" +
			"Planning here archives “" + text.Line(text.Clip(own.Plan.Title, 60)) + "”. " + cost
		a.host.Show(frame.Dialog{Title: "This checkout has an unfinished plan", Body: body, Choices: []keys.Action{
			keys.Open.Do(func() { a.inWorktree(here, opening, "") }).As("Plan in a worktree, on a branch of its own"),
			keys.Open.Do(archive).As("Plan here"),
		}})
	case title != "":
		a.host.Confirm(title, cost, verb, archive)
	default:
		archive()
	}
}

// resume takes up the selected earlier plan.
func (l *launcher) resume() {
	a, plan := l.app, l.selected()
	if plan.Kind == earlier.TaskPlan {
		file := track.File{Folder: disk.At(filepath.Dir(plan.Path)), Name: filepath.Base(plan.Path), State: a.options.Workspace.UserState}
		a.showTasks(file)
		return
	}
	opening, err := workspace.Resume(a.options.Workspace.Store(), plan)
	if a.host.Fail(err) {
		return
	}
	here := a.options.Workspace
	frame.Go(a.host, func() (bool, error) { return here.KeptBranch(a.ctx, opening) != nil, nil }, func(kept bool, _ error) {
		if kept {
			a.inWorktree(here, opening, "")
		} else {
			l.replace(opening)
		}
	})
}
