package tui

import (
	"context"
	"errors"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"ultraplan/agent/planning"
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
	return key.Do(func() { d.command(give) })
}

// workbench is the screen of one plan: its tabs, of which one has the plan and the notes on it.
type workbench struct {
	openPlan
	app     *App
	ctx     context.Context
	close   context.CancelFunc // ends its own work; a plan that is held goes on
	options workspace.Options

	plan      *planpane.Pane
	notes     *notesPane
	interview *interviewTab
	run       *progress.Pane
	approver  approver

	frame.Base
	layout layout
	focus
	unheard  unheard
	checkout checkout

	seeking bool                         // earlier plans are yet to be looked for
	title   struct{ hash, words string } // of the plan's text with that hash
}

func newWorkbench(a *App, options workspace.Options, opening workspace.Opening) *workbench {
	b := &workbench{openPlan: openPlan{host: a.host}, app: a, options: options}
	b.ctx, b.close = context.WithCancel(a.ctx)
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
func (b *workbench) enter(opening workspace.Opening) {
	open := func() (*workspace.Workspace, error) {
		if b.options.Watch {
			return workspace.Open(b.ctx, b.options)
		}
		return b.app.options.Held.Enter(b.options, opening)
	}
	frame.Slow(b.host, open, func(opened *workspace.Workspace, err error) {
		if err != nil || b.ctx.Err() != nil {
			if b.app.forget(b) {
				b.app.notOpened(opening, err)
				return
			}
			b.host.Fail(err)
			return
		}
		b.host.Redraw(b.ctx, opened.Changes())
		opened.Attend()
		b.workspace, b.now = opened, opened.Snapshot()
		b.makePanes()
		b.app.dropTaskDraft(b.now.Task)
		first := b.now.Since(workspace.Snapshot{})
		first.Answers = nil // they have been read in an earlier run
		b.plan.Init()
		b.take(first)
		b.awaitTakeover()
		if b.app.Screen != b {
			return
		}
		b.app.show(b)
		b.Refresh()
		if !b.now.Watching && b.host.DraftText(opened.Draft(messageDraft)) != "" && !b.host.Engaged() {
			b.compose()
		}
		b.seeking = opening.Task != nil && opening.Task.Plan == "" && opening.Task.Reference == ""
	})
}

// awaitTakeover leaves the plan once another process has asked for it.
func (b *workbench) awaitTakeover() {
	b.host.Do(func() { <-b.workspace.Context().Done() }, func() {
		if b.workspace.TakenOver() && b.app.forget(b) {
			b.host.Dismiss()
			b.host.Say("Another ultraplan took that plan over. Everything was saved.")
			b.app.offerPlans()
		}
	})
}

// findRelated looks for earlier plans once the survey is in, so that it delays neither that nor the first frame.
func (b *workbench) findRelated() {
	if !b.seeking || b.now.Survey == nil {
		return
	}
	b.seeking = false
	where, r := b.app.options.Earlier, b.now.Repo
	where.Task = b.now.Task
	find := func() ([]earlier.Plan, error) {
		time.Sleep(100 * time.Millisecond) // in a small repository the survey is in before the first frame is out
		return earlier.Find(b.ctx, r, where)
	}
	frame.Go(b.host, find, func(plans []earlier.Plan, _ error) {
		// This is only a hint, so a failure waits for the list itself.
		b.interview.related = len(slices.DeleteFunc(plans, func(p earlier.Plan) bool { return p.Kind == earlier.Current || p.Kind == earlier.Archived }))
	})
}

func (b *workbench) focused() frame.Pane {
	if b.onPlan() {
		return b.plan
	}
	return b.tabs[b.tab].pane()
}

func (b *workbench) Typing() bool { return b.workspace != nil && b.focused().Typing() }

func (b *workbench) Update(msg tea.Msg) {
	wheel, isWheel := msg.(tea.MouseWheelMsg)
	switch {
	case b.workspace == nil:
	case !isWheel || !b.layout.split:
		b.focused().Update(msg)
	case wheel.X < b.layout.plan.Width+widget.BoxWidth:
		b.plan.Update(msg)
	default:
		b.notes.Update(msg)
	}
}

// Refresh takes a snapshot, and brings every pane up to date.
func (b *workbench) Refresh() {
	if b.workspace == nil {
		return
	}
	was := b.now
	b.now = b.workspace.Snapshot()
	if b.now.Final != was.Final {
		b.title.words = ""
	}
	rewritten := b.now.Current().Number != was.Current().Number && b.now.Current().Author == state.ByLead
	if b.now.Final && (rewritten || !was.Final) {
		b.calledAgain = true // a quick lead's work may fall between two snapshots
	}
	b.take(b.now.Since(was))
	if b.follow() {
		b.take(workspace.News{})
	}
	b.arrange()
}

// take hands the snapshot to the panes, and tells the user its news.
func (b *workbench) take(news workspace.News) {
	if hash := b.now.Current().Hash; hash != b.title.hash || b.title.words == "" {
		b.title.hash, b.title.words = hash, titleOf(b.now)
	}
	b.hear(news)
	b.plan.SetContent(planContent(b.now))
	b.findRelated()
	b.followCheckout()
	b.approver.prepare()
	for i, entry := range b.tabs {
		if entry.show != nil {
			entry.show(news, i == b.tab)
		}
	}
}

const commentDraft = "comment"

var authors = map[state.Author]string{state.ByProgram: "ultraplan", state.ByLead: "the lead", state.ByUser: "you"}

func planContent(now workspace.Snapshot) planpane.Content {
	content := planpane.Content{
		Text: now.Text, Revision: now.Current().Number, Report: now.Report, Checking: !now.Checked,
		Comments: now.Comments, Seen: now.Seen, Approved: now.ApprovedAt, AnyLength: now.Adopted, Executed: now.Executing,
	}
	for _, revision := range now.Revisions {
		content.Revisions = append(content.Revisions, planpane.Revision{Number: revision.Number, Author: authors[revision.Author], Time: revision.Time})
	}
	if !now.WasFinal {
		content.Report.Reading.Doubts = nil // a draft has no steps yet, which is no fault
	}
	if now.Executing {
		// The steps make and move what the plan cites, which is no fault of the plan.
		content.Report.Findings = nil
	}
	if errors.Is(now.Problem, planning.ErrPlanMissing) {
		content.Problem = "plan.md is missing. This is its last text."
	} else if now.Problem != nil {
		content.Problem = now.Problem.Error()
	}
	if now.Watching {
		content.ReadOnly = watchingReason
	}
	if now.AgentName == "" {
		content.NoLead = "there is no agent in this run; " + keys.CopyBatch.Key() + " copies the comments"
	}
	return content
}
