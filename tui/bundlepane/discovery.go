package bundlepane

import (
	"context"
	"fmt"

	tea "charm.land/bubbletea/v2"

	"ultraplan/agent"
	"ultraplan/agent/discover"
	"ultraplan/bundle"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/frame"
)

// discovery is a search under way. Its goroutine sends what must happen on the screen's.
type discovery struct {
	cancel   context.CancelFunc
	steps    chan func() tea.Cmd
	activity string
}

// searcher is the agent that would search, or nil.
func (p *Pane) searcher() agent.Agent { return p.workspace.Options().AgentOf(state.Discovery) }

func (p *Pane) offerDiscovery() tea.Cmd {
	body := fmt.Sprintf("%s will search the web for skills, tools and rules, at the usual cost of a model. "+
		"It gets the task, and nothing from the repository or the plan. What it finds is added switched off.\n\nTask: %s",
		p.searcher().Name(), text.Safe(p.bundle.Task))
	p.host.Confirm("Search the web?", body, "search", p.startDiscovery)
	return nil
}

func (p *Pane) startDiscovery() tea.Cmd {
	if p.saved == nil {
		return nil
	}
	ctx, cancel := context.WithCancel(p.ctx)
	d := &discovery{cancel: cancel, steps: make(chan func() tea.Cmd), activity: "starting"}
	p.discovery = d
	send := func(step func() tea.Cmd) {
		select {
		case d.steps <- step:
		case <-p.ctx.Done():
		}
	}
	request := discover.Request{
		Task: p.bundle.Task, Sources: discover.Sources, EntriesOnly: true,
		Dir: p.saved.Folder.Path(""),
		Progress: func(line string) {
			send(func() tea.Cmd {
				d.activity = line
				return nil
			})
		},
	}
	go func() {
		defer close(d.steps)
		defer cancel()
		found, err := p.workspace.Discover(ctx, request)
		send(func() tea.Cmd { return p.discovered(d, found, err) })
	}()
	return d.next()
}

func (d *discovery) next() tea.Cmd {
	return frame.Go(func() (func() tea.Cmd, error) { return <-d.steps, nil }, func(step func() tea.Cmd, _ error) tea.Cmd {
		if step == nil {
			return nil
		}
		return tea.Batch(step(), d.next())
	})
}

func (p *Pane) stopDiscovery() {
	if p.discovery != nil {
		p.discovery.cancel()
		p.discovery = nil
		p.host.Say("discovery is stopped")
	}
}

func (p *Pane) discovered(d *discovery, found bundle.Bundle, err error) tea.Cmd {
	if d != p.discovery {
		return nil
	}
	p.discovery = nil
	if err != nil {
		p.host.Fail(fmt.Errorf("discovery: %w", err))
		return nil
	}
	merged := p.bundle.Clone()
	added := merged.Offer(found)
	if added == 0 {
		p.host.Say("discovery found nothing that the bundle lacks")
		return nil
	}
	what := fmt.Sprintf("discovery added %s, switched off", text.Count(added, "row"))
	return p.edit(what, func(b *bundle.Bundle) { *b = merged })
}
