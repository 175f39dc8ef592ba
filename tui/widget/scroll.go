package widget

import (
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"ultraplan/tui/keys"
	"ultraplan/tui/theme"
)

const far = 1 << 30

// Moves are the usual keys for moving, given a function that moves by some rows.
// It must clamp: top and bottom are very long moves.
func Moves(height int, move func(by int)) []keys.Action {
	by := func(b keys.Binding, rows int) keys.Action { return b.Do(func() { move(rows) }).Hidden() }
	page := max(height/2, 1)
	return []keys.Action{
		by(keys.Down, 1), by(keys.Up, -1), by(keys.PageDown, page), by(keys.PageUp, -page),
		by(keys.Top, -far), by(keys.Bottom, far),
	}
}

// MovesBesideAField are the moves by arrow and page key, which a text field can spare.
func MovesBesideAField(height int, move func(by int)) []keys.Action {
	moves := Moves(height, move)[:4]
	for i, each := range moves {
		moves[i].Keys = each.Keys[1:]
	}
	return moves
}

// IsMove reports whether an action is one of Moves.
func IsMove(a keys.Action) bool {
	return slices.ContainsFunc(Moves(0, nil), func(move keys.Action) bool { return move.Help == a.Help })
}

// Wheel is the rows by which a message scrolls, or 0.
func Wheel(msg tea.Msg) int {
	if wheel, ok := msg.(tea.MouseWheelMsg); ok {
		switch wheel.Button {
		case tea.MouseWheelDown:
			return 3
		case tea.MouseWheelUp:
			return -3
		}
	}
	return 0
}

// Cursor is the selected row of a list.
type Cursor struct {
	Index int
	top   int
}

// Move moves within a list of count rows. Moving by 0 clamps.
func (c *Cursor) Move(by, count int) { c.Index = max(min(c.Index+by, count-1), 0) }

// Window is the range of rows to draw so that the selected one shows.
func (c *Cursor) Window(count, height int) (from, to int) {
	c.Move(0, count)
	height = max(height, 1)
	c.top = max(min(c.top, c.Index, count-height), c.Index-height+1, 0)
	return c.top, min(c.top+height, count)
}

// Scroll is a position in rows of text that have no cursor.
type Scroll struct {
	// Tail keeps the view at the end as the text grows, until the user scrolls up.
	Tail bool

	top, last int
	seen      int // how many rows have been reached
	held      bool
}

// Move scrolls by some rows.
func (s *Scroll) Move(by int) {
	s.top = max(min(s.top+by, s.last), 0)
	s.held = s.top < s.last
}

// Reveal scrolls as little as possible so that the rows from first to last show.
func (s *Scroll) Reveal(first, last, height int) {
	s.top = max(min(max(s.top, last-height+2), first), 0)
	s.held = true
}

// View returns the rows that show. The last says how many more follow, if any do.
func (s *Scroll) View(t theme.Theme, rows []string, height int) []string {
	height = max(height, 1)
	s.last = max(len(rows)-height, 0)
	following := s.Tail && !s.held
	if following || s.top > s.last {
		s.top = s.last
	}
	shown := slices.Clone(rows[s.top:min(s.top+height, len(rows))])
	end := s.top + len(shown)
	if below := s.last - s.top; below > 0 && height > 2 {
		shown[height-1] = t.Muted.Render(fmt.Sprintf("↓ %d more rows", below+1))
		end--
	}
	s.seen = max(s.seen, end)
	return shown
}

// HasShown reports whether a view has reached that many rows.
func (s *Scroll) HasShown(rows int) bool { return s.seen >= rows }
