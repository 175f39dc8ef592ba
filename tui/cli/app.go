// Package cli is the command line: a file for each command, with its flags and
// its plain and JSON output. Results go to standard output, progress to standard error.
package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"ultraplan/agent"
	"ultraplan/bundle"
	"ultraplan/plan/disk"
	"ultraplan/plan/text"
	"ultraplan/tui/shell"
)

// app is what every command shares. By the time that a command runs, -C has
// become the working directory.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	agents         []agent.Agent // in order of preference
	config         config
	quiet, verbose bool
	unwritten      error // why a result did not reach standard output
}

// commands are the constructors of the subcommands; each file registers its own.
var commands []func(*app) *cobra.Command

func register(command func(*app) *cobra.Command) { commands = append(commands, command) }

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
	return shell.Run(ctx, host, screen, shell.Options{Theme: a.config.Theme})
}

// trust is the user's own record of approvals.
func (a *app) trust() (disk.Trust, error) {
	state, err := disk.UserState()
	return disk.NewTrust(state), err
}

// agentFlags are the flags of every command that starts an agent.
type agentFlags struct {
	name, model string
	passEnv     []string
}

func (f *agentFlags) bind(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.name, "agent", "", "`NAME` of the agent: claude, opencode or none (default: the first installed)")
	cmd.Flags().StringVar(&f.model, "model", "", "`MODEL` for every role (default: the config file's, or the agent's own)")
	cmd.Flags().StringArrayVar(&f.passEnv, "pass-env", nil, "environment `VAR` to pass to the agent (repeatable)")
	_ = cmd.RegisterFlagCompletionFunc("agent", cobra.FixedCompletions([]string{"claude", "opencode", "none"}, cobra.ShellCompDirectiveNoFileComp))
}

// choice is the agent and its settings, from the flags, the environment and the config file.
type choice struct {
	agent   agent.Agent // nil for none
	models  models      // every role is filled in, or empty for the agent's own
	passEnv []string
}

func (a *app) choose(flags agentFlags) (choice, error) {
	chosen := choice{models: a.config.Models.with(flags.model, a.config.Model), passEnv: append(flags.passEnv, a.config.PassEnv...)}
	for _, variable := range chosen.passEnv {
		if name, _, hasValue := strings.Cut(variable, "="); hasValue {
			return chosen, badInput(fmt.Errorf("--pass-env takes a variable's name, not its value; set %s in your shell, and pass just that name", name))
		}
	}
	name := flags.name
	if name == "" {
		name = a.config.Agent
	}
	if name == "none" {
		return chosen, nil
	}
	var names []string
	for _, candidate := range a.agents {
		names = append(names, candidate.Name())
		if name != "" && name != candidate.Name() {
			continue
		}
		if candidate.Installed() {
			chosen.agent = candidate
			return chosen, nil
		}
		if name != "" {
			return chosen, fmt.Errorf("%s is not on PATH; install it, or use --agent none to work without a model", name)
		}
	}
	if name != "" {
		return chosen, badInput(fmt.Errorf("there is no agent %q; use %s", name, strings.Join(append(names, "none"), ", ")))
	}
	return chosen, nil
}

// pasteable spells a path for a command that the user is to run.
func pasteable(path string) string {
	return bundle.Tool{Command: []string{short(path)}}.CommandLine()
}

// short spells a path from the working directory, if it lies below it.
func short(path string) string {
	if dir, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
			return relative
		}
	}
	return path
}
