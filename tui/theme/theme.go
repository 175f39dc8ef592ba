// Package theme names the screen's colours by role. They come from the
// 256-colour palette, since SSH does not announce more.
package theme

import (
	"charm.land/lipgloss/v2"
)

// Theme is passed down to everything that draws. No state may be told by colour alone.
type Theme struct {
	Dark  bool // the terminal's background
	Plain bool // NO_COLOR: weight and reverse video only

	Strong   lipgloss.Style // headings and labels
	Muted    lipgloss.Style // hints, and what is past or off
	Accent   lipgloss.Style // keys, the cursor and the focus
	Code     lipgloss.Style // paths, commands and rules
	Literal  lipgloss.Style // numbers in code
	Good     lipgloss.Style
	Warn     lipgloss.Style
	Bad      lipgloss.Style
	Border   lipgloss.Style
	Selected lipgloss.Style // the row under the cursor, or a match
	Added    lipgloss.Style
	Removed  lipgloss.Style

	// Backgrounds of the lines of a diff, and of their margins and changed words. The palette
	// has no green or red dark enough to keep code legible, so dark lines are grey.
	AddedLine, RemovedLine, AddedWord, RemovedWord lipgloss.Style
}

// New is the theme for a dark or a light background.
func New(dark bool) Theme {
	pick := lipgloss.LightDark(dark)
	ink := func(onLight, onDark string) lipgloss.Style {
		return lipgloss.NewStyle().Foreground(pick(lipgloss.Color(onLight), lipgloss.Color(onDark)))
	}
	paper := func(onLight, onDark string) lipgloss.Style {
		return lipgloss.NewStyle().Background(pick(lipgloss.Color(onLight), lipgloss.Color(onDark)))
	}
	good, bad := ink("22", "78"), ink("124", "203")
	return Theme{
		Dark:     dark,
		Strong:   lipgloss.NewStyle().Bold(true),
		Muted:    ink("240", "246"),
		Accent:   ink("25", "75").Bold(true),
		Code:     ink("23", "116"),
		Good:     good,
		Warn:     ink("130", "214"),
		Bad:      bad,
		Literal:  ink("90", "215"),
		Border:   ink("248", "240"),
		Selected: lipgloss.NewStyle().Bold(true).Background(pick(lipgloss.Color("253"), lipgloss.Color("237"))),
		Added:    good,
		Removed:  bad,

		AddedLine: paper("194", "235"), AddedWord: paper("120", "22").Inherit(ink("16", "231")).Bold(true),
		RemovedLine: paper("224", "234"), RemovedWord: paper("217", "88").Inherit(ink("16", "231")).Bold(true),
	}
}

// Colourless is the theme under NO_COLOR.
func Colourless() Theme {
	none := lipgloss.NewStyle()
	return Theme{
		Dark: true, Plain: true,
		Strong: none.Bold(true), Muted: none.Faint(true), Accent: none.Bold(true), Code: none, Literal: none,
		Good: none, Warn: none.Bold(true), Bad: none.Bold(true), Border: none.Faint(true),
		Selected: none.Reverse(true), Added: none, Removed: none,
		AddedWord: none.Bold(true).Underline(true), RemovedWord: none.Bold(true).Underline(true),
	}
}

// Same reports whether two themes draw alike.
func (t Theme) Same(other Theme) bool { return t.Dark == other.Dark && t.Plain == other.Plain }
