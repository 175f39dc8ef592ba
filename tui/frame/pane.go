// Package frame stands around every screen. It owns the terminal, sends
// each key to an action of the key table, and draws the status row, the footer,
// the list of actions and dialogs.
//
// A key goes to the open dialog, else to the first matching action of the
// screen, else to the screen's Update if it is typing. A paste and the wheel go
// to the dialog or to Update.
package frame

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"ultraplan/plan/sys/text"
	"ultraplan/tui/keys"
	"ultraplan/tui/theme"
	"ultraplan/tui/widget"
)

// Area is the room that a pane has, inside its frame.
type Area struct {
	Theme         theme.Theme
	Width, Height int
	Focused       bool
}

// Status says what is happening, or what is waited for.
type Status struct {
	Text      string // plain; the frame makes it safe
	Busy      bool   // shows a spinner, and redraws at each widget.Beat
	NeedsUser bool   // rings the bell as it turns true, and shows in the window title
	Brief     bool   // with Busy: it is over in a moment, so no notification follows it
	Ended     bool   // with NeedsUser: the work is over, and waits for nothing
	Task      string // what a notification is about
}

// Pane is a part of a screen: a plain struct whose state changes only in these
// methods and in its actions. Slow work goes to the Host.
type Pane interface {
	Init()
	// Layout is called before the first View and whenever the area changes.
	Layout(area Area)
	// Update gets pastes while the pane has the focus, unbound keys while it is typing too,
	// and the wheel when it is over the pane.
	Update(msg tea.Msg)
	// Actions are the keys that work now.
	Actions() []keys.Action
	// Typing reports that a text field has the focus. The frame's and the
	// workbench's letter keys are then off, and the pane must list none itself.
	Typing() bool
	Status() Status
	// Title is plain text for the frame.
	Title() string
	// View draws the content. Rows that are too long or too many are cut.
	View() string
}

// Screen fills the terminal above the status row, frames included. Its Title is the window's.
type Screen interface {
	Pane
	// Badge is a short styled note for the right end of the footer.
	Badge() string
	// Refresh is called after every key and message, to catch up with what they changed.
	Refresh()
}

// Base is embedded by a pane or a screen, which then declares only the methods in which it does something.
type Base struct{ Area Area }

// Init does nothing.
func (*Base) Init() {}

// Layout keeps the area.
func (b *Base) Layout(area Area) { b.Area = area }

// Typing is false.
func (*Base) Typing() bool { return false }

// Badge is empty.
func (*Base) Badge() string { return "" }

// Refresh does nothing.
func (*Base) Refresh() {}

// Around draws a pane in its box, given the area inside it.
func Around(pane Pane, area Area) []string {
	return widget.Box(area.Theme, text.Line(pane.Title()), pane.View(),
		area.Width+widget.BoxWidth, area.Height+widget.BoxHeight, area.Focused)
}

// Alone makes a screen of one pane, under a header such as "view" and a subject such as a file name.
func Alone(command, subject string, pane Screen) Screen {
	return &alone{Screen: pane, command: command, subject: text.Line(subject)}
}

type alone struct {
	Screen
	command, subject string
	inner            Area
}

func (a *alone) Title() string { return a.command + " " + a.subject }

func (a *alone) Layout(area Area) {
	a.inner = Area{Theme: area.Theme, Width: area.Width - widget.BoxWidth, Height: area.Height - widget.BoxHeight - 1, Focused: true}
	a.Screen.Layout(a.inner)
}

func (a *alone) View() string {
	header := " " + a.inner.Theme.Accent.Render("ultraplan "+a.command) + "  " + a.subject
	return widget.Fit(header, a.inner.Width+widget.BoxWidth) + "\n" + strings.Join(Around(a.Screen, a.inner), "\n")
}
