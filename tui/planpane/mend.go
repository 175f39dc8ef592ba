package planpane

import (
	"errors"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ultraplan/plan"
	"ultraplan/plan/check"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
)

// mender changes the plan as one page has it, or asks the lead to. If a menu stood open
// while the plan changed, that page is an old one, and the backend refuses.
type mender struct {
	host    *frame.Host
	backend Backend
	lead    Lead
	page    *page
	item    int            // under the cursor
	settle  func() tea.Cmd // is called after a choice from a menu
}

func (p *Pane) mender() mender {
	return mender{host: p.host, backend: p.options.Backend, lead: p.options.Lead, page: p.page, item: p.plan.Cursor, settle: p.settle}
}

// fix applies what the check suggests for the item under the cursor.
func (m mender) fix() tea.Cmd {
	type remedy struct {
		label string
		apply func() tea.Cmd
	}
	var remedies []remedy
	here := m.page.margin(m.item)
	for _, f := range here.findings {
		if edit := f.Fix; edit != nil {
			change := m.page.text[edit.Start:edit.End] + " → " + edit.New
			remedies = append(remedies, remedy{change + " (" + f.Message + ")", func() tea.Cmd { return m.edit("fixed: "+change, *edit) }})
		}
	}
	for _, r := range here.references {
		if r.Status == check.Ambiguous {
			remedies = append(remedies, remedy{"choose the file for " + r.Text, func() tea.Cmd {
				return m.pickCandidate(r, func(path string) tea.Cmd { return m.citeInstead(r, path) })
			}})
		}
	}
	if len(remedies) == 0 {
		m.host.Say("this item has no suggested fix; " + keys.NextFinding.Key() + " goes to the next finding")
		return nil
	}
	return pick(m.host, m.settle, "Which fix?", remedies, func(r remedy) string { return r.label }, func(r remedy) tea.Cmd { return r.apply() })
}

// citeInstead spells an ambiguous path in full.
func (m mender) citeInstead(r check.Reference, path string) tea.Cmd {
	if !m.page.content.Checking {
		// The cited path is the longest end of the full one that the reference holds.
		for tail, more := path, true; more; _, tail, more = strings.Cut(tail, "/") {
			if at := strings.Index(strings.ReplaceAll(m.page.text[r.Start:r.End], `\`, "/"), tail); at >= 0 {
				start := r.Start + at
				return m.edit("the plan now cites "+path, text.Edit{Start: start, End: start + len(tail), New: path})
			}
		}
	}
	m.host.Say("the path cannot be rewritten from here; " + keys.EditFile.Key() + " opens the plan in your editor")
	return nil
}

func (m mender) renumber() tea.Cmd {
	moved := len(m.page.withStatus(check.Moved))
	return m.edit("renumbered "+text.Count(moved, "reference"), m.page.report.Renumber()...)
}

// edit changes the text, and then says what was done.
func (m mender) edit(done string, edits ...text.Edit) tea.Cmd {
	m.host.CommandSaying(func() error { return m.backend.Edit(m.page.content.Revision, edits) }, done)
	return nil
}

func (m mender) sendDrift() tea.Cmd {
	changed := m.page.withStatus(check.Changed)
	m.host.CommandSaying(func() error { return m.lead.SendDrift(changed) }, "sent "+text.Count(len(changed), "changed reference")+" to the lead")
	return nil
}

func (m mender) pickCandidate(r check.Reference, run func(path string) tea.Cmd) tea.Cmd {
	m.host.Choose(menu(m.settle, "Which file is "+r.Text+"?", r.Candidates, func(path string) string { return path }, run))
	return nil
}

func (m mender) mendReading() tea.Cmd {
	request := m.page.report.Reading.MendRequest()
	m.host.CommandSaying(func() error { return m.lead.RequestChange(request) }, "asked the lead to mend the plan")
	return nil
}

// makeCommand has the check by hand under the cursor run. Anywhere else it adds the project's own command,
// if that is on offer.
func (m mender) makeCommand() tea.Cmd {
	manual, reading := m.page.margin(m.item).manual, m.page.report.Reading
	switch i := slices.IndexFunc(manual, func(c check.ManualCheck) bool { return c.Command != "" }); {
	case i >= 0:
		return m.edit("the verification now runs "+text.Line(manual[i].Command)+", and wants exit code 0",
			manual[i].Mark)
	case len(manual) > 0:
		m.askCommand(manual[0])
	case reading.ProjectCommand != "":
		return m.edit("the verification now runs "+reading.ProjectCommand, reading.Offer)
	default:
		m.host.Say("this item is no check by hand")
	}
	return nil
}

func (m mender) askCommand(manual check.ManualCheck) {
	m.host.Ask(frame.Prompt{
		Title: "Which command checks this?", Hint: text.Clip(text.Line(manual.Text), 200), Value: m.page.report.Reading.ProjectCommand,
		OnSubmit: func(command string) (tea.Cmd, error) {
			if command == "" || strings.ContainsAny(command, "`\n") {
				return nil, errors.New("give one line with no backticks, which exits with 0 if the check passes")
			}
			return m.edit("the verification now runs "+text.Line(command),
				plan.Parse(m.page.text).AddCommand(m.page.text, command)), nil
		},
	})
}
