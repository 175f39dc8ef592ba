package track

import (
	"strings"

	"ultraplan/plan"
	"ultraplan/plan/sys/text"
)

// line is a line of a file that is outside its code fences and comments.
type line struct {
	text    string
	number  int
	start   int    // its offset in the source
	level   int    // of a heading, else 0
	heading string // its own text if it is a heading, else that of the heading above
	phase   string // heading, unless that is the title
}

var (
	colourCode   = text.NewPattern(`\x1b\[[0-9;]*m`)
	headingLine  = text.NewPattern(`^ {0,3}(#{1,6})[ \t]+(.*?)(?:[ \t]+#+)?[ \t]*$`)
	underline    = text.NewPattern(`^(?:={3,}|-{3,})[ \t]*$`)
	titleLabel   = text.NewPattern(`(?i)^(?:task|task plan|plan|implementation plan)\s*[:：]\s*`)
	closingNotes = text.NewPattern(`(?:\s*<!--.*?-->)+\s*$`)
)

// scan splits source into lines from the offset body on.
func scan(source string, body int) []line {
	var lines []line
	var hidden hider
	heading := ""
	phase := ""
	titled := false
	// A no-break space has two bytes, so two spaces leave every offset as it is.
	rows := strings.Split(strings.ReplaceAll(source[body:], "\u00a0", "  "), "\n")
	first, offset := strings.Count(source[:body], "\n")+1, body
	for i, row := range rows {
		start := offset
		offset += len(row) + 1
		if strings.Contains(row, "\x1b") {
			row, start = withoutColours(row, start)
			rows[i] = row
		}
		l := line{text: row, number: first + i, start: start}
		if hidden.hides(row) {
			continue
		}
		if level, name := headingAt(rows, i); level > 0 {
			l.level = level
			heading = Clean(name)
			phase = Clean(strings.TrimSuffix(name, proseTick))
			if level == 1 && !titled {
				titled, phase = true, ""
			}
		}
		l.heading, l.phase = heading, phase
		lines = append(lines, l)
	}
	return lines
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

func headingAt(rows []string, i int) (level int, name string) {
	row := rows[i]
	if strings.HasPrefix(strings.TrimLeft(row, " "), "#") {
		if m := headingLine().FindStringSubmatch(row); m != nil {
			return len(m[1]), m[2]
		}
	}
	alone := row != "" && !strings.ContainsAny(row[:1], "-*+>|=0123456789 \t") && (i == 0 || strings.TrimSpace(rows[i-1]) == "")
	if !alone || i+1 == len(rows) || !underline().MatchString(rows[i+1]) {
		return 0, ""
	}
	if rows[i+1][0] == '=' {
		return 1, row
	}
	return 2, row
}

// hider follows code fences and comments from line to line.
type hider struct {
	fences  plan.Fences
	comment bool
}

func (h *hider) hides(row string) bool {
	if h.comment || (!h.fences.Open() && strings.HasPrefix(strings.TrimSpace(row), "<!--")) {
		h.comment = !strings.Contains(row, "-->")
		return true
	}
	code, _ := h.fences.Next(row)
	return code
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
