// Package comments is commenting on lines, as the plan pane and the Changes pane
// both offer it: the keys, the field, the draft and the notes under a line.
package comments

import (
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"ultraplan/plan/comment"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/frame"
	"ultraplan/tui/theme"
	"ultraplan/tui/widget"
)

// Store keeps comments. Its methods are commands.
type Store interface {
	// SaveComment adds a comment, or replaces the one with its ID.
	SaveComment(c comment.Comment) error
	DeleteComment(id string) error
}

// Editor writes, changes and deletes the comments of one pane.
type Editor struct {
	Host  *frame.Host
	Store Store
	Draft frame.Draft // of the comment that is being typed
	// List points to the pane's comments. The editor replaces the slice when one is
	// saved or deleted, and then calls Changed.
	List    *[]comment.Comment
	Changed func()
	// Settle is called after whatever may have moved the cursor.
	Settle func()

	// Open is the comment that is being typed, or nil. It belongs to the text on
	// which it was begun, whatever is saved meanwhile.
	Open *comment.Placed

	sending bool
	field   *frame.Field
	closed  comment.Placed // the last that was closed, for keys that come before it is located
}

// Compose opens the field on a comment.
func (e *Editor) Compose(c comment.Placed) {
	e.Open, e.field = &c, e.Host.NewField("A question, or what should change here", c.Body, e.typed)
	e.field.ForAgent = e.Host.Attach != nil
}

// Reopen opens the comment that an earlier run left half typed, and reports whether there is one.
func (e *Editor) Reopen() bool {
	draft, err := comment.FromDraft(e.Host.DraftText(e.Draft))
	if e.Host.Fail(err) || draft.Body == "" {
		return false
	}
	e.Compose(comment.Placed{Comment: draft, First: draft.Start, Last: draft.End})
	return true
}

func (e *Editor) typed() {
	if e.Open != nil {
		e.Open.Body, e.Open.Sent = e.field.Value(), false
		e.Host.SaveDraft(e.Draft, e.Open.Draft())
	}
}

// close keeps what was typed.
func (e *Editor) close() {
	typed, c := *e.Open, e.Open.Comment
	if !c.Sent {
		whole, err := e.Host.Unfold(e.field.Value())
		if e.Host.Fail(err) {
			return
		}
		c.Body = whole
	}
	c.Body = strings.TrimRight(c.Body, " \t\n")
	e.Open, e.closed = nil, typed
	known := slices.ContainsFunc(*e.List, func(other comment.Comment) bool { return other.ID == c.ID })
	if c.Body != "" && !slices.Contains(*e.List, c) {
		e.save(c, typed)
		return
	}
	e.Host.SaveDraft(e.Draft, "")
	if c.Body == "" && known {
		e.delete(c.ID)
	}
}

// save shows a comment at once. If it cannot be saved, the field opens again on what was typed.
func (e *Editor) save(c comment.Comment, typed comment.Placed) {
	store := e.Store
	save := e.Host.Attaching(typed.Body, func() error { return store.SaveComment(c) })
	e.Host.Submit(e.Draft, save, func(err error) {
		if err != nil && e.Open == nil {
			e.Compose(typed)
		}
	})
	*e.List = state.WithComment(*e.List, c)
	e.Changed()
}

func (e *Editor) delete(id string) {
	store := e.Store
	e.Host.CommandSaying(func() error { return store.DeleteComment(id) }, "the comment is deleted")
	*e.List = state.WithoutComment(*e.List, id)
	e.Changed()
}

// Placed are the comments as they are now, in the order of their files and lines,
// given where they were last located. One may have been saved or deleted since.
func (e *Editor) Placed(located []comment.Placed) (all []comment.Placed) {
	for _, c := range *e.List {
		placed := comment.Placed{First: c.Start, Last: c.End}
		if i := slices.IndexFunc(located, func(on comment.Placed) bool { return on.ID == c.ID }); i >= 0 {
			placed = located[i]
		} else if e.closed.ID == c.ID {
			placed = e.closed
		}
		placed.Comment = c
		all = append(all, placed)
	}
	slices.SortStableFunc(all, comment.ByPlace)
	return all
}

// fieldRows draws the open field under its title.
func (e *Editor) fieldRows(area frame.Area) []string {
	t := area.Theme
	title := t.Accent.Render("» Comment on " + strings.ToLower(e.Open.Lines()) + " ")
	rule := t.Border.Render(strings.Repeat("─", max(area.Width-lipgloss.Width(title), 0)))
	return append([]string{title + rule}, e.field.Rows(t, area.Width, max(area.Height/3, 1))...)
}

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
