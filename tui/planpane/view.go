package planpane

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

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
	if pg.raw && pg.base == 0 {
		title += " · source"
	}
	return title
}

// Status says what the pane waits for. It does not depend on the cursor, so that
// moving redraws little.
func (p *Pane) Status() frame.Status { return p.comments.Status() }

// View draws only the items in the window.
func (p *Pane) View() string {
	rows := p.banner()
	body, lastWhole := p.front().Visible()
	if len(p.front().doc) == 0 {
		body = widget.Wrap(p.area.Theme.Muted.Render(p.whyEmpty()), p.area.Width)
	}
	padded := make([]string, p.bodyHeight())
	copy(padded, body)
	return strings.Join(slices.Concat(rows, padded, p.foot(lastWhole)), "\n")
}

func (p *Pane) bodyHeight() int {
	foot := 1
	if p.comments.Open != nil {
		foot = len(p.comments.FieldRows(p.area))
	}
	return max(p.area.Height-len(p.banner())-foot, 1)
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
	t := p.area.Theme
	switch {
	case p.code != nil:
		rows = p.code.banner(t, p.area.Width)
	case p.content.Problem != "":
		rows = widget.Brief(t.Bad.Render("✗ "), t.Bad, p.content.Problem, p.area.Width)
	}
	if about := p.content.aboutLens(p.page); about != "" && p.code == nil {
		rows = append(rows, widget.Brief("", t.Warn, about, p.area.Width)...)
	}
	if len(rows) > 0 {
		rows = append(rows[:min(len(rows), max(p.area.Height/3, 1))], t.Border.Render(strings.Repeat("─", max(p.area.Width, 0))))
	}
	return rows
}

// foot is the rows below the text: a field, or the tally.
func (p *Pane) foot(lastWhole int) []string {
	t, front := p.area.Theme, p.front()
	switch {
	case p.comments.Open != nil:
		return p.comments.FieldRows(p.area)
	case p.search.Typing():
		return []string{p.search.Row(t, p.area.Width)}
	}
	more := ""
	if n := len(front.doc); lastWhole < n-1 {
		more = t.Muted.Render(fmt.Sprintf("↓ %d more", front.doc[n-1].Last-front.line(lastWhole+1)+1))
	}
	tally := ""
	if p.code == nil && p.page.past == 0 {
		unsent := len(comment.Unsent(p.content.Comments))
		tally = p.annotator().tally(unsent, p.area.Focused, p.area.Width-ansi.StringWidth(more)-1)
	}
	return []string{widget.Spread(tally, more, p.area.Width)}
}
