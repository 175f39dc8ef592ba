package termtest

import (
	"strings"
	"unicode/utf8"
)

// sequences holds what a terminal sends for each named key.
var sequences = map[string]string{
	"enter": "\r", "tab": "\t", "shift+tab": "\x1b[Z", "space": " ", "backspace": "\x7f", "delete": "\x1b[3~",
	"up": "\x1b[A", "down": "\x1b[B", "right": "\x1b[C", "left": "\x1b[D",
	"home": "\x1b[H", "end": "\x1b[F", "pgup": "\x1b[5~", "pgdown": "\x1b[6~",
	"shift+enter": "\x1b[13;2u", "ctrl+enter": "\x1b[13;5u", "alt+enter": "\x1b\r",
	// A bare escape byte would join the next key as "alt+", unless a pause came between.
	"esc": "\x1b[27u",
}

// Press presses keys in turn. A key is one character or a name, as in "enter",
// "esc", "down", "space", "shift+tab" or "ctrl+s".
func (term *Terminal) Press(keys ...string) {
	term.t.Helper()
	for _, key := range keys {
		letter, ctrl := strings.CutPrefix(key, "ctrl+")
		switch {
		case sequences[key] != "":
			term.Type(sequences[key])
		case ctrl && len(letter) == 1:
			term.Type(string(rune(letter[0] & 0x1f)))
		case utf8.RuneCountInString(key) == 1:
			term.Type(key)
		default:
			term.t.Fatalf("no key is named %q; use Type for text", key)
		}
	}
}

// Type sends text as if it were typed.
func (term *Terminal) Type(text string) {
	term.t.Helper()
	if _, err := term.pty.WriteString(text); err != nil {
		term.fail("type %q: %v", text, err)
	}
}

// Paste sends text as a bracketed paste, whose line breaks are carriage returns.
func (term *Terminal) Paste(text string) {
	term.t.Helper()
	term.Type("\x1b[200~" + strings.ReplaceAll(text, "\n", "\r") + "\x1b[201~")
}

// Run runs an action by its label, from the list of what can be done now.
func (term *Terminal) Run(label string) {
	term.Press("?")
	term.Type(label)
	term.Press("enter")
}
