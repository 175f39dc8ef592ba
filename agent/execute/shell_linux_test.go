package execute

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"ultraplan/agent"
	"ultraplan/agent/agenttest"
	"ultraplan/agent/sandbox"
	"ultraplan/bundle"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/work"
)

// run has a command judged and then really run, and gives its output or the refusal.
func (s stage) run(command string) string {
	var output strings.Builder
	verdict := s.use(agent.Call{Tool: "Bash", Command: command}, func() {
		_, _ = s.Spec.Grant.Shell(s.Turn(), agent.ShellCommand{Text: command, Env: os.Environ()}, &output)
	})
	return verdict.Reason + output.String()
}

func newSandboxedRig(t *testing.T, script ...func(stage)) *rig {
	g := newRig(t, script...)
	if _, err := sandbox.Probe(t.Context(), sandbox.Spec{Tree: g.job.Dir, Env: os.Environ()}); err != nil {
		agenttest.Lacks(t, err)
	}
	g.job.Sandbox, g.job.Grant.Rules = bundle.Sandbox{On: true}, agent.Rules{}
	return g
}

func TestAControlFileThatACommandCreatesPausesTheRun(t *testing.T) {
	g := newSandboxedRig(t, func(s stage) {
		s.run("mkdir .vscode; echo {} > .vscode/tasks.json")
		s.run("touch after")
		done(s)
	}, greets, creates, done)
	s := g.after(g.open().Start(false))
	g.has(s.Halt.Message, "a command created .vscode")
	g.has(g.read(notesPath), "A command created .vscode")
	g.is(s.Done(), 0)
	_, err := os.Stat(g.job.Dir + "/after")
	g.is(os.IsNotExist(err), true)
	s = g.after(g.Start(false))
	g.is(s.Complete() && s.Verification.Sandboxed, true)
}

func TestDeletingWhatNoCheckpointHoldsAsks(t *testing.T) {
	said := map[string]string{}
	commands := []string{
		"rm -r node_modules", "rm dist/app.js", "git clean -fdx", "find . -name '*.js' -delete",
		"rm local.db", "rm -r data", "rm poem.txt", "rm -r lib", "touch dist/own.js", "rm dist/own.js",
	}
	g := newSandboxedRig(t, func(s stage) {
		for _, command := range commands {
			said[command] = s.run(command)
		}
	})
	for name, content := range map[string]string{
		".gitignore": "*.db\n__pycache__\ndist\n", "local.db": "x", "data/deep/more.db": "y", "lib/a.py": "", "lib/__pycache__/a.pyc": "",
		"node_modules/dep/index.js": "dep", "dist/app.js": "app",
	} {
		g.save(name, content)
	}
	g.job.Headless = true
	g.after(g.open().Start(false))
	for i, command := range commands {
		refused := strings.Contains(said[command], "which no checkpoint holds")
		if refused != (i < 4) || (i >= 4 && said[command] != "") {
			t.Errorf("%s: %s", command, said[command])
		}
	}
	data := func() string { return g.read("local.db") + g.read("data/deep/more.db") }
	g.is(g.read("node_modules/dep/index.js")+g.read("dist/app.js")+data()+g.read("poem.txt"), "depapp")
	g.undo(work.Target{All: true})
	g.is(data(), "xy")
}

func TestHistoryShowsNoFileThatARuleHides(t *testing.T) {
	var said string
	g := newSandboxedRig(t, func(s stage) { said = s.run("echo changed > a.txt; git diff; git show; head poem.t$(echo xt)") })
	g.job.Grant.Rules.Deny = []string{"Read(poem.txt)"}
	g.after(g.open().Start(false))
	g.has(said, "+changed", "+bye", "Permission denied", "looks like the sandbox's doing")
	g.is(strings.Contains(said, "seven"), false)
}

func TestAStashThatFailsInSilenceIsBlamedOnTheSandbox(t *testing.T) {
	g := newSandboxedRig(t, greets, creates, done, done, done, done)
	g.job.Plan = strings.Replace(samplePlan, "grep hello a.txt", "git stash -q 2>/dev/null", 1)
	g.job.Headless = true
	g.has(g.after(g.open().Start(false)).Verification.Obstacle(), "to write in .git")
}

