package track

import (
	"slices"
	"strings"

	"ultraplan/plan/blocks"
	"ultraplan/plan/sys/text"
)

// line is a line of a file that is outside its front matter, code fences and comments.
type line struct {
	text    string
	number  int
	start   int    // its offset in the source
	level   int    // of a heading, else 0
	name    span   // of a heading: where its words are in text
	heading string // its own text if it is a heading, else that of the heading above
	phase   string // heading, unless that is the title
	row     int    // its place in a table, where the header is 1, or 0
}

var (
	colourCode   = text.NewPattern(`\x1b\[[0-9;]*m`)
	nearMargin   = text.NewPattern(`^ {0,3}#`)
	titleLabel   = text.NewPattern(`(?i)^(?:task|task plan|plan|implementation plan)\s*[:：]\s*`)
	closingNotes = text.NewPattern(`(?:\s*<!--.*?-->)+\s*$`)
)

// scan splits source into lines.
func scan(source string) []line {
	// A no-break space has two bytes, so two spaces leave every offset as it is.
	rows := strings.Split(strings.ReplaceAll(source, "\u00a0", "  "), "\n")
	lines, starts := make([]line, len(rows)), make([]int, len(rows)+1)
	offset := 0
	for i, row := range rows {
		lines[i] = line{text: row, number: i + 1, start: offset}
		if strings.Contains(row, "\x1b") {
			lines[i].text, lines[i].start = withoutColours(row, offset)
		}
		offset += len(row) + 1
		rows[i], starts[i+1] = lines[i].text, starts[i]+len(lines[i].text)+1
	}
	for _, b := range blocks.Read(strings.Join(rows, "\n")) {
		own := lines[b.First-1 : b.Last]
		switch b.Kind {
		case blocks.FrontMatter, blocks.Fenced, blocks.Comment:
			clear(own)
		case blocks.Heading:
			if b.In != nil && !nearMargin().MatchString(own[0].text) {
				continue // it is part of a note or a task
			}
			start := starts[b.First-1]
			own[0].level, own[0].name = b.Level, span{b.Lines[0].Start - start, b.Lines[0].End - start}
		case blocks.Table:
			for i := range own {
				own[i].row = i + 1
			}
		}
	}
	lines = slices.DeleteFunc(lines, func(l line) bool { return l.number == 0 })
	nameSections(lines)
	return lines
}

// nameSections gives each line its heading and its phase.
func nameSections(lines []line) {
	var heading, phase string
	titled := false
	for i, l := range lines {
		if l.level > 0 {
			name := l.text[l.name.start:l.name.end]
			heading, phase = Clean(name), Clean(strings.TrimSuffix(name, proseTick))
		}
		if l.level == 1 && !titled {
			titled, phase = true, ""
		}
		lines[i].heading, lines[i].phase = heading, phase
	}
}

// withoutColours drops the colour codes at both ends of a row, and gives the offset of what is left.
// Those within it become spaces, so that offsets hold.
func withoutColours(row string, start int) (string, int) {
	for {
		m := colourCode().FindStringIndex(row)
		switch {
		case m == nil:
			return strings.TrimRight(row, " "), start
		case m[0] == 0:
			row, start = row[m[1]:], start+m[1]
		default:
			row = row[:m[0]] + strings.Repeat(" ", m[1]-m[0]) + row[m[1]:]
		}
	}
}

func title(lines []line) string {
	for _, l := range lines {
		if l.level == 1 {
			return titleLabel().ReplaceAllString(l.heading, "")
		}
	}
	return ""
}

// Clean gives text as an Item has it: on one line, without a closing comment.
func Clean(s string) string {
	s = strings.Join(strings.Fields(s), " ")
	if strings.HasSuffix(s, "-->") {
		s = closingNotes().ReplaceAllString(s, "")
	}
	return s
}

// section finds the lines from the first heading that matches up to the next of its rank.
func section(lines []line, matches func(heading line) bool) []line {
	for i, l := range lines {
		if l.level == 0 || !matches(l) {
			continue
		}
		end := i + 1
		for end < len(lines) && (lines[end].level == 0 || lines[end].level > l.level) {
			end++
		}
		return lines[i:end]
	}
	return nil
}

func named(name string) func(line) bool {
	return func(l line) bool { return strings.EqualFold(strings.TrimSuffix(l.heading, ":"), name) }
}

// end is the offset just after the last text of a section, with any code that closes it.
func end(source string, all, part []line) int {
	limit := len(source)
	for _, l := range all {
		if l.number > part[len(part)-1].number {
			limit = l.start
			break
		}
	}
	body := strings.TrimRight(source[:limit], " \t\n")
	if above, ruled := strings.CutSuffix(body, "\n\n---"); ruled {
		body = strings.TrimRight(above, " \t\n")
	}
	rest, _, _ := strings.Cut(source[len(body):], "\n")
	return len(body) + len(rest)
}
