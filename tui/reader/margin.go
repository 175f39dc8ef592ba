package reader

import (
	"fmt"
	"slices"

	"ultraplan/plan/check"
	"ultraplan/tui/keys"
	"ultraplan/tui/markdown"
	"ultraplan/tui/widget"
)

const (
	// gutter is the columns before an item: the cursor, its change, its check and a space.
	gutter = 4
	// maxFindings bounds what hangs under one item, and so the cost of drawing it.
	maxFindings = 20
)

// planRows draws an item of the plan with its marks and notes.
func (p *Pane) planRows(item int) []string {
	m, width := p.page.margin(item), p.area.Width-gutter
	own := p.renderer.Rows(p.plan.doc[item], width, markdown.Marks{Query: p.search.Query, Shift: p.shift})
	rows := p.withGutter(&p.plan, item, p.changeMark(m.change)+p.checkMark(m), slices.Concat(p.withRole(own, m.role, width), p.readingNotes(item, m, width), p.notes(m, width)))
	if p.plan.doc[item].Gap {
		return slices.Insert(rows, 0, "")
	}
	return rows
}

// withGutter puts the cursor and two columns of marks before an item's rows.
func (p *Pane) withGutter(in *pager, item int, marks string, rows []string) []string {
	style := p.area.Theme.Muted
	if p.area.Focused {
		style = p.area.Theme.Accent
	}
	first, rest := " ", " "
	if p.chosen(in, item) {
		first, rest = style.Render("▌"), style.Render("▌")
	}
	if item == in.Cursor && p.area.Focused {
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
	if c := p.comments.Open; c != nil {
		return in.doc[item].Last >= c.First && in.doc[item].First <= c.Last
	}
	return in.Selected(item)
}

func (p *Pane) changeMark(change markdown.Change) string {
	switch t := p.area.Theme; change {
	case markdown.Added:
		return t.Added.Render(string(change))
	case markdown.Removed:
		return t.Removed.Render(string(change))
	case markdown.Reworded:
		return t.Warn.Render(string(change))
	}
	return " "
}

// checkMark is the worst that the check says of an item.
func (p *Pane) checkMark(m *margin) string {
	has := func(status check.Status) bool {
		return slices.ContainsFunc(m.references, func(r check.Reference) bool { return r.Status == status })
	}
	switch t := p.area.Theme; {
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

// notes are the findings and the comments under an item.
func (p *Pane) notes(m *margin, width int) (rows []string) {
	t := p.area.Theme
	for i, f := range m.findings {
		if i == maxFindings {
			rows = append(rows, t.Muted.Render(fmt.Sprintf("  and %d more", len(m.findings)-i)))
			break
		}
		style := t.Warn
		if f.Severity == check.Error {
			style = t.Bad
		}
		rows = append(rows, widget.Brief(style.Render("  └ "), style, p.describe(f), width)...)
	}
	return append(rows, p.comments.Notes(t, m.comments, p.canSend(), width)...)
}

func (p *Pane) describe(f check.Finding) string {
	words := f.String()
	if f.Fix != nil && p.content.ReadOnly == "" {
		words += " (" + keys.Fix.Keys[0] + " fixes it)"
	}
	return words
}
