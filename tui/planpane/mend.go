package planpane

import (
	"errors"
	"slices"
	"strings"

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
	item    int // under the cursor
}

func (p *Pane) mender() mender {
	return mender{host: p.host, backend: p.options.Backend, lead: p.options.Lead, page: p.page, item: p.plan.Cursor}
}

// fix applies what the check suggests for the item under the cursor.
func (m mender) fix() {
	type remedy struct {
		label string
		apply func()
	}
	var remedies []remedy
	here := m.page.margin(m.item)
	for _, f := range here.findings {
		if edit := f.Fix; edit != nil {
			change := m.page.text[edit.Start:edit.End] + " → " + edit.New
			remedies = append(remedies, remedy{change + " (" + f.Message + ")", func() { m.edit("fixed: "+change, *edit) }})
		}
	}
	for _, r := range here.references {
		if r.Status == check.Ambiguous {
			remedies = append(remedies, remedy{"choose the file for " + r.Text, func() {
				m.pickCandidate(r, func(path string) { m.citeInstead(r, path) })
			}})
		}
	}
	if len(remedies) == 0 {
		m.host.Say("this item has no suggested fix; " + keys.Next.Key() + " goes to the next finding")
		return
	}
	frame.Pick(m.host, "Which fix?", remedies, func(r remedy) string { return r.label }, func(r remedy) { r.apply() })
}

// citeInstead spells an ambiguous path in full.
func (m mender) citeInstead(r check.Reference, path string) {
	if !m.page.content.Checking {
		// The cited path is the longest end of the full one that the reference holds.
		for tail, more := path, true; more; _, tail, more = strings.Cut(tail, "/") {
			if at := strings.Index(strings.ReplaceAll(m.page.text[r.Start:r.End], `\`, "/"), tail); at >= 0 {
				start := r.Start + at
				m.edit("the plan now cites "+path, text.Edit{Start: start, End: start + len(tail), New: path})
				return
			}
		}
	}
	m.host.Say("the path cannot be rewritten from here; " + keys.Edit.Key() + " opens the plan in your editor")
}

func (m mender) renumber() {
	moved := len(m.page.withStatus(check.Moved))
	m.edit("renumbered "+text.Count(moved, "reference"), m.page.report.Renumber()...)
}

// edit changes the text, and then says what was done.
func (m mender) edit(done string, edits ...text.Edit) {
	m.host.CommandSaying(func() error { return m.backend.Edit(m.page.content.Revision, edits) }, done)
}

func (m mender) sendDrift() {
	changed := m.page.withStatus(check.Changed)
	m.host.CommandSaying(func() error { return m.lead.SendDrift(changed) }, "sent "+text.Count(len(changed), "changed reference")+" to the lead")
}

func (m mender) pickCandidate(r check.Reference, run func(path string)) {
	frame.Choose(m.host, "Which file is "+r.Text+"?", r.Candidates, 0, func(path string) string { return path }, run)
}

func (m mender) mendReading() {
	request := m.page.report.Reading.MendRequest()
	m.host.CommandSaying(func() error { return m.lead.RequestChange(request) }, "asked the lead to mend the plan")
}

// makeCommand has the check by hand under the cursor run. Anywhere else it adds the project's own command,
// if that is on offer.
func (m mender) makeCommand() {
	manual, reading := m.page.margin(m.item).manual, m.page.report.Reading
	switch i := slices.IndexFunc(manual, func(c check.ManualCheck) bool { return c.Command != "" }); {
	case i >= 0:
		m.edit("the verification now runs "+text.Line(manual[i].Command)+", and wants exit code 0",
			manual[i].Mark)
	case len(manual) > 0:
		m.askCommand(manual[0])
	case reading.ProjectCommand != "":
		m.edit("the verification now runs "+reading.ProjectCommand, reading.Offer)
	default:
		m.host.Say("this item is not left to be done by hand")
	}
}

func (m mender) askCommand(manual check.ManualCheck) {
	m.host.Ask(frame.Prompt{
		Title: "Which command checks this?", Hint: text.Clip(text.Line(manual.Text), 200), Value: m.page.report.Reading.ProjectCommand,
		OnSubmit: func(command string) error {
			if command == "" || strings.ContainsAny(command, "`\n") {
				return errors.New("give one line with no backticks, which exits with 0 if the check passes")
			}
			m.edit("the verification now runs "+text.Line(command), plan.Parse(m.page.text).AddCommand(command))
			return nil
		},
	})
}
