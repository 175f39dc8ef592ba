package comments

import (
	"strings"

	"ultraplan/plan/comment"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/theme"
	"ultraplan/tui/widget"
)

// Notes draws comments as they hang under their lines, but for the one being typed.
func (e *Editor) Notes(t theme.Theme, comments []comment.Placed, receiver bool, width int) (rows []string) {
	for _, c := range comments {
		if e.Open != nil && e.Open.ID == c.ID {
			continue
		}
		style := t.Accent.UnsetBold()
		if c.Sent {
			style = t.Muted
		}
		rows = append(rows, widget.Brief(style.Render("  » "), style, c.Body, width)...)
		if state := stateOf(c, receiver); state != "" {
			rows = append(rows, widget.Brief("    ", t.Muted, state, width)...)
		}
		if c.Reply != "" {
			rows = append(rows, widget.Hang(t.Good.Render("  « "), t.Strong.Render("The lead: ")+text.Line(c.Reply), width)...)
		}
	}
	return rows
}

func (p Page) label(c comment.Placed) string {
	label := c.Lines()
	if c.Path != "" || c.Start == 0 {
		c.Start = c.First
		label = c.Where()
	}
	c.Last = c.First // the label has named the lines already
	if state := stateOf(c, p.Receiver); state != "" {
		label += " (" + state + ")"
	}
	return label + ": " + c.Body
}

// stateOf says where a comment stands, and whether its lines changed since it was made.
func stateOf(c comment.Placed, receiver bool) string {
	var words []string
	if c.Author != "" {
		words = append(words, "from the "+c.Author)
	}
	if c.First == 0 && c.Path != "" && c.Fate != comment.Removed {
		words = append(words, "on "+c.Path)
	}
	if c.First != c.Last {
		words = append(words, strings.ToLower(c.Lines()))
	}
	switch {
	case c.Sent:
		words = append(words, "sent")
	case receiver:
		words = append(words, "unsent")
	}
	onPresentLines := c.Start > 0 && !c.Deleted
	switch {
	case c.Fate == comment.Changed:
		words = append(words, "its lines changed")
	case c.Fate == comment.Removed:
		words = append(words, "its lines are gone: “"+text.Clip(text.Line(c.Quote), 80)+"”")
	case c.Sent && onPresentLines && c.Reply == "":
		words = append(words, "its lines are unchanged")
	}
	return strings.Join(words, " · ")
}
