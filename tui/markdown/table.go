package markdown

import (
	"slices"
	"strings"

	"ultraplan/plan/blocks"

	"github.com/charmbracelet/x/ansi"
)

// Tables are drawn here because glamour cannot draw one row without all the others.

const (
	divider = " │ "
	// narrowest is the least width to which a column is squeezed.
	narrowest = 6
)

// table makes an item of each row. They share the widths of the columns.
func table(lines []line, in *indent) (doc Doc) {
	columns := make([]int, len(splitRow(lines[1].text, maxItem)))
	for i, l := range lines {
		if len(l.text) > maxItem {
			doc = append(doc, literal(l.number, in.take(), run{l.text, normal})...)
			continue
		}
		it := Item{First: l.number, Last: l.number, indent: in.take(), columns: columns, unit: unit{kind: rule}}
		if i != 1 {
			row := splitRow(l.text, len(columns))
			for c, cell := range row {
				columns[c] = max(columns[c], ansi.StringWidth(cell))
			}
			it.text, it.unit = l.text, unit{kind: cells, text: strings.Join(row, "\n")}
		}
		if i == 0 {
			it.unit.level = 3
		}
		doc = append(doc, it)
	}
	return doc
}

func splitRow(row string, limit int) (cells []string) {
	for _, cell := range blocks.Cells(row, limit) {
		cells = append(cells, cell.Of(row))
	}
	return cells
}

// fitColumns narrows the widest columns until all fit. It gives none if they cannot.
func fitColumns(wanted []int, width int) []int {
	room := width - (len(wanted)-1)*ansi.StringWidth(divider)
	for limit := min(slices.Max(wanted), room); limit >= min(narrowest, slices.Max(wanted)); limit-- {
		widths, total := make([]int, len(wanted)), 0
		for i, w := range wanted {
			widths[i] = max(min(w, limit), 1)
			total += widths[i]
		}
		if total <= room {
			return widths
		}
	}
	return nil
}

// tableRows lays cells side by side, or one after another if there is no room for that.
func (p palette) tableRows(row []styled, wanted []int, width int, marks Marks) []string {
	widths := fitColumns(wanted, width)
	if widths == nil {
		var joined styled
		for i, cell := range row {
			if i > 0 {
				joined.add(divider, p.border)
			}
			joined.join(cell)
		}
		return joined.rows(width, width, marks)
	}
	wrapped, height := make([][]string, len(widths)), 1
	for c, cell := range row {
		wrapped[c] = cell.rows(widths[c], widths[c], marks)
		height = max(height, len(wrapped[c]))
	}
	rows := make([]string, height)
	for y := range rows {
		shown := make([]string, len(widths))
		for c := range shown {
			if y < len(wrapped[c]) {
				shown[c] = wrapped[c][y]
			}
			shown[c] += strings.Repeat(" ", max(widths[c]-ansi.StringWidth(shown[c]), 0))
		}
		rows[y] = strings.Join(shown, paint(p.border, divider))
	}
	return rows
}

// ruleRow is a thematic break, or the line under a table's header.
func (p palette) ruleRow(columns []int, width int) string {
	widths := []int{width}
	if columns != nil {
		if fitted := fitColumns(columns, width); fitted != nil {
			widths = fitted
		}
	}
	parts := make([]string, len(widths))
	for i, w := range widths {
		parts[i] = strings.Repeat("─", w)
	}
	return paint(p.border, strings.Join(parts, "─┼─"))
}
