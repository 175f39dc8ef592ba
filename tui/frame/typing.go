package frame

import (
	"strings"
	"time"

	"ultraplan/tui/keys"
)

const (
	// withinAWord is the longest time between two letters of one word.
	withinAWord = 500 * time.Millisecond
	// pause is how long after typing an answer counts again.
	pause = time.Second
	// moves are the letters after which another key often follows at once.
	moves = "ghjkl"
)

// typing tells when the user writes words where no field takes them, so that their letters act as keys.
type typing struct {
	last     time.Time // of a key that did nothing, or that went on with a word
	letter   string    // the last key, if it was a small letter outside any dialog or field
	letterAt time.Time
}

// note comes before each key acts. text is what it would write.
func (t *typing) note(text string, onScreen bool, now time.Time) {
	if !onScreen || len(text) != 1 || text < "a" || text > "z" {
		t.letter = ""
		return
	}
	if t.letter != "" && t.letter != text && now.Sub(t.letterAt) < withinAWord {
		t.last = now
	}
	t.letter, t.letterAt = text, now
	if strings.Contains(moves, text) {
		t.letter = ""
	}
}

// Deliberately has answers wait for a pause, if the user was typing as their question came.
func (h *Host) Deliberately(answers []keys.Action) []keys.Action {
	return keys.Around(answers, func(answer func()) {
		if time.Since(h.typing.last) > pause {
			h.typing.letter = ""
			answer()
			return
		}
		h.typing.last = time.Now()
		h.Say("You were typing as this question came. Read it, and press the key again.")
	})
}
