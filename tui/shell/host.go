package shell

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	tea "charm.land/bubbletea/v2"
	"mvdan.cc/sh/v3/shell"

	"ultraplan/tui/keys"
	"ultraplan/tui/widget"
)

// Host is what a pane may ask of the shell. Its methods take effect at once, so
// that keys typed ahead reach the right dialog. Call them only from a pane's
// methods and actions, never from a command. The zero value is ready.
type Host struct {
	message string
	failed  bool
	modal   modal
	columns int
}

// Say shows a message in the status row until the next key.
func (h *Host) Say(message string) { h.message, h.failed = message, false }

// Fail shows an error until the next key, and reports whether there was one.
func (h *Host) Fail(err error) bool {
	if err != nil {
		h.message, h.failed = err.Error(), true
	}
	return err != nil
}

// Show opens a dialog, in place of any that is open.
func (h *Host) Show(d Dialog) { h.modal = &dialogModal{Dialog: d, host: h} }

// Confirm asks for y or n. The body must be safe to show.
func (h *Host) Confirm(title, body, verb string, yes func() tea.Cmd) {
	h.Show(Dialog{Title: title, Body: body, Actions: []keys.Action{
		keys.Yes.Do(yes).As(verb), keys.No.Call(func() {}).Hidden(),
	}})
}

// Ask opens a text prompt.
func (h *Host) Ask(p Prompt) { h.modal = newPromptModal(h, p) }

// Choose opens a list to pick from.
func (h *Host) Choose(m Menu) { h.modal = &menuModal{Menu: m, host: h} }

// Width is the room for text in a dialog.
func (h *Host) Width() int { return modalWidth(max(h.columns, minWidth)) - widget.BoxWidth }

// Dismiss closes the open dialog, prompt or menu.
func (h *Host) Dismiss() { h.modal = nil }

// Engaged reports whether a dialog, prompt or menu is open.
func (h *Host) Engaged() bool { return h.modal != nil }

// callback carries the end of a command back into the shell's Update.
type callback func() tea.Cmd

// Go runs slow work in the background, and then done where state may change.
func Go[T any](work func() (T, error), done func(T, error) tea.Cmd) tea.Cmd {
	return func() tea.Msg {
		result, err := work()
		return callback(func() tea.Cmd { return done(result, err) })
	}
}

// Do is Go for work that has no result.
func Do(work func(), done func() tea.Cmd) tea.Cmd {
	return func() tea.Msg {
		work()
		return callback(done)
	}
}

// frame is the least time between two redraws for a burst of changes.
const frame = 25 * time.Millisecond

// Follow calls changed, where state may change, after each signal until changes is
// closed or ctx ends. The first signal of a burst is passed on at once.
func Follow(ctx context.Context, changes <-chan struct{}, changed func() tea.Cmd) tea.Cmd {
	var last time.Time
	wait := func() (open bool, _ error) {
		select {
		case _, open = <-changes:
			time.Sleep(time.Until(last.Add(frame)))
			last = time.Now()
		case <-ctx.Done():
		}
		return open, nil
	}
	var next tea.Cmd
	next = Go(wait, func(open bool, _ error) tea.Cmd {
		if !open || ctx.Err() != nil {
			return nil
		}
		return tea.Batch(changed(), next)
	})
	return next
}

// handOver gives the terminal to another program until it ends.
func handOver(cmd *exec.Cmd, done func(error) tea.Cmd) tea.Cmd {
	return tea.ExecProcess(cmd, func(err error) tea.Msg {
		return callback(func() tea.Cmd { return done(err) })
	})
}

// Edit opens a file in the user's editor, at a line if that is above 0. done may be nil.
func (h *Host) Edit(path string, line int, done func() tea.Cmd) tea.Cmd {
	words, err := editorCommand(path, line)
	if h.Fail(err) {
		return nil
	}
	return handOver(exec.Command(words[0], words[1:]...), func(err error) tea.Cmd {
		if err != nil {
			h.Fail(fmt.Errorf("the editor %s: %w; check $VISUAL and $EDITOR", words[0], err))
		}
		if done == nil {
			return nil
		}
		return done()
	})
}

func editorCommand(path string, line int) ([]string, error) {
	setting := os.Getenv("VISUAL")
	if setting == "" {
		setting = os.Getenv("EDITOR")
	}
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
	if path, err = filepath.Abs(path); err != nil || line <= 0 {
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
