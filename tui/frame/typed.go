package frame

import (
	"io"
	"os"
	"time"

	"github.com/charmbracelet/x/term"
)

// typingPause is longer than the gap between the letters of a word.
const typingPause = 300 * time.Millisecond

// DropTyped discards what has been typed at a terminal and not read. Any other input stays as it is.
func DropTyped(keyboard io.Reader) { drop(keyboard, 0) }

// dropUntilPause discards the rest of a word too, which was meant for a program that has just ended.
func dropUntilPause(keyboard io.Reader) { drop(keyboard, typingPause) }

func drop(keyboard io.Reader, pause time.Duration) {
	file, ok := keyboard.(*os.File)
	if !ok {
		return
	}
	// A line that has not ended can be read only in raw mode.
	before, err := term.MakeRaw(file.Fd())
	if err != nil {
		return // it is no terminal
	}
	defer func() { _ = term.Restore(file.Fd(), before) }() // it fails only once the terminal is gone
	for dropNext(file, pause) {
	}
}
