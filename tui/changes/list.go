package changes

import (
	"fmt"
	"path"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"ultraplan/plan/comment"
	"ultraplan/plan/diff"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
	"ultraplan/tui/widget"
)

// letters are git's.
var letters = map[checkpoint.Action]string{
	checkpoint.Create: "A", checkpoint.Modify: "M", checkpoint.Delete: "D", checkpoint.Rename: "R",
}

func (content Content) seen(f work.File) bool { return content.Seen[f.Path] == f.New.ID.String() }

// listRows draws the part of the file list that fits, in rows of exactly width.
func (p *Pane) listRows(width, height int) (rows []string) {
	for i, end := p.list.Window(len(p.loaded.Files), height); i < end && height > 0; i++ {
		rows = append(rows, p.listRow(p.loaded.Files[i], i == p.list.Index, width))
	}
	return rows
}

func (p *Pane) listRow(f work.File, current bool, width int) string {
	t := p.Area.Theme
	mark, style := " ", t.Code.UnsetForeground()
	switch {
	case p.content.seen(f):
		mark, style = t.Good.Render("✓"), t.Muted
	case f.Owner == work.Unsure:
		mark, style = t.Warn.Render("?"), t.Warn
	case f.Owner == work.User:
		style = t.Muted
	case !f.Planned:
		mark, style = t.Warn.Render("!"), t.Warn
	}
	if current {
		style = style.Inherit(t.Selected)
	}
	right := p.facts(f)
	left := widget.Pointer(t, current) + mark + " " + t.Muted.Render(letters[f.Action()]) + " "
	room := width - ansi.StringWidth(left) - ansi.StringWidth(right) - 1
	return widget.Spread(left+style.Render(shortPath(f.Path, room)), right, width)
}

// facts are a file's unsent comments, its standing and its counts.
func (p *Pane) facts(f work.File) string {
	t := p.Area.Theme
	facts := p.counts(f.File.File)
	if words := standing(f); words != "" {
		facts = t.Muted.Render(words) + " " + facts
	}
	if n := p.unsentOn(f.Path); n > 0 {
		facts = t.Accent.Render(fmt.Sprint("»", n)) + " " + facts
	}
	return facts
}

// standing says whose a file's change is and whether a commit takes it. It is "" for the run's that goes in.
func standing(f work.File) string {
	whose := map[work.Owner]string{work.Unsure: "unsure, ", work.User: "yours, "}[f.Owner]
	switch {
	case !f.In && f.Ignored && f.Owner == work.Run:
		return "ignored, out"
	case !f.In:
		return whose + "out"
	case whose != "":
		return whose + "in"
	}
	return ""
}

func (p *Pane) unsentOn(path string) (count int) {
	for _, c := range comment.Unsent(p.content.Comments) {
		if c.Path == path {
			count++
		}
	}
	return count
}

func (p *Pane) counts(l *diff.File) string {
	t := p.Area.Theme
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
func (p *Pane) label(f work.File) string {
	label := letters[f.Action()] + " " + f.Path + "  " + ansi.Strip(p.counts(f.File.File))
	if words := standing(f); words != "" {
		label += "  " + words
	} else if !f.Planned {
		label += "  unplanned"
	}
	if p.content.seen(f) {
		label += "  seen"
	}
	return label
}
