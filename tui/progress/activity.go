package progress

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ultraplan/agent/conversation"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/keys"
	"ultraplan/tui/markdown"
	"ultraplan/tui/theme"
	"ultraplan/tui/widget"
)

const (
	maxDiffRows = 30 // in the activity; a step's details have them all
	// While output is folded, these many of its last lines show: of a command that runs, and of one that failed.
	liveLines, failedLines = 8, 12
)

// activity draws each entry of the feed once it is final, so that a frame costs little however long the run.
type activity struct {
	scroll widget.Scroll
	look   look
	theme  theme.Theme
	rows   []string // of the entries up to serial, which no longer change
	serial int
	later  map[int][]string // by serial, the final entries that follow one which is not
}

// look is how the entries are drawn.
type look struct {
	width    int
	unfolded bool
}

const maxRows = 20000

func (a *activity) view(t theme.Theme, preamble []string, feed []conversation.Entry, l look, height int) []string {
	if l != a.look || !t.Same(a.theme) || a.serial == 0 {
		*a = activity{scroll: a.scroll, look: l, theme: t, rows: preamble, later: map[int][]string{}}
	}
	var changing []string
	settled := true
	for _, entry := range feed {
		if entry.Serial <= a.serial {
			continue
		}
		rows, drawn := a.later[entry.Serial]
		if !drawn {
			rows = entryRows(t, entry, l)
		}
		settled = settled && !entry.Growing()
		if settled {
			a.rows, a.serial = append(a.rows, rows...), entry.Serial
			delete(a.later, entry.Serial)
			continue
		}
		changing = append(changing, rows...)
		if !entry.Growing() {
			a.later[entry.Serial] = rows
		}
	}
	if len(a.rows) > maxRows {
		a.rows = slices.Clone(a.rows[len(a.rows)-maxRows/2:])
	}
	a.scroll.Tail = true
	return a.scroll.View(t, append(a.rows, changing...), height)
}

// commandRows have the whole command, and below it its output, which folds away once it passes.
func commandRows(t theme.Theme, entry conversation.Entry, l look) (rows []string) {
	mark, shown := t.Good.Render("✓"), 0
	ending := fmt.Sprintf("%s, %.1f s", text.Count(entry.Lines, "line"), entry.Took.Seconds())
	switch {
	case entry.Open:
		mark, shown, ending = t.Accent.Render("›"), liveLines, fmt.Sprintf("%.0f s so far", time.Since(entry.Began).Seconds())
	case entry.Fault == conversation.Stopped:
		mark, shown, ending = t.Muted.Render("–"), liveLines, entry.Fault+", "+ending
	case entry.Fault != "":
		mark, shown, ending = t.Bad.Render("✗"), failedLines, text.Line(entry.Fault)+", "+ending
	}
	if l.unfolded {
		shown = len(entry.Output)
	}
	prefix := mark + t.Muted.Render(" $ ")
	for line := range strings.SplitSeq(strings.TrimSpace(text.Safe(entry.Text)), "\n") {
		rows, prefix = append(rows, widget.Hang(prefix, t.Code.Render(line), l.width)...), "    "
	}
	if last := len(rows) - 1; widget.Fits(rows[last]+"  "+ending, l.width) {
		rows[last] = widget.Spread(rows[last], t.Muted.Render(ending), l.width)
	} else {
		rows = append(rows, widget.Hang("    ", t.Muted.Render(ending), l.width)...)
	}
	output, bar := entry.Output[max(len(entry.Output)-shown, 0):], t.Border.Render("  │ ")
	if above := entry.Lines - len(output); above > 0 && shown > 0 {
		way := keys.Zoom.Key() + " shows more"
		if l.unfolded {
			way = "'ultraplan log' has more"
		}
		rows = append(rows, bar+t.Muted.Render(fmt.Sprintf("… %s above; %s", text.Count(above, "line"), way)))
	}
	if entry.Open && entry.Redrawn != "" {
		output = append(slices.Clip(output), entry.Redrawn)
	}
	for _, line := range output {
		for _, row := range widget.Wrap(text.Safe(line), l.width-4) {
			rows = append(rows, bar+row)
		}
	}
	if entry.Fault != "" && len(output) > liveLines { // its first row may be out of sight
		rows = append(rows, widget.Fit("  "+mark+" "+t.Muted.Render(text.Line(entry.Fault+": "+entry.Text)), l.width))
	}
	return rows
}

func entryRows(t theme.Theme, entry conversation.Entry, l look) []string {
	safe, width := strings.TrimRight(text.Safe(entry.Text), " "), l.width
	switch entry.Kind {
	case conversation.Ran:
		return commandRows(t, entry, l)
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
	case conversation.Aside:
		return widget.Wrap(t.Muted.Render(safe), width)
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
