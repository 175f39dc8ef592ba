package frame

import (
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"ultraplan/tui/keys"
)

const (
	// withinAWord is the longest time between two letters of one word.
	withinAWord = 500 * time.Millisecond
	// pause is how long after typing an answer counts again.
	pause = time.Second
	// nextLetter is how long an answer that starts work waits for the rest of a word.
	nextLetter = 350 * time.Millisecond
	// moves are the letters after which another key often follows at once.
	moves = "ghjkl"
)

// typing tells when the user writes words where no field takes them, so that their letters act as keys.
type typing struct {
	last     time.Time // of a key that did nothing, or that went on with a word
	letter   string    // the last key, if it was a small letter outside any dialog or field
	letterAt time.Time
	held     *func() // an answer that waits to see whether a word goes on
}

// note comes before each key acts. text is what it would write.
func (t *typing) note(text string, onScreen bool, now time.Time) {
	if !onScreen || !isSmallLetter(text) {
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

// UnlessAWordFollows has answers count only if no word goes on from their keys, as "you forgot the tests" does from y.
func (h *Host) UnlessAWordFollows(answers []keys.Action) []keys.Action {
	return keys.Around(answers, func(answer func()) {
		h.typing.held = &answer
		release := callback(func() {
			if h.typing.held == &answer {
				h.releaseAnswer("")
			}
		})
		h.later(tea.Tick(nextLetter, func(time.Time) tea.Msg { return release }))
	})
}

// releaseAnswer runs any answer that is held, unless the next key's text goes on with a word. It reports whether it dropped one.
func (h *Host) releaseAnswer(next string) (dropped bool) {
	answer := h.typing.held
	h.typing.held = nil
	switch {
	case answer == nil:
	case isSmallLetter(next), next == " ":
		h.typing.last = time.Now()
		h.Say("You went on typing, so that was no answer. " + keys.Message.Key() + " writes a message.")
		return true
	default:
		(*answer)()
	}
	return false
}

func isSmallLetter(text string) bool { return len(text) == 1 && text >= "a" && text <= "z" }
