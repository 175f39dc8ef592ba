package code

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"ultraplan/plan/sys/text"
)

// Source is the text of a file, in which names are looked up. It is not safe for concurrent use.
type Source struct {
	Path  string
	Lines []string
	size  int
	// The indexes are filled as they are needed.
	used    map[string][]int
	goNames map[string][]Definition
}

// NewSource splits a file's text into lines.
func NewSource(path, content string) *Source {
	f := &Source{Path: path, size: len(content), used: map[string][]int{}}
	if content != "" {
		f.Lines = strings.Split(strings.TrimSuffix(content, "\n"), "\n")
	}
	return f
}

// Text is a line without its indentation, or "" if the file has no such line.
func (f *Source) Text(line int) string {
	if line < 1 || line > len(f.Lines) {
		return ""
	}
	return strings.TrimSpace(f.Lines[line-1])
}

// InName reports whether a character can be part of a name.
func InName(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// WordAt is the index of the first use of a name as a whole word, or -1.
func WordAt(line, name string) int {
	for from := 0; ; {
		i := strings.Index(line[from:], name)
		if i < 0 {
			return -1
		}
		before, _ := utf8.DecodeLastRuneInString(line[:from+i])
		after, _ := utf8.DecodeRuneInString(line[from+i+len(name):])
		if !InName(before) && !InName(after) {
			return from + i
		}
		from += i + len(name)
	}
}

// Uses returns the lines that hold a name as a whole word.
func (f *Source) Uses(name string) []int {
	lines, ok := f.used[name]
	if !ok {
		for i, line := range f.Lines {
			if WordAt(line, name) >= 0 {
				lines = append(lines, i+1)
			}
		}
		f.used[name] = lines
	}
	return lines
}

var commentLine = text.NewPattern(`^(?://|/\*|\*(?:\s|$)|#(?:\s|$)|-- )`)

// IsComment reports whether a trimmed line holds a comment and no code.
func IsComment(line string) bool {
	_, after, closed := strings.Cut(line, "*/")
	return commentLine().MatchString(line) && (!closed || after == "")
}
