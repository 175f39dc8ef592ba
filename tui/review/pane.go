// Package review is the screen on which a bundle is toggled, edited and
// confirmed: the workbench's Bundle tab, and `ultraplan review`.
package review

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"ultraplan/agent"
	"ultraplan/agent/discover"
	"ultraplan/bundle"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/shell"
	"ultraplan/tui/widget"
)

// Options connect the pane to its screen. The callbacks may be nil, and are called where state may change.
type Options struct {
	// Agent, which may be nil, states its caveats.
	Agent agent.Agent
	// Searcher gives what runs discovery with that agent.
	Searcher func() Searcher
	// PlanIsExport means that the plan is a copy of plan.md, and is not edited here.
	PlanIsExport bool
	// Empty is shown while there is no review.
	Empty string
	// Starts reports whether the work starts as soon as the bundle is confirmed. It may be nil.
	Starts  func() bool
	Sandbox Confinement

	// OnConfirm is called when the user confirms in this pane.
	OnConfirm func(hash string) tea.Cmd
	// OnStanding is called when a confirmation comes or goes by any means, such as an
	// edit, an undo or another review.
	OnStanding func()
}

// Searcher runs a discovery, and waits for it.
type Searcher interface {
	Discover(ctx context.Context, request discover.Request) (bundle.Bundle, error)
}

// Pane is a shell.Pane.
type Pane struct {
	Options
	ctx  context.Context
	host *shell.Host
	area shell.Area

	review    *bundle.Review
	unwatch   context.CancelFunc
	bundle    bundle.Bundle
	risks     []bundle.Risk
	caveats   []string
	confirmed bool
	broken    error  // why the folder cannot be read at present
	locked    string // why nothing may be changed at present

	probed    bool
	noSandbox error // why no sandbox can start here

	list      list
	filter    *widget.Field // while it is being typed
	discovery *discovery    // while one runs
}

// New makes the pane. The review may be nil until SetReview. Its watching and its discovery end with ctx.
func New(ctx context.Context, host *shell.Host, review *bundle.Review, options Options) *Pane {
	p := &Pane{Options: options, ctx: ctx, host: host, review: review}
	p.refresh()
	return p
}

// SetReview shows another review, or none. The cursor and the filter stay, and so
// does a discovery under way, unless the review is nil.
func (p *Pane) SetReview(review *bundle.Review) tea.Cmd {
	p.review, p.broken = review, nil
	if review == nil {
		p.stopDiscovery()
		p.list, p.filter = list{}, nil
	}
	p.refresh()
	return p.Init()
}

// Lock refuses every change with the given reason, until it is called with "".
func (p *Pane) Lock(reason string) { p.locked = reason }

// Confirmed reports whether the bundle on show is confirmed as it stands.
func (p *Pane) Confirmed() bool { return p.confirmed }

// Init starts watching the bundle's files, for an editor or a second review.
func (p *Pane) Init() tea.Cmd {
	if p.unwatch != nil {
		p.unwatch()
	}
	if p.review == nil {
		return nil
	}
	var ctx context.Context
	ctx, p.unwatch = context.WithCancel(p.ctx)
	return tea.Batch(shell.Follow(ctx, disk.Watch(ctx, p.review.Files()...).Changes, p.reload), p.probeSandbox())
}

func (p *Pane) reload() tea.Cmd {
	wasBroken := p.broken != nil
	var changed bool
	changed, p.broken = p.review.Reload()
	if !changed && p.broken == nil && !wasBroken {
		return nil
	}
	return p.changed()
}

// changed takes in the review's present content.
func (p *Pane) changed() tea.Cmd {
	was := p.confirmed
	p.refresh()
	if was != p.confirmed && p.OnStanding != nil {
		p.OnStanding()
	}
	return nil
}

func (p *Pane) refresh() {
	p.bundle = bundle.Bundle{}
	p.risks = nil
	p.caveats = nil
	p.confirmed = false
	if p.review == nil {
		return
	}
	p.bundle = p.review.Bundle()
	p.risks = p.review.Risks()
	p.confirmed = p.review.Confirmed()
	if p.Agent != nil {
		grant, _ := p.review.Grant()
		p.caveats = p.Agent.Caveats(grant.Rules)
	}
	p.list.fill(p.entries)
}

func (p *Pane) entries(section bundle.Section) []bundle.Entry {
	switch section {
	case bundle.Sandboxing:
		return p.sandboxEntries()
	case allowedSection:
		return p.allowedEntries()
	case caveatsSection:
		return p.caveatsEntry()
	}
	return p.bundle.Entries(section)
}

// Layout implements shell.Pane.
func (p *Pane) Layout(area shell.Area) tea.Cmd {
	p.area = area
	return nil
}

// Update implements shell.Pane.
func (p *Pane) Update(msg tea.Msg) tea.Cmd {
	if by := widget.Wheel(msg); by != 0 {
		p.list.move(by)
	}
	if p.filter != nil && p.filter.Update(msg) {
		p.list.narrow(p.filter.Value())
	}
	return nil
}

// Typing implements shell.Pane.
func (p *Pane) Typing() bool { return p.filter != nil }

// Title implements shell.Pane.
func (p *Pane) Title() string {
	if p.review == nil {
		return "Bundle"
	}
	state := "not confirmed"
	if p.confirmed {
		state = "✓ confirmed"
	}
	if len(p.risks) > 0 {
		state += " · " + text.Count(len(p.risks), "risk")
	}
	return "Bundle · " + state
}

// Status implements shell.Pane.
func (p *Pane) Status() shell.Status {
	switch {
	case p.review == nil:
		return shell.Status{}
	case p.discovery != nil:
		return shell.Status{Text: "Discovery: " + p.discovery.activity, Busy: true}
	case p.broken != nil:
		return shell.Status{Text: "The bundle cannot be read; correct the file to go on", NeedsUser: true}
	case p.locked != "":
		return shell.Status{Text: p.locked}
	case p.confirmed:
		return shell.Status{Text: "Confirmed. Any change withdraws the confirmation."}
	}
	return shell.Status{Text: "Choose what the agent gets, and confirm it", NeedsUser: true}
}
