package widget

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"ultraplan/tui/theme"
)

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
