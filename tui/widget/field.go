package widget

import (
	"strings"

	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"ultraplan/plan/sys/text"
	"ultraplan/tui/keys"
	"ultraplan/tui/theme"
)

// Field is a text field that wraps, and grows with its text. Its cursor does not
// blink, so an idle screen stays silent. Submitting is its owner's business.
type Field struct{ area textarea.Model }

// NewField returns a focused field.
func NewField(placeholder, value string) *Field {
	area := textarea.New()
	area.Prompt = ""
	area.Placeholder = placeholder
	area.ShowLineNumbers = false
	area.CharLimit = 0
	area.DynamicHeight = true
	area.MinHeight = 1
	area.MaxContentHeight = far
	area.KeyMap.InsertNewline.SetKeys(keys.Newline.Keys...)
	area.KeyMap.Paste.SetEnabled(false) // it would read this machine's clipboard, not the user's
	f := &Field{area: area}
	f.Layout(theme.Colourless(), 60, 6)
	f.area.Focus()
	f.SetValue(value)
	return f
}

// Layout sets the field's width, and the most rows that it may take.
func (f *Field) Layout(t theme.Theme, width, rows int) {
	state := textarea.StyleState{Placeholder: t.Muted}
	f.area.SetStyles(textarea.Styles{Focused: state, Blurred: state, Cursor: textarea.CursorStyle{Color: lipgloss.NoColor{}}})
	f.area.MaxHeight = max(rows, 1)
	f.area.SetWidth(max(width, 2))
}

// Value is the text as typed.
func (f *Field) Value() string { return f.area.Value() }

// SetValue replaces the text and puts the cursor at its end.
func (f *Field) SetValue(value string) { f.area.SetValue(text.Safe(value)) }

// Update takes a key or a paste, and reports whether the text changed.
func (f *Field) Update(msg tea.Msg) (changed bool) {
	switch m := msg.(type) {
	case tea.PasteMsg:
		m.Content = text.Safe(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(m.Content))
		msg = m
	case tea.KeyPressMsg:
	default:
		return false
	}
	before := f.area.Value()
	f.area, _ = f.area.Update(msg) // its only commands blink the cursor
	return f.area.Value() != before
}

// Rows draws the field.
func (f *Field) Rows() []string { return strings.Split(f.area.View(), "\n") }

// Halves are the text before the cursor and the text after it.
func (f *Field) Halves() (before, after string) {
	value := f.area.Value()
	at := 0
	for _, line := range strings.SplitAfter(value, "\n")[:f.area.Line()] {
		at += len(line)
	}
	at += len(string([]rune(value[at:])[:f.area.Column()]))
	return value[:at], value[at:]
}

// SetHalves replaces the text, and puts the cursor between the two.
func (f *Field) SetHalves(before, after string) {
	f.area.SetValue(text.Safe(after))
	f.area.MoveToBegin()
	f.area.InsertString(text.Safe(before))
	f.area, _ = f.area.Update(nil) // it scrolls to the cursor
}
