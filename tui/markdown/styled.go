package markdown

import (
	"path"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"ultraplan/plan/diff"
)

// styled is a line of text with its styles kept apart, so that it can be wrapped
// and searched as plain text.
type styled struct {
	text string
	pens []pen
}

// pen is the style sequence that holds from an offset to the next pen.
type pen struct {
	from     int
	sequence string
}

// span is the bytes from start up to end.
type span struct{ start, end int }

func (s span) holds(offset int) bool { return s.start <= offset && offset < s.end }

// Marks are texts to bring out wherever they stand in an item.
type Marks struct {
	Query string // in reverse video
	Focus string // underlined
	// Shift is how many columns a wide drawing is scrolled by.
	Shift int
}

const (
	reverse   = "\x1b[7m"
	underline = "\x1b[4m"
)

func (s *styled) add(text, sequence string) {
	if n := len(s.pens); text != "" && (n == 0 || s.pens[n-1].sequence != sequence) {
		s.pens = append(s.pens, pen{len(s.text), sequence})
	}
	s.text += text
}

func (s *styled) join(other styled) {
	s.pens = append(s.pens, pen{from: len(s.text)})
	for _, p := range other.pens {
		s.pens = append(s.pens, pen{len(s.text) + p.from, p.sequence})
	}
	s.text += other.text
}

// unpaint reads glamour's output. Its input was safe and it was given no links,
// so each escape in it opens or resets a style.
func unpaint(output string) (s styled) {
	open := ""
	for i, piece := range strings.Split(output, "\x1b[") {
		if i > 0 {
			var parameters string
			parameters, piece, _ = strings.Cut(piece, "m")
			if parameters == "" || parameters == "0" {
				open = ""
			} else {
				open += "\x1b[" + parameters + "m"
			}
		}
		s.add(restore.Replace(piece), open)
	}
	return s
}

func paint(sequence, text string) string {
	if sequence == "" || text == "" {
		return text
	}
	return sequence + text + ansi.ResetStyle
}

// rows wraps the text: the first row to one width, and the others to another.
func (s styled) rows(first, others int, marks Marks) (rows []string) {
	found, focus := matches(s.text, marks.Query), span{}
	if at := strings.Index(s.text, marks.Focus); at >= 0 {
		focus = span{at, at + len(marks.Focus)}
	}
	cuts := []int{focus.start, focus.end}
	for _, p := range s.pens {
		cuts = append(cuts, p.from)
	}
	for _, f := range found {
		cuts = append(cuts, f.start, f.end)
	}
	cuts = append(cuts, len(s.text))
	slices.Sort(cuts)

	pens, sequence := s.pens, ""
	for _, row := range wrap(s.text, first, others) {
		var out strings.Builder
		for at := row.start; at < row.end; {
			for cuts[0] <= at {
				cuts = cuts[1:]
			}
			for len(pens) > 0 && pens[0].from <= at {
				sequence, pens = pens[0].sequence, pens[1:]
			}
			for len(found) > 0 && found[0].end <= at {
				found = found[1:]
			}
			style, end := sequence, min(cuts[0], row.end)
			if focus.holds(at) {
				style += underline
			}
			if len(found) > 0 && found[0].holds(at) {
				style += reverse
			}
			out.WriteString(paint(style, s.text[at:end]))
			at = end
		}
		rows = append(rows, out.String())
	}
	return rows
}

// wrap breaks at a space. A word that is longer than a row breaks after a slash, or else other
// punctuation, so that a path or a call keeps its names whole.
func wrap(text string, first, others int) (rows []span) {
	for start, width := 0, first; ; width = others {
		end := start + fitting(text[start:], width)
		if end == len(text) {
			return append(rows, span{start, end})
		}
		next, row := end, text[start:end]
		margin := len(row) - len(strings.TrimLeft(row, " "))
		if text[end] == ' ' {
			next++
		} else if space := strings.LastIndexByte(row, ' '); space > margin && wordFits(text[start+space+1:], others) {
			end, next = start+space, start+space+1
		} else if joint := strings.LastIndexAny(row, "/ "); joint > margin {
			end, next = start+joint+1, start+joint+1
		} else if joint := strings.LastIndexAny(row, ".,:;=&|([{-"); joint > margin {
			end, next = start+joint+1, start+joint+1
		}
		rows = append(rows, span{start, end})
		if next == len(text) {
			return rows
		}
		start = next
	}
}

func wordFits(text string, width int) bool {
	end := fitting(text, width)
	return end == len(text) || strings.Contains(text[:end+1], " ")
}

// fitting counts the bytes that fit in width columns, and at least one character.
func fitting(text string, width int) (end int) {
	for used := 0; end < len(text); {
		size, columns := 1, 1
		markMayFollow := end+1 < len(text) && text[end+1] >= 0x80
		if text[end] >= 0x80 || markMayFollow {
			cluster, w := ansi.FirstGraphemeCluster(text[end:], ansi.GraphemeWidth)
			size, columns = len(cluster), w
		}
		used += columns
		if used > width && end > 0 {
			break
		}
		end += size
	}
	return end
}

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
	Hang  bool // further rows stand in from the first, as code needs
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
	hang := 0
	if look.Hang {
		hang = min(len(l.text)-len(strings.TrimLeft(l.text, " "))+2, width/3)
	}
	rows := painted.rows(width, width-hang, Marks{Query: look.Query})
	for i, row := range rows {
		if i > 0 {
			row = paint(paper, strings.Repeat(" ", hang)) + row
		}
		rows[i] = row + paint(paper, strings.Repeat(" ", max(width-ansi.StringWidth(row), 0)))
	}
	return rows
}
