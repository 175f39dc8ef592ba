// Package comments is commenting on lines, as the plan pane and the Changes pane
// both offer it: the keys, the field, the draft and the notes under a line.
package comments

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"ultraplan/plan/comment"
	"ultraplan/plan/state"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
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
	Changed func() tea.Cmd
	// Settle is called after a choice from a menu, which may have moved the cursor.
	Settle func() tea.Cmd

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

// TypingActions are the keys that work while the field is open.
func (e *Editor) TypingActions() []keys.Action {
	return e.field.Actions(keys.SaveComment.Do(e.close))
}

// Type takes a key or a paste for the open field.
func (e *Editor) Type(msg tea.Msg) { e.field.Update(msg) }

func (e *Editor) typed() {
	if e.Open != nil {
		e.Open.Body, e.Open.Sent = e.field.Value(), false
		e.Host.SaveDraft(e.Draft, e.Open.Draft())
	}
}

// close keeps what was typed.
func (e *Editor) close() tea.Cmd {
	typed, c := *e.Open, e.Open.Comment
	if !c.Sent {
		whole, err := e.Host.Unfold(e.field.Value())
		if e.Host.Fail(err) {
			return nil
		}
		c.Body = whole
	}
	c.Body = strings.TrimRight(c.Body, " \t\n")
	e.Open, e.closed = nil, typed
	known := slices.ContainsFunc(*e.List, func(other comment.Comment) bool { return other.ID == c.ID })
	if c.Body != "" && !slices.Contains(*e.List, c) {
		return e.save(c, typed)
	}
	e.Host.SaveDraft(e.Draft, "")
	if c.Body == "" && known {
		return e.delete(c.ID)
	}
	return nil
}

// save shows a comment at once. If it cannot be saved, the field opens again on what was typed.
func (e *Editor) save(c comment.Comment, typed comment.Placed) tea.Cmd {
	store := e.Store
	save := e.Host.Attaching(typed.Body, func() error { return store.SaveComment(c) })
	e.Host.Submit(e.Draft, save, func(err error) tea.Cmd {
		if err != nil && e.Open == nil {
			e.Compose(typed)
		}
		return nil
	})
	*e.List = state.WithComment(*e.List, c)
	return e.Changed()
}

func (e *Editor) delete(id string) tea.Cmd {
	store := e.Store
	e.Host.CommandSaying(func() error { return store.DeleteComment(id) }, "the comment is deleted")
	*e.List = state.WithoutComment(*e.List, id)
	return e.Changed()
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

// FieldRows draws the open field under its title.
func (e *Editor) FieldRows(area frame.Area) []string {
	t := area.Theme
	title := t.Accent.Render("» Comment on " + strings.ToLower(e.Open.Lines()) + " ")
	rule := t.Border.Render(strings.Repeat("─", max(area.Width-lipgloss.Width(title), 0)))
	return append([]string{title + rule}, e.field.Rows(t, area.Width, max(area.Height/3, 1))...)
}
