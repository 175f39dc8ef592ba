package bundlepane

import (
	"context"
	"fmt"
	"sync/atomic"

	"ultraplan/agent"
	"ultraplan/agent/discover"
	"ultraplan/bundle"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/frame"
)

// discovery is a search under way.
type discovery struct {
	cancel   context.CancelFunc
	activity atomic.Value // a string; the screen shows it at its next beat
}

// searcher is the agent that would search, or nil.
func (p *Pane) searcher() agent.Agent { return p.workspace.Options().AgentOf(state.Discovery) }

func (p *Pane) offerDiscovery() {
	body := fmt.Sprintf("%s will search the web for skills, tools and rules, at the usual cost of a model. "+
		"It gets the task, and nothing from the repository or the plan. What it finds is added switched off.\n\nTask: %s",
		p.searcher().Name(), text.Safe(p.bundle.Task))
	p.host.Confirm("Search the web?", body, "search", p.startDiscovery)
}

func (p *Pane) startDiscovery() {
	if p.saved == nil {
		return
	}
	ctx, cancel := context.WithCancel(p.ctx)
	d := &discovery{cancel: cancel}
	d.activity.Store("starting")
	p.discovery = d
	request := discover.Request{
		Task: p.bundle.Task, Sources: discover.Sources, EntriesOnly: true, Dir: p.saved.Folder.Path(""),
		Progress: func(line string) { d.activity.Store(line) },
	}
	search := func() (bundle.Bundle, error) { return p.workspace.Discover(ctx, request) }
	frame.Go(p.host, search, func(found bundle.Bundle, err error) {
		cancel()
		p.discovered(d, found, err)
	})
}

func (p *Pane) stopDiscovery() {
	if p.discovery != nil {
		p.discovery.cancel()
		p.discovery = nil
		p.host.Say("discovery is stopped")
	}
}

func (p *Pane) discovered(d *discovery, found bundle.Bundle, err error) {
	if d != p.discovery {
		return
	}
	p.discovery = nil
	if err != nil {
		p.host.Fail(fmt.Errorf("discovery: %w", err))
		return
	}
	merged := p.bundle.Clone()
	added := merged.Offer(found)
	if added == 0 {
		p.host.Say("discovery found nothing that the bundle lacks")
		return
	}
	what := fmt.Sprintf("discovery added %s, switched off", text.Count(added, "row"))
	p.edit(what, func(b *bundle.Bundle) { *b = merged })
}
