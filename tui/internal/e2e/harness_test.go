package e2e

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ultraplan/tui/internal/termtest"
)

// project is a sample repository and the user who works in it. The program runs
// in dir with env and nothing else, so it finds no agent unless a test adds one.
type project struct {
	t    testing.TB
	dir  string
	home string
	env  []string

	program string // if not the one under test
}

// newProject makes a git repository with files, by path, in its first commit.
func newProject(t testing.TB, files map[string]string) *project {
	t.Helper()
	p := newFolder(t, files)
	p.git("init", "-q", "-b", "main")
	p.commit("Start the sample")
	return p
}

// newFolder is newProject without git.
func newFolder(t testing.TB, files map[string]string) *project {
	t.Helper()
	base, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	p := &project{t: t, dir: filepath.Join(base, "sample"), home: filepath.Join(base, "home")}
	must(t, os.Mkdir(p.dir, 0o755))
	p.env, err = cleanEnvironment(p.home)
	must(t, err)
	for name, content := range files {
		p.write(name, content)
	}
	return p
}

// tools are the only programs on PATH, so that no agent of the machine is found.
var tools = strings.Fields(`git sh bash env cat chmod cmp cp diff echo false find grep head ln ls
	mkdir mkfifo mv printf rm sed sleep sort tail tee test touch tr true uname wc`)

// cleanEnvironment makes a scratch home, and returns all the variables of its user.
func cleanEnvironment(home string) ([]string, error) {
	bin := filepath.Join(home, "bin")
	if err := os.MkdirAll(bin, 0o755); err != nil {
		return nil, err
	}
	for _, tool := range tools {
		path, err := exec.LookPath(tool)
		if err != nil {
			return nil, err
		}
		if err := os.Symlink(path, filepath.Join(bin, tool)); err != nil {
			return nil, err
		}
	}
	return []string{
		"HOME=" + home, "PATH=" + filepath.Dir(binary) + string(os.PathListSeparator) + bin,
		"TERM=xterm-256color", "LANG=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}, nil
}

// setenv adds variables, as NAME=value. A later value wins.
func (p *project) setenv(variables ...string) { p.env = append(p.env, variables...) }

// path is the absolute path of a file in the project.
func (p *project) path(name string) string { return filepath.Join(p.dir, filepath.FromSlash(name)) }

// write saves a file, making its folders. One that starts with "#!" is executable.
func (p *project) write(name, content string) {
	p.t.Helper()
	mode := os.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	must(p.t, os.MkdirAll(filepath.Dir(p.path(name)), 0o755))
	must(p.t, os.WriteFile(p.path(name), []byte(content), mode))
}

// read returns a file's content, or "" if there is no such file.
func (p *project) read(name string) string {
	p.t.Helper()
	data, err := os.ReadFile(p.path(name))
	if !errors.Is(err, os.ErrNotExist) {
		must(p.t, err)
	}
	return string(data)
}

// git runs git in the project, and returns what it printed.
func (p *project) git(args ...string) string {
	p.t.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = p.dir, p.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

// commit commits everything.
func (p *project) commit(subject string) {
	p.t.Helper()
	p.git("add", "-A")
	p.git("commit", "-q", "--allow-empty", "-m", subject)
}

// command prepares the program, for a test that connects its streams itself.
func (p *project) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(p.t.Context(), cmp.Or(p.program, programOf(p.t)), args...)
	cmd.Dir, cmd.Env = p.dir, slices.Clone(p.env)
	return cmd
}

// outcome is how a run without a terminal ended.
type outcome struct {
	stdout, stderr string
	code           int
}

// run runs the program to its end without a terminal.
func (p *project) run(args ...string) outcome {
	p.t.Helper()
	return p.pipe("", args...)
}

// pipe is run with text on standard input.
func (p *project) pipe(stdin string, args ...string) outcome {
	p.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := p.command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		p.t.Fatalf("run %v: %v", args, err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// start runs the program in a dark terminal of 120x40.
func (p *project) start(args ...string) *termtest.Terminal {
	p.t.Helper()
	return p.startIn(termtest.Options{}, args...)
}

// startIn runs the program in the terminal described.
func (p *project) startIn(terminal termtest.Options, args ...string) *termtest.Terminal {
	p.t.Helper()
	return termtest.Start(p.t, p.command(args...), terminal)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
