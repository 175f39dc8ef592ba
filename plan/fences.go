package plan

import (
	"strings"

	"ultraplan/plan/sys/text"
)

var fenceLine = text.NewPattern("^[ \t>]*(?:(?:[-*+]|\\d+[.)])[ \t]+)?(`{3,}|~{3,})(.*)$")

// Fences follows code fences from line to line. Authors often put a fence inside a
// markdown fence of the same length, and mean it to nest.
type Fences struct {
	open  string
	nests bool
	inner bool
}

// Open reports whether the next line stands in a code block.
func (f *Fences) Open() bool { return f.open != "" }

// Fence is the run of marks that would close the code block, or "" outside one.
func (f *Fences) Fence() string { return f.open }

// Next takes a line without its ending. It reports whether the line belongs to a code
// block, and whether it is a nested fence, which strict markdown would misread.
func (f *Fences) Next(line string) (code, nested bool) {
	var m []string
	if strings.Contains(line, "```") || strings.Contains(line, "~~~") {
		m = fenceLine().FindStringSubmatch(line)
	}
	if m == nil {
		return f.Open(), false
	}
	fence, language := m[1], strings.TrimSpace(m[2])
	switch {
	case !f.Open() && fence[0] == '`' && strings.Contains(language, "`"):
		return false, false // a code span
	case !f.Open():
		f.open, f.nests = fence, language == "markdown" || language == "md"
	case !strings.HasPrefix(fence, f.open):
	case language != "":
		f.inner = f.nests
	case f.inner:
		f.inner = false
		return true, true
	default:
		f.open = ""
	}
	return true, false
}
