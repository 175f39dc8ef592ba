package repo

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// UserGit is git as the user would run it, with their identity, filters, signing
// and hooks. It is only for what the user has asked for by name, such as a commit.
type UserGit struct {
	repo       *Repo
	env, flags []string
}

// AsUser gives the user's own git.
func (r *Repo) AsUser() UserGit { return UserGit{repo: r} }

// WithIndex has a file take the place of the user's index.
func (g UserGit) WithIndex(file string) UserGit {
	g.env = append(slices.Clip(g.env), "GIT_INDEX_FILE="+file)
	return g
}

// WithFiles has a folder take the place of the working tree. Filters still run in the real one.
func (g UserGit) WithFiles(ctx context.Context, dir string) UserGit {
	filters, _ := g.Run(ctx, "", "config", "-z", "--get-regexp", `^filter\..*\.(clean|process)$`) // it fails if there are none
	g.env = append(slices.Clip(g.env), "ULTRAPLAN_TOP="+g.repo.top)
	g.flags = []string{"--work-tree=" + dir, "-c", "core.splitIndex=false", "-c", "core.fsmonitor=false", "-c", "core.sparseCheckout=false"}
	for _, filter := range Records(filters) {
		if key, command, _ := strings.Cut(filter, "\n"); command != "" {
			g.flags = append(g.flags, "-c", key+`=cd "$ULTRAPLAN_TOP" && `+command)
		}
	}
	return g
}

// Unfinished names what git is in the middle of in this tree, such as "a rebase", or gives "".
func (r *Repo) Unfinished() string {
	own, _ := r.gitFolders()
	for _, sign := range [][2]string{
		{"rebase-merge", "a rebase"},
		{"rebase-apply", "a rebase"},
		{"MERGE_HEAD", "a merge"},
		{"CHERRY_PICK_HEAD", "a cherry-pick"},
		{"REVERT_HEAD", "a revert"},
		{"BISECT_START", "a bisection"},
		{"index.lock", "another command (index.lock is there)"},
	} {
		if disk.Exists(filepath.Join(own, sign[0])) {
			return sign[1]
		}
	}
	return ""
}

// IndexFile is the path of this tree's index, which may not exist.
func (r *Repo) IndexFile() string {
	own, _ := r.gitFolders()
	return filepath.Join(own, "index")
}

// UserGitError is a failure of the user's git, or of a hook that it ran.
type UserGitError struct {
	Command string
	Output  string // all that was printed; safe to show
}

func (e *UserGitError) Error() string { return "git " + e.Command + " failed:\n" + e.Output }

// elsewhere are the variables that would point git at another repository.
var elsewhere = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}

// Run runs a command at the top of the working tree, and returns what it printed.
func (g UserGit) Run(ctx context.Context, input string, args ...string) (string, error) {
	if !g.repo.IsGit() {
		return "", errNoGit
	}
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(elsewhere, name)
	})
	var stderr strings.Builder
	cmd := Inert{dir: g.repo.top, env: append(env, g.env...)}.Command(ctx, slices.Concat(g.flags, args)...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	cmd.SysProcAttr = nil // it may ask for a passphrase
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
	return "", &UserGitError{Command: args[0], Output: said}
}

// Signs reports whether the user's git signs commits, for which it may need their terminal.
func (g UserGit) Signs(ctx context.Context) bool {
	setting, _ := g.Run(ctx, "", "config", "--bool", "commit.gpgSign") // unset, it fails
	return strings.TrimSpace(setting) == "true"
}

// HasHooks reports whether the user's git may run a hook, from its folder or from its settings.
func (g UserGit) HasHooks(ctx context.Context) bool {
	configured, _ := g.Run(ctx, "", "config", "--get-regexp", `^(hook\.|core\.hookspath)`) // it fails if there is none
	_, common := g.repo.gitFolders()
	hooks, _ := os.ReadDir(filepath.Join(common, "hooks")) // the folder need not be there
	return configured != "" || slices.ContainsFunc(hooks, func(hook os.DirEntry) bool { return !strings.HasSuffix(hook.Name(), ".sample") })
}
