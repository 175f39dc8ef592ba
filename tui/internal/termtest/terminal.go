// Package termtest drives a program in a pseudo-terminal, as its user would:
// press keys, and wait for what the emulated screen shows.
//
// Every wait polls, and fails the test with a copy of the screen when time is up.
package termtest

import (
	"bytes"
	"cmp"
	"image/color"
	"io"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// Options describe the terminal. The zero value is a dark one of 120x40.
type Options struct {
	Width, Height int
	Light         bool
}

// Terminal is a running program and the screen that it draws on.
type Terminal struct {
	t       testing.TB
	cmd     *exec.Cmd
	pty     *os.File
	exited  chan struct{}
	drawn   chan struct{} // wakes a wait as soon as there is something new to see
	drained chan struct{} // closed when the program's last byte is on the screen

	mu       sync.Mutex
	emulator *vt.Emulator
	screen   string // the emulator's text, or "" if that has changed since
	raw      bytes.Buffer
	title    string
	bells    int
}

// Start runs cmd in a new terminal, and kills it when the test ends. A stream
// that cmd already has stays as it is.
func Start(t testing.TB, cmd *exec.Cmd, opts Options) *Terminal {
	t.Helper()
	width, height := cmp.Or(opts.Width, 120), cmp.Or(opts.Height, 40)
	term := &Terminal{
		t: t, cmd: cmd, emulator: vt.NewEmulator(width, height),
		exited: make(chan struct{}), drawn: make(chan struct{}, 1), drained: make(chan struct{}),
	}
	term.emulator.SetCallbacks(vt.Callbacks{
		Bell:  func() { term.bells++ },
		Title: func(title string) { term.title = title },
	})
	// A frame drawn before a resize can set a scrolling region that ends below the screen.
	// The emulator would panic on it. A real terminal ends the region at its last row.
	term.emulator.RegisterCsiHandler('r', func(params ansi.Params) bool {
		if bottom, _, _ := params.Param(1, 0); bottom > term.emulator.Height() {
			params[1] = ansi.Param(term.emulator.Height())
		}
		return false // the emulator's own handler goes on with these params
	})
	if opts.Light {
		term.emulator.SetBackgroundColor(color.White)
		term.emulator.SetForegroundColor(color.Black)
	}
	var err error
	term.pty, err = pty.StartWithSize(cmd, winsize(width, height))
	if err != nil {
		t.Fatalf("start %s in a terminal: %v", cmd.Path, err)
	}
	go term.show()
	go term.answer()
	go func() {
		_ = cmd.Wait() // the exit code is read from ProcessState
		close(term.exited)
	}()
	t.Cleanup(term.close)
	return term
}

func winsize(width, height int) *pty.Winsize {
	return &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}
}

// show puts the program's output on the screen.
func (term *Terminal) show() {
	defer close(term.drained)
	// Emulator.Close would race with the Read in answer.
	defer term.emulator.InputPipe().(io.Closer).Close()
	buffer := make([]byte, 64<<10)
	for {
		n, err := term.pty.Read(buffer)
		term.mu.Lock()
		term.raw.Write(buffer[:n])
		_, _ = term.emulator.Write(buffer[:n])
		term.screen = ""
		term.mu.Unlock()
		if err != nil {
			return
		}
		select {
		case term.drawn <- struct{}{}:
		default:
		}
	}
}

// answer passes on the emulator's replies to queries. It reads on after the
// program has gone, since the emulator blocks on a reply that nobody takes.
func (term *Terminal) answer() {
	_, _ = io.Copy(term.pty, term.emulator)
	_, _ = io.Copy(io.Discard, term.emulator)
}

func (term *Terminal) close() {
	_ = term.cmd.Process.Kill()
	_ = term.pty.Close()
	<-term.exited
}

// Screen is the text on the screen, without styles.
func (term *Terminal) Screen() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	if term.screen == "" {
		term.screen = term.emulator.String()
	}
	return term.screen
}

// Styled is the screen with its styles as escape sequences.
func (term *Terminal) Styled() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.emulator.Render()
}

// Raw is every byte that the program has written so far.
func (term *Terminal) Raw() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.raw.String()
}

// Title is the title of the window.
func (term *Terminal) Title() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.title
}

// Bells counts how often the bell has rung.
func (term *Terminal) Bells() int {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.bells
}

// AltScreen reports whether the program holds the alternate screen.
func (term *Terminal) AltScreen() bool {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.emulator.IsAltScreen()
}

// Resize changes the size of the window.
func (term *Terminal) Resize(width, height int) {
	term.t.Helper()
	term.mu.Lock()
	defer term.mu.Unlock()
	term.emulator.Resize(width, height)
	term.screen = ""
	if err := pty.Setsize(term.pty, winsize(width, height)); err != nil {
		term.t.Fatalf("resize the terminal: %v", err)
	}
}

// Pid is the program's process id.
func (term *Terminal) Pid() int { return term.cmd.Process.Pid }

// Signal sends the program a signal.
func (term *Terminal) Signal(signal os.Signal) {
	term.t.Helper()
	if err := term.cmd.Process.Signal(signal); err != nil {
		term.fail("send %v: %v", signal, err)
	}
}

// Kill is kill -9, and returns once the program is gone.
func (term *Terminal) Kill() {
	term.t.Helper()
	term.Signal(os.Kill)
	term.Wait()
}
