package frame

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"mvdan.cc/sh/v3/shell"

	"ultraplan/agent/environ"
)

// Edit opens a file in the user's editor, at a line if that is above 0. done may be nil.
func (h *Host) Edit(path string, line int, done func()) {
	words, err := editorCommand(h.getenv, path, line)
	if !h.Fail(err) {
		h.HandOver(exec.Command(words[0], words[1:]...), func(err error) {
			if err != nil {
				h.Fail(fmt.Errorf("the editor %s: %w; check $VISUAL and $EDITOR", words[0], err))
			}
			if done != nil {
				done()
			}
		})
	}
}

// HandOver gives the terminal to another program until it ends.
func (h *Host) HandOver(cmd *exec.Cmd, done func(error)) {
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if h.terminal != nil {
		cmd.Env = h.env
		cmd.Stdin, cmd.Stdout, cmd.Stderr = h.terminal, h.terminal, h.terminal
	}
	// With that token, a terminal would resume the other program in this one's place.
	cmd.Env = environ.Env(cmd.Environ()).Without(ansi.ProgramResumeTokenEnv)
	h.WithTerminal(cmd.Run, done)
}

// WithTerminal runs work with the screen put away, for a program that it starts to use the terminal.
// Earlier commands end first. What is typed meanwhile, and up to the next pause in typing, never reaches the screen.
func (h *Host) WithTerminal(work func() error, done func(error)) {
	h.later(tea.Exec(&offScreen{earlier: h.lastCommand(), work: work}, func(err error) tea.Msg {
		return callback(func() { done(err) })
	}))
}

// OffScreen runs work that has a result with the screen put away, and then done where state may change.
func OffScreen[T any](h *Host, work func() (T, error), done func(T, error)) {
	var result T
	run := func() (err error) {
		result, err = work()
		return err
	}
	h.WithTerminal(run, func(err error) { done(result, err) })
}

// offScreen is a function as a tea.ExecCommand.
type offScreen struct {
	earlier  *command
	work     func() error
	keyboard io.Reader
}

func (o *offScreen) Run() error {
	defer dropUntilPause(o.keyboard)
	o.earlier.wait()
	return o.work()
}

func (o *offScreen) SetStdin(keyboard io.Reader) { o.keyboard = keyboard }
func (*offScreen) SetStdout(io.Writer)           {}
func (*offScreen) SetStderr(io.Writer)           {}

func editorCommand(getenv func(string) string, path string, line int) ([]string, error) {
	setting := cmp.Or(getenv("VISUAL"), getenv("EDITOR"))
	for _, fallback := range []string{"nano", "vi"} {
		if _, err := exec.LookPath(fallback); setting == "" && err == nil {
			setting = fallback
		}
	}
	words, err := shell.Fields(setting, nil)
	if err != nil || len(words) == 0 {
		return nil, errors.New("no editor is set; put one in $VISUAL or $EDITOR")
	}
	// An absolute path cannot be taken for a flag.
	path, err = filepath.Abs(path)
	if err != nil || line <= 0 {
		return append(words, path), err
	}
	at := strconv.Itoa(line)
	switch filepath.Base(words[0]) {
	case "code", "codium", "cursor":
		return append(words, "--goto", path+":"+at), nil
	case "subl", "zed", "hx", "helix":
		return append(words, path+":"+at), nil
	}
	return append(words, "+"+at, path), nil
}
