package progress

import (
	"fmt"
	"slices"
	"strings"

	"ultraplan/agent/conversation"
	"ultraplan/agent/execute"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/markdown"
	"ultraplan/tui/theme"
	"ultraplan/tui/widget"
)

const (
	maxRows     = 8000
	maxDiffRows = 30 // in the activity; a step's details have them all
)

// activity draws each entry of the feed once, so that a frame costs the same however long the run.
type activity struct {
	scroll widget.Scroll
	rows   []string
	seq    int // of the last entry in rows
	width  int
	theme  theme.Theme
}

func (a *activity) view(t theme.Theme, preamble []string, s execute.Snapshot, width, height int) []string {
	if width != a.width || !t.Same(a.theme) || a.seq == 0 {
		*a = activity{scroll: a.scroll, rows: preamble, width: width, theme: t}
	}
	var growing []string
	for _, entry := range s.Feed {
		if entry.Growing() {
			growing = entryRows(t, entry, width)
		} else if entry.Serial > a.seq {
			a.rows, a.seq = append(a.rows, entryRows(t, entry, width)...), entry.Serial
		}
	}
	if len(a.rows) > maxRows {
		a.rows = slices.Clone(a.rows[len(a.rows)-maxRows/2:])
	}
	rows := a.rows
	if growing != nil {
		rows = slices.Concat(rows, growing)
	}
	a.scroll.Tail = true
	return a.scroll.View(t, rows, height)
}

func entryRows(t theme.Theme, entry conversation.Entry, width int) []string {
	safe := strings.TrimRight(text.Safe(entry.Text), " ")
	switch entry.Kind {
	case conversation.Heading:
		return append([]string{""}, widget.Wrap(t.Accent.Render(text.Line(strings.ReplaceAll(safe, "`", ""))), width)...)
	case conversation.Said:
		safe = strings.TrimSpace(safe)
		if safe == "" {
			return nil
		}
	case conversation.Heard:
		return widget.Hang(t.Accent.Render("» "), strings.TrimSpace(safe), width)
	case conversation.Called:
		return []string{widget.Fit(t.Muted.Render("› "+text.Line(entry.Call())), width)}
	case conversation.Failed:
		return []string{widget.Fit(t.Muted.Render("› failed: "+text.Line(safe)), width)}
	case conversation.Diff:
		rows := fileDiffRows(t, entry.Text, width)
		if more := len(rows) - maxDiffRows; more > 1 {
			rows = append(rows[:maxDiffRows], t.Muted.Render(fmt.Sprintf("  … %d more rows in the step's details", more)))
		}
		return rows
	case conversation.Output:
		return widget.Hang(t.Border.Render("│ "), safe, width)
	case conversation.Success:
		return widget.Hang(t.Good.Render("✓ "), safe, width)
	case conversation.Warning:
		return widget.Hang(t.Warn.Render("! "), safe, width)
	case conversation.Problem:
		return widget.Hang(t.Bad.Render("✗ "), t.Bad.Render(text.Line(safe)), width)
	}
	return widget.Wrap(safe, width)
}

// fileDiffRows draws the text of a Diff entry.
func fileDiffRows(t theme.Theme, entry string, width int) []string {
	name, hunks, _ := strings.Cut(entry, "\n")
	return append(widget.Hang("± ", t.Strong.Render(text.Line(name)), width), markdown.PatchRows(t, hunks, width)...)
}
