package bundlepane

import (
	"strings"

	"ultraplan/bundle"
)

func (p *Pane) add() {
	type addition struct {
		label   string
		section bundle.Section
		kind    string
	}
	choices := []addition{
		{"Rule that allows", bundle.Rules, string(bundle.Allow)},
		{"Rule that asks", bundle.Rules, string(bundle.Ask)},
		{"Rule that denies", bundle.Rules, string(bundle.Deny)},
		{"MCP server", bundle.Tools, bundle.MCP},
		{"Command-line tool", bundle.Tools, "cli"},
		{"Library", bundle.Tools, "lib"},
		{"Skill", bundle.Skills, "local"},
	}
	choose(p, "Add", choices, func(choice addition) string { return choice.label }, func(choice addition) {
		at := bundle.Ref{Section: choice.section, Index: len(p.bundle.Entries(choice.section))}
		noun := strings.ToLower(strings.TrimSuffix(titleOf(at.Section), "s"))
		p.ask(choice.label, newEntry(at.Section, choice.kind), "added a "+noun, func() { p.added(at) })
	})
}

// newEntry is the field that brings an entry into being: a rule's text, or a name.
func newEntry(section bundle.Section, kind string) field {
	if section == bundle.Rules {
		return ruleField("", func(b *bundle.Bundle) *bundle.Rule {
			b.Rules = append(b.Rules, bundle.Rule{List: bundle.List(kind), Enabled: true})
			return &b.Rules[len(b.Rules)-1]
		})
	}
	hint := "Its name."
	if section == bundle.Skills {
		hint += " Its files belong in skills/NAME/ in the bundle folder, starting with SKILL.md."
	}
	return field{hint: hint, set: func(b *bundle.Bundle, typed string) error {
		item := bundle.Item{Name: typed, SourceURL: noSource, Rationale: "Added in the review.", Enabled: true}
		if section == bundle.Skills {
			b.Skills = append(b.Skills, bundle.Skill{Item: item, Origin: kind})
		} else {
			b.Tools = append(b.Tools, bundle.Tool{Item: item, Kind: kind})
		}
		return checkName(typed)
	}}
}

// added selects a new entry, and asks a server for its command.
func (p *Pane) added(at bundle.Ref) {
	if !p.list.goTo(at) {
		p.clearFilter()
		p.list.goTo(at)
	}
	if at.Section == bundle.Tools && p.bundle.Tools[at.Index].Kind == bundle.MCP {
		tool := p.bundle.Tools[at.Index]
		p.ask("Command of "+tool.Name, commandField(tool, at.Index), "set the server's command", nil)
	}
}
