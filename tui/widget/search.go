package widget

import (
	"fmt"

	tea "charm.land/bubbletea/v2"

	"ultraplan/plan/sys/text"
	"ultraplan/tui/keys"
	"ultraplan/tui/theme"
)

// Search finds the items of a pager that hold a query.
type Search struct {
	In    func() *Pager
	Holds func(item int, query string) bool
	Say   func(message string)

	Query string // whose matches are marked
	field *Field // while the query is being typed
	from  int    // the item on which typing began
}

// Typing reports whether the query's field has the focus.
func (s *Search) Typing() bool { return s.field != nil }

// Clear ends the search.
func (s *Search) Clear() { s.Query, s.field = "", nil }

// Start opens the field for a new query.
func (s *Search) Start() {
	s.Query, s.field = "", NewField("search", "")
	s.from = s.In().Cursor
}

// MatchActions go from match to match. While there is a query, they come before a pane's other uses of these keys.
func (s *Search) MatchActions() []keys.Action {
	if s.Query == "" {
		return nil
	}
	return []keys.Action{
		keys.Next.Do(func() { s.find(s.In().Cursor+1, 1) }).As("next match"),
		keys.Previous.Do(func() { s.find(s.In().Cursor-1, -1) }).As("previous match").Hidden(),
	}
}

// TypingActions are the keys that work while the field is open.
func (s *Search) TypingActions() []keys.Action {
	done := func() {
		s.field = nil
		if s.Query != "" {
			s.find(s.In().Cursor, 1)
		}
	}
	cancel := func() {
		s.In().Jump(s.from)
		s.Clear()
	}
	return []keys.Action{keys.Submit.Do(done).As("find"), keys.Back.Do(cancel)}
}

// Type takes a key or a paste, and goes to the first match.
func (s *Search) Type(msg tea.Msg) {
	if !s.field.Update(msg) {
		return
	}
	s.Query = text.Line(s.field.Value())
	if !s.In().Seek(s.from, 1, s.matches) {
		s.In().Jump(s.from)
	}
}

// Row draws the open field.
func (s *Search) Row(t theme.Theme, width int) string {
	s.field.Layout(t, width-2, 1)
	return t.Accent.Render("/ ") + s.field.Rows()[0]
}

func (s *Search) matches(item int) bool { return s.Holds(item, s.Query) }

func (s *Search) find(from, direction int) {
	in := s.In()
	if !in.Seek(from, direction, s.matches) {
		s.Say(fmt.Sprintf("no match for %q", s.Query))
		return
	}
	nth, total := 0, 0
	for item := range in.Count() {
		if s.matches(item) {
			total++
		}
		if item == in.Cursor {
			nth = total
		}
	}
	s.Say(fmt.Sprintf("match %d of %d", nth, total))
}
