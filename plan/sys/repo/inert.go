package repo

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// Inert is git for commands that read input or stream, with no hook, monitor or network.
// The commands must not read the working tree through filters.
type Inert struct {
	dir string
	env []string
}

// Inert is git on this repository.
func (r *Repo) Inert() Inert { return Inert{dir: r.top, env: r.environment(inert)} }

// Private is git on a bare repository of the program's own. None of the user's settings apply.
func Private(gitDir string) Inert {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "GIT_") })
	env = append(env, "LC_ALL=C", "GIT_DIR="+gitDir, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	return Inert{dir: gitDir, env: env}
}

// Command is a git command that has yet to start.
func (g Inert) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--no-pager"}, args...)...)
	cmd.Dir, cmd.Env = g.dir, g.env
	cmd.SysProcAttr = ownGroup()
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// Run gives what a command printed. Exit code 1, by which a query says that it found nothing, is no error.
func (g Inert) Run(ctx context.Context, input string, args ...string) (string, error) {
	if err := usableGit(); err != nil {
		return "", err
	}
	var stderr bytes.Buffer
	cmd := g.Command(ctx, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err != nil && !foundNothing(err):
		return "", &gitError{command: args[0], said: stderr.String(), cause: err}
	}
	return string(out), nil
}

// Input joins paths for a command that was given -z and --stdin.
func Input(paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	return strings.Join(paths, "\x00") + "\x00"
}
