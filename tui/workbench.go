package tui

import (
	"context"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"ultraplan/agent/workspace"
	"ultraplan/plan/earlier"
	"ultraplan/plan/state"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
	"ultraplan/tui/planpane"
	"ultraplan/tui/progress"
	"ultraplan/tui/widget"
)

// openPlan is what the tabs share: the workspace to command, and its latest snapshot to draw.
type openPlan struct {
	host      *frame.Host
	workspace *workspace.Workspace // nil while the plan opens
	now       workspace.Snapshot
	tabs      tabTable
}

// command queues a command of planning.
func (d *openPlan) command(give func(workspace.Planning) error) {
	planning := d.workspace.Planning()
	d.host.Command(func() error { return give(planning) })
}

// action is that of a key that only gives such a command.
func (d *openPlan) action(key keys.Binding, give func(workspace.Planning) error) keys.Action {
	return key.Call(func() { d.command(give) })
}

// workbench is the screen of one plan: a tab for each phase, and the plan beside it.
type workbench struct {
	openPlan
	app     *App
	ctx     context.Context
	cancel  context.CancelFunc
	options workspace.Options

	plan      *planpane.Pane
	interview *interviewTab
	run       *progress.Pane
	approver  approver

	area   frame.Area
	layout layout
	focus
	unheard unheard

	seeking bool                         // earlier plans are yet to be looked for
	title   struct{ hash, words string } // of the plan's text with that hash
}

func newWorkbench(a *App, options workspace.Options, opening workspace.Opening) *workbench {
	b := &workbench{openPlan: openPlan{host: a.host}, app: a, options: options}
	b.ctx, b.cancel = context.WithCancel(a.ctx)
	if opening.Task != nil {
		b.now.Task = opening.Task.Text
	}
	b.now.Repo = options.Repo
	if agent := options.AgentOf(state.Lead); agent != nil {
		b.now.AgentName = agent.Name()
	}
	b.approver = approver{openPlan: &b.openPlan, ctx: b.ctx, board: func() *workspace.Board { return a.board }}
	b.makePanes()
	return b
}

// makePanes is called before the plan is open, for the first frame, and again once it is.
func (b *workbench) makePanes() {
	options := planpane.Options{Path: b.options.Store().PlanPath(), Repo: b.now.Repo}
	if w := b.workspace; w != nil {
		options.Backend, options.Lead, options.Draft = w.Planning(), w.Planning(), w.Draft(commentDraft)
	}
	b.plan, b.tabs, b.layout = planpane.New(b.host, options), b.newTabs(), layout{}
}

// enter opens the plan in the background. One that is only watched lasts as long as the workbench.
func (b *workbench) enter(opening workspace.Opening) tea.Cmd {
	open := func() (*workspace.Workspace, error) {
		if b.options.Watch {
			return workspace.Open(b.ctx, b.options)
		}
		return b.app.options.Held.Enter(b.options, opening)
	}
	return frame.Slow(b.host, open, func(opened *workspace.Workspace, err error) tea.Cmd {
		if err != nil || b.ctx.Err() != nil {
			if b.app.forget(b) {
				return b.app.notOpened(opening, err)
			}
			b.host.Fail(err)
			return nil
		}
		changes := frame.Redraw(b.ctx, opened.Changes())
		opened.Attend()
		b.workspace, b.now = opened, opened.Snapshot()
		b.makePanes()
		b.app.dropTaskDraft(b.now.Task)
		first := b.now.Since(workspace.Snapshot{})
		first.Answers = nil // they have been read in an earlier run
		cmds := []tea.Cmd{b.plan.Init(), b.take(first), changes, b.awaitTakeover()}
		if b.app.Screen != b {
			return tea.Batch(cmds...)
		}
		cmds = append(cmds, b.app.show(b), b.Refresh())
		if !b.now.Watching && b.host.DraftText(opened.Draft(messageDraft)) != "" && !b.host.Engaged() {
			b.compose()
		}
		b.seeking = opening.Task != nil && opening.Task.Plan == "" && opening.Task.Reference == ""
		return tea.Batch(cmds...)
	})
}

// awaitTakeover leaves the plan once another process has asked for it.
func (b *workbench) awaitTakeover() tea.Cmd {
	return frame.Do(func() { <-b.workspace.Context().Done() }, func() tea.Cmd {
		if b.workspace.TakenOver() && b.app.forget(b) {
			b.host.Dismiss()
			b.host.Say("Another ultraplan took that plan over. Everything was saved.")
			return b.app.offerPlans()
		}
		return nil
	})
}

// findRelated looks for earlier plans once the survey is in, so that it delays neither that nor the first frame.
func (b *workbench) findRelated() tea.Cmd {
	if !b.seeking || b.now.Survey == nil {
		return nil
	}
	b.seeking = false
	where, r := b.app.options.Earlier, b.now.Repo
	where.Task = b.now.Task
	find := func() ([]earlier.Plan, error) {
		time.Sleep(100 * time.Millisecond) // in a small repository the survey is in before the first frame is out
		return earlier.Find(b.ctx, r, where)
	}
	return frame.Go(find, func(plans []earlier.Plan, _ error) tea.Cmd {
		// This is only a hint, so a failure waits for the list itself.
		b.interview.related = len(slices.DeleteFunc(plans, func(p earlier.Plan) bool { return p.Kind == earlier.Current || p.Kind == earlier.Archived }))
		return nil
	})
}

// close ends the workbench's own work. A plan that is held goes on.
func (b *workbench) close() { b.cancel() }

func (b *workbench) Init() tea.Cmd { return nil }

func (b *workbench) focused() frame.Pane {
	if b.onPlan {
		return b.plan
	}
	return b.tabs[b.tab].pane()
}

func (b *workbench) Typing() bool { return b.workspace != nil && b.focused().Typing() }

func (b *workbench) Update(msg tea.Msg) tea.Cmd {
	if b.workspace == nil {
		return nil
	}
	if wheel, ok := msg.(tea.MouseWheelMsg); ok && b.layout.split {
		if wheel.X < b.layout.tab.Width+widget.BoxWidth {
			return b.tabs[b.tab].pane().Update(msg)
		}
		return b.plan.Update(msg)
	}
	if isInput(msg) {
		return b.focused().Update(msg)
	}
	cmds := []tea.Cmd{b.plan.Update(msg)}
	for _, entry := range b.tabs {
		cmds = append(cmds, entry.pane().Update(msg))
	}
	return tea.Batch(cmds...)
}

// Refresh takes a snapshot, and brings every pane up to date.
func (b *workbench) Refresh() tea.Cmd {
	if b.workspace == nil {
		return nil
	}
	was := b.now
	b.now = b.workspace.Snapshot()
	if b.now.Final != was.Final {
		b.title.words = ""
	}
	shown := b.take(b.now.Since(was))
	if b.follow() {
		shown = tea.Batch(shown, b.take(workspace.News{}))
	}
	return tea.Batch(shown, b.arrange())
}

// take hands the snapshot to the panes, and tells the user its news.
func (b *workbench) take(news workspace.News) tea.Cmd {
	if hash := b.now.Current().Hash; hash != b.title.hash || b.title.words == "" {
		b.title.hash, b.title.words = hash, titleOf(b.now)
	}
	b.hear(news)
	cmds := []tea.Cmd{b.plan.SetContent(planContent(b.now)), b.findRelated(), b.approver.prepare()}
	for i, entry := range b.tabs {
		if entry.show != nil {
			cmds = append(cmds, entry.show(news, i == b.tab))
		}
	}
	return tea.Batch(cmds...)
}
