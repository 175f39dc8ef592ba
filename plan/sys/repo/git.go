package repo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"ultraplan/plan/sys/text"
)

// errNoGit means that the root is not in a git working tree.
var errNoGit = errors.New("this folder is not in a git repository, so it has no history; read the files instead")

// errCut comes with the start of an output that passed its limit.
var errCut = errors.New("git's output is too long")

// setting is one git configuration value, which overrides every file's.
type setting struct{ key, value string }

// inert turns off each way in which a repository's settings name a program to
// run or have git write. Filters have no such switch: see filtersOff.
var inert = []setting{
	{"core.fsmonitor", "false"},
	{"core.hooksPath", os.DevNull},
	{"core.quotePath", "false"},
	{"core.checkStat", "default"},
	{"core.trustCtime", "true"},
	{"color.ui", "false"},
	{"diff.autoRefreshIndex", "false"},
	{"gpg.program", "false"},
	{"gpg.ssh.program", "false"},
	{"gpg.x509.program", "false"},
	{"log.diffMerges", "separate"},
	{"log.follow", "false"},
	{"log.showSignature", "false"},
	{"safe.bareRepository", "explicit"},
}

var diffGuards = []string{"--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty", "--submodule=short", "--no-color"}

// guards are the flags that keep a command from running text converters and from
// entering submodules. A command listed here may also read the working tree
// through filters; the others that the program uses never do.
var guards = map[string][]string{
	"status":   {"--porcelain", "--ignore-submodules=dirty"},
	"log":      diffGuards,
	"diff":     diffGuards,
	"show":     diffGuards,
	"blame":    {"--no-textconv", "--no-ignore-revs-file"},
	"worktree": {},

	"diff-index": {"--ignore-submodules=all"},
}

// run starts git at the top of the working tree, with no
// shell, input or network. Output beyond limit bytes stops it with errCut.
func (r *Repo) run(ctx context.Context, limit int, command string, args ...string) (string, error) {
	if !r.IsGit() {
		return "", errNoGit
	}
	if err := usableGit(); err != nil {
		return "", err
	}
	settings := inert
	if _, filtered := guards[command]; filtered {
		off, err := r.filtersOff(ctx)
		if err != nil {
			return "", err
		}
		settings = slices.Concat(inert, off)
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	stdout, stderr := &capped{limit: limit, full: stop}, &capped{limit: 2048, full: func() {}}
	git := Inert{dir: r.top, env: r.environment(settings)}
	cmd := git.Command(running, slices.Concat([]string{command}, guards[command], args)...)
	cmd.Stdout = stdout
	cmd.Stderr = stderr
	err := cmd.Run()
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case stdout.cut:
		return stdout.kept.String(), errCut
	case err != nil:
		return "", &gitError{command: command, said: stderr.kept.String(), cause: err}
	}
	return stdout.kept.String(), nil
}

// filtersOff empties every filter that the settings define.
func (r *Repo) filtersOff(ctx context.Context) ([]setting, error) {
	keys, err := r.run(ctx, maxFile, "config", "-z", "--name-only", "--get-regexp", `^filter\.`)
	if err != nil && !foundNothing(err) {
		return nil, err
	}
	var off []setting
	for _, key := range Records(keys) {
		name := key[:strings.LastIndexByte(key, '.')]
		off = append(off, setting{name + ".clean", ""}, setting{name + ".smudge", ""},
			setting{name + ".process", ""}, setting{name + ".required", "false"})
	}
	return off, nil
}

// environment keeps what leads git to its global and system settings, for the
// user's ignore list and safe.directory. Settings
// travel here since "git -c" cannot name a filter that has "=" in its name.
func (r *Repo) environment(settings []setting) []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(name, "GIT_") && !slices.Contains(configVariables, name)
	})
	env = append(env, "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=",
		"GIT_WORK_TREE="+r.top, "GIT_CEILING_DIRECTORIES="+filepath.Dir(r.top),
		"GIT_CONFIG_COUNT="+strconv.Itoa(len(settings)))
	for i, s := range settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, s.key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, s.value))
	}
	return env
}

var configVariables = []string{"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"}

// usableGit refuses a git that would ignore settings in the environment.
var usableGit = sync.OnceValue(func() error {
	out, err := exec.Command("git", "--version").Output()
	if err != nil {
		return fmt.Errorf("git cannot be started: %w; install git 2.31 or later", err)
	}
	return checkVersion(string(out))
})

func checkVersion(banner string) error {
	var major, minor int
	if _, err := fmt.Sscanf(banner, "git version %d.%d", &major, &minor); err != nil || major < 2 || (major == 2 && minor < 31) {
		return fmt.Errorf("%q cannot be kept from running a repository's commands; install git 2.31 or later", text.Line(banner))
	}
	return nil
}

type gitError struct {
	command, said string
	cause         error
}

func (e *gitError) Unwrap() error { return e.cause }

func (e *gitError) Error() string {
	said := strings.TrimPrefix(text.Line(e.said), "fatal: ")
	if said == "" {
		said = e.cause.Error()
	}
	return "git " + e.command + ": " + said
}

// foundNothing recognises exit code 1, by which a query says that it has no answer.
func foundNothing(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

// capped keeps the first limit bytes, and calls full when there are more.
type capped struct {
	kept  strings.Builder
	limit int
	cut   bool
	full  func()
}

func (c *capped) Write(p []byte) (int, error) {
	room := c.limit - c.kept.Len()
	if len(p) > room {
		c.cut = true
		c.full()
	}
	c.kept.Grow(len(p)) // it doubles, and a write alone adds only a quarter
	c.kept.Write(p[:min(len(p), room)])
	return len(p), nil
}

// Records splits the output of a command that was given -z.
func Records(out string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00")
}