func TestAFixIsToldOfTheSandbox(t *testing.T) {
	g := newSandboxedRig(t, done, creates, done, done, done, done)
	g.job.Plan = strings.Replace(samplePlan, "grep hello a.txt", "git tag checked", 1)
	g.job.Headless = true
	s := g.after(g.open().Start(false))
	g.has(s.Verification.Obstacle(), "to write in .git")
	g.has(g.actor.Heard()[3], "It ran in the sandbox, and this looks like")
	g.has(g.read(reportPath), ", in the sandbox.", "to write in .git")
	s = g.after(g.VerifyOutside())
	g.is(s.Verification.Passed() && !s.Verification.Sandboxed, true)
}

func TestABlockedStepSaysWhetherACommandRanInTheSandbox(t *testing.T) {
	blocked := func(s stage) { _, _ = s.Host("finish_step", `{"status":"blocked","note":"No way."}`) }
	g := newSandboxedRig(t, func(s stage) { s.run("false"); blocked(s) }, func(s stage) { s.write("a.txt", "hi\n"); blocked(s) })
	g.after(g.open().Start(false))
	g.is(g.open().Snapshot().Steps[0].Sandboxed, true)
	g.is(g.after(g.Start(false)).Steps[0].Sandboxed, false)
}

func TestWhatAServerOverwritesBetweenCallsIsKept(t *testing.T) {
	var g *rig
	g = newSandboxedRig(t, func(s stage) {
		s.use(agent.Call{Tool: "Bash", Command: "sleep 600"}, func() {
			_, _ = s.Spec.Grant.Shell(s.Turn(), agent.ShellCommand{Text: "sleep 600", Env: os.Environ(), Server: true}, io.Discard)
		})
		g.save("dev.db", "reseeded\n") // as the server would
		greets(s)
	}, creates, done)
	g.save("dev.db", "rows\n")
	g.after(g.open().Start(false))
	g.is(strings.Join(g.Work().UnsureFiles(), " "), "dev.db")
	kept := must(work.Kept(t.Context(), g.Work().Repo, g.job.State))
	g.is(slices.ContainsFunc(kept, func(k checkpoint.Kept) bool { return slices.Contains(checkpoint.Paths(k.Files), "dev.db") }), true)
}

func TestACommitIsVerifiedInTheSandboxThatWasSwitchedOnAfterTheRun(t *testing.T) {
	g := newSandboxedRig(t, greets, creates, done)
	g.job.Sandbox, g.job.Grant.Rules = bundle.Sandbox{}, agent.Rules{Allow: []string{"Edit"}}
	g.after(g.open().Start(false))
	g.save("a.txt", "hello again\n")
	g.job.Sandbox, g.job.reopened = bundle.Sandbox{On: true}, true
	g.is(must(g.open().propose(work.Request{})).Verification.Sandboxed, true)
}

func TestACommitThatTheSandboxFailsBlamesNoFileOfTheUsers(t *testing.T) {
	g := newSandboxedRig(t, greets, creates, done)
	const check = "test -e mine.txt || { echo Could not resolve host: example.test; false; }"
	g.job.Plan = strings.Replace(samplePlan, "grep hello a.txt", check, 1)
	g.save("mine.txt", "mine\n")
	g.after(g.open().Start(false))
	proposal := must(g.propose(work.Request{}))
	g.has(proposal.Warning(), "the sandbox's doing")
	g.is(len(proposal.Offer()), 0)
}

func TestAnOldFailureInTheSandboxNamesWhatThatHides(t *testing.T) {
	g := newSandboxedRig(t, greets, creates, done)
	g.save(".env", "A=hello\n")
	g.save("check.sh", "echo TAP version 13; echo ok 1 - one; test -s .e* && echo ok 2 - two || echo not ok 2 - two; echo 1..2; test -s .e*\n")
	g.job.Plan = strings.Replace(samplePlan, "grep hello a.txt", "sh check.sh", 1)
	g.job.Headless = true
	g.has(fmt.Sprint(g.after(g.open().Start(false)).Verification.Caveats), "which hides .env", "--reach ./.env")
}
