package comments

import (
	"fmt"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
	"ultraplan/tui/widget"
)

// Reader is embedded by a pane whose lines can be searched, selected and commented on.
type Reader struct {
	frame.Base
	Comments Editor
	Search   widget.Search
}

// Typing reports whether a comment or a query is being typed.
func (r *Reader) Typing() bool { return r.Comments.Open != nil || r.Search.Typing() }

// Update takes the wheel, and what is typed or pasted into a field.
func (r *Reader) Update(msg tea.Msg) {
	switch _, isWheel := msg.(tea.MouseWheelMsg); {
	case isWheel:
		r.Search.In().Scroll(widget.Wheel(msg))
	case r.Comments.Open != nil:
		r.Comments.field.Update(msg)
	case r.Search.Typing():
		r.Search.Type(msg)
	}
	r.Comments.Settle()
}

// Keys are the actions of the open field, or else the pane's own. Each ends by settling the pane.
func (r *Reader) Keys(own func() []keys.Action) (actions []keys.Action) {
	switch {
	case r.Comments.Open != nil:
		actions = r.Comments.field.Actions(keys.Submit.On("enter", "ctrl+s", "esc").Do(r.Comments.close).As("save"))
	case r.Search.Typing():
		actions = r.Search.TypingActions()
	default:
		actions = append(r.Search.MatchActions(), own()...)
	}
	return keys.Around(actions, func(run func()) {
		run()
		r.Comments.Settle()
	})
}

// Back ends the selection, or else the search. With neither it gives the action of the next level, which may be none.
func (r *Reader) Back(next ...keys.Action) []keys.Action {
	switch pager := r.Search.In(); {
	case pager.Selecting:
		return []keys.Action{keys.Back.Do(pager.ToggleSelection).As("unselect")}
	case r.Search.Query != "":
		return []keys.Action{keys.Back.Do(r.Search.Clear).As("end search")}
	}
	return next
}

// FootHeight counts the rows of Foot.
func (r *Reader) FootHeight() int {
	if r.Comments.Open != nil {
		return len(r.Comments.fieldRows(r.Area))
	}
	return 1
}

// Foot is the rows below the lines: the open field, or else a tally in the room that is left by the count of the lines below.
func (r *Reader) Foot(tally func(room int) string, below int) []string {
	switch {
	case r.Comments.Open != nil:
		return r.Comments.fieldRows(r.Area)
	case r.Search.Typing():
		return []string{r.Search.Row(r.Area.Theme, r.Area.Width)}
	}
	more := ""
	if below > 0 {
		more = r.Area.Theme.Muted.Render(fmt.Sprintf("↓ %d more", below))
	}
	return []string{widget.Spread(tally(r.Area.Width-ansi.StringWidth(more)-1), more, r.Area.Width)}
}
