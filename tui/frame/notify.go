package frame

import (
	tea "charm.land/bubbletea/v2"

	"ultraplan/tui/notify"
)

// caller notifies a user who may have walked away: when they are needed, or the work ends, after work that took its time.
type caller struct {
	pane   notify.Pane
	worked bool // since the last call
}

func (h *Host) callIfDue(status Status) {
	if !status.NeedsUser {
		h.caller.worked = h.caller.worked || (status.Busy && !status.Brief)
		return
	}
	note := notify.Note{Event: notify.Needed, Subject: status.Task, Text: status.Text}
	if status.Ended {
		note.Event = notify.Ended
	}
	if h.caller.worked {
		h.call(note)
	}
	h.caller.worked = false
}

// Notify calls the user about work that is not on the screen.
func (h *Host) Notify(note notify.Note) {
	h.later(tea.Raw("\a"))
	h.call(note)
}

func (h *Host) call(note notify.Note) {
	settings := h.caller.pane.Settings
	var failure error
	h.Do(func() { failure = settings.RunCommand(h.life(), note) }, func() { h.Fail(failure) })
	if sequence := settings.Sequence(note); sequence != "" {
		h.Do(h.caller.pane.Open, func() { h.later(tea.Raw(sequence)) })
	}
}
