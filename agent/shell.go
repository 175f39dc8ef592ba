package agent

import (
	"context"
	"io"
)

// ShellCommand is a call of the Bash tool that the judge has allowed.
type ShellCommand struct {
	Text    string
	Outside bool     // it has leave to run outside the sandbox
	Server  bool     // it is to run until the step ends, beside later commands
	Env     []string // the user's, less the secrets
}

// Shell runs a command with no input until it exits or ctx ends, and gives its exit code.
// The model reads the output and the error.
type Shell func(ctx context.Context, command ShellCommand, output io.Writer) (exitCode int, err error)
