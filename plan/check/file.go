package check

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"ultraplan/plan"
	"ultraplan/plan/sys/text"
)

// file is the text of a cited file.
type file struct {
	path  string
	lines []string
	size  int
	// private is set for a file of which no word may reach a report, since agents read those.
	private bool
	// The indexes are filled as they are needed.
	used    map[string][]int
	byHash  map[string][]int
	goNames map[string][]definition
}

// file reads a file once. It is nil for what cannot be read as text.
func (t *tree) file(p string) *file {
	f, ok := t.read[p]
	if !ok {
		if data, err := t.repo.ReadFile(p); err == nil {
			f = newFile(p, data)
		}
		if f != nil {
			f.private = t.repo.Private(p)
		}
		t.read[p] = f
	}
	return f
}

func newFile(p string, data []byte) *file {
	// Source in a legacy encoding still has its lines and its names.
	var content string
	if decoded, err := text.Decode(data); err == nil {
		content = decoded.Text
	} else if content = strings.ToValidUTF8(string(data), "?"); strings.Contains(content, "\x00") {
		return nil
	}
	f := &file{path: p, size: len(content), used: map[string][]int{}}
	if content != "" {
		f.lines = strings.Split(strings.TrimSuffix(content, "\n"), "\n")
	}
	return f
}

// text is a line without its indentation, or "" if the file has no such line.
func (f *file) text(line int) string {
	if line < 1 || line > len(f.lines) {
		return ""
	}
	return strings.TrimSpace(f.lines[line-1])
}

// quote is a line as a report may show it.
func (f *file) quote(line int) string {
	if f.private {
		return "(not shown)"
	}
	return shown(f.text(line))
}

func inName(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// wordAt is the index of the first use of a name as a whole word, or -1.
func wordAt(line, name string) int {
	for from := 0; ; {
		i := strings.Index(line[from:], name)
		if i < 0 {
			return -1
		}
		before, _ := utf8.DecodeLastRuneInString(line[:from+i])
		after, _ := utf8.DecodeRuneInString(line[from+i+len(name):])
		if !inName(before) && !inName(after) {
			return from + i
		}
		from += i + len(name)
	}
}

// uses returns the lines that hold a name as a whole word.
func (f *file) uses(name string) []int {
	lines, ok := f.used[name]
	if !ok {
		for i, line := range f.lines {
			if wordAt(line, name) >= 0 {
				lines = append(lines, i+1)
			}
		}
		f.used[name] = lines
	}
	return lines
}

var commentLine = text.NewPattern(`^(?://|/\*|\*(?:\s|$)|#(?:\s|$)|-- )`)

// isComment reports whether a trimmed line holds a comment and no code.
func isComment(line string) bool {
	_, after, closed := strings.Cut(line, "*/")
	return commentLine().MatchString(line) && (!closed || after == "")
}

// onlyInComments reports whether source code speaks of a name that it no longer has.
func (f *file) onlyInComments(name string) bool {
	return plan.IsSource(f.path) && !slices.ContainsFunc(f.uses(name),
		func(line int) bool { return !isComment(f.text(line)) })
}

// gap counts the lines between two ranges. It is 0 if they touch.
func gap(from, to, otherFrom, otherTo int) int { return max(0, from-otherTo, otherFrom-to) }
