package markdown

import (
	"github.com/charmbracelet/x/ansi"

	"ultraplan/plan/sys/text"
)

// This file keeps the shape of a box drawing that is wider than its pane.

var (
	boxCorner = text.NewPattern(`[┐┘╮╯┓┛╗╝]|[-=]{3}\+`)
	boxSide   = text.NewPattern(`[│┃║─━═]|^\s*[|+]`)
)

// markDrawing marks the lines of a code block, if most of them are parts of boxes.
func markDrawing(lines Doc) {
	corners, sides, width := 0, 0, 0
	for _, it := range lines {
		if boxCorner().MatchString(it.text) {
			corners++
		}
		if boxSide().MatchString(it.text) {
			sides++
		}
		width = max(width, ansi.StringWidth(it.text))
	}
	for i := range lines {
		if corners >= 2 && 2*sides > len(lines) {
			lines[i].DrawingWidth = width
		}
	}
}

// window is the room columns of a drawn line from shift on. An arrow stands where more is out of sight.
func window(line string, shift, room int) string {
	width := ansi.StringWidth(line)
	if shift > 0 {
		line = "‹" + ansi.Cut(line, shift+1, width)
	}
	return ansi.Truncate(line, room, "›")
}
