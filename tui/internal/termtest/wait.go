package termtest

import (
	"fmt"
	"strings"
	"time"
)

const (
	// patience is long enough for a real agent to start on a busy machine.
	patience = 90 * time.Second
	interval = 10 * time.Millisecond
	// lastWords bounds the wait for output after the exit, since a child of the
	// program may keep the terminal open.
	lastWords = 3 * time.Second
)

// WaitFor waits until the screen shows all of the texts at once.
func (term *Terminal) WaitFor(texts ...string) {
	term.t.Helper()
	term.WaitUntil(fmt.Sprintf("the screen shows %q", texts), func() bool {
		screen := term.Screen()
		for _, text := range texts {
			if !strings.Contains(screen, text) {
				return false
			}
		}
		return true
	})
}

// WaitGone waits until the screen does not show the text.
func (term *Terminal) WaitGone(text string) {
	term.t.Helper()
	term.WaitUntil(fmt.Sprintf("%q is gone", text), func() bool { return !strings.Contains(term.Screen(), text) })
}

// WaitRow waits until one row of the screen shows the texts, in that order.
func (term *Terminal) WaitRow(texts ...string) {
	term.t.Helper()
	term.WaitUntil(fmt.Sprintf("one row shows %q", texts), func() bool {
		for row := range strings.Lines(term.Screen()) {
			if inOrder(row, texts) {
				return true
			}
		}
		return false
	})
}

func inOrder(row string, texts []string) bool {
	for _, text := range texts {
		var found bool
		if _, row, found = strings.Cut(row, text); !found {
			return false
		}
	}
	return true
}

// WaitUntil polls any condition, which what describes. It gives up early if the
// program ends, since nothing more will happen.
func (term *Terminal) WaitUntil(what string, holds func() bool) {
	term.t.Helper()
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	timeout := time.After(patience)
	for !holds() {
		select {
		case <-ticker.C:
		case <-term.drawn:
		case <-timeout:
			term.fail("waited %v until %s", patience, what)
		case <-term.exited:
			if code := term.Wait(); !holds() {
				term.fail("the program ended with code %d before %s", code, what)
			}
			return
		}
	}
}

// Wait waits for the program to end, and returns its exit code: -1 after a signal.
func (term *Terminal) Wait() int {
	term.t.Helper()
	select {
	case <-term.exited:
	case <-time.After(patience):
		term.fail("waited %v for the program to end", patience)
	}
	select {
	case <-term.drained:
	case <-time.After(lastWords):
	}
	return term.cmd.ProcessState.ExitCode()
}

func (term *Terminal) fail(format string, args ...any) {
	term.t.Helper()
	term.t.Fatalf("%s. The screen:\n%s", fmt.Sprintf(format, args...), term.Screen())
}
