package markdown

import (
	"path"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"ultraplan/plan/diff"
)

// Line is one line of code, for a pane that lays code out by itself.
type Line struct{ styled }

// PlainLine is a line without styles. Its text must be safe, and have no tabs.
func PlainLine(text string) Line { return Line{styled{text: text}} }

// Highlight styles consecutive lines as a file of that name would be. It is slow work.
func (r *Renderer) Highlight(name string, lines []Line) []Line {
	texts := make([]string, len(lines))
	for i, l := range lines {
		texts[i] = l.text
	}
	lines = slices.Clone(lines)
	if parts := r.highlight(unit{language: path.Base(name), text: strings.Join(texts, "\n")}); parts != nil {
		for i := range lines {
			lines[i].styled = parts[i]
		}
	}
	return lines
}

// Text is the line without its styles.
func (l Line) Text() string { return l.text }

// Contains reports whether the line holds the query.
func (l Line) Contains(query string) bool { return len(matches(l.text, query)) > 0 }

// lineLook is how a Line is drawn.
type lineLook struct {
	Paper lipgloss.Style // under the whole of each row
	Word  lipgloss.Style // over the Words
	Words []diff.Span    // bytes of the text, in order
	Query string
}

// rowsIn lays the line out in at least one row, each exactly width columns wide.
func (l Line) rowsIn(width int, look lineLook) []string {
	paper, word := open(look.Paper), open(look.Word)
	cuts := []int{0}
	for _, p := range l.pens {
		cuts = append(cuts, p.from)
	}
	for _, w := range look.Words {
		cuts = append(cuts, w.Start, w.End)
	}
	slices.Sort(cuts)
	painted := styled{text: l.text}
	pens := l.pens
	words := look.Words
	sequence := ""
	for _, at := range slices.Compact(cuts) {
		for len(pens) > 0 && pens[0].from <= at {
			sequence, pens = pens[0].sequence, pens[1:]
		}
		for len(words) > 0 && words[0].End <= at {
			words = words[1:]
		}
		if len(words) > 0 && words[0].Start <= at {
			painted.pens = append(painted.pens, pen{at, word})
		} else {
			painted.pens = append(painted.pens, pen{at, paper + sequence})
		}
	}
	width = max(width, 2)
	hang := min(len(l.text)-len(strings.TrimLeft(l.text, " "))+2, width/3)
	rows := painted.rows(width, width-hang, Marks{Query: look.Query})
	for i, row := range rows {
		if i > 0 {
			row = paint(paper, strings.Repeat(" ", hang)) + row
		}
		rows[i] = row + paint(paper, strings.Repeat(" ", max(width-ansi.StringWidth(row), 0)))
	}
	return rows
}
