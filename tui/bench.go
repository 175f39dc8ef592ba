package tui

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"ultraplan/agent/planning"
	"ultraplan/plan/earlier"
	"ultraplan/plan/state"
	"ultraplan/tui/reader"
	"ultraplan/tui/shell"
	"ultraplan/tui/widget"
)

// desk is what the tabs share: the engine to command, and its latest snapshot to draw.
type desk struct {
	host   *shell.Host
	engine *planning.Engine // nil while the plan opens
	now    planning.Snapshot
	stale  bool
}

// did takes the result of a command, and reports whether it went well.
func (d *desk) did(err error) bool {
	d.stale = true
	return !d.host.Fail(err)
}

// bench is the screen of one plan: a tab for each phase, and the plan beside it.
type bench struct {
	desk
	app    *App
	ctx    context.Context
	cancel context.CancelFunc
	opened func() (*planning.Engine, error)

	interview *interviewTab
	after     *aftermath
	tabs      []shell.Pane // by phase
	plan      *reader.Pane

	area    shell.Area
	layout  layout
	tab     state.Phase
	onPlan  bool  // the plan has the focus
	pinned  bool  // because the user put it there
	visited place // where the work last called the user
	noticed int
	seeking bool // earlier plans are yet to be looked for
	halt    *planning.Halt
}

func newBench(a *App, opening planning.Opening) *bench {
	b := &bench{desk: desk{host: a.host}, app: a}
	b.ctx, b.cancel = context.WithCancel(a.ctx)
	if opening.Task != nil {
		b.now.Task = opening.Task.Text
	}
	b.now.Repo = a.options.Flow.Repo
	if agent := a.options.Flow.Agent; agent != nil {
		b.now.AgentName = agent.Name()
	}
	b.interview, b.after = &interviewTab{tab: tab{desk: &b.desk}}, newAftermath(b)
	b.tabs = []shell.Pane{
		b.interview,
		&exploreTab{tab: tab{desk: &b.desk}},
		&designTab{tab: tab{desk: &b.desk}},
		&writingTab{tab: tab{desk: &b.desk}},
		&validateTab{tab: tab{desk: &b.desk}},
		b.after.bundle,
		b.after.waiting,
	}
	b.plan = b.newReader()
	return b
}

func (b *bench) newReader() *reader.Pane {
	backend := planBackend{Engine: b.engine}
	return reader.New(b.host, reader.Options{Path: b.planPath(), Repo: b.now.Repo, Backend: backend, Lead: backend})
}

func (b *bench) planPath() string { return b.app.options.Flow.Store.PlanPath() }

// enter opens the plan in the background.
func (b *bench) enter(options planning.Options, opening planning.Opening, failed func(error) tea.Cmd) tea.Cmd {
	b.opened = sync.OnceValues(func() (*planning.Engine, error) { return planning.Enter(b.ctx, options, opening) })
	return shell.Go(b.opened, func(engine *planning.Engine, err error) tea.Cmd {
		if err != nil {
			return failed(err)
		}
		b.engine, b.now, b.stale = engine, engine.Snapshot(), true
		b.plan, b.layout = b.newReader(), layout{}
		b.host.Fail(b.app.dropTaskDraft(b.now.Task))
		context.AfterFunc(engine.Context(), func() {
			if engine.Snapshot().TakenOver {
				b.app.options.OnTakenOver()
			}
		})
		changes := shell.Follow(engine.Context(), engine.Changes(), func() tea.Cmd { b.stale = true; return nil })
		cmds := []tea.Cmd{b.Settle(), b.plan.Init(), b.after.bundle.Init(), changes}
		if !b.now.Watching && b.engine.Draft(messageDraft) != "" && !b.host.Engaged() {
			b.compose()
		}
		b.seeking = opening.Task != nil && opening.Task.Plan == "" && opening.Task.Reference == ""
		return tea.Batch(cmds...)
	})
}

