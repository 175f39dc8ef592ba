package sandbox_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"ultraplan/agent"
	"ultraplan/agent/agenttest"
	"ultraplan/agent/environ"
	"ultraplan/agent/permit"
	"ultraplan/agent/sandbox"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo/repotest"
)

func TestMain(m *testing.M) { os.Exit(agenttest.Main(m)) }

// underEach runs a test under each launcher, which newSite reads from the test's name. Without privilege the pinned srt is out of reach.
func underEach(t *testing.T, test func(t *testing.T)) {
	t.Parallel()
	t.Run(sandbox.Bubblewrap, test)
	if os.Getuid() != 65534 {
		t.Run(sandbox.Runtime, test)
	}
}

// site is a scratch user with a repository in their home.
type site struct {
	testing.TB
	home, tree string
	spec       sandbox.Spec
	box        *sandbox.Box
	openings   *atomic.Pointer[[]string]
}

// newSite commits the files. Its home is outside /tmp, which the sandbox replaces as a whole.
func newSite(t testing.TB, files repotest.Files) *site {
	t.Helper()
	home := outsideTmp(t)
	s := &site{TB: t, home: home, tree: filepath.Join(home, "src", "project"), openings: new(atomic.Pointer[[]string])}
	s.reach()
	repotest.Write(t, s.tree, files)
	repotest.Git(t, s.tree, "init", "--quiet", "--initial-branch=main")
	repotest.Commit(t, s.tree, "Start the project")
	s.spec = sandbox.Spec{Tree: s.tree, Env: environ.Env{"HOME=" + home, "PATH=/usr/bin:/bin", "LC_ALL=C", "GORACE=atexit_sleep_ms=0"}}
	if strings.Contains(t.Name(), "/"+sandbox.Runtime) {
		s.spec.Launcher = sandbox.Runtime
	}
	return s
}

func (s *site) underRuntime() bool { return s.spec.Launcher == sandbox.Runtime }

// reach sets the openings.
func (s *site) reach(openings ...string) { s.openings.Store(&openings) }

func outsideTmp(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("/var/tmp", "ups")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = exec.Command("chmod", "-R", "u+rwX", dir).Run() // Go's module cache is read-only
		os.RemoveAll(dir)
	})
	return disk.Resolve(dir)
}

func (s *site) deny(rules ...string) {
	s.spec.Policy = permit.NewPolicy(agent.Rules{Deny: rules}, permit.Places{Root: s.tree, Home: s.home})
}

// open starts the sandbox. Where there is none the test is skipped, or in CI fails.
func (s *site) open() *site {
	s.Helper()
	s.spec.Openings = func() []string { return *s.openings.Load() }
	if s.underRuntime() {
		node, err := exec.LookPath("node")
		s.must(err)
		s.spec.Env = s.spec.Env.With("PATH=" + s.spec.Env.Get("PATH") + ":" + agenttest.SandboxRuntime(s) + ":" + filepath.Dir(node))
	}
	box, err := sandbox.Open(s.Context(), s.spec)
	if _, unavailable := errors.AsType[*sandbox.Unavailable](err); unavailable {
		agenttest.Lacks(s, err)
	}
	s.must(err)
	s.Cleanup(box.Close)
	s.box = box
	return s
}

func (s *site) needOverlays() {
	s.Helper()
	if !s.box.Abilities().Overlays {
		agenttest.Lacks(s, errors.New("the sandbox has no overlays here"))
	}
}

// holds is a shell function that prints a file, and fails with its name if that gives nothing.
const holds = `holds() { grep . "$1" || { echo "nothing in $1"; false; }; }; `

func (s *site) run(script string) (sandbox.Result, string) {
	s.Helper()
	script = holds + script
	var output strings.Builder
	result, err := s.box.Run(s.Context(), sandbox.Command{Argv: []string{"/bin/bash", "-c", script}, Env: s.spec.Env}, &output)
	s.must(err)
	return result, output.String()
}

func (s *site) passes(script string) string {
	s.Helper()
	result, output := s.run(script)
	if result.ExitCode != 0 {
		s.Errorf("%s: exit code %d\n%s", script, result.ExitCode, output)
	}
	return output
}

// fails wants a failure that is put down to the sandbox, for a need that holds the given words.
func (s *site) fails(script, need string) sandbox.Obstacle {
	s.Helper()
	result, output := s.run(script)
	obstacle, _ := s.box.Blame(result, output)
	if result.ExitCode == 0 || !strings.Contains(obstacle.Need, need) || strings.Contains(output, planted) {
		s.Errorf("%s: exit code %d, blamed on %q, want a failure for %q\n%s", script, result.ExitCode, obstacle.Need, need, output)
	}
	return obstacle
}

// eachFails wants that of a script for each of some words, which it gets as $1. One sandbox runs them all.
func (s *site) eachFails(script, need string, words ...string) {
	s.Helper()
	_, all := s.run("try() { " + script + "; }; for word in " + strings.Join(words, " ") + `; do (try "$word") && echo PASSED; echo NEXT; done`)
	for i, output := range strings.SplitN(all, "NEXT\n", len(words)) {
		obstacle, _ := s.box.Blame(sandbox.Result{}, output)
		if !strings.Contains(obstacle.Need, need) || strings.Contains(output, "PASSED") || strings.Contains(output, planted) {
			s.Errorf("%s with %s: blamed on %q, want a failure for %q\n%s", script, words[i], obstacle.Need, need, output)
		}
	}
}

// outside runs a script as the user would, in the tree.
func (s *site) outside(script string) string {
	s.Helper()
	cmd := exec.Command("/bin/bash", "-ec", script)
	cmd.Dir, cmd.Env = s.tree, s.spec.Env
	output, err := cmd.CombinedOutput()
	if err != nil {
		s.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// planted is the content of every secret.
const planted = "planted-secret"

// snapshot lists every entry below a folder with its mode, and every file's hash.
const snapshot = `find . -printf '%p %m %l\n' | sort; find . -type f -exec sha256sum {} + | sort`
