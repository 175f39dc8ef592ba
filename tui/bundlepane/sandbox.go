package bundlepane

import (
	tea "charm.land/bubbletea/v2"

	"ultraplan/bundle"
	"ultraplan/tui/frame"
)

// probeSandbox asks once whether a sandbox can start here.
func (p *Pane) probeSandbox() tea.Cmd {
	if p.probed {
		return nil
	}
	p.probed = true
	var err error
	return frame.Do(func() { _, err = p.workspace.Options().ProbeSandbox(p.ctx) }, func() tea.Cmd {
		p.noSandbox = err
		p.refresh()
		return nil
	})
}

// sandboxEntries are the bundle's, marked if no sandbox can start.
func (p *Pane) sandboxEntries() []bundle.Entry {
	entries := p.bundle.Entries(bundle.Sandboxing)
	if p.noSandbox != nil {
		entries[bundle.SandboxRow].Kind = "cannot start here"
	} else if !entries[bundle.SandboxRow].Enabled && p.workspace.Options().SandboxOver(p.bundle.Sandbox).On {
		entries[bundle.SandboxRow].Kind = "on by your setting"
	}
	return entries
}

// allowedEntries are the rules that the user has allowed for good in this repository.
func (p *Pane) allowedEntries() (entries []bundle.Entry) {
	for i, rule := range p.saved.Allowed {
		entries = append(entries, bundle.Entry{Ref: bundle.Ref{Section: allowedSection, Index: i}, Name: rule, Enabled: true})
	}
	return entries
}

func allowedDetails(entry bundle.Entry) []part {
	const why = "You allowed it for every plan in this repository. It is kept in your state folder until you delete this row."
	return ruleDetails(bundle.Rule{Text: entry.Name, List: bundle.Allow, Enabled: true, Why: why})
}

func (p *Pane) forget(entry bundle.Entry) tea.Cmd {
	commands := p.workspace.Bundle()
	p.command(func() error { return commands.Forget(entry.Name) }, p.host.Saying("no longer allowed in this repository: "+p.brief(entry)))
	return nil
}
