package planpane

import (
	"slices"

	"ultraplan/tui/markdown"
)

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
	rows = p.withGutter(&p.plan, item, a.changeMark(m.change)+a.checkMark(m), rows)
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
