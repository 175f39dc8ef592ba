package review

import (
	"context"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ultraplan/agent/sandbox"
	"ultraplan/bundle"
	"ultraplan/tui/shell"
)

// Confinement is what the machine and the user's settings say of the sandbox.
type Confinement interface {
	ProbeSandbox(context.Context) (sandbox.Abilities, error)
	SandboxOver(bundle.Sandbox) bundle.Sandbox
}

// sandboxInForce is the one that a run of the bundle would get.
func (p *Pane) sandboxInForce() bundle.Sandbox {
	return p.Sandbox.SandboxOver(p.review.Bundle().Sandbox).InForce(p.noSandbox == nil)
}

// probeSandbox asks once whether a sandbox can start here.
func (p *Pane) probeSandbox() tea.Cmd {
	if p.probed {
		return nil
	}
	p.probed = true
	var err error
	return shell.Do(func() { _, err = p.Sandbox.ProbeSandbox(p.ctx) }, func() tea.Cmd {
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
	}
	return entries
}

func (p *Pane) sandboxDetails(entry bundle.Entry) []part {
	var problem part
	if p.noSandbox != nil {
		problem = part{label: "Problem", text: strings.TrimPrefix(p.noSandbox.Error(), "the sandbox cannot start: "), style: p.area.Theme.Warn}
	}
	switch entry.Index {
	case bundle.NoRuleRow:
		return []part{
			{label: "On", text: bundle.SandboxGrants + " If no sandbox can start, the run stops."},
			{label: "Off", text: "What no rule below allows needs your yes."},
		}
	case bundle.VerifyOutsideRow:
		return []part{{label: "Why", text: "For a verification that needs the network, Docker or a database on this machine."}}
	}
	return []part{
		problem,
		{label: "On", text: bundle.SandboxConfines + " One that needs more asks to run outside."},
		{label: "Off", text: "An allowed command, and the verification, can do whatever their code does."},
	}
}

// allowedEntries are the rules that the user has allowed for good in this repository.
func (p *Pane) allowedEntries() (entries []bundle.Entry) {
	for i, rule := range p.review.Allowed().Rules() {
		entries = append(entries, bundle.Entry{Ref: bundle.Ref{Section: allowedSection, Index: i}, Name: rule, Enabled: true})
	}
	return entries
}

func allowedDetails(entry bundle.Entry) []part {
	const why = "You allowed it for every plan in this repository. It is kept in your state folder until you delete this row."
	return ruleDetails(bundle.Rule{Text: entry.Name, List: bundle.Allow, Enabled: true, Why: why})
}

func (p *Pane) forget(entry bundle.Entry) tea.Cmd {
	if !p.host.Fail(p.review.Allowed().Remove(entry.Name)) {
		p.host.Say("no longer allowed in this repository: " + p.brief(entry))
	}
	p.refresh()
	return nil
}
