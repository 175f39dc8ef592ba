package repo

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"

	"ultraplan/plan/sys/text"
)

// UserGit is git as the user would run it, with their identity, filters, signing
// and hooks. It is only for what the user has asked for by name, such as a commit.
type UserGit struct {
	repo *Repo
	// Index, if set, is the file that takes the place of the user's index.
	Index string
}

// AsUser gives the user's own git.
func (r *Repo) AsUser() UserGit { return UserGit{repo: r} }

// Refusal is a failure of the user's git, or of a hook that it ran.
type Refusal struct {
	Command string
	Output  string // all that was printed; safe to show
}

func (e *Refusal) Error() string { return "git " + e.Command + " failed:\n" + e.Output }

// elsewhere are the variables that would point git at another repository.
var elsewhere = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}

// Run runs a command at the top of the working tree, and returns what it printed.
func (g UserGit) Run(ctx context.Context, input string, args ...string) (string, error) {
	if !g.repo.IsGit() {
		return "", errNoGit
	}
	cmd, stderr := g.repo.piped(ctx, input, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(elsewhere, name)
	})
	cmd.SysProcAttr = nil // it may ask for a passphrase
	if g.Index != "" {
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+g.Index)
	}
	// Killed outright, git would leave its lock files behind.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	out, err := cmd.Output()
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // a hook may leave a process running
		return string(out), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	}
	said := strings.TrimSpace(text.Safe(string(out) + stderr.String()))
	if said == "" {
		said = err.Error()
	}
	return "", &Refusal{Command: args[0], Output: said}
}

// Signs reports whether the user's git signs commits, for which it may need their terminal.
func (g UserGit) Signs(ctx context.Context) bool {
	setting, _ := g.Run(ctx, "", "config", "--bool", "commit.gpgSign") // unset, it fails
	return strings.TrimSpace(setting) == "true"
}
