package toolbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/environ"
	"ultraplan/agent/process"
)

const (
	defaultTimeout = 2 * time.Minute
	maxTimeout     = 10 * time.Minute
)

type bashArguments struct {
	Command     string `json:"command"`
	Description string `json:"description,omitempty" jsonschema:"what the command is for, in a few words"`
	Timeout     int64  `json:"timeout,omitempty" jsonschema:"in milliseconds: 120000 by default, 600000 at most"`
	Workdir     string `json:"workdir,omitempty" jsonschema:"the folder to run it in; by default the repository's root"`
	Server      bool   `json:"server,omitempty" jsonschema:"keep it running until the step ends, for later commands to reach on localhost; give no &"`
	Outside     string `json:"outside,omitempty" jsonschema:"only if commands run in a sandbox and this one cannot: the reason, for the user, who is asked"`
}

// AddBash adds the Bash tool, through which every agent runs its commands.
func (b *Box) AddBash() {
	const description = "Run a shell command, with no input. No change of folder or variable lasts to the next command, " +
		"and whatever it leaves running is ended with it. Use the other tools to read, search and edit files."
	b.Tools = append(b.Tools, newTool(b, "Bash", description, b.runCommand))
}

func (b *Box) runCommand(ctx context.Context, call agent.Call, arguments bashArguments) (string, error) {
	b.commands.RLock()
	defer b.commands.RUnlock()
	asked := time.Duration(min(max(0, arguments.Timeout), maxTimeout.Milliseconds())) * time.Millisecond
	limit := cmp.Or(asked, defaultTimeout)
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	shell := b.spec.Grant.Shell
	if shell == nil {
		shell = PlainShell(b.spec.Dir)
	}
	output := process.NewClip(maxOutput)
	code, err := shell(ctx, agent.ShellCommand{Text: call.Command, Outside: arguments.Outside != "", Server: arguments.Server, Env: b.env}, output)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return "", fmt.Errorf("stopped after %s; if it needs longer, raise the timeout, which is in milliseconds and at most %d\n%s",
			limit, maxTimeout.Milliseconds(), output)
	case err != nil:
		return "", err
	case code != 0:
		return "", fmt.Errorf("exit code %d\n%s", code, output)
	}
	return output.String(), nil
}

// ShellArgv is the program and the arguments that run a command: bash, or where there is none, sh.
func ShellArgv(command agent.ShellCommand) []string {
	return []string{cmp.Or(environ.Env(command.Env).LookPath("bash"), "/bin/sh"), "-c", "--", command.Text}
}

// PlainShell runs commands in a folder, with no sandbox.
func PlainShell(dir string) agent.Shell {
	return func(ctx context.Context, command agent.ShellCommand, output io.Writer) (int, error) {
		return process.Run(ctx, process.Command{Argv: ShellArgv(command), Dir: dir, Env: command.Env}, output, output)
	}
}
