package planpane

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"ultraplan/plan/check"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/keys"
	"ultraplan/tui/markdown"
	"ultraplan/tui/theme"
	"ultraplan/tui/widget"
)

// annotator draws what the check says of a page: beside its items, under them, and in sum.
type annotator struct {
	theme theme.Theme
	page  *page
	// These decide which keys a note may name.
	readOnly, canSend bool
}

func (p *Pane) annotator() annotator {
	return annotator{theme: p.Area.Theme, page: p.page, readOnly: p.content.ReadOnly != "", canSend: p.canSend()}
}

func (a annotator) changeMark(change markdown.Change) string {
	if change == "" {
		return " "
	}
	return change.Style(a.theme).Render(string(change))
}

// checkMark is the worst that the check says of an item.
func (a annotator) checkMark(m *margin) string {
	has := func(status check.Status) bool {
		return slices.ContainsFunc(m.references, func(r check.Reference) bool { return r.Status == status })
	}
	switch t := a.theme; {
	case slices.ContainsFunc(m.findings, func(f check.Finding) bool { return f.Severity == check.Error }):
		return t.Bad.Render("✗")
	case len(m.findings) > 0:
		return t.Warn.Render("!")
	case slices.ContainsFunc(m.references, func(r check.Reference) bool { return r.Status != check.OK && r.Status != check.New }):
		return t.Muted.Render("·") // its finding was waived, or stands on another line
	case has(check.New):
		return t.Good.Render("○")
	case has(check.OK):
		return t.Good.Render("✓")
	}
	return " "
}

// findingNotes hang under an item.
func (a annotator) findingNotes(m *margin, width int) (rows []string) {
	t := a.theme
	for i, f := range m.findings {
		if i == maxFindings {
			rows = append(rows, t.Muted.Render(fmt.Sprintf("  and %d more", len(m.findings)-i)))
			break
		}
		style := t.Warn
		if f.Severity == check.Error {
			style = t.Bad
		}
		rows = append(rows, widget.Brief(style.Render("  └ "), style, a.describe(f), width)...)
	}
	return rows
}

func (a annotator) describe(f check.Finding) string {
	words := f.String()
	if f.Fix != nil && !a.readOnly {
		words += " (" + keys.Fix.Key() + " fixes it)"
	}
	return words
}

// withRole puts an item's word at the right of its last row, or below it if that is full.
func (a annotator) withRole(rows []string, r role, width int) []string {
	if r.word == "" || len(rows) == 0 {
		return rows
	}
	style := a.theme.Muted
	if r.risky {
		style = a.theme.Warn
	}
	word := "‹" + r.word + "›"
	if ansi.StringWidth(rows[len(rows)-1])+1+ansi.StringWidth(word) > width {
		rows = append(rows, "")
	}
	rows[len(rows)-1] = widget.Spread(rows[len(rows)-1], style.Render(word), width)
	return rows
}

// readingNotes say why a command is left to a person, and what is in doubt: under the title, or with none at the end.
func (a annotator) readingNotes(item int, m *margin, width int) (rows []string) {
	t, reading := a.theme, a.page.report.Reading
	hint := func(key keys.Binding, does string) string {
		if a.readOnly {
			return ""
		}
		return " (" + key.Key() + " " + does + ")"
	}
	if i := slices.IndexFunc(m.manual, func(c check.ManualCheck) bool { return c.Why != "" }); i >= 0 && len(reading.Verification) == 0 {
		rows = widget.Brief(t.Muted.Render("  └ "), t.Muted,
			"not run: "+m.manual[i].Why+hint(keys.MakeCommand, "runs it"), width)
	}
	doubtsUnder := 0 // the title, or else the last item
	if reading.Title == "" {
		doubtsUnder = len(a.page.doc) - 1
	}
	if item != doubtsUnder {
		return rows
	}
	for _, doubt := range reading.Doubts {
		words := doubt.Message
		if doubt.Part == check.VerificationPart && reading.ProjectCommand != "" {
			words += hint(keys.MakeCommand, "adds "+reading.ProjectCommand)
		} else if a.canSend {
			words += hint(keys.MendReading, "has the lead mend it")
		}
		rows = append(rows, widget.Brief(t.Warn.Render("  ? "), t.Warn, words, width)...)
	}
	return rows
}

