package markdown

import (
	"fmt"
	"strings"

	"charm.land/lipgloss/v2"

	"ultraplan/plan/diff"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/theme"
)

// This file lays out and draws every diff: of a plan's revisions, of the code, and of a patch in the activity.

// Change is what happened to a line, as the sign that stands before it.
type Change string

// A Removed item is numbered as the line that follows it.
const (
	Added    Change = "+"
	Removed  Change = "-"
	Reworded Change = "~"
	Cut      Change = "_" // it stays, and lines after it are gone
)

// Rewording is the likeness from which two lines are compared word by word.
const Rewording = 0.4

// Style is that of the change's sign.
func (c Change) Style(t theme.Theme) lipgloss.Style {
	switch c {
	case Added:
		return t.Added
	case Removed, Cut:
		return t.Removed
	case Reworded:
		return t.Warn
	}
	return t.Muted
}

func (c Change) look(t theme.Theme) lineLook {
	switch c {
	case Added:
		return lineLook{Paper: t.AddedLine, Word: t.AddedWord}
	case Removed:
		return lineLook{Paper: t.RemovedLine, Word: t.RemovedWord}
	}
	return lineLook{}
}

// ChangedWords are the bytes of a line in which it differs from its other wording.
func ChangedWords(other, line string) (words []diff.Span) {
	for _, h := range diff.Changed(other, line) {
		if h.New.Len() > 0 {
			words = append(words, h.New)
		}
	}
	return words
}

// Stretch is a part of a diff: a hunk, a line that stayed, or a fold of such lines.
type Stretch struct {
	Old, New int // its first line on each side, counted from 0
	Hunk     int // its index, or Unchanged
	Fold     int // how many lines it stands for, if it is a fold
}

// Unchanged is the Hunk of lines that stayed.
const Unchanged = -1

// Stretches walks through a diff whose later side has length lines. The lines that stayed are
// folded, but for those within context of a hunk, and those of the later side that are to keep.
func Stretches(hunks []diff.Hunk, length, context int, keep func(line int) bool) []Stretch {
	var all []Stretch
	at := Stretch{Hunk: Unchanged}
	stayed := func(end, foldFrom, foldTo int) {
		for at.New < end {
			foldEnd := at.New
			for foldEnd >= foldFrom && foldEnd < foldTo && !keep(foldEnd) {
				foldEnd++
			}
			next, lines := at, max(foldEnd-at.New, 1)
			if lines > 1 {
				next.Fold = lines
			}
			all = append(all, next)
			at.Old += lines
			at.New += lines
		}
	}
	foldFrom := 0
	for i, hunk := range hunks {
		stayed(hunk.New.Start, foldFrom, hunk.New.Start-context)
		all = append(all, Stretch{Old: hunk.Old.Start, New: hunk.New.Start, Hunk: i})
		at.Old, at.New = hunk.Old.End, hunk.New.End
		foldFrom = at.New + context
	}
	stayed(length, foldFrom, length)
	return all
}

// FoldWords stand in place of a fold's lines.
func FoldWords(lines int) string { return "⋯ " + text.Count(lines, "unchanged line") }

// DiffLine is a line of code in a diff.
type DiffLine struct {
	Line
	Label  string // such as its numbers
	Change Change
	Words  []diff.Span // that differ from its other wording
	Note   string      // to stand below it, or ""
}

// Rows draws the line after its label and its sign, in rows of exactly width.
func (l DiffLine) Rows(t theme.Theme, width int, query string) []string {
	look := l.Change.look(t)
	look.Query, look.Words, look.Hang = query, l.Words, true
	room := width - len(l.Label) - 2
	rows := l.rowsIn(room, look)
	if l.Note != "" {
		rows = append(rows, PlainLine("("+l.Note+")").rowsIn(room, lineLook{Paper: t.Muted})...)
	}
	gutter := t.Muted
	if l.Change != "" {
		gutter = look.Word.UnsetBold().UnsetUnderline()
	}
	lead := fmt.Sprintf("%s%-1s", l.Label, l.Change)
	for i := range rows {
		rows[i] = gutter.Render(lead) + look.Paper.Render(" ") + rows[i]
		lead = strings.Repeat(" ", len(lead))
	}
	return rows
}

// PatchRows draws hunks in the unified format. Long lines are broken and not cut, so that no change is hidden.
func PatchRows(t theme.Theme, hunks string, width int) (rows []string) {
	for line := range strings.Lines(text.Safe(hunks)) {
		style := Change(line[:1]).Style(t)
		for _, row := range PlainLine(expandTabs(strings.TrimSuffix(line, "\n"))).rowsIn(width-2, lineLook{Paper: style, Hang: true}) {
			rows = append(rows, "  "+row)
		}
	}
	return rows
}
