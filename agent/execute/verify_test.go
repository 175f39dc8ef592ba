package execute

import (
	"fmt"
	"strings"
	"testing"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/repo/repotest"
	"ultraplan/plan/work"
)

// verifiedBy commits a script, and makes it the plan's verification.
func (g *rig) verifiedBy(script string, more repotest.Files) {
	g.save("check.sh", script)
	for name, content := range more {
		g.save(name, content)
	}
	g.git("add", "--all")
	g.git("commit", "-qm", "Add a check")
	g.job.Plan = strings.Replace(samplePlan, "grep hello a.txt", "sh check.sh", 1)
}

var finishesTheRest = []func(stage){writes("b.txt", "b\n"), writes("poem.txt", "short\n")}

func TestWhatTheVerificationWritesIsShownAndOfferedToTheCommit(t *testing.T) {
	g := newShellRig(t, append([]func(stage){greets}, finishesTheRest...)...)
	g.verifiedBy("cp a.txt copy.txt\n", repotest.Files{"copy.txt": "bye\n"})
	g.is(g.after(g.open().Start(false)).Passed(), true)
	others := must(g.Work().Differ().Others(t.Context(), g.changes(work.Scope{})))
	if len(others) != 1 || others[0].Path != "copy.txt" || others[0].Owner != work.Unsure {
		t.Fatalf("beside the run's changes stand %+v", others)
	}
	g.is(g.Snapshot().Verification.Standing(""), "verified")
	g.commit(work.Request{With: []string{"copy.txt"}})
	g.is(g.git("status", "--porcelain"), "")
}

func TestAPythonPackageThatIsNotInstalledCostsNoRound(t *testing.T) {
	g := newShellRig(t, append([]func(stage){greets}, finishesTheRest...)...)
	g.verifiedBy("python3 -B -m unittest a\n", repotest.Files{"a.py": "import psycopg9\n"})
	s := g.after(g.open().Start(false))
	g.is(len(s.Fixes()), 0)
	g.has(g.read(notesPath), "the Python package psycopg9 is not installed")
}

func TestAFileThatBreaksDuringTheVerificationIsNotVerified(t *testing.T) {
	g := newShellRig(t, append([]func(stage){greets}, finishesTheRest...)...)
	g.verifiedBy("grep -q fine other.txt && echo broken > other.txt\n", repotest.Files{"other.txt": "fine\n"})
	g.is(g.after(g.open().Start(false)).Passed(), false)
}

func TestACommitIsVerifiedWithoutWhatACloneWouldLack(t *testing.T) {
	for needed, command := range map[string]string{"out": "mkdir out", "build/made.sh": "for d in build; do mkdir $d; touch $d/made.sh; done"} {
		t.Run(needed, func(t *testing.T) {
			g := newShellRig(t, greets, writes("b.txt", needed+"\n"), runs(command))
			g.verifiedBy("ls $(cat b.txt)\n", repotest.Files{".gitignore": "build/\n"})
			g.is(g.after(g.open().Start(false)).Passed(), true)
			g.has(must(g.propose(work.Request{})).Warning(), "not verified", "it may need "+needed)
		})
	}
}

// newBuildRig has a change that needs helper.c, and a verification that builds only what is out of date.
func newBuildRig(t *testing.T) *rig {
	g := newShellRig(t, writes("a.txt", "hello\n", "main.c", "helper\n"), finishesTheRest[0], finishesTheRest[1])
	g.verifiedBy("mkdir -p build; test build/app -nt main.c || cat main.c helper.c > build/app\n", repotest.Files{".gitignore": "build/\n"})
	return g
}

func TestWhatWasBuiltBeforeAMergeDoesNotVerifyIt(t *testing.T) {
	g := newBuildRig(t)
	g.save("helper.c", "old\n")
	repotest.Commit(t, g.job.Dir, "Add a helper")
	g.git("branch", "plan")
	g.git("rm", "--quiet", "helper.c")
	repotest.Commit(t, g.job.Dir, "Drop the helper")
	g.git("checkout", "--quiet", "plan")
	g.is(g.after(g.open().Start(false)).Passed(), true)
	g.commit(work.Request{})
	_, _, err := g.Merge(t.Context(), "main", false)
	g.has(fmt.Sprint(err), "with main merged in, the verification failed")
}

func TestWhatWasBuiltFromTheWorkingTreeDoesNotVerifyACommit(t *testing.T) {
	g := newBuildRig(t)
	g.save("helper.c", "mine\n")
	g.is(g.after(g.open().Start(false)).Passed(), true)
	g.has(must(g.propose(work.Request{})).Warning(), "not verified", "it may need helper.c")
}

func TestAChangeThatNoCommitWouldHoldIsACaveat(t *testing.T) {
	for name, command := range map[string]string{
		"node_modules": "cd node_modules; for f in */*; do echo patched >> $f; done",
		"hidden":       "mkdir hidden; cd hidden; echo '*' > .gitignore; echo 'print(1)' > patch.py",
	} {
		t.Run(name, func(t *testing.T) {
			g := newShellRig(t, greets, writes("b.txt", "b\n"), runs(command))
			g.verifiedBy("true\n", repotest.Files{".gitignore": "node_modules/\n", "node_modules/lint/index.js": "lint\n"})
			for _, caveat := range g.after(g.open().Start(false)).Verification.Caveats {
				if caveat.Kind == state.IgnoredChange && strings.Contains(caveat.Path+caveat.Message, name) {
					return
				}
			}
			t.Errorf("the caveats are %+v", g.Snapshot().Verification.Caveats)
		})
	}
}