// tally counts what needs the reviewer, with the key that leads to each. It drops
// the keys, and then words, to fit; and the keys whenever they go to another pane.
func (a annotator) tally(unsent int, focused bool, width int) string {
	t, pg := a.theme, a.page
	var forms [3][]string
	add := func(n int, mark, words string, key keys.Binding) {
		if n > 0 {
			forms[0] = append(forms[0], mark+" "+t.Muted.Render(words+" ("+key.Key()+")"))
			forms[1] = append(forms[1], mark+" "+t.Muted.Render(words))
			forms[2] = append(forms[2], mark+" "+t.Muted.Render(fmt.Sprint(n)))
		}
	}
	errors := pg.report.Count(check.Error)
	warnings := pg.report.Count(check.Warning)
	add(errors, t.Bad.Render("✗"), text.Count(errors, "error"), keys.Next)
	add(warnings, t.Warn.Render("!"), text.Count(warnings, "warning"), keys.Next)
	if n := len(pg.report.References); len(pg.report.Findings) == 0 {
		add(n, t.Good.Render("✓"), text.Count(n, "reference"), keys.Open)
	}
	add(pg.changed, t.Warn.Render("~"), fmt.Sprintf("%d changed", pg.changed), keys.Diff)
	if a.canSend {
		add(unsent, t.Accent.Render("»"), fmt.Sprintf("%d unsent", unsent), keys.SendComments)
	} else {
		add(unsent, t.Accent.Render("»"), text.Count(unsent, "comment"), keys.ListComments)
	}
	row := ""
	for i, form := range forms {
		row = strings.Join(form, "  ")
		if ansi.StringWidth(row) <= width && (i > 0 || focused) {
			break
		}
	}
	return row
}

const (
	// gutter is the columns before an item: the cursor, its change, its check and a space.
	gutter = 4
	// maxFindings bounds what hangs under one item, and so the cost of drawing it.
	maxFindings = 20
)

// planRows draws an item of the plan with its marks and notes.
func (p *Pane) planRows(item int) []string {
	m, width := p.page.margin(item), p.Area.Width-gutter
	own := p.renderer.Rows(p.plan.doc[item], width, markdown.Marks{Query: p.Search.Query, Shift: p.shift})
	a := p.annotator()
	rows := slices.Concat(
		a.withRole(own, m.role, width), a.readingNotes(item, m, width), a.findingNotes(m, width),
		p.Comments.Notes(a.theme, m.comments, a.canSend, width),
	)
	rows = p.withGutter(&p.plan, item, a.changeMark(cmp.Or(p.plan.doc[item].Change, m.change))+a.checkMark(m), rows)
	if p.plan.doc[item].Gap {
		return slices.Insert(rows, 0, "")
	}
	return rows
}

// withGutter puts the cursor and two columns of marks before an item's rows.
func (p *Pane) withGutter(in *pager, item int, marks string, rows []string) []string {
	style := p.Area.Theme.Muted
	if p.Area.Focused {
		style = p.Area.Theme.Accent
	}
	first, rest := " ", " "
	if p.chosen(in, item) {
		first, rest = style.Render("▌"), style.Render("▌")
	}
	if item == in.Cursor && p.Area.Focused {
		first = style.Render("▸")
	}
	for i := range rows {
		rows[i] = first + marks + " " + rows[i]
		first, marks = rest, "  "
	}
	return rows
}

// chosen reports whether an item is in the selection, or is being commented on.
func (p *Pane) chosen(in *pager, item int) bool {
	if c := p.Comments.Open; c != nil {
		return in.doc[item].Last >= c.First && in.doc[item].First <= c.Last
	}
	return in.Selected(item)
}
