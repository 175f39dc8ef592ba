package changes

import (
	"fmt"
	"strconv"
	"strings"

	"ultraplan/plan/comment"
	"ultraplan/tui/markdown"
)

// itemRows draws an item with the cursor before it, and its comments under it.
func (p *Pane) itemRows(index int) []string {
	t, pg := p.Area.Theme, p.page
	it, width := pg.items[index], p.Area.Width-1
	digits := len(strconv.Itoa(max(len(pg.Before), len(pg.After))))
	var rows []string
	switch {
	case it.fold > 0:
		rows = []string{t.Muted.Render(strings.Repeat(" ", digits) + " " + markdown.FoldWords(it.fold))}
	case pg.twoColumns:
		half := (width - 1) / 2
		rows = beside(p.cell(it, before, numbers(it, digits, before), half), t.Border.Render("│"),
			p.cell(it, after, numbers(it, digits, after), width-1-half), half)
	case len(pg.Before) == 0 || len(pg.After) == 0:
		rows = p.cell(it, it.main(), numbers(it, digits, it.main()), width)
	default:
		rows = p.cell(it, it.main(), numbers(it, digits, before, after), width)
	}
	var here []comment.Placed
	for _, c := range pg.comments {
		if pg.under(c) == index {
			here = append(here, c)
		}
	}
	rows = append(rows, p.evidenceRows(index, width)...)
	rows = append(rows, p.Comments.Notes(t, here, true, width)...)

	first, rest := " ", " "
	if p.chosen(index) {
		first, rest = t.Accent.Render("▌"), t.Accent.Render("▌")
	}
	if index == p.pager.Cursor && p.Area.Focused {
		first = t.Accent.Render("▸")
	}
	for i := range rows {
		rows[i], first = first+rows[i], rest
	}
	return rows
}

// chosen reports whether an item is in the selection, or is being commented on.
func (p *Pane) chosen(index int) bool {
	c := p.Comments.Open
	if c == nil {
		return p.pager.Selected(index)
	}
	it, side := p.page.items[index], sideOf(c.Comment)
	onItsLines := c.First <= it.lines[side]+1 && it.lines[side] < c.Last
	return c.Path == p.page.Path && it.has[side] && onItsLines
}

// numbers are an item's line numbers on some sides, each with a space after it.
func numbers(it item, digits int, sides ...int) (label string) {
	for _, side := range sides {
		if it.has[side] {
			label += fmt.Sprintf("%*d ", digits, it.lines[side]+1)
		} else {
			label += strings.Repeat(" ", digits+1)
		}
	}
	return label
}

// cell draws one side's line after its label and sign. It has no rows if the item lacks that side.
func (p *Pane) cell(it item, side int, label string, width int) []string {
	if !it.has[side] {
		return nil
	}
	line := markdown.DiffLine{Label: label}
	if it.hunk == unchanged {
		side = after // the same text, which is highlighted only once
	} else {
		m := p.page.marksOf(it, side)
		line.Words, line.Note = m.words, m.note
		line.Change = [2]markdown.Change{before: markdown.Removed, after: markdown.Added}[side]
	}
	line.Line = p.page.sides[side].line(it.lines[side])
	return line.Rows(p.Area.Theme, width, p.Search.Query)
}

// beside joins two columns. Each row of the left one must be leftWidth wide.
func beside(left []string, border string, right []string, leftWidth int) []string {
	rows := make([]string, max(len(left), len(right)))
	for i := range rows {
		if i < len(left) {
			rows[i] = left[i] + border
		} else {
			rows[i] = strings.Repeat(" ", leftWidth) + border
		}
		if i < len(right) {
			rows[i] += right[i]
		}
	}
	return rows
}
