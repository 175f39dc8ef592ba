package bundlepane

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"ultraplan/bundle"
	"ultraplan/bundle/grant"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
)

// noSource fills the source_url that the format demands of an entry added by hand.
const noSource = "about:blank"

// field is a value of the bundle that can be typed.
type field struct {
	label, hint, value string
	// set checks what was typed, and puts it in the bundle.
	set func(b *bundle.Bundle, typed string) error
}

func (p *Pane) uneditable(entry bundle.Entry) string {
	switch {
	case isList(entry.Section):
		return ""
	case entry.Section != bundle.Texts || bundle.Text(entry.Index) == bundle.Task:
		return "this row cannot be edited"
	case bundle.Text(entry.Index) == bundle.Plan && p.PlanIsExport:
		return "this is a copy of plan.md; edit the plan itself, and approve it again"
	}
	return ""
}

func (p *Pane) editEntry(entry bundle.Entry) {
	switch i := entry.Index; entry.Section {
	case bundle.Texts:
		p.editText(bundle.Text(i))
	case bundle.Rules:
		p.ask("Edit the rule", ruleField(entry.Name, func(b *bundle.Bundle) *bundle.Rule { return &b.Rules[i] }), "edited the rule", nil)
	case bundle.Skills:
		p.pickField(entry, skillFields(p.bundle, i))
	case bundle.Tools:
		p.pickField(entry, toolFields(p.bundle, i))
	}
}

func (p *Pane) pickField(entry bundle.Entry, fields []field) {
	label := func(f field) string { return f.label + ": " + f.value }
	choose(p, "Edit "+entry.Name, fields, label, func(f field) { p.ask(f.label+" of "+entry.Name, f, "edited "+p.brief(entry), nil) })
}

// choose opens a menu whose choice counts only if the bundle is still as it is now.
func choose[T any](p *Pane, title string, choices []T, label func(T) string, picked func(T)) {
	still := p.guard()
	frame.Choose(p.host, title, choices, 0, label, func(choice T) {
		if !p.host.Fail(still()) {
			picked(choice)
		}
	})
}

// ask prompts for a field, and saves it as the change what. then may be nil.
func (p *Pane) ask(title string, f field, what string, then func()) {
	still, typing := p.guard(), p.draft(title, f.value)
	prompt := frame.Prompt{Title: title, Hint: f.hint, Value: f.value, Draft: typing}
	if kept := p.host.DraftText(typing); kept != "" && kept != f.value {
		prompt.Hint = strings.TrimSpace(f.hint + "\nThis is what you had typed earlier.")
	}
	prompt.OnSubmit = func(typed string) error {
		if p.host.Fail(still()) {
			return nil
		}
		// The field shows hidden characters spelled out, which is no edit.
		if f.value != "" && typed == strings.TrimSpace(text.Safe(f.value)) {
			p.host.SaveDraft(typing, "")
			return nil
		}
		next := p.bundle.Clone()
		if err := f.set(&next, typed); err != nil {
			return err
		}
		p.save(what, next, typing, p.host.Saying(what))
		if then != nil {
			then()
		}
		return nil
	}
	p.host.Ask(prompt)
}

func ruleField(value string, in func(*bundle.Bundle) *bundle.Rule) field {
	const hint = "For example Bash(go test:*), Edit(src/**), Read(//etc/hosts) or WebFetch(domain:go.dev)."
	return field{"Rule", hint, value, func(b *bundle.Bundle, typed string) error {
		if _, err := grant.ParseRule(typed); err != nil {
			return err
		}
		rule := in(b)
		rule.Text, rule.Why = typed, ""
		return nil
	}}
}

// textField is a string of the bundle. check may be nil.
func textField(b bundle.Bundle, label, hint string, in func(*bundle.Bundle) *string, check func(string) error) field {
	return field{label, hint, *in(&b), func(b *bundle.Bundle, typed string) error {
		if check != nil {
			if err := check(typed); err != nil {
				return err
			}
		}
		*in(b) = typed
		return nil
	}}
}

func itemFields(b bundle.Bundle, in func(*bundle.Bundle) *bundle.Item) []field {
	return []field{
		textField(b, "Name", "", func(b *bundle.Bundle) *string { return &in(b).Name }, checkName),
		textField(b, "Rationale", "", func(b *bundle.Bundle) *string { return &in(b).Rationale }, nil),
		textField(b, "Source", "", func(b *bundle.Bundle) *string { return &in(b).SourceURL }, checkAddress),
		textField(b, "Install command", "It is shown, and never run.", func(b *bundle.Bundle) *string { return &in(b).Install }, nil),
		textField(b, "Auth", "Name the login or key; do not put its value here.", func(b *bundle.Bundle) *string { return &in(b).Auth }, nil),
	}
}

func skillFields(b bundle.Bundle, i int) []field {
	return append(itemFields(b, func(b *bundle.Bundle) *bundle.Item { return &b.Skills[i].Item }),
		choiceField(b, "Origin", bundle.Origins, func(b *bundle.Bundle) *string { return &b.Skills[i].Origin }))
}

func toolFields(b bundle.Bundle, i int) []field {
	fields := append(itemFields(b, func(b *bundle.Bundle) *bundle.Item { return &b.Tools[i].Item }),
		choiceField(b, "Kind", bundle.Kinds, func(b *bundle.Bundle) *string { return &b.Tools[i].Kind }))
	if b.Tools[i].Kind != bundle.MCP {
		return fields
	}
	return append([]field{commandField(b.Tools[i], i)}, fields...)
}

func choiceField(b bundle.Bundle, label string, choices []string, in func(*bundle.Bundle) *string) field {
	return textField(b, label, "One of "+strings.Join(choices, ", ")+".", in, func(typed string) error {
		if !slices.Contains(choices, typed) {
			return fmt.Errorf("there is no %s %q; use one of %s", strings.ToLower(label), typed, strings.Join(choices, ", "))
		}
		return nil
	})
}

func commandField(tool bundle.Tool, i int) field {
	const hint = "The program and its arguments, quoted as in a shell; or the https address of a remote server."
	value := tool.CommandLine()
	if value == "" {
		value = tool.URL
	}
	return field{"Command", hint, value, func(b *bundle.Bundle, typed string) (err error) {
		if strings.HasPrefix(typed, "https://") || strings.HasPrefix(typed, "http://") {
			b.Tools[i].Command, b.Tools[i].URL = nil, typed
			return checkAddress(typed)
		}
		b.Tools[i].URL = ""
		b.Tools[i].Command, err = bundle.SplitCommand(typed)
		return err
	}}
}

func checkName(typed string) error {
	if typed == "" || strings.Contains(typed, "\n") {
		return errors.New("a name is one line, and not empty; type one, or press " + keys.Back.Key())
	}
	return nil
}

func checkAddress(typed string) error {
	if address, err := url.Parse(typed); err != nil || !address.IsAbs() {
		return fmt.Errorf("%q is not a full address; begin it with https://", typed)
	}
	return nil
}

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
