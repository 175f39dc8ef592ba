package reader

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"ultraplan/plan"
	"ultraplan/plan/check"
	"ultraplan/plan/diff"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/keys"
	"ultraplan/tui/shell"
	"ultraplan/tui/widget"
)

// role is what the program takes an item for, as the word beside it says.
type role struct {
	word  string
	risky bool
}

var changeWords = map[string]string{"create": "creates", "modify": "edits", "delete": "deletes"}

// markReading gives each step, changed file, command and check by hand its word. The first word for an item stays.
func (pg *page) markReading(shown func(line int) bool) {
	reading := pg.report.Reading
	mark := func(line int, r role) {
		if shown(line) && pg.marginAt(line).role.word == "" {
			pg.marginAt(line).role = r
		}
	}
	for _, command := range reading.Verification {
		for _, line := range command.Lines {
			if command.Risk != "" {
				mark(line, role{"runs: a risk", true})
			}
			mark(line, role{word: "runs"})
		}
	}
	for _, step := range reading.Steps {
		mark(step.PlanLine, role{word: fmt.Sprint("step ", step.Number)})
	}
	for _, manual := range reading.Manual {
		mark(manual.PlanLine, role{word: "by hand"})
		if shown(manual.PlanLine) {
			m := pg.marginAt(manual.PlanLine)
			m.manual = append(m.manual, manual)
		}
	}
	for _, change := range reading.Changes {
		mark(change.PlanLine, role{word: changeWords[change.Action]})
	}
}

// carryReading moves an earlier reading to the lines that did not change.
func (pg *page) carryReading(old check.Reading) check.Reading {
	follow := func(line int) (int, bool) {
		at, hunk := diff.Follow(pg.edits, line-1)
		return at + 1, hunk == nil
	}
	kept := check.Reading{Title: old.Title, Doubts: old.Doubts, ProjectCommand: old.ProjectCommand}
	kept.Steps = carried(old.Steps, func(s *check.Step) *int { return &s.PlanLine }, follow)
	kept.Changes = carried(old.Changes, func(c *check.Change) *int { return &c.PlanLine }, follow)
	kept.Manual = carried(old.Manual, func(m *check.ManualCheck) *int { return &m.PlanLine }, follow)
	for _, command := range old.Verification {
		command.Lines = carried(command.Lines, func(line *int) *int { return line }, follow)
		kept.Verification = append(kept.Verification, command)
	}
	return kept
}

// carried keeps the entries whose lines are still there, with their new numbers.
func carried[T any](old []T, lineOf func(*T) *int, follow func(int) (int, bool)) (kept []T) {
	for _, entry := range old {
		if line, ok := follow(*lineOf(&entry)); ok {
			*lineOf(&entry) = line
			kept = append(kept, entry)
		}
	}
	return kept
}

// withRole puts an item's word at the right of its last row, or below it if that is full.
func (p *Pane) withRole(rows []string, r role, width int) []string {
	if r.word == "" || len(rows) == 0 {
		return rows
	}
	style := p.area.Theme.Muted
	if r.risky {
		style = p.area.Theme.Warn
	}
	word := "‹" + r.word + "›"
	if ansi.StringWidth(rows[len(rows)-1])+1+ansi.StringWidth(word) > width {
		rows = append(rows, "")
	}
	rows[len(rows)-1] = widget.Spread(rows[len(rows)-1], style.Render(word), width)
	return rows
}

// readingNotes say why a command is left to a person, and what is in doubt: under the title, or with none at the end.
func (p *Pane) readingNotes(item int, m *margin, width int) (rows []string) {
	t, reading := p.area.Theme, p.page.report.Reading
	hint := func(key keys.Binding, does string) string {
		if p.content.ReadOnly != "" {
			return ""
		}
		return " (" + key.Key() + " " + does + ")"
	}
	if i := slices.IndexFunc(m.manual, func(c check.ManualCheck) bool { return c.Why != "" }); i >= 0 &&
		len(reading.Verification) == 0 {
		rows = widget.Brief(t.Muted.Render("  └ "), t.Muted,
			"not run: "+m.manual[i].Why+hint(keys.MakeCommand, "runs it"), width)
	}
	doubtsUnder := 0 // the title, or else the last item
	if reading.Title == "" {
		doubtsUnder = len(p.plan.doc) - 1
	}
	if item != doubtsUnder {
		return rows
	}
	for _, doubt := range reading.Doubts {
		words := doubt.Message
		if doubt.Part == check.VerificationPart && reading.ProjectCommand != "" {
			words += hint(keys.MakeCommand, "adds "+reading.ProjectCommand)
		} else if p.canSend() {
			words += hint(keys.MendReading, "has the lead mend it")
		}
		rows = append(rows, widget.Brief(t.Warn.Render("  ? "), t.Warn, words, width)...)
	}
	return rows
}

// mendActions change what the program takes the plan to say.
func (p *Pane) mendActions() []keys.Action {
	reading := p.page.report.Reading
	command := keys.MakeCommand.Do(p.makeCommand).Unless(len(reading.Manual) == 0 &&
		reading.ProjectCommand == "", "the plan has no check by hand")
	command.Quiet = len(reading.Verification) > 0
	return []keys.Action{
		p.toLead(keys.MendReading.Do(p.mendReading).Unless(len(reading.Doubts) == 0, "no part of the plan is in doubt")).
			Unless(p.page.content.Checking, beingChecked),
		p.fixing(command),
	}
}

func (p *Pane) mendReading() tea.Cmd {
	lead, request := p.options.Lead, p.page.report.Reading.MendRequest()
	return p.change(func() error { return lead.RequestChange(request) }, "asked the lead to mend the plan")
}

// makeCommand has the check by hand under the cursor run. Anywhere else it adds the project's own command,
// if that is on offer.
func (p *Pane) makeCommand() tea.Cmd {
	pg := p.page
	manual, reading := pg.margin(p.plan.Cursor).manual, pg.report.Reading
	switch i := slices.IndexFunc(manual, func(c check.ManualCheck) bool { return c.Command != "" }); {
	case i >= 0:
		return p.edit(pg, "the verification now runs "+text.Line(manual[i].Command)+", and wants exit code 0",
			manual[i].Mark)
	case len(manual) > 0:
		p.askCommand(pg, manual[0])
	case reading.ProjectCommand != "":
		return p.edit(pg, "the verification now runs "+reading.ProjectCommand, reading.Offer)
	default:
		p.host.Say("this item is no check by hand")
	}
	return nil
}

func (p *Pane) askCommand(pg *page, manual check.ManualCheck) {
	p.host.Ask(shell.Prompt{
		Title: "Which command checks this?", Hint: text.Clip(text.Line(manual.Text),
			200), Value: pg.report.Reading.ProjectCommand,
		OnSubmit: func(command string) (tea.Cmd, error) {
			if command == "" || strings.ContainsAny(command, "`\n") {
				return nil, errors.New("give one line with no backticks, which exits with 0 if the check passes")
			}
			return p.edit(pg, "the verification now runs "+text.Line(command),
				plan.Parse(pg.text).AddCommand(pg.text, command)), nil
		},
	})
}
