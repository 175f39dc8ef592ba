package toolbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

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
}

func (b *Box) bashTool() Tool {
	const description = "Run a shell command, with no input. Each command starts in the repository's root, " +
		"and whatever it leaves running is ended with it. Use the other tools to read, search and edit files."
	return newTool(b, "Bash", description, func(ctx context.Context, _ string, arguments bashArguments) (string, error) {
		b.commands.RLock()
		defer b.commands.RUnlock()
		limit := cmp.Or(time.Duration(min(max(0, arguments.Timeout), maxTimeout.Milliseconds()))*time.Millisecond, defaultTimeout)
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		shell := cmp.Or(b.env.LookPath("bash"), "/bin/sh")
		output := process.NewClip(maxOutput)
		code, err := process.Run(ctx, process.Command{Argv: []string{shell, "-c", "--", arguments.Command}, Dir: b.spec.Dir, Env: b.env}, output, output)
		switch {
		case errors.Is(err, context.DeadlineExceeded):
			return "", fmt.Errorf("stopped after %s; raise the timeout if it needs longer\n%s", limit, output)
		case err != nil:
			return "", err
		case code != 0:
			return "", fmt.Errorf("exit code %d\n%s", code, output)
		}
		return output.String(), nil
	})
}
