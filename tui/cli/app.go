// Package cli is the command line: a file for each command, with its flags and
// its plain and JSON output. Results go to standard output, progress to standard error.
package cli

import (
	"context"
	"os"
	"sync/atomic"
	"time"

	"github.com/spf13/pflag"

	"ultraplan/agent"
	"ultraplan/agent/workspace"
	"ultraplan/plan/sys/disk"
	"ultraplan/tui"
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

// workbench runs the screen of planning.
func (a *app) workbench(ctx context.Context, options tui.Options) error {
	host, holder := &frame.Host{}, a.newHolder(ctx)
	defer holder.close()
	screenCtx, closed := context.WithCancel(ctx)
	defer closed()
	options.Earlier, options.Label = whereToLook(""), os.Getenv("ULTRAPLAN_LABEL")
	options.Held, options.Unseen = holder.Held, holder.unseen
	screen := tui.New(screenCtx, host, options)
	err := holder.show(host, screen)
	screen.Close()
	closed()
	if gone, err := holder.afterScreen(screen.Exit); gone {
		return err
	}
	switch w := screen.Workspace(); {
	case holder.takenOver.Load():
		a.progress(takenOverNote)
		return nil
	case screen.Visited != nil:
		if screen.Visited.TakesVisits() {
			a.progress(runningNote)
		}
	case w != nil && !w.Options().Watch && ctx.Err() == nil:
		a.progress("Saved in %s. Run ultraplan again to %s.", short(w.Options().Store().PlanPath()), workspace.NextAction(w.Snapshot().State))
	}
	return err
}

const takenOverNote = "Another ultraplan took this plan over. Everything was saved."

// leaveOnTakeover ends a screen once another process has asked for its plan, if last says that it has no other.
func leaveOnTakeover(w *workspace.Workspace, last func() bool, leave func()) {
	context.AfterFunc(w.Context(), func() {
		if w.TakenOver() && last() {
			leave()
			w.Close()
			// Behind a dead link the screen can never be restored.
			time.AfterFunc(5*time.Second, func() { os.Exit(0) })
		}
	})
}
