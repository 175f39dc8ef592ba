package execute

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"ultraplan/agent/environ"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/repo/repotest"
	"ultraplan/plan/work"
)

func TestTheWorkIsCommittedAndThenOnlyWhatFollows(t *testing.T) {
	g := newShellRig(t, greets, writes("b.txt", "b\n"), done, writes("b.txt", "B\n"))
	g.after(g.open().Start(false))
	g.is(g.commit(work.Request{Branch: "greet"}).Warning(), "")
	g.is(g.git("log", "-1", "--format=%B"), "Greet\n\nSay hello.\n\n- Greet in a.txt\n- Create b.txt\n- Polish poem.txt")
	_, err := g.propose(work.Request{})
	g.is(err, work.ErrNothingToCommit)

	g.is(g.after(g.Tell("Shout")).Complete(), true)
	g.save("mine.txt", "later\n")
	g.is(g.commit(work.Request{}).Warning(), "")
	g.is(g.git("show", "--name-only", "--format=%s%d"), "As planned (HEAD -> greet)\n\nb.txt")
	g.is(g.listed(work.Scope{}), "modify a.txt by step 1; create b.txt by step 2, follow-up 1")
	g.has(PullRequestText(g.read(reportPath)), "# Greet\n\nSay hello.\n\n- Greet in `a.txt`", "2 files, +2 -1. Verified with `grep hello a.txt`.")

	g.undo(work.Target{Paths: []string{"b.txt"}})
	g.commit(work.Request{})
	g.is(g.git("status", "--porcelain"), "?? mine.txt")
}

func TestTheUsersOwnCommitOfAllTheWorkIsNoticed(t *testing.T) {
	g := newShellRig(t, greets, writes("b.txt", "b\n"), done)
	g.after(g.open().Start(false))
	for _, file := range []string{"a.txt", "b.txt"} {
		g.git("add", file)
		g.git("commit", "-qm", "Mine")
		g.open().sequence.stale.refresh(t.Context())
		g.is(g.Snapshot().InGit, file == "b.txt")
	}
}

func TestACommitThatAKillCutShortIsFinished(t *testing.T) {
	g := newShellRig(t, greets, done, done)
	g.after(g.open().Start(false))
	g.ok(g.record(state.CommitBegan{Parent: g.git("rev-parse", "HEAD")}))
	g.git("commit", "-qam", "Greet")
	g.git("reset", "-q", "HEAD~", "--", "a.txt") // the index as the kill left it
	g.is(g.open().Snapshot().Committed, true)
	g.is(g.git("status", "--porcelain"), "")
}

func TestCommitsForEachStepGoOnAfterAHookHasRefusedOne(t *testing.T) {
	g := newShellRig(t, greets, writes("b.txt", "b\n", "a.txt", "hello, b\n"), writes("poem.txt", "short\n"))
	g.after(g.open().Start(false))
	repotest.Write(t, g.job.Dir, repotest.Files{".git/hooks/commit-msg": "#!/bin/sh\n! grep Polish \"$1\"\n"})
	made, err := g.Commit(must(g.propose(work.Request{PerStep: true})))
	g.is(errors.As(err, new(*repo.UserGitError)) && len(made) == 2, true)
	g.save(".git/hooks/commit-msg", "#!/bin/sh\n")
	g.open().commit(work.Request{PerStep: true, Message: "poem:"})
	g.is(g.git("log", "-3", "--name-only", "--format=%s"), "poem: Polish poem.txt\n\npoem.txt\nCreate b.txt\n\na.txt\nb.txt\nGreet in a.txt\n\na.txt")
	g.is(g.git("status", "--porcelain"), "")
}

func TestWhatAVerificationWroteVerifiesNoCommit(t *testing.T) {
	// As a snapshot test does in CI, it fails when it first writes its file.
	const check = "test -e seen.snap || { touch seen.snap; false; }"
	g := newShellRig(t, greets, creates, done)
	g.save(".git/info/exclude", "*.snap\n.ultraplan/\n")
	g.job.Plan = strings.Replace(samplePlan, "grep hello a.txt", check, 1)
	s := g.after(g.open().Start(false))
	g.is(s.Passed() && len(s.Fixes()) == 1, true)
	g.has(must(g.propose(work.Request{})).Warning(), "not verified", "it may need seen.snap")
}

func TestAFileOfTheRunsThatTheVerificationRegeneratesIsACaveat(t *testing.T) {
	g := newShellRig(t, greets, writes("b.txt", "hello\n"), done)
	g.job.Plan = strings.Replace(samplePlan, "grep hello a.txt", "cp a.txt b.txt", 1)
	g.after(g.open().Start(false))
	g.save("a.txt", "hello again\n")
	g.has(must(g.propose(work.Request{})).Standing(), string(state.TreeWasMoved))
}

