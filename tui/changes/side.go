package changes

import (
	"fmt"
	"strings"

	"ultraplan/plan/diff"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
	"ultraplan/tui/markdown"
)

const (
	// chunkLines is how many lines are highlighted at once.
	chunkLines = 100
	// maxLineBytes bounds what is drawn of one line.
	maxLineBytes = 2000
	// nearby is how far a changed line's other wording is looked for.
	nearby = 8
)

// side is one version of a file, with what has been worked out about its lines.
type side struct {
	name   string
	lines  []string
	styled map[int][]markdown.Line // by chunk
	marks  map[int]marks           // by line
}

// marks say how a changed line differs from its other wording.
type marks struct {
	words []diff.Span
	note  string // about its line break
}

func newSides(f work.File) (sides [2]*side) {
	for i, lines := range [2][]string{f.Before, f.After} {
		sides[i] = &side{name: f.Path, lines: lines, styled: map[int][]markdown.Line{}, marks: map[int]marks{}}
	}
	return sides
}

// shown is a line as it is drawn: safe, without its break, and cut if it is very long.
func shown(line string) string {
	if rest, broken := strings.CutSuffix(line, "\n"); broken {
		line = strings.TrimSuffix(rest, "\r")
	}
	if len(line) > maxLineBytes {
		line = fmt.Sprintf("%s (%d more bytes)", text.Clip(line, maxLineBytes), len(line)-maxLineBytes)
	}
	return strings.ReplaceAll(text.Safe(line), "\t", "    ")
}

func (s *side) line(number int) markdown.Line {
	if styled := s.styled[number/chunkLines]; styled != nil {
		return styled[number%chunkLines]
	}
	return markdown.PlainLine(shown(s.lines[number]))
}

// chunk is a piece of a side that is highlighted at once.
type chunk struct {
	side   *side
	number int
}

// highlight is slow work. The lexer starts at the declaration in which the chunk does.
func (c chunk) highlight(renderer *markdown.Renderer) []markdown.Line {
	all := c.side.lines
	start := c.number * chunkLines
	from := start
	for from > max(start-chunkLines, 0) && (strings.TrimSpace(all[from-1]) != "" || strings.IndexAny(all[from], " \t\r\n") == 0) {
		from--
	}
	var lines []markdown.Line
	for _, line := range all[from:min(start+chunkLines, len(all))] {
		lines = append(lines, markdown.PlainLine(shown(line)))
	}
	return renderer.Highlight(c.side.name, lines)[start-from:]
}

// unstyled finds a chunk that some items need.
func (p *page) unstyled(top, count int) (chunk, bool) {
	for _, it := range p.items[min(top, len(p.items)):min(top+count, len(p.items))] {
		for i, s := range p.sides {
			drawnFromHere := i == after || it.hunk != unchanged
			needed := it.has[i] && it.fold == 0 && drawnFromHere
			if number := it.lines[i] / chunkLines; needed && s.styled[number] == nil {
				return chunk{s, number}, true
			}
		}
	}
	return chunk{}, false
}

// marksOf compares a changed line with the line of the other side that is most like it.
func (p *page) marksOf(it item, which int) marks {
	own := p.sides[which]
	other := p.sides[1-which]
	number := it.lines[which]
	m, known := own.marks[number]
	if known {
		return m
	}
	spans := [2]diff.Span{p.Hunks[it.hunk].Old, p.Hunks[it.hunk].New}
	within := spans[1-which]
	opposite := within.Start + number - spans[which].Start
	line := own.lines[number]
	// The line opposite comes first, so that it wins among equals.
	var candidates []string
	for _, distance := range distances() {
		if at := opposite + distance; at >= within.Start && at < within.End && len(other.lines[at]) <= maxLineBytes {
			candidates = append(candidates, other.lines[at])
		}
	}
	at, likeness := diff.Likest(candidates, diff.Span{End: len(candidates)}, text.Clip(line, maxLineBytes))
	if likeness >= markdown.Rewording || (len(candidates) > 0 && strings.TrimSpace(candidates[at]) == strings.TrimSpace(line)) {
		m.words = markdown.ChangedWords(shown(candidates[at]), shown(line))
		if strings.HasSuffix(line, "\r\n") && !strings.HasSuffix(candidates[at], "\r\n") {
			m.note = "ends in CRLF"
		}
	}
	if !strings.HasSuffix(line, "\n") && !p.New.IsLink() && !p.Old.IsLink() {
		m.note = "no line break at the end"
	}
	own.marks[number] = m
	return m
}

func distances() []int {
	all := []int{0}
	for d := 1; d <= nearby; d++ {
		all = append(all, d, -d)
	}
	return all
}
