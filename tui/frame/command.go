package frame

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	tea "charm.land/bubbletea/v2"

	"ultraplan/tui/keys"
)

// This file runs what keys ask for: off the screen's goroutine, one at a time, in the order of the keys.

// command is one piece of work in that order.
type command struct {
	done func(error) // may be nil
	// holds means that later keys wait until it is done.
	holds bool
	// draft is the file that it saves, if that is all it does. A later save then makes it needless.
	draft    string
	needless atomic.Bool
	queued   time.Time

	over  chan struct{} // closed once the rest is set
	err   error
	crash string
}

// commandOver tells the screen that its oldest command has ended.
type commandOver struct{}

// wait returns once a command, which may be nil, has ended.
func (c *command) wait() {
	if c != nil {
		<-c.over
	}
}

func (c *command) run(after *command, work func() error) {
	defer close(c.over)
	defer func() {
		if cause := recover(); cause != nil {
			c.crash = fmt.Sprintf("%v\n\n%s", cause, debug.Stack())
			c.err = fmt.Errorf("a command crashed: %v", cause)
		}
	}()
	after.wait()
	if !c.needless.Load() {
		c.err = work()
	}
}

func (h *Host) lastCommand() *command {
	if len(h.commands) == 0 {
		return nil
	}
	return h.commands[len(h.commands)-1]
}

func (h *Host) enqueue(c *command, work func() error) {
	c.over, c.queued = make(chan struct{}), time.Now()
	go c.run(h.lastCommand(), work)
	h.commands = append(h.commands, c)
	h.later(func() tea.Msg {
		c.wait()
		if c.crash != "" {
			panic(c.crash) // here, the terminal is restored first
		}
		return commandOver{}
	})
}

// Command runs work after all earlier commands, even if the screen has ended by then. Its error is shown.
// The work must not touch a pane, and must not take longer than the disk does.
func (h *Host) Command(work func() error) { h.enqueue(&command{}, work) }

// CommandThen queues work, shows its error, and then calls done where state may change.
func (h *Host) CommandThen(work func() error, done func(error)) {
	h.enqueue(&command{done: done}, work)
}

// CommandSaying queues work, and then shows its error or else a message.
func (h *Host) CommandSaying(work func() error, message string) {
	h.CommandThen(work, h.Saying(message))
}

// Saying is the end of a command that shows a message if it went well.
func (h *Host) Saying(message string) func(error) {
	return func(err error) {
		if err == nil {
			h.Say(message)
		}
	}
}

// Action is the action of a key that only gives a command.
func (h *Host) Action(key keys.Binding, work func() error) keys.Action {
	return key.Do(func() { h.Command(work) })
}

// Pending reports whether a command has yet to show in the snapshot. The saving of a draft does not count.
func (h *Host) Pending() bool {
	return slices.ContainsFunc(h.commands, func(c *command) bool { return c.draft == "" })
}

// Settled runs next once no command is pending, for a key whose effect depends on their results.
// Later keys wait with it. If one of the commands fails, next and those keys are dropped.
func (h *Host) Settled(next func()) {
	if !h.Pending() {
		next()
		return
	}
	h.enqueue(&command{holds: true, done: func(error) { next() }}, func() error { return nil })
}

// Leave runs quit once no command is pending, so that the user sees one that fails.
func (h *Host) Leave(quit func()) {
	if h.Pending() {
		h.Say("Saving…")
	}
	h.Settled(func() {
		h.Say("")
		quit()
	})
}

func (h *Host) holding() bool {
	return slices.ContainsFunc(h.commands, func(c *command) bool { return c.holds })
}

// takeOldest removes the oldest command, which must have ended, and shows its error.
func (h *Host) takeOldest() *command {
	oldest := h.commands[0]
	h.commands = h.commands[1:]
	if len(h.commands) == 0 {
		h.drafts = nil
	}
	if h.Fail(oldest.err) && oldest.draft == "" {
		h.heldInput = nil
		for _, c := range h.commands {
			if c.holds {
				c.holds, c.done = false, nil
			}
		}
	}
	return oldest
}

func (c *command) end() {
	if c.done != nil {
		c.done(c.err)
	}
}

// Finish waits for every command, and returns their errors. It is for when no screen runs.
func (h *Host) Finish() (err error) {
	for len(h.commands) > 0 {
		h.commands[0].wait()
		oldest := h.takeOldest()
		err = errors.Join(err, oldest.err)
		oldest.end()
	}
	return err
}

// Slow runs work that may take long, such as a process, once all earlier commands have ended.
// Later commands do not wait for it.
func Slow[T any](h *Host, work func() (T, error), done func(T, error)) {
	earlier := h.lastCommand()
	Go(h, func() (T, error) {
		earlier.wait()
		return work()
	}, done)
}
