package tui

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"ultraplan/agent/job"
	"ultraplan/agent/workspace"
	"ultraplan/plan/earlier"
	"ultraplan/plan/state"
	"ultraplan/tui/reader"
	"ultraplan/tui/shell"
	"ultraplan/tui/widget"
)

// openPlan is what the tabs share: the workspace to command, and its latest snapshot to draw.
type openPlan struct {
	host      *shell.Host
	workspace *workspace.Workspace // nil while the plan opens
	now       workspace.Snapshot
	stale     bool
}

// report takes the result of a command, and reports whether it went well.
func (d *openPlan) report(err error) bool {
	d.stale = true
	return !d.host.Fail(err)
}

// workbench is the screen of one plan: a tab for each phase, and the plan beside it.
type workbench struct {
	openPlan
	app     *App
	ctx     context.Context
	cancel  context.CancelFunc
	options workspace.Options

	interview *interviewTab
	execution *executionTabs
	tabs      []shell.Pane // by phase
	plan      *reader.Pane

	area     shell.Area
	layout   layout
	tab      state.Phase
	onPlan   bool  // the plan has the focus
	pinned   bool  // because the user put it there
	visited  place // where the work last called the user
	noticed  int
	seeking  bool // earlier plans are yet to be looked for
	halt     *job.Halt
	answered int                          // how many of the lead's answers need no showing
	title    struct{ hash, words string } // of the plan's text with that hash

	grants     *grants // of the text that waits for approval, or nil
	stayOnPlan string  // the hash of a text that was approved with no wish to go on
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
	b.interview, b.execution = &interviewTab{tab: tab{openPlan: &b.openPlan}}, newExecutionTabs(b)
	b.tabs = []shell.Pane{
		b.interview,
		&exploreTab{tab: tab{openPlan: &b.openPlan}},
		&designTab{tab: tab{openPlan: &b.openPlan}},
		&writingTab{tab: tab{openPlan: &b.openPlan}},
		&validateTab{tab: tab{openPlan: &b.openPlan}},
		b.execution.bundle,
		b.execution.waiting,
		b.execution.unchanged,
	}
	b.plan = b.newReader()
	return b
}

func (b *workbench) newReader() *reader.Pane {
	backend := planBackend{Workspace: b.workspace}
	return reader.New(b.host, reader.Options{Path: b.planPath(), Repo: b.now.Repo, Backend: backend, Lead: backend})
}

func (b *workbench) planPath() string { return b.options.Store().PlanPath() }

// enter opens the plan in the background. One that is only watched lasts as long as the workbench.
func (b *workbench) enter(opening workspace.Opening) tea.Cmd {
	open := func() (*workspace.Workspace, error) {
		if b.options.Watch {
			return workspace.Open(b.ctx, b.options)
		}
		return b.app.options.Held.Enter(b.options, opening)
	}
	return shell.Go(open, func(opened *workspace.Workspace, err error) tea.Cmd {
		if err != nil || b.ctx.Err() != nil {
			if b.app.forget(b) {
				return b.app.notOpened(opening, err)
			}
			b.host.Fail(err)
			return nil
		}
		changes := shell.Follow(b.ctx, opened.Changes(), func() tea.Cmd {
			b.stale = true
			return nil
		})
		b.workspace, b.now = opened, opened.Snapshot()
		b.stale, b.answered = true, len(b.now.Settled)
		b.plan, b.layout = b.newReader(), layout{}
		b.host.Fail(b.app.dropTaskDraft(b.now.Task))
		cmds := []tea.Cmd{b.plan.Init(), b.execution.bundle.Init(), changes, b.awaitTakeover()}
		if b.app.Screen != b {
			return tea.Batch(cmds...)
		}
		cmds = append(cmds, b.app.show(b), b.Refresh())
		if !b.now.Watching && b.workspace.Draft(messageDraft) != "" && !b.host.Engaged() {
			b.compose()
		}
		b.seeking = opening.Task != nil && opening.Task.Plan == "" && opening.Task.Reference == ""
		return tea.Batch(cmds...)
	})
}

