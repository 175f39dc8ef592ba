package bundlepane

import (
	"cmp"
	"fmt"
	"strings"

	"charm.land/lipgloss/v2"

	"ultraplan/agent/workspace"
	"ultraplan/bundle"
	"ultraplan/bundle/grant"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/frame"
	"ultraplan/tui/theme"
	"ultraplan/tui/widget"
)

const labelWidth = 9

// part is a paragraph of an entry's details. Its text is raw until it is drawn.
type part struct {
	label, text string
	style       lipgloss.Style
}

// body is the text, safe and styled line by line, so that no line is padded.
func (d part) body() string {
	lines := strings.Split(text.Safe(d.text), "\n")
	for i, line := range lines {
		lines[i] = d.style.Render(line)
	}
	return strings.Join(lines, "\n")
}

func (d part) rows(t theme.Theme, width int) []string {
	if d.label == "" {
		return widget.Wrap(d.body(), width)
	}
	return widget.Hang(t.Muted.Render(widget.Fit(d.label, labelWidth)), d.body(), width)
}

// describer says what is known of a bundle's entries.
type describer struct {
	theme     theme.Theme
	bundle    bundle.Bundle
	saved     *workspace.BundleState
	noSandbox error
}

func (p *Pane) describer() describer {
	return describer{theme: p.Area.Theme, bundle: p.bundle, saved: p.saved, noSandbox: p.noSandbox}
}

// details says all that is known of an entry, its risks first.
func (d describer) details(entry bundle.Entry) []part {
	var parts []part
	switch entry.Section {
	case bundle.Skills:
		parts = d.skillDetails(d.bundle.Skills[entry.Index])
	case bundle.Tools:
		parts = d.toolDetails(d.bundle.Tools[entry.Index])
	case bundle.Rules:
		parts = ruleDetails(d.bundle.Rules[entry.Index])
	case bundle.Unapplied:
		parts = []part{{label: "Value", text: d.bundle.Unapplied[entry.Index].JSON()}}
	case bundle.Texts:
		parts = []part{{text: cmp.Or(strings.TrimSpace(*bundle.Text(entry.Index).In(&d.bundle)), "(empty)")}}
	case bundle.Sandboxing:
		parts = d.sandboxDetails(entry)
	case rememberedSection:
		parts = rememberedDetails(d.saved.Remembered[entry.Index])
	case caveatsSection:
		for _, caveat := range d.saved.Caveats {
			parts = append(parts, part{label: "Caveat", text: caveat})
		}
	}
	all := []part{{text: entry.Name, style: d.theme.Strong}}
	for _, risk := range d.saved.RisksAt[entry.Ref] {
		all = append(all, part{label: "! Risk", text: risk.Advice(), style: d.theme.Warn})
	}
	for _, each := range parts {
		if each.text != "" {
			all = append(all, each)
		}
	}
	return all
}

func (d describer) skillDetails(skill bundle.Skill) []part {
	files := d.saved.FilesOf(skill)
	if files.Dir == "" {
		return append(itemDetails(skill.Item), part{label: "Files", text: "None, so the agent gets only the name and source: " + files.Problem + "."})
	}
	return append(itemDetails(skill.Item),
		part{label: "Files", text: strings.Join(files.Names, ", ") + " in " + files.Dir},
		part{text: "\n" + strings.Join(files.Texts, "\n\n")})
}

func (d describer) toolDetails(tool bundle.Tool) []part {
	if tool.Kind != bundle.MCP {
		return append(itemDetails(tool.Item), part{label: "Effect", text: "It is only mentioned to the agent. Running it takes a rule, or your yes."})
	}
	start := part{label: "Runs", text: tool.CommandLine(), style: d.theme.Code}
	if len(tool.Command) == 0 {
		start.label, start.text = "Reaches", tool.URL
	}
	parts := append([]part{start}, itemDetails(tool.Item)...)
	if start.text == "" {
		return parts
	}
	return append(parts, part{label: "Effect", text: "While it is on, the agent may call all of its tools: mcp__" + tool.ServerName() + "__*"})
}

func (d describer) sandboxDetails(entry bundle.Entry) []part {
	var problem part
	if d.noSandbox != nil {
		problem = part{label: "Problem", text: strings.TrimPrefix(d.noSandbox.Error(), "the sandbox cannot start: "), style: d.theme.Warn}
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

func itemDetails(item bundle.Item) []part {
	install := item.Install
	if install != "" {
		install += "\n(for you to run; this program does not)"
	}
	return []part{
		{label: "Why", text: item.Rationale},
		{label: "Source", text: item.SourceURL},
		{label: "Install", text: install},
		{label: "Auth", text: cmp.Or(item.Auth, "none stated")},
	}
}

var effects = map[bundle.List]string{
	bundle.Allow: "Allowed without asking.",
	bundle.Ask:   "You are asked each time, even if another rule allows it.",
	bundle.Deny:  "Refused, whatever else allows it.",
}

func ruleDetails(rule bundle.Rule) []part {
	effect := effects[rule.List]
	parsed, err := grant.ParseRule(rule.Text)
	switch {
	case err != nil:
		return nil // its risk says why
	case !rule.Enabled:
		effect = "None while it is off."
	case rule.List == bundle.Allow && parsed.Tool == "Bash":
		effect += " A command can do whatever its code does."
	}
	return []part{{label: "Covers", text: parsed.Explain()}, {label: "Effect", text: effect}, {label: "Why", text: rule.Why}}
}

// caveatsEntry is the row that leads to the agent's caveats, if it has any.
func (p *Pane) caveatsEntry() []bundle.Entry {
	if len(p.saved.Caveats) == 0 {
		return nil
	}
	name := fmt.Sprintf("%s with %s", text.Count(len(p.saved.Caveats), "caveat"), p.workspace.Options().AgentOf(state.Executor).Name())
	return []bundle.Entry{{Ref: bundle.Ref{Section: caveatsSection}, Name: name, Note: strings.Join(p.saved.Caveats, " ")}}
}

// open shows the details in a dialog, where they scroll.
func (p *Pane) open(entry bundle.Entry) {
	var body strings.Builder
	parts := p.describer().details(entry)
	if entry.Section != bundle.Rules && len(entry.Name) < 40 {
		parts = parts[1:] // the title has room for the name
	}
	for _, each := range parts {
		if each.label != "" {
			body.WriteString(p.Area.Theme.Muted.Render(each.label) + "\n  " + strings.ReplaceAll(each.body(), "\n", "\n  ") + "\n")
		} else {
			body.WriteString(each.body() + "\n")
		}
	}
	p.host.Show(frame.Dialog{Title: entry.Name, Body: body.String()})
}
