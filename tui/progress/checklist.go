package progress

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"ultraplan/agent/execute"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/track"
	"ultraplan/tui/theme"
	"ultraplan/tui/widget"
)

// box is a row of a checklist, on which the cursor can stand.
type box struct {
	group  string // a heading, drawn where it changes
	label  string
	depth  int
	state  execute.State
	aside  string
	saving bool // its tick has yet to reach the disk
}

func itemBox(item track.Item, group, label string) box {
	b := box{group: group, label: label, depth: item.Depth, state: execute.Pending}
	switch {
	case item.Done:
		b.state = execute.Done
	case item.Skipped():
		b.state, b.aside = execute.Skipped, "skipped"
	case item.Active():
		b.state, b.aside = execute.Interrupted, "in progress"
	}
	return b
}

// flip notes that the box on a line is being flipped, after any earlier flip that is still being saved. It returns what the box will be.
func flip(ticking map[int]bool, line int, saved bool) (done bool) {
	if earlier, pending := ticking[line]; pending {
		saved = earlier
	}
	ticking[line] = !saved
	return !saved
}

// checklist draws boxes and keeps the cursor among them.
type checklist struct {
	boxes  []box
	cursor int
	window widget.Cursor // over rows, which include the headings
}

func (c *checklist) set(boxes []box) {
	c.boxes = boxes
	c.move(0)
}

func (c *checklist) move(by int) { c.cursor = max(min(c.cursor+by, len(c.boxes)-1), 0) }

// slots has for each row the index of its box, or its complement for the box's heading.
func (c *checklist) slots() []int {
	slots, group := make([]int, 0, len(c.boxes)), ""
	for i, b := range c.boxes {
		if b.group != group && b.group != "" {
			slots = append(slots, ^i)
		}
		slots, group = append(slots, i), b.group
	}
	return slots
}

func (c *checklist) rows(t theme.Theme, width, height int) []string {
	slots := c.slots()
	for row, slot := range slots {
		if slot == c.cursor {
			// Passing over the row above brings a heading into view with its first box.
			c.window.Index = max(row-1, 0)
			c.window.Window(len(slots), height)
			c.window.Index = row
		}
	}
	from, to := c.window.Window(len(slots), height)
	var rows []string
	for _, slot := range slots[from:to] {
		if slot < 0 {
			rows = append(rows, widget.Fit(t.Strong.Render(text.Line(c.boxes[^slot].group)), width))
		} else {
			rows = append(rows, c.boxes[slot].row(t, width, slot == c.cursor))
		}
	}
	return rows
}

func (b box) row(t theme.Theme, width int, selected bool) string {
	mark, aside := "[ ]", t.Muted
	switch b.state {
	case execute.Done:
		mark = t.Good.Render("[x]")
	case execute.Running:
		mark = t.Accent.Render("[" + widget.Spinner() + "]")
	case execute.Skipped:
		mark, aside = t.Warn.Render(track.SkipMark), t.Warn
	case execute.Interrupted:
		mark, aside = t.Warn.Render("[/]"), t.Warn
	case execute.Blocked:
		mark, aside = t.Bad.Render("[!]"), t.Bad
	}
	if b.saving {
		mark = t.Muted.Render(widget.SavingMark)
	}
	label := text.Line(strings.NewReplacer("`", "", "**", "").Replace(b.label))
	switch {
	case selected:
		label = t.Selected.Render(label)
	case b.state == execute.Done:
		label = t.Muted.Render(label)
	}
	right := ""
	if b.aside != "" {
		right = aside.Render(b.aside)
	}
	return widget.Spread(widget.Pointer(t, selected)+strings.Repeat("  ", b.depth)+mark+" "+label, right, width)
}

// bar is a row with the progress, and a styled note at its right end.
func bar(t theme.Theme, done, total int, note string, width int) string {
	count := fmt.Sprintf(" %d/%d ", done, total)
	length := max(min(width-len(count)-ansi.StringWidth(note)-1, 30), 4)
	full := length * done / max(total, 1)
	return widget.Spread(t.Good.Render(strings.Repeat("█", full))+t.Border.Render(strings.Repeat("░", length-full))+t.Strong.Render(count), note, width)
}

func rule(t theme.Theme, title string, width int) string {
	return t.Border.Render("── ") + t.Muted.Render(title) + t.Border.Render(" "+strings.Repeat("─", max(width-len(title)-4, 0)))
}