// awaitTakeover leaves the plan once another process has asked for it.
func (b *workbench) awaitTakeover() tea.Cmd {
	return shell.Do(func() { <-b.workspace.Context().Done() }, func() tea.Cmd {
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
	return shell.Go(find, func(plans []earlier.Plan, _ error) tea.Cmd {
		// This is only a hint, so a failure waits for the list itself.
		b.interview.related = len(slices.DeleteFunc(plans, func(p earlier.Plan) bool { return p.Kind == earlier.Current || p.Kind == earlier.Archived }))
		return nil
	})
}

// close ends the workbench's own work. A plan that is held goes on.
func (b *workbench) close() { b.cancel() }

func (b *workbench) Init() tea.Cmd { return nil }

func (b *workbench) focused() shell.Pane {
	if b.onPlan {
		return b.plan
	}
	return b.tabs[b.tab]
}

func (b *workbench) Typing() bool { return b.workspace != nil && b.focused().Typing() }

func (b *workbench) Update(msg tea.Msg) tea.Cmd {
	if b.workspace == nil {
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

// Refresh takes a new snapshot if there may be one, and brings every pane up to date.
func (b *workbench) Refresh() tea.Cmd {
	if b.workspace == nil {
		return nil
	}
	var cmds []tea.Cmd
	if b.stale {
		wasApproved, wasFinal := b.now.Approved(), b.now.Final
		b.stale, b.now = false, b.workspace.Snapshot()
		if hash := b.now.Current().Hash; hash != b.title.hash || b.title.words == "" || b.now.Final != wasFinal {
			b.title.hash, b.title.words = hash, titleOf(b.now)
		}
		if wasApproved && !b.now.Approved() {
			b.host.Say("The approval is withdrawn.")
		}
		b.interview.refresh()
		cmds = append(cmds, b.plan.SetContent(planContent(b.now)), b.execution.refresh(), b.findRelated(), b.prepareGrants())
		if notices := b.now.Notices[b.noticed:]; len(notices) > 0 {
			b.noticed += len(notices)
			b.host.Say(strings.Join(notices, ". "))
		}
	}
	b.execution.lockBundle()
	b.follow()
	return tea.Batch(append(cmds, b.execution.refreshChanges(), b.arrange())...)
}

// place is a tab, the pane that should have the focus there, and the occasion for going.
type place struct {
	tab      state.Phase
	onPlan   bool
	occasion int
}

// wanted is where the work is, or where it needs the user.
func (b *workbench) wanted() place {
	now := b.now
	review, reviewed := now.Review()
	switch phase := now.Phase(); {
	case now.Asking() != nil:
		return place{tab: state.Interview, occasion: len(now.Rounds) + 1}
	case now.NoChange != nil:
		return place{tab: state.Validate, occasion: -1}
	case phase == state.Validate:
		return place{tab: phase, onPlan: !now.ReviewWanted && !reviewed, occasion: len(now.Reviews)}
	case b.staysOnPlan():
		return b.visited
	case phase == state.Bundle && len(review.Notes()) > 0 && b.visited.tab == state.Validate:
		// The reviewer's notes are there to be read before going on.
		return b.visited
	case phase >= state.Execute && b.execution.run != nil && b.execution.run.WantsChanges():
		return place{tab: changesTab, occasion: b.execution.run.CaveatsShown()}
	case phase >= state.Execute && b.execution.run != nil:
		return place{tab: state.Execute, occasion: b.execution.run.FollowUps()}
	default:
		return place{tab: min(phase, state.Execute)}
	}
}

// follow goes along with the work, but never while the user is typing or in a dialog.
func (b *workbench) follow() {
	if b.host.Engaged() || b.Typing() {
		return
	}
	if wanted := b.wanted(); wanted != b.visited {
		// Approving is done from the plan, and what follows it is not.
		b.pinned = b.pinned && wanted.tab < state.Bundle
		b.visited, b.tab = wanted, wanted.tab
		b.onPlan = wanted.onPlan || (b.pinned && b.onPlan)
	}
	if halt := b.now.Halt; halt != b.halt {
		b.halt = halt
		if halt != nil && halt.Kind == job.Stalled {
			b.compose()
		}
	}
	b.showAnswer()
}

func (b *workbench) goTo(tab state.Phase) {
	b.tab = tab
	b.onPlan, b.pinned = false, false
}
