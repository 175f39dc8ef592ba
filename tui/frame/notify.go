package frame

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"ultraplan/tui/notify"
)

// caller notifies a user who may have walked away: when they are needed, or the work ends, after work that took its time.
type caller struct {
	ctx      context.Context
	settings notify.Settings
	pane     *notify.Pane
	worked   bool // since the last call
}

func (c *caller) follow(status Status, host *Host) tea.Cmd {
	if !status.NeedsUser {
		if status.Busy && !status.Brief {
			c.worked = true
		}
		return nil
	}
	if !c.worked {
		return nil
	}
	c.worked = false
	note := notify.Note{Event: notify.Needed, Subject: status.Task, Text: status.Text}
	if status.Ended {
		note.Event = notify.Ended
	}
	return c.call(note, host)
}

// Notify calls the user about work that is not on the screen.
func (h *Host) Notify(note notify.Note) { h.notes = append(h.notes, note) }

func (c *caller) call(note notify.Note, host *Host) tea.Cmd {
	var failure error
	command := Do(func() { failure = c.settings.RunCommand(c.ctx, note) }, func() tea.Cmd {
		host.Fail(failure)
		return nil
	})
	sequence := c.settings.Sequence(note)
	if sequence == "" {
		return command
	}
	return tea.Batch(command, Do(c.pane.Open, func() tea.Cmd { return tea.Raw(sequence) }))
}
