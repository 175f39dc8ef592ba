package sandbox_test

import (
	"cmp"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ultraplan/agent/agenttest"
	"ultraplan/agent/process"
	"ultraplan/agent/sandbox"
	"ultraplan/agent/sandbox/sandboxtest"
	"ultraplan/plan/sys/repo/repotest"
)

var slow = flag.Bool("slow", false, "also build with cold caches, and with Gradle")

// project is a site with this machine's toolchains, wherever they are, and its dependency installed.
func project(t testing.TB, language string, programs ...string) *site {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			agenttest.Lacks(t, err)
		}
	}
	s := newSite(t, sandboxtest.Project(language))
	home, err := os.UserHomeDir()
	s.must(err)
	goCache, err := exec.Command("go", "env", "GOCACHE").Output()
	s.must(err)
	s.spec.Env = s.spec.Env.With(
		"PATH="+os.Getenv("PATH"), "GOCACHE="+strings.TrimSpace(string(goCache)), "GOTOOLCHAIN=local",
		"RUSTUP_HOME="+cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(home, ".rustup")),
	)
	repotest.Write(t, s.home, repotest.Files{".config/go/telemetry/mode": "off"})
	s.outside("bash -e .install")
	repotest.Commit(t, s.tree, "Add the dependency")
	return s
}

func TestProjectsBuildAndTest(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds four projects")
	}
	underEach(t, projectsBuildAndTest)
}

func projectsBuildAndTest(t *testing.T) {
	if strings.HasSuffix(t.Name(), sandbox.Runtime) && !*slow {
		t.Skip("its caches start empty; give -slow")
	}
	for _, c := range []struct{ language, programs, script, want string }{
		{"go", "go python3", "go build ./... && go test ./...", "ok  \tshop/cart"},
		{"node", "npm", "npm run build && npm test", "pass 1"},
		{"python", "python3", ". .venv/bin/activate && python -m compileall -q shop && python -m unittest", "Ran 1 test"},
		{"rust", "cargo", "cargo build && cargo test", "1 passed"},
	} {
		t.Run(c.language, func(t *testing.T) {
			t.Parallel()
			s := project(t, c.language, strings.Fields(c.programs)...)
			s.spec.Project = "shop"
			linked := *s
			linked.tree = filepath.Join(s.home, "worktrees", "feature")
			linked.spec.Tree = linked.tree
			repotest.Git(t, s.tree, "worktree", "add", "--quiet", linked.tree)
			linked.outside("bash -e .install")
			for _, place := range []*site{s, &linked} {
				if output := place.open().passes(c.script + " && git status && git log"); !strings.Contains(output, c.want) {
					t.Errorf("in %s, %q is not in\n%s", place.tree, c.want, output)
				}
			}
			linked.eachFails(`eval "$1"`, "to write", `"echo 'gitdir: /tmp' > .git"`, "'git tag v1'")
			linked.fails("cat "+s.tree+"/.install", "a hidden file")
		})
	}
}

// compare runs a script inside and outside by turns, and reports the medians.
func compare(b *testing.B, s *site, script string) {
	argv := []string{"/bin/bash", "-c", script}
	s.outside(script)
	s.passes(script)
	var inside, outside []float64
	since := func(start time.Time) float64 { return time.Since(start).Seconds() * 1000 }
	for b.Loop() {
		start := time.Now()
		code, err := process.Run(b.Context(), process.Command{Argv: argv, Dir: s.tree, Env: s.spec.Env}, io.Discard, io.Discard)
		s.must(err)
		outside = append(outside, since(start))
		start = time.Now()
		result, err := s.box.Run(b.Context(), sandbox.Command{Argv: argv, Env: s.spec.Env}, io.Discard)
		s.must(err)
		inside = append(inside, since(start))
		if code != 0 || result.ExitCode != 0 {
			b.Fatalf("exit code %d outside, %d inside", code, result.ExitCode)
		}
	}
	median := func(times []float64) float64 { return slices.Sorted(slices.Values(times))[len(times)/2] }
	b.ReportMetric(median(outside), "ms-outside")
	b.ReportMetric(median(inside)-median(outside), "ms-added")
	b.ReportMetric(median(inside)/median(outside), "x-outside")
}

func BenchmarkCommand(b *testing.B) { compare(b, project(b, "go", "go", "python3").open(), "true") }

func BenchmarkWarmGoTest(b *testing.B) {
	compare(b, project(b, "go", "go", "python3").open(), "go test -count=1 ./...")
}

func BenchmarkCommandAmong100000Files(b *testing.B) {
	s := newSite(b, repotest.Files{"main.c": ""})
	s.outside("for d in $(seq 5000); do mkdir -p src/$d; for f in $(seq 20); do : > src/$d/$f.c; done; done")
	compare(b, s.open(), "true")
}