func TestAPassThatReadAStashedTreeVerifiesNothing(t *testing.T) {
	// Only its first run meets the stash.
	const check = "test -e .git/seen || { touch .git/seen; git stash -q; trap 'git stash pop -q' EXIT; }; grep bye a.txt"
	g := newShellRig(t, greets, creates, done)
	g.job.Plan = strings.Replace(samplePlan, "grep hello a.txt", check, 1)
	g.is(g.after(g.open().Start(false)).Stage, Failed)
}

func TestAByProductOfThePassingVerificationCostsNoSecondRun(t *testing.T) {
	g := newShellRig(t, greets, creates, done)
	g.save(".git/info/exclude", "*.out\n.ultraplan/\n")
	g.job.Plan = strings.Replace(samplePlan, "grep hello a.txt", "grep hello a.txt > cover.out", 1)
	g.after(g.open().Start(false))
	g.is(must(g.Propose(t.Context(), work.Request{})).Passed(), true)
}

func TestWhatAHookPrintsIsMasked(t *testing.T) {
	g := newShellRig(t, greets, done, done)
	g.save(".git/info/exclude", ".env\n.ultraplan/\n")
	g.save(".env", "API_TOKEN=t0ps3cret-4711\n")
	g.after(g.open().Start(false))
	repotest.Write(t, g.job.Dir, repotest.Files{".git/hooks/pre-commit": "#!/bin/sh\ncat .env; exit 1\n"})
	_, err := g.Commit(must(g.propose(work.Request{})))
	g.has(err.Error(), "API_TOKEN="+environ.Masked)
}

func TestACommitIsVerifiedWithTheVariablesThatTheRunWasPassed(t *testing.T) {
	g := newShellRig(t, greets, done, done)
	g.job.PassEnv = []string{"NPM_TOKEN"}
	g.after(g.open().Start(false))
	g.is(strings.Join(Reopen(g.Work().Execution, g.job.Dir).PassEnv, " "), "NPM_TOKEN")
}

func TestAVerificationThatAsksGitForItsFilesMissesNewOnes(t *testing.T) {
	g := newShellRig(t, greets, creates, done)
	g.job.Plan = strings.Replace(samplePlan, "grep hello a.txt", "git ls-files | xargs wc -l", 1)
	g.has(fmt.Sprint(g.after(g.open().Start(false)).Verification.Caveats), "may have missed b.txt")
	g.git("add", "--intent-to-add", "b.txt")
	g.is(strings.Contains(fmt.Sprint(g.after(g.Verify()).Verification.Caveats), "may have missed"), false)
}

func TestAFileThatTheUserStopsTrackingIsVerifiedAsTheCommitHasIt(t *testing.T) {
	g := newShellRig(t, greets, creates, done)
	g.job.Plan = strings.Replace(samplePlan, "grep hello a.txt", "grep local settings.ini", 1)
	g.save("settings.ini", "shared\n")
	g.git("add", "settings.ini")
	g.git("commit", "-qm", "Add settings")
	g.git("rm", "-q", "--cached", "settings.ini")
	g.save("settings.ini", "local\n")
	g.save(".git/info/exclude", "settings.ini\n.ultraplan/\n")
	g.after(g.open().Start(false))
	g.has(must(g.propose(work.Request{})).Warning(), "not verified", "grep local settings.ini")
}

func TestACommitIsVerifiedWithoutTheFolderOfAFileThatItLeavesOut(t *testing.T) {
	g := newShellRig(t, greets, creates, done)
	g.job.Plan = strings.Replace(samplePlan, "grep hello a.txt", "test -d out", 1)
	g.save("out/deep/mine.txt", "mine\n")
	g.after(g.open().Start(false))
	g.has(must(g.propose(work.Request{})).Warning(), "not verified", "it may need out/deep/mine.txt")
}

func TestAMessageFromThePlanListsNoStepOfWhichNothingIsLeft(t *testing.T) {
	g := newShellRig(t, greets, creates, done, func(s stage) {
		s.shell("unlink b.txt")
		done(s)
	})
	g.after(g.open().Start(false))
	g.after(g.Tell("Drop b"))
	message := must(g.propose(work.Request{})).Commits[0].Message
	if !strings.Contains(message, "- Greet") || strings.Contains(message, "b.txt") {
		t.Errorf("the message is:\n%s", message)
	}
}
