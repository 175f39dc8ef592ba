package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ultraplan/agent/workspace"
	"ultraplan/tui/notify"
)

// This file has the settings and flags for work that the user walks away from.

// awayConfig is the part of the config file about the sandbox, usage limits, notifications and worktrees.
type awayConfig struct {
	Sandbox        *bool    `toml:"sandbox"`
	SandboxRead    []string `toml:"sandbox_read"`
	WaitForLimits  *bool    `toml:"wait_for_limits"`
	Notify         string   `toml:"notify"`
	NotifyTerminal string   `toml:"notify_terminal"`
	LeaveRunning   *bool    `toml:"leave_running"`
	Worktrees      string   `toml:"worktrees"`
}

// complete lets the variables override the file, and checks the values.
func (c *awayConfig) complete() error {
	c.Notify = cmp.Or(os.Getenv("ULTRAPLAN_NOTIFY"), c.Notify)
	if err := cmp.Or(readSwitch("ULTRAPLAN_SANDBOX", &c.Sandbox), readSwitch("ULTRAPLAN_WAIT_FOR_LIMITS", &c.WaitForLimits),
		readSwitch("ULTRAPLAN_LEAVE_RUNNING", &c.LeaveRunning)); err != nil {
		return err
	}
	if c.NotifyTerminal != "" && !slices.Contains(notify.Styles, c.NotifyTerminal) {
		return fmt.Errorf("notify_terminal is %q in %s; use one of %s", c.NotifyTerminal, configPath(), strings.Join(notify.Styles, ", "))
	}
	if rest, inHome := strings.CutPrefix(c.Worktrees, "~/"); inHome {
		c.Worktrees = filepath.Join(home(), rest)
	}
	if c.Worktrees != "" && !filepath.IsAbs(c.Worktrees) {
		return fmt.Errorf("worktrees is %q in %s; name a folder by its whole path, or below your home as ~/NAME", c.Worktrees, configPath())
	}
	for i, path := range c.SandboxRead {
		if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
			c.SandboxRead[i] = filepath.Join(home(), rest)
		}
		if !filepath.IsAbs(c.SandboxRead[i]) || filepath.Clean(c.SandboxRead[i]) == home() {
			return fmt.Errorf("sandbox_read has %q in %s; name a file or folder by its whole path, or below your home as ~/NAME", path, configPath())
		}
	}
	return nil
}

func readSwitch(variable string, into **bool) error {
	switch value := strings.ToLower(strings.TrimSpace(os.Getenv(variable))); value {
	case "":
	case "1", "true", "on", "yes":
		*into = new(true)
	case "0", "false", "off", "no":
		*into = new(false)
	default:
		return fmt.Errorf("%s is %q; set it to true or false", variable, value)
	}
	return nil
}

func switchOf(setting *bool) workspace.Switch {
	switch {
	case setting == nil:
		return workspace.Unset
	case *setting:
		return workspace.On
	}
	return workspace.Off
}

func (c awayConfig) sandboxOptions() workspace.SandboxOptions {
	return workspace.SandboxOptions{Setting: switchOf(c.Sandbox), Readable: c.SandboxRead}
}

func (c awayConfig) notifySettings() notify.Settings {
	return notify.Settings{Command: c.Notify, Terminal: c.NotifyTerminal, Env: os.Environ()}
}

// notifyEnd runs the user's command at the end of work without a screen. An interruption is no news to them.
func (a *app) notifyEnd(ctx context.Context, task, words string) {
	if ctx.Err() != nil {
		return
	}
	if err := a.config.notifySettings().RunCommand(ctx, notify.Note{Event: notify.Ended, Subject: task, Text: words}); err != nil {
		a.warn("Note: %v.", err)
	}
}

type sandboxFlags struct{ on, off, verifyOutside bool }

func (f *sandboxFlags) bind(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.on, "sandbox", false, "run commands in the sandbox, where they need no rule")
	cmd.Flags().BoolVar(&f.off, "no-sandbox", false, "run commands without the sandbox, whatever the bundle says")
	cmd.Flags().BoolVar(&f.verifyOutside, "verify-outside", false, "run the verification outside the sandbox")
}

func (f sandboxFlags) apply(options *workspace.SandboxOptions) {
	options.VerifyOutside = f.verifyOutside
	if f.on || f.off {
		options.Flag = switchOf(&f.on)
	}
}