// findRelated looks for earlier plans once the survey is in, so that it delays neither that nor the first frame.
func (b *bench) findRelated() tea.Cmd {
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
	return shell.Go(find, func(plans []earlier.Plan, _ error) tea.Cmd {
		// This is only a hint, so a failure waits for the list itself.
		b.interview.related = len(slices.DeleteFunc(plans, func(p earlier.Plan) bool { return p.Kind == earlier.Current || p.Kind == earlier.Archived }))
		return nil
	})
}

func (b *bench) close() {
	b.after.close()
	b.cancel()
	if engine, err := b.opened(); err == nil {
		engine.Close()
	}
}

func (b *bench) Init() tea.Cmd { return nil }

func (b *bench) focused() shell.Pane {
	if b.onPlan {
		return b.plan
	}
	return b.tabs[b.tab]
}

func (b *bench) Typing() bool { return b.engine != nil && b.focused().Typing() }

func (b *bench) Update(msg tea.Msg) tea.Cmd {
	if b.engine == nil {
		return nil
	}
	if wheel, ok := msg.(tea.MouseWheelMsg); ok && b.layout.split {
		if wheel.X < b.layout.tab.Width+widget.BoxWidth {
			return b.tabs[b.tab].Update(msg)
		}
		return b.plan.Update(msg)
	}
	if isInput(msg) {
		return b.focused().Update(msg)
	}
	cmds := []tea.Cmd{b.plan.Update(msg)}
	for _, pane := range b.tabs {
		cmds = append(cmds, pane.Update(msg))
	}
	return tea.Batch(cmds...)
}

// Settle takes a new snapshot if there may be one, and brings every pane up to date.
func (b *bench) Settle() tea.Cmd {
	if b.engine == nil {
		return nil
	}
	var cmds []tea.Cmd
	if b.stale {
		wasApproved := b.now.Approved()
		if b.stale, b.now = false, b.engine.Snapshot(); wasApproved && !b.now.Approved() {
			b.host.Say("The approval is withdrawn.")
		}
		b.interview.refresh()
		cmds = append(cmds, b.plan.SetContent(planContent(b.now)), b.after.refresh(), b.findRelated())
		if notices := b.now.Notices[b.noticed:]; len(notices) > 0 {
			b.noticed += len(notices)
			b.host.Say(strings.Join(notices, ". "))
		}
	}
	b.after.guard()
	b.follow()
	return tea.Batch(append(cmds, b.arrange())...)
}

// place is a tab, the pane that should have the focus there, and the occasion for going.
type place struct {
	tab      state.Phase
	onPlan   bool
	occasion int
}

// wanted is where the work is, or where it needs the user.
func (b *bench) wanted() place {
	now := b.now
	review, reviewed := now.Review()
	switch phase := now.Phase(); {
	case now.Asking() != nil:
		return place{tab: state.Interview, occasion: len(now.Rounds) + 1}
	case phase == state.Validate:
		return place{tab: phase, onPlan: !now.ReviewWanted && !reviewed, occasion: len(now.Reviews)}
	case phase == state.Bundle && reviewed && review.Verdict == state.Partial && b.visited.tab == state.Validate:
		// What could not be verified is there to be read before going on.
		return b.visited
	default:
		return place{tab: min(phase, state.Execute)}
	}
}

// follow goes along with the work, but never while the user is typing or in a dialog.
func (b *bench) follow() {
	if b.host.Engaged() || b.Typing() {
		return
	}
	if wanted := b.wanted(); wanted != b.visited {
		// Approving is done from the plan, and what follows it is not.
		b.pinned = b.pinned && wanted.tab < state.Bundle
		b.visited, b.tab, b.onPlan = wanted, wanted.tab, wanted.onPlan || b.pinned && b.onPlan
	}
	if halt := b.now.Halt; halt != b.halt {
		if b.halt = halt; halt != nil && halt.Kind == planning.Stalled {
			b.compose()
		}
	}
}

func (b *bench) goTo(tab state.Phase) {
	b.tab, b.onPlan, b.pinned = tab, false, false
}
