package blocks

import (
	"strings"

	"ultraplan/plan/sys/text"
)

// Fences follows code fences from line to line. Authors often put a fence inside a
// markdown fence of the same length, and mean it to nest.
type Fences struct {
	marks  string // that opened the code block, or "" outside one
	column int    // at which they stand
	nests  bool   // the code is markdown
	inner  bool   // a fence is open within it
}

var beforeFence = text.NewPattern(`^[ \t>]*(?:(?:[-*+]|\d+[.)])[ \t]+)?`)

// Next takes a whole line, and reports whether it belongs to a code block.
func (f *Fences) Next(line string) bool {
	c := cursor{source: line, Span: Span{0, len(line)}}
	c.advance(len(beforeFence().FindString(line)))
	return f.take(c)
}

func (f *Fences) open() bool { return f.marks != "" }

// take is given a line from its first character that is not a space, and reports whether it belongs to a code block.
func (f *Fences) take(c cursor) bool {
	line := c.rest()
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return f.open()
	}
	info := strings.TrimLeft(line, line[:1])
	marks, language := line[:len(line)-len(info)], strings.TrimSpace(info)
	switch {
	case !f.open() && marks[0] == '`' && strings.Contains(language, "`"):
		return false // a code span
	case !f.open():
		*f = Fences{marks: marks, column: c.column, nests: language == "markdown" || language == "md"}
	case !strings.HasPrefix(marks, f.marks), c.column >= f.column+codeIndent:
	case language != "":
		f.inner = f.nests
	case f.inner:
		f.inner = false
	default:
		*f = Fences{}
	}
	return true
}
