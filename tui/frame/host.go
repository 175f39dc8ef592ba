package frame

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ultraplan/agent/environ"
	"ultraplan/plan/attach"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/keys"
	"ultraplan/tui/theme"
	"ultraplan/tui/widget"
)

// Host is what a pane may ask of the frame. Its methods take effect at once, so
// that keys typed ahead reach the right dialog. Call them only from a pane's
// methods and actions, never from a command. The zero value is ready.
type Host struct {
	// Pastes keeps long pastes for the drafts that name them. Files is where a field
	// looks up the names after an @, and Attach keeps what a text for an agent names. Each may be nil.
	Pastes *disk.Folder
	Files  *attach.Source
	Attach func([]state.Attachment) error

	ctx      context.Context // the screen's, once it runs
	terminal *os.File        // nil for the process's own
	env      environ.Env     // that terminal's
	caller   caller
	pending  []tea.Cmd
	pastes   map[string]string
	names    names

	commands  []*command        // whose ends the screen has not seen, oldest first
	drafts    map[string]string // by path, the texts that those leave
	heldInput []tea.Msg         // that waits for one of them

	typing typing

	message string
	failed  bool
	modal   modal
	columns int
	theme   theme.Theme
}

func (h *Host) life() context.Context { return cmp.Or(h.ctx, context.Background()) }

func (h *Host) getenv(name string) string {
	if h.terminal == nil {
		return os.Getenv(name)
	}
	return h.env.Get(name)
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

// Copy copies a text and says so. It cannot know whether the clipboard took it.
func (h *Host) Copy(source, what string) {
	h.Say("sent " + what + " to your terminal's clipboard")
	h.toClipboard(text.Safe(source))
}

// Show opens a dialog, in place of any that is open.
func (h *Host) Show(d Dialog) Shown {
	h.modal = &dialogModal{Dialog: d, host: h}
	return Shown{host: h, modal: h.modal}
}

// Shown is a dialog that was opened.
type Shown struct {
	host  *Host
	modal modal
}

// Dismiss closes the dialog, and reports whether it was still open.
func (s Shown) Dismiss() bool {
	open := s.host.modal == s.modal
	if open {
		s.host.Dismiss()
	}
	return open
}

// Confirm asks for y or n. The body must be safe to show.
func (h *Host) Confirm(title, body, verb string, yes func()) {
	h.Show(Dialog{Title: title, Body: body, Answers: []keys.Action{keys.Yes.Do(yes).As(verb)}, Actions: []keys.Action{keys.No.Do(func() {}).Hidden()}})
}

// Ask opens a text prompt.
func (h *Host) Ask(p Prompt) { h.modal = newPromptModal(h, p) }

// Width is the room for text in a dialog.
func (h *Host) Width() int { return modalWidth(max(h.columns, minWidth)) - widget.BoxWidth }

// Theme is that of a dialog.
func (h *Host) Theme() theme.Theme { return h.theme }

// Dismiss closes the open dialog, prompt or menu.
func (h *Host) Dismiss() { h.modal = nil }

// Engaged reports whether a dialog, prompt or menu is open.
func (h *Host) Engaged() bool { return h.modal != nil }

// toClipboard puts text on the user's clipboard. It goes through the terminal, so that it
// works over SSH, and on a local Mac through pbcopy too, since Terminal and iTerm2
// ignore the terminal's way. Neither says whether it took the text.
func (h *Host) toClipboard(text string) {
	h.later(tea.SetClipboard(text))
	if h.getenv("SSH_CONNECTION") == "" && h.getenv("SSH_TTY") == "" {
		pbcopy := exec.Command("pbcopy")
		pbcopy.Stdin = strings.NewReader(text)
		pbcopy.Env = append(os.Environ(), "LC_ALL=en_US.UTF-8") // it reads its input in the locale's encoding
		h.Do(func() { _ = pbcopy.Run() }, func() {})            // other systems have none
	}
}
