package diff

import (
	"fmt"
	"strings"
)

// Context is how many unchanged lines stand on each side of a change.
const Context = 3

// File is what differs between two versions of a file. It is shared, and must not be changed.
type File struct {
	Binary           bool
	OldSize, NewSize int
	// Before and After are the whole texts, each line with its break. Binary files have none.
	Before, After  []string
	Hunks          []Hunk
	Added, Removed int
}

// Files compares two versions of a text.
func Files(before, after string) *File {
	l := &File{OldSize: len(before), NewSize: len(after), Before: Exact(before), After: Exact(after)}
	l.Hunks = Code(l.Before, l.After)
	for _, hunk := range l.Hunks {
		l.Added += hunk.New.Len()
		l.Removed += hunk.Old.Len()
	}
	return l
}

// Without is the later text with one hunk taken back.
func (l *File) Without(hunk Hunk) string {
	join := func(lines []string) string { return strings.Join(lines, "") }
	return join(l.After[:hunk.New.Start]) + join(l.Before[hunk.Old.Start:hunk.Old.End]) + join(l.After[hunk.New.End:])
}

// Unified gives the hunks in the unified format, without the names of the files.
func (l *File) Unified() string {
	var out strings.Builder
	write := func(sign string, lines []string) {
		for _, line := range lines {
			out.WriteString(sign + line)
			if !strings.HasSuffix(line, "\n") {
				out.WriteString("\n\\ No newline at end of file\n")
			}
		}
	}
	for _, group := range Groups(l.Hunks, Context) {
		first, last := group[0], group[len(group)-1]
		lead, trail := min(Context, first.Old.Start), min(Context, len(l.Before)-last.Old.End)
		at := first.Old.Start - lead
		fmt.Fprintf(&out, "@@ -%s +%s @@\n", lineRange(at, last.Old.End+trail), lineRange(first.New.Start-lead, last.New.End+trail))
		for _, hunk := range group {
			write(" ", l.Before[at:hunk.Old.Start])
			write("-", l.Before[hunk.Old.Start:hunk.Old.End])
			write("+", l.After[hunk.New.Start:hunk.New.End])
			at = hunk.Old.End
		}
		write(" ", l.Before[at:at+trail])
	}
	return out.String()
}

func lineRange(start, end int) string {
	switch end - start {
	case 0:
		return fmt.Sprintf("%d,0", start)
	case 1:
		return fmt.Sprint(end)
	}
	return fmt.Sprintf("%d,%d", start+1, end-start)
}
