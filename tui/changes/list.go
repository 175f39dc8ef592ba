package changes

import (
	"fmt"
	"path"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"ultraplan/agent/execute"
	"ultraplan/plan/comment"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/widget"
)

// letters are git's.
var letters = map[checkpoint.Action]string{
	checkpoint.Create: "A", checkpoint.Modify: "M", checkpoint.Delete: "D", checkpoint.Rename: "R",
}

func (p *Pane) seen(f execute.ChangedFile) bool { return p.content.Seen[f.Path] == f.New.ID.String() }

// listRows draws the part of the file list that fits, in rows of exactly width.
func (p *Pane) listRows(width, height int) (rows []string) {
	for i, end := p.list.Window(len(p.loaded.Files), height); i < end; i++ {
		rows = append(rows, p.listRow(p.loaded.Files[i], i == p.list.Index, width))
	}
	return rows
}

func (p *Pane) listRow(f execute.ChangedFile, current bool, width int) string {
	t := p.area.Theme
	mark, style := " ", t.Code.UnsetForeground()
	switch {
	case p.seen(f):
		mark, style = t.Good.Render("✓"), t.Muted
	case !f.Planned:
		mark, style = t.Warn.Render("!"), t.Warn
	}
	if current {
		style = style.Inherit(t.Selected)
	}
	right := p.counts(f.Lines)
	if n := p.unsentOn(f.Path); n > 0 {
		right = t.Accent.Render(fmt.Sprint("»", n)) + " " + right
	}
	left := widget.Pointer(t, current) + mark + " " + t.Muted.Render(letters[f.Action()]) + " "
	room := width - ansi.StringWidth(left) - ansi.StringWidth(right) - 1
	return widget.Spread(left+style.Render(shortPath(f.Path, room)), right, width)
}

func (p *Pane) unsentOn(path string) (count int) {
	for _, c := range comment.Unsent(p.content.Comments) {
		if c.Path == path {
			count++
		}
	}
	return count
}

func (p *Pane) counts(l *checkpoint.Lines) string {
	t := p.area.Theme
	if l.Binary {
		return t.Muted.Render("binary")
	}
	var parts []string
	if l.Added > 0 {
		parts = append(parts, t.Added.Render(fmt.Sprint("+", l.Added)))
	}
	if l.Removed > 0 {
		parts = append(parts, t.Removed.Render(fmt.Sprint("-", l.Removed)))
	}
	return strings.Join(parts, " ")
}

// shortPath fits a path in width by dropping its start, since the name tells most.
func shortPath(name string, width int) string {
	name = text.Line(name)
	over := ansi.StringWidth(name) - width
	if base := path.Base(name); over > 0 && ansi.StringWidth(base) >= width {
		return ansi.Truncate(base, max(width, 1), "…")
	}
	if over > 0 {
		return ansi.TruncateLeft(name, over+1, "…")
	}
	return name
}

// label is a file as the menu of files has it.
func (p *Pane) label(f execute.ChangedFile) string {
	label := letters[f.Action()] + " " + f.Path + "  " + ansi.Strip(p.counts(f.Lines))
	if !f.Planned {
		label += "  unplanned"
	}
	if p.seen(f) {
		label += "  seen"
	}
	return label
}
