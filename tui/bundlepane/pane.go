// Package bundlepane is the screen on which a bundle is toggled, edited and
// confirmed: the workbench's Bundle tab, and `ultraplan review`.
package bundlepane

import (
	"context"
	"fmt"

	tea "charm.land/bubbletea/v2"

	"ultraplan/agent/workspace"
	"ultraplan/bundle"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/frame"
	"ultraplan/tui/widget"
)

// Options connect the pane to its screen.
type Options struct {
	// PlanIsExport means that the plan is a copy of plan.md, and is not edited here.
	PlanIsExport bool
	// Empty is shown while there is no bundle.
	Empty string
	// AfterConfirm, which may be nil, follows a confirmation in this pane.
	AfterConfirm func()
}

// Pane is a frame.Pane.
type Pane struct {
	Options
	ctx       context.Context
	host      *frame.Host
	workspace *workspace.Workspace
	frame.Base

	saved  *workspace.BundleState // nil while there is no bundle
	bundle bundle.Bundle          // its content, with the edits that are being saved
	// edits counts those, and unforeseen the other commands under way, whose result the pane cannot know.
	edits, unforeseen int
	locked            bool // the run is at work
	starts            bool // a confirmation starts it

	probed    bool
	noSandbox error // why no sandbox can start here

	list      list
	filter    *widget.Field // while it is being typed
	discovery *discovery    // while one runs
}

// New makes the pane of a workspace's bundle. It is empty until Show. A discovery ends with ctx.
func New(ctx context.Context, host *frame.Host, w *workspace.Workspace, options Options) *Pane {
	return &Pane{Options: options, ctx: ctx, host: host, workspace: w}
}

// Alone makes a pane that follows its workspace by itself.
func Alone(ctx context.Context, host *frame.Host, w *workspace.Workspace, options Options) frame.Screen {
	return alone{New(ctx, host, w, options)}
}

type alone struct{ *Pane }

func (a alone) Init() {
	a.host.Redraw(a.ctx, a.workspace.Changes())
	a.Refresh()
}

func (a alone) Refresh() { a.Show(a.workspace.Snapshot()) }

// Show brings the pane up to date. The cursor and the filter stay, and so does a
// discovery under way, unless the snapshot has no bundle.
func (p *Pane) Show(now workspace.Snapshot) {
	p.locked, p.starts = now.RunIsBusy(), now.StartsWhenConfirmed
	if now.Bundle == p.saved {
		return
	}
	p.saved = now.Bundle
	if p.saved == nil {
		p.stopDiscovery()
		p.list, p.filter = list{}, nil
		return
	}
	p.refresh()
	p.probeSandbox()
}

// refresh lists the saved content, unless the pane is ahead of that.
func (p *Pane) refresh() {
	if p.saved == nil {
		return
	}
	if p.edits == 0 {
		p.bundle = p.saved.Content
	}
	p.list.fill(p.entries)
}

func (p *Pane) entries(section bundle.Section) []bundle.Entry {
	switch section {
	case bundle.Sandboxing:
		return p.sandboxEntries()
	case rememberedSection:
		return p.rememberedEntries()
	case caveatsSection:
		return p.caveatsEntry()
	}
	return p.bundle.Entries(section)
}

// Update implements frame.Pane.
func (p *Pane) Update(msg tea.Msg) {
	if by := widget.Wheel(msg); by != 0 {
		p.list.move(by)
	}
	if p.filter != nil && p.filter.Update(msg) {
		p.list.narrow(p.filter.Value())
	}
}

// Typing implements frame.Pane.
func (p *Pane) Typing() bool { return p.filter != nil }

// Title implements frame.Pane.
func (p *Pane) Title() string {
	if p.saved == nil {
		return "Bundle"
	}
	state := "not confirmed"
	if p.saved.Confirmed {
		state = "✓ confirmed"
	}
	if len(p.saved.Risks) > 0 {
		state += " · " + text.Count(len(p.saved.Risks), "risk")
	}
	return "Bundle · " + state
}

// Status implements frame.Pane.
func (p *Pane) Status() frame.Status {
	switch {
	case p.saved == nil:
		return frame.Status{}
	case p.discovery != nil:
		return frame.Status{Text: fmt.Sprint("Discovery: ", p.discovery.activity.Load()), Busy: true}
	case p.saved.Problem != nil:
		return frame.Status{Text: "The bundle cannot be read; correct the file to go on", NeedsUser: true}
	case p.locked:
		return frame.Status{Text: workspace.ErrStepRunning.Error()}
	case p.saved.Confirmed:
		return frame.Status{Text: "Confirmed. Any change withdraws the confirmation."}
	}
	return frame.Status{Text: "Choose what the agent gets, and confirm it", NeedsUser: true}
}
