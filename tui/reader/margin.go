package reader

import (
	"fmt"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"ultraplan/plan/check"
	"ultraplan/plan/comment"
	"ultraplan/plan/text"
	"ultraplan/tui/keys"
	"ultraplan/tui/markdown"
	"ultraplan/tui/widget"
)

const (
	// gutter is the columns before an item: the cursor, its change, its check and a space.
	gutter = 4
	// These bound what hangs under one item, and so the cost of drawing it.
	maxFindings  = 20
	maxNoteRows  = 8
	maxNoteBytes = 1200
)

// planRows draws an item of the plan with its marks and notes.
func (p *Pane) planRows(item int) []string {
	m, width := p.page.margin(item), p.area.Width-gutter
	own := p.renderer.Rows(p.plan.doc[item], width, markdown.Marks{Query: p.search.query})
	rows := p.withGutter(&p.plan, item, p.changeMark(m.change)+p.checkMark(m), append(own, p.notes(m, width)...))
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
	if item == in.cursor && p.area.Focused {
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
	if c := p.composer; c != nil {
		return in.doc[item].Last >= c.First && in.doc[item].First <= c.Last
	}
	first, last := in.selection()
	return in.anchor != noAnchor && first <= item && item <= last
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
		rows = append(rows, brief(style.Render("  └ "), style, p.describe(f), width)...)
	}
	for _, c := range m.comments {
		if p.composer != nil && p.composer.ID == c.ID {
			continue
		}
		style := t.Accent.UnsetBold()
		if c.Sent {
			style = t.Muted
		}
		rows = append(rows, brief(style.Render("  » "), style, c.Body, width)...)
		if state := p.stateOf(c); state != "" {
			rows = append(rows, brief("    ", t.Muted, state, width)...)
		}
	}
	return rows
}

func (p *Pane) describe(f check.Finding) string {
	words := f.String()
	if f.Fix != nil && p.content.ReadOnly == "" {
		words += " (" + keys.Fix.Keys[0] + " fixes it)"
	}
	return words
}

// stateOf says where a comment stands, and whether its lines changed since it was made.
func (p *Pane) stateOf(c comment.Placed) string {
	var words []string
	if c.First != c.Last {
		words = append(words, strings.ToLower(c.Lines()))
	}
	switch {
	case c.Sent:
		words = append(words, "sent")
	case p.canSend():
		words = append(words, "unsent")
	}
	switch {
	case c.Fate == comment.Changed:
		words = append(words, "its lines changed")
	case c.Fate == comment.Removed:
		words = append(words, "its lines were removed")
	case c.Sent:
		words = append(words, "its lines are unchanged")
	}
	return strings.Join(words, " · ")
}

// brief wraps any text after a prefix, safely, and cuts it short if it is long.
func brief(prefix string, style lipgloss.Style, words string, width int) []string {
	rows := widget.Wrap(text.Safe(text.Clip(words, maxNoteBytes)), width-lipgloss.Width(prefix))
	if len(rows) > maxNoteRows {
		rows = append(rows[:maxNoteRows-1], "…")
	}
	for i, row := range rows {
		rows[i], prefix = prefix+style.Render(row), strings.Repeat(" ", lipgloss.Width(prefix))
	}
	return rows
}
