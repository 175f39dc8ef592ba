// Package widget holds the small parts from which panes are drawn. They take text
// that is already safe to show, and may be styled.
package widget

import (
	"strings"
	"time"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"ultraplan/plan/sys/text"
	"ultraplan/tui/theme"
)

// Fit cuts or pads a row to exactly width columns.
func Fit(row string, width int) string {
	if width <= 0 {
		return ""
	}
	used := ansi.StringWidth(row)
	if used > width {
		row = ansi.Truncate(row, width, "…")
		used = ansi.StringWidth(row)
	}
	return row + strings.Repeat(" ", width-used)
}

// Fits reports whether a row needs no more than width columns.
func Fits(row string, width int) bool { return ansi.StringWidth(row) <= width }

// Spread puts left and right at the two ends of a row. The left one gives way.
func Spread(left, right string, width int) string {
	room := width - ansi.StringWidth(right)
	if right == "" || room < 2 {
		return Fit(left, width)
	}
	return Fit(left, room-1) + " " + right
}

// Wrap breaks text into rows of at most width columns.
func Wrap(text string, width int) []string {
	width = max(width, 1)
	wrapped := ansi.Wrap(strings.ReplaceAll(text, "\t", "    "), width, "")
	// After a leading blank or next to a hyphen, ansi.Wrap can leave a row too long.
	wrapped = ansi.Hardwrap(wrapped, width, true)
	return carryStyles(strings.Split(wrapped, "\n"))
}

// carryStyles closes a style at the end of each row and opens it again on the
// next, so that a row can be drawn alone.
func carryStyles(rows []string) []string {
	open := ""
	for i, row := range rows {
		rows[i] = open + row
		for _, sequence := range strings.Split(row, "\x1b[")[1:] {
			parameters, _, _ := strings.Cut(sequence, "m")
			if parameters == "" || parameters == "0" {
				open = ""
			} else {
				open += "\x1b[" + parameters + "m"
			}
		}
		if open != "" {
			rows[i] += ansi.ResetStyle
		}
	}
	return rows
}

// Hang wraps text after a prefix, and indents the further rows to match.
func Hang(prefix, text string, width int) []string {
	indent := ansi.StringWidth(prefix)
	rows := Wrap(text, width-indent)
	for i := range rows {
		rows[i] = prefix + rows[i]
		prefix = strings.Repeat(" ", indent)
	}
	return rows
}

// Prose styles a line of words, and draws what stands in backticks as code.
func Prose(t theme.Theme, style lipgloss.Style, line string) string {
	spans := strings.Split(line, "`")
	if len(spans)%2 == 0 {
		return style.Render(line)
	}
	for i, span := range spans {
		spans[i] = style.Render(span)
		if i%2 == 1 {
			spans[i] = t.Code.Render(span)
		}
	}
	return strings.Join(spans, "")
}

// Pointer is the two columns before a row of a list: a mark if the cursor is on it.
func Pointer(t theme.Theme, selected bool) string {
	if selected {
		return t.Accent.Render("▸") + " "
	}
	return "  "
}

// Beat is how often the shell redraws while a screen is busy.
const Beat = 125 * time.Millisecond

// Spinner is the present frame of the busy mark.
func Spinner() string {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧")
	return string(frames[time.Now().UnixMilli()/Beat.Milliseconds()%int64(len(frames))])
}

// These bound a note, and so the cost of drawing it.
const (
	MaxNoteBytes = 1200
	maxNoteRows  = 8
)

// Brief wraps any text after a prefix, safely, and cuts it short if it is long.
func Brief(prefix string, style lipgloss.Style, words string, width int) []string {
	rows := Wrap(text.Safe(text.Clip(words, MaxNoteBytes)), width-lipgloss.Width(prefix))
	if len(rows) > maxNoteRows {
		rows = append(rows[:maxNoteRows-1], "…")
	}
	for i, row := range rows {
		rows[i], prefix = prefix+style.Render(row), strings.Repeat(" ", lipgloss.Width(prefix))
	}
	return rows
}

// SavingMark stands for a box whose change has yet to reach the disk.
const SavingMark = "[·]"

// A Box takes this many columns and rows from its content.
const (
	BoxWidth  = 4
	BoxHeight = 2
)

// Box draws content in a titled frame of exactly width by height. The focused
// frame is heavy as well as coloured.
func Box(t theme.Theme, title, content string, width, height int, focused bool) []string {
	edge := t.Border
	label := t.Muted
	parts := strings.Split("╭ ╮ ╰ ╯ ─ │", " ")
	if focused {
		edge = t.Accent.UnsetBold()
		label = t.Accent
		parts = strings.Split("┏ ┓ ┗ ┛ ━ ┃", " ")
	}
	title = ansi.Truncate(" "+title+" ", max(width-3, 0), "… ")
	rule := func(n int) string { return strings.Repeat(parts[4], max(n, 0)) }
	rows := make([]string, 0, height)
	rows = append(rows, edge.Render(parts[0])+label.Render(title)+edge.Render(rule(width-2-ansi.StringWidth(title))+parts[1]))
	side := edge.Render(parts[5])
	lines := strings.Split(content, "\n")
	for i := range max(height-BoxHeight, 0) {
		line := ""
		if i < len(lines) {
			line = lines[i]
		}
		rows = append(rows, side+" "+Fit(line, width-BoxWidth)+" "+side)
	}
	return append(rows, edge.Render(parts[2]+rule(width-2)+parts[3]))
}
