package changes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"ultraplan/plan/comment"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
	"ultraplan/tui/widget"
)

const (
	// From columnsFrom columns on, a diff is drawn side by side.
	columnsFrom = 160
	// From listFrom rows on, the files are listed above the diff.
	listFrom   = 24
	headerRows = 2
)

func (p *Pane) listHeight() int {
	if p.Area.Height < listFrom {
		return 0
	}
	return min(len(p.loaded.Files), p.Area.Height/5)
}

func (p *Pane) twoColumns() bool { return (p.Area.Width >= columnsFrom) != p.otherColumns }

func (p *Pane) headerHeight() int { return headerRows + len(p.caveatRows()) }

func (p *Pane) bodyHeight() int {
	return max(p.Area.Height-p.listHeight()-p.headerHeight()-p.FootHeight(), 1)
}

// Title gives the scope and the size of the change.
func (p *Pane) Title() string {
	l, title := p.loaded, "Changes"
	if l.scope.Since {
		title += " since your follow-up"
	}
	if at := slices.IndexFunc(p.content.Steps, func(s Step) bool { return s.Number == l.scope.Step }); at >= 0 {
		title += " of " + strings.ToLower(p.content.Steps[at].Name)
	}
	if l.own > 0 {
		title += fmt.Sprintf(" · %s +%d -%d", text.Count(l.own, "file"), l.added, l.removed)
	}
	if p.content.Headline != "" {
		title += " · " + p.content.Headline
	}
	return title
}

// Status says what the pane waits for.
func (p *Pane) Status() frame.Status {
	switch status := p.Comments.Status(); {
	case status.Text != "":
		return status
	case p.loading && (!p.loaded.done || p.wanted != p.loaded.scope):
		return frame.Status{Text: "Comparing the files", Busy: true}
	}
	return p.content.Status
}

// View draws only the rows on the screen.
func (p *Pane) View() string {
	t := p.Area.Theme
	rows := make([]string, p.listHeight()+p.headerHeight()+p.bodyHeight())
	lastWhole := 0
	if p.page == nil {
		copy(rows, widget.Wrap(p.whyEmpty(), p.Area.Width))
		return strings.Join(append(rows, p.Foot(p.tally, 0)...), "\n")
	}
	var body []string
	if p.page.count() == 0 {
		body = widget.Hang(" ", t.Muted.Render(p.page.whyNoLines()), p.Area.Width)
		body = append(body, p.Comments.Notes(t, p.page.comments, true, p.Area.Width)...)
	} else {
		body, lastWhole = p.pager.Visible()
	}
	copy(rows, slices.Concat(p.listRows(p.Area.Width, p.listHeight()), p.header(), body))
	return strings.Join(append(rows, p.Foot(p.tally, p.page.count()-1-lastWhole)...), "\n")
}

func (p *Pane) whyEmpty() string {
	t, l := p.Area.Theme, p.loaded
	switch {
	case l.problem != nil:
		return t.Bad.Render("✗ " + text.Safe(l.problem.Error()))
	case !l.done:
		return ""
	case l.scope.Since:
		return t.Muted.Render("No file has changed since your follow-up. " + keys.Diff.Key() + " shows the whole change.")
	case l.scope.Step != 0:
		return t.Muted.Render("This step changed no file. " + keys.History.Key() + " shows another.")
	}
	return t.Muted.Render("No file has been changed yet. What the steps change will appear here.")
}

func (p *page) whyNoLines() string {
	switch {
	case p.isSecret():
		return "This file is named like a secret, so its lines are not shown."
	case p.Old.ID == p.New.ID:
		return "Its content is unchanged."
	case p.Old.Unheld || p.New.Unheld:
		return "It is too large to copy, or cannot be read."
	case p.Binary && p.Action() == checkpoint.Create:
		return "A binary file of " + text.Count(p.NewSize, "byte") + "."
	case p.Binary && p.Action() == checkpoint.Delete:
		return "It was a binary file of " + text.Count(p.OldSize, "byte") + "."
	case p.Binary:
		return fmt.Sprintf("A binary file. It had %s, and now has %d.", text.Count(p.OldSize, "byte"), p.NewSize)
	}
	return "An empty file."
}

