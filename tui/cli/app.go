// Package cli is the command line: a file for each command, with its flags and
// its plain and JSON output. Results go to standard output, progress to standard error.
package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/pflag"

	"ultraplan/agent"
	"ultraplan/agent/workspace"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/notify"
	"ultraplan/tui/shell"
)

// app is what every command shares. By the time that a command runs, -C has
// become the working directory.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	agents         []agent.Agent // in order of preference
	settings       workspace.Settings
	flags          *pflag.FlagSet // of the command that runs
	quiet, verbose bool
	unwritten      error // why a result did not reach standard output

	hangup context.Context                // ends when the terminal is lost
	held   atomic.Pointer[workspace.Held] // the plans of a screen or a detached process, or nil
}

// printf writes a result, made safe for a terminal.
func (a *app) printf(format string, args ...any) {
	if _, err := io.WriteString(a.stdout, text.Safe(fmt.Sprintf(format, args...))); err != nil {
		a.unwritten = err
	}
}

// progress writes a line to standard error, unless --quiet.
func (a *app) progress(format string, args ...any) {
	if !a.quiet {
		a.warn(format, args...)
	}
}

// detail is progress that only --verbose shows.
func (a *app) detail(format string, args ...any) {
	if a.verbose {
		a.progress(format, args...)
	}
}

// warn writes a line to standard error, even with --quiet.
func (a *app) warn(format string, args ...any) {
	fmt.Fprintln(a.stderr, text.Safe(fmt.Sprintf(format, args...)))
}

// printJSON writes a result as indented JSON in which no hidden character stands raw.
func (a *app) printJSON(value any) error {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	a.printf("%s", text.EscapeJSON(out.String()))
	return nil
}

// terminal reports whether a person is at the keyboard and the screen.
func (a *app) terminal() bool {
	return term.IsTerminal(os.Stdin.Fd()) && term.IsTerminal(os.Stdout.Fd()) && os.Getenv("TERM") != "dumb"
}

// show runs a screen.
func (a *app) show(ctx context.Context, host *shell.Host, screen shell.Screen) error {
	return showWith(ctx, host, screen, a.shellOptions())
}

func (a *app) shellOptions() shell.Options {
	return shell.Options{Theme: a.settings.Theme, Notify: a.notifySettings()}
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

func showWith(ctx context.Context, host *shell.Host, screen shell.Screen, options shell.Options) error {
	if userState, err := disk.UserState(); err == nil { // otherwise no draft is kept either
		host.Pastes = new(userState.Sub("drafts/pastes"))
	}
	return shell.Run(ctx, host, screen, options)
}
