package planpane

import (
	"fmt"
	"slices"
	"strings"

	"ultraplan/plan"
	"ultraplan/plan/comment"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/frame"
	"ultraplan/tui/widget"
)

// Title gives the name, the revision and the length.
func (p *Pane) Title() string {
	pg := p.page
	switch {
	case p.code != nil:
		return p.code.title()
	case pg.revision() == 0:
		return p.options.name()
	}
	length := fmt.Sprintf("%d/%d lines", pg.nonBlank, plan.MaxLines)
	if p.content.AnyLength {
		length = text.Count(pg.nonBlank, "line")
	}
	title := fmt.Sprintf("%s · rev %d · %s", p.options.name(), pg.revision(), length)
	if pg.raw {
		title += " · source"
	}
	return title
}

// Status says what the pane waits for. It does not depend on the cursor, so that
// moving redraws little.
func (p *Pane) Status() frame.Status { return p.Comments.Status() }

// View draws only the items in the window.
func (p *Pane) View() string {
	rows := p.banner()
	body, lastWhole := p.front().Visible()
	if len(p.front().doc) == 0 {
		body = widget.Wrap(p.Area.Theme.Muted.Render(p.whyEmpty()), p.Area.Width)
	}
	padded := make([]string, p.bodyHeight())
	copy(padded, body)
	return strings.Join(slices.Concat(rows, padded, p.Foot(p.tally, p.front().linesAfter(lastWhole))), "\n")
}

func (p *Pane) bodyHeight() int {
	return max(p.Area.Height-len(p.banner())-p.FootHeight(), 1)
}

func (p *Pane) whyEmpty() string {
	switch {
	case p.code != nil:
		return "This file is empty."
	case p.page.base != 0:
		return "No line differs."
	case p.preparing && p.page.revision() == 0:
		return ""
	case p.page.revision() == 0:
		return "There is no plan yet. It will appear here as it is written."
	}
	return "The plan is empty."
}

// banner is the rows above the text: what it is, if it is not simply the plan.
func (p *Pane) banner() (rows []string) {
	t := p.Area.Theme
	switch {
	case p.code != nil:
		rows = p.code.banner(t, p.Area.Width)
	case p.content.Problem != "":
		rows = widget.Brief(t.Bad.Render("✗ "), t.Bad, p.content.Problem, p.Area.Width)
	}
	if about := p.content.aboutLens(p.page); about != "" && p.code == nil {
		rows = append(rows, widget.Brief("", t.Warn, about, p.Area.Width)...)
	}
	if len(rows) > 0 {
		rows = append(rows[:min(len(rows), max(p.Area.Height/3, 1))], t.Border.Render(strings.Repeat("─", max(p.Area.Width, 0))))
	}
	return rows
}

// tally counts what needs the reviewer, while the present plan is on show.
func (p *Pane) tally(room int) string {
	if p.code != nil || p.page.past != 0 {
		return ""
	}
	return p.annotator().tally(len(comment.Unsent(p.content.Comments)), p.Area.Focused, room)
}