// about is what happened to the file, apart from its lines.
func (p *page) about() (facts []string) {
	switch p.Action() {
	case checkpoint.Create:
		facts = append(facts, "new")
	case checkpoint.Delete:
		facts = append(facts, "deleted")
	case checkpoint.Rename:
		facts = append(facts, "was "+text.Line(p.OldPath))
	}
	switch {
	case p.New.IsLink():
		facts = append(facts, "a link")
	case p.Old.IsLink():
		facts = append(facts, "was a link")
	case p.Old.Exists() && p.New.Exists() && p.Old.Mode != p.New.Mode:
		facts = append(facts, fmt.Sprintf("mode %03o → %03o", p.Old.Mode, p.New.Mode))
	case !p.Old.Exists() && p.New.Mode&0o100 != 0:
		facts = append(facts, "executable")
	}
	return facts
}

// header names the file, and the part of the plan that asked for it.
func (p *Pane) header() []string {
	t := p.Area.Theme
	pg := p.page
	width := p.Area.Width
	place := t.Muted.Render(fmt.Sprintf(" %d of %d", p.list.Index+1, len(p.loaded.Files)))
	if p.listHeight() == 0 {
		place = " " + p.facts(pg.File) + " " + place
	}
	room := width - ansi.StringWidth(place)
	name := t.Border.Render("─ ") + t.Strong.Render(shortPath(pg.Path, room-4)) + " "
	if facts := pg.about(); len(facts) > 0 {
		name += t.Muted.Render("("+strings.Join(facts, ", ")+")") + " "
	}
	name += t.Border.Render(strings.Repeat("─", max(room-ansi.StringWidth(name), 0)))
	why := t.Warn.Render("! Not in the plan")
	switch {
	case pg.Owner == work.Unsure:
		why = t.Warn.Render("? Changed during a command: by it, or by you")
	case pg.Owner == work.User:
		why = t.Muted.Render("You changed this since the run began")
	case pg.Ignored && !pg.In:
		why = t.Warn.Render("! git ignores this file, so no commit takes it unasked")
	case pg.Planned:
		why = t.Muted.Render(fmt.Sprintf("Plan, line %d: %s", pg.PlanLine, text.Line(text.Clip(pg.Asked, 400))))
	}
	rows := []string{widget.Fit(name, room) + place, widget.Spread("  "+why, t.Muted.Render(text.Clip(pg.Authors(), width/3)), width)}
	return append(rows, p.caveatRows()...)
}

// tally counts what needs the reader.
func (p *Pane) tally(int) string {
	t, l := p.Area.Theme, p.loaded
	var parts []string
	add := func(n int, mark, words string) {
		if n > 0 {
			parts = append(parts, mark+" "+t.Muted.Render(words))
		}
	}
	seen := 0
	for path, content := range p.content.Seen {
		if at, found := l.byPath[path]; found && l.Files[at].New.ID.String() == content {
			seen++
		}
	}
	unsent := len(comment.Unsent(p.content.Comments))
	add(unsent, t.Accent.Render("»"), fmt.Sprintf("%d unsent (%s)", unsent, keys.SendComments.Key()))
	if tally := p.content.tallyOf(l.scope.Step); tally != "" {
		parts = append(parts, t.Muted.Render(tally))
	}
	caveats := len(p.content.Caveats)
	add(caveats, t.Warn.Render("!"), fmt.Sprintf("%s (%s)", text.Count(caveats, "caveat"), keys.Warning.Key()))
	add(seen, t.Good.Render("✓"), fmt.Sprintf("%d of %d seen", seen, len(l.Files)))
	add(l.unplanned, t.Warn.Render("!"), fmt.Sprintf("%d unplanned", l.unplanned))
	unsure := len(slices.DeleteFunc(slices.Clone(l.Files), func(f work.File) bool { return f.Owner != work.Unsure || f.In }))
	add(unsure, t.Warn.Render("?"), fmt.Sprintf("%d unsure (%s)", unsure, keys.TakeIn.Key()))
	yours := len(slices.DeleteFunc(slices.Clone(l.Files), func(f work.File) bool { return f.Owner != work.User || f.In }))
	add(yours, t.Muted.Render("·"), fmt.Sprintf("%d of yours left out", yours))
	if n := len(l.Untouched); n > 0 {
		add(n, t.Warn.Render("○"), "planned but untouched: "+text.Line(text.List(l.Untouched, 1)))
	}
	return strings.Join(parts, "  ")
}
