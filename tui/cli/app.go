// Package cli is the command line: a file for each command, with its flags and
// its plain and JSON output. Results go to standard output, progress to standard error.
package cli

import (
	"context"
	"os"
	"sync/atomic"

	"github.com/spf13/pflag"

	"ultraplan/agent"
	"ultraplan/agent/workspace"
	"ultraplan/plan/sys/disk"
	"ultraplan/tui/frame"
	"ultraplan/tui/notify"
)

// app is what every command shares. By the time that a command runs, -C has
// become the working directory.
type app struct {
	*console
	agents   []agent.Agent // in order of preference
	settings workspace.Settings
	flagSet  *pflag.FlagSet // of the command that runs

	hangup context.Context                // ends when the terminal is lost
	held   atomic.Pointer[workspace.Held] // the plans of a screen or a detached process, or nil
}

// show runs a screen.
func (a *app) show(ctx context.Context, host *frame.Host, screen frame.Screen) error {
	return showWith(ctx, host, screen, a.shellOptions())
}

func (a *app) shellOptions() frame.Options {
	return frame.Options{Theme: a.settings.Theme, Notify: a.notifySettings()}
}

func (a *app) notifySettings() notify.Settings {
	return notify.Settings{Command: a.settings.Notify, Terminal: a.settings.NotifyTerminal, Env: os.Environ()}
}

// notifyEnd runs the user's command at the end of work without a screen. An interruption is no news to them.
func (a *app) notifyEnd(ctx context.Context, task, words string) {
	if ctx.Err() != nil {
		return
	}
	if err := a.notifySettings().RunCommand(ctx, notify.Note{Event: notify.Ended, Subject: task, Text: words}); err != nil {
		a.warn("Note: %v.", err)
	}
}

func showWith(ctx context.Context, host *frame.Host, screen frame.Screen, options frame.Options) error {
	if userState, err := disk.UserState(); err == nil { // otherwise no draft is kept either
		host.Pastes = new(userState.Sub("drafts/pastes"))
	}
	return frame.Run(ctx, host, screen, options)
}
