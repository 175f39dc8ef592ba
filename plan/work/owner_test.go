//go:build unix

package work

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"ultraplan/plan"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/repo/repotest"
)

func TestWhatChangesDuringACommandIsTheRunsOnlyForAReason(t *testing.T) {
	for _, c := range []struct{ command, happens, own, others string }{
		{"go test ./...", "echo x >> a.go; echo x > notes.md", "", "unsure a.go, unsure notes.md"},
		{"pytest src/", "echo x >> src/b.py; echo x > src/c.py", "", "unsure src/b.py, unsure src/c.py"},
		{"grep 'a & b' x *", "echo x >> a.go", "", "unsure a.go"},
		{"make", "echo x >> planned.go; echo x >> a.go", "modify planned.go +1 -0", "unsure a.go"},
		{"go mod tidy", "echo x > go.sum; echo x >> go.mod", "modify go.mod +1 -0, create go.sum +1 -0", ""},
		{"make", "echo x >> go.mod", "", "unsure go.mod"},
		{"echo x >> a.go", "", "modify a.go +1 -0", ""},
		{"cd src && echo x >>b.py", "", "modify src/b.py +1 -0", ""},
		{`sh -c "echo x > 'two words.txt'"`, "", "create two words.txt +1 -0", ""},
		{"sed -i s/b/c/ src/*.py", "", "modify src/b.py +1 -1", ""},
		{"lint src/*.py", "echo x > src/c.py", "", "unsure src/c.py"},
		{"cat a.go; grep x src/*.py > go.mod", "echo x | tee -a a.go src/b.py go.mod", "modify go.mod +1 -0", "unsure a.go, unsure src/b.py"},
		{"patch -p1 <<E\n--- a/src/b.py\n+++ b/src/b.py\nE", "echo x >> src/b.py", "modify src/b.py +1 -0", ""},
		{"mv src lib", "", "rename lib/b.py<src/b.py +0 -0", ""},
		{"mv a.go src/", "", "rename src/a.go<a.go +0 -0", ""},
	} {
		t.Run(c.command, func(t *testing.T) {
			r := gitRig(t, files{"a.go": "a\n", "planned.go": "p\n", "go.mod": "module m\n", "src/b.py": "b\n"})
			r.planned = []plan.Change{{Path: "planned.go"}}
			r.during(c.command, func() { r.sh(cmp.Or(c.happens, c.command)) })
			equal(t, "the run's", summary(r.changes().Files), c.own)
			equal(t, "the others", r.others(), c.others)
		})
	}
}

func TestAFileToolChangesOnlyItsFile(t *testing.T) {
	r := gitRig(t, files{"a.txt": "a\n", "b.txt": "b\n"})
	r.begin(Call{File: "new/c.txt"})
	r.put(files{"new/c.txt": "c\n", "b.txt": "mine\n"})
	_, err := r.recorder.End(t.Context(), func(Call) bool { return true })
	r.must(err)
	equal(t, "the run's", summary(r.changes().Files), "create new/c.txt +1 -0")
	equal(t, "the others", r.others(), "user b.txt")
}

func TestUnsureChangesAreUndoneAndCommittedOnlyIfTicked(t *testing.T) {
	r := gitRig(t, files{"a.txt": "a\n", "b.txt": "b\n", "gone.txt": "gone\n"})
	r.during("echo A > a.txt; make test", func() { r.sh("echo A > a.txt; echo mine > b.txt; echo mine > new.txt; rm gone.txt") })
	proposal, err := r.propose(Request{})
	r.must(err)
	equal(t, "to commit", fmt.Sprint(proposal.Commits[0].Paths, proposal.LeftOut[IsUnsure]), "[a.txt] [b.txt gone.txt new.txt]")

	equal(t, "left", fmt.Sprint(r.undoAll().Unsure), "[b.txt new.txt]")
	equal(t, "after the undo", r.status(), "## main\n M b.txt\n?? new.txt")
	r.undo(Target{Redo: true})
	_, _ = r.log(state.FilePicked{Path: "new.txt", Pick: state.In})
	r.undoAll()
	equal(t, "after the undo with a tick", r.status(), "## main\n M b.txt")
	r.undo(Target{Redo: true})
	r.commit(Request{Without: []string{"a.txt"}})
	equal(t, "after the commit", r.status(), "## main\n M a.txt\n M b.txt\n D gone.txt")
	r.commit(Request{})
	equal(t, "after the next", r.status(), "## main\n M b.txt\n D gone.txt")
}

func TestWhatChangesAfterAKillIsTheUsers(t *testing.T) {
	r := gitRig(t, files{"a.txt": "a\n", "b.txt": "b\n", "planned.txt": "p\n"})
	r.planned = []plan.Change{{Path: "planned.txt"}}
	r.begin(Call{Command: "echo A > a.txt; make"})
	r.put(files{"a.txt": "A\n"})
	r.recorder.Close()
	r.put(files{"b.txt": "mine\n", "planned.txt": "mine\n"})
	r.reopen()
	equal(t, "the run's", summary(r.changes().Files), "modify a.txt +1 -1")
	equal(t, "the others", r.others(), "user b.txt, user planned.txt")

	// A file that the command names is unsure, if it changed long after the last sign of life.
	r.begin(Call{Command: "echo AA > a.txt"})
	r.recorder.Close()
	earlier := time.Now().Add(-time.Minute)
	r.must(os.Chtimes(r.userState.Path("checkpoints/"+r.work().Origin.Store+"/pulse-run"), earlier, earlier))
	r.put(files{"a.txt": "A\nmine\n"})
	r.reopen()
	equal(t, "left by the undo", fmt.Sprint(r.undoAll().Unsure), "[a.txt]")
	equal(t, "the files", r.text("a.txt")+r.text("b.txt")+r.text("planned.txt"), "a\nmine\nmine\nmine\n")
}

func TestAPullDuringACommandIsNotTheRuns(t *testing.T) {
	r := gitRig(t, files{"planned.txt": "p\n"})
	r.planned = []plan.Change{{Path: "planned.txt"}}
	r.during("make", func() { r.sh("echo theirs > planned.txt; echo theirs > new.txt; git add .; git commit -qm Theirs") })
	equal(t, "the changes", summary(r.changes().Files)+r.others(), "")
}

func TestAPullIntoAFileThatACommandChangesIsNotUndone(t *testing.T) {
	r := gitRig(t, files{"a.txt": "1\n2\n3\n4\n"})
	r.during("sed -i s/1/one/ a.txt", func() { r.sh("sed -i s/4/theirs/ a.txt; git commit -qam Theirs; sed -i s/1/one/ a.txt") })
	r.undoAll()
	equal(t, "the status", r.status(), "## main")
}

func TestAFileThatTheStepOnlyCitesIsTheRunsOnceItIsClaimed(t *testing.T) {
	r := gitRig(t, files{"src/a.py": "a\n", "src/b.py": "b\n"})
	r.work().Origin.Text = "# Pairs\n\n## Steps\n1. Test it in `src/a.py`.\n2. Test it in `src/b.py`.\n"
	r.during("make", func() { r.sh("echo x >> src/a.py; echo x >> src/b.py") })
	equal(t, "the others", r.others(), "unsure src/a.py, unsure src/b.py")
	_, _ = r.log(state.Claimed{Files: []string{"src/a.py"}})
	equal(t, "the line that asks for it", r.changes().Files[0].PlanLine, 4)
}

func TestWhatAKilledCommandDeletedComesBack(t *testing.T) {
	r := gitRig(t, files{"a.txt": "a\n"})
	r.put(files{"mine.txt": "mine\n"})
	r.begin(Call{Command: "rm mine.txt; make"})
	r.recorder.Close()
	earlier := time.Now().Add(-time.Minute)
	r.must(os.Chtimes(r.userState.Path("checkpoints/"+r.work().Origin.Store+"/pulse-run"), earlier, earlier))
	r.sh("rm mine.txt")
	r.reopen()
	r.undoAll()
	equal(t, "the file", r.text("mine.txt"), "mine\n")
}

func TestASwappedBranchOrTreeIsNoticedOnce(t *testing.T) {
	for command, want := range map[string]string{
		"status":                              "",
		"commit --quiet --all --message=Mine": "",
		"branch --move other":                 "",
		"restore a.txt":                       "",
		"checkout --quiet -b other":           "git has gone from the branch main to the branch other",
		"checkout --quiet --detach":           "git has gone from the branch main to commit ",
		"reset --quiet --soft HEAD~":          "",
		"reset --quiet --hard HEAD~":          "the branch main no longer holds commit ",
		"stash --quiet":                       "the run's changes are no longer in the files",
	} {
		t.Run(command, func(t *testing.T) {
			r := gitRig(t, files{"a.txt": "a\n", "b.txt": "b\n"})
			repotest.Commit(t, r.dir, "Second")
			r.step(func() { r.put(files{"a.txt": "A\n", "b.txt": "B\n", "new.txt": "new\n"}) })
			r.git(strings.Fields(command)...)
			if err := r.work().Note(t.Context(), false); want != "" || err != nil {
				r.fails(err, want)
				equal(t, "a pause", errors.Is(err, ErrMoved), want != "")
			}
			r.must(r.work().Note(t.Context(), false))
		})
	}
}

func TestAChangeOfBranchThatWasPutRightIsForgotten(t *testing.T) {
	r := gitRig(t, files{"a.txt": "a\n"})
	r.run("echo A > a.txt")
	r.git("checkout", "--quiet", "-b", "other")
	r.fails(r.work().Note(t.Context(), false), "git has gone")
	r.git("checkout", "--quiet", "main")
	r.run("echo B > a.txt")
	equal(t, "the moves", len(r.work().Moves), 0)
}

func TestAPulledFileIsNotTheRunsForBeingNamed(t *testing.T) {
	r := gitRig(t, files{"a.txt": "a\n", "old.txt": "old\n"})
	r.during("cat new.txt old.txt", func() { r.sh("echo new > new.txt; rm old.txt; git add -A; git commit -qm Pulled") })
	equal(t, "the run's changes", summary(r.changes().Files), "")
	equal(t, "what an undo restores", len(r.undoAll().Files), 0)
}

func TestAFileThatChangesAndChangesBackDisturbsAVerification(t *testing.T) {
	r := gitRig(t, files{"a.txt": "a\n", "b.txt": "b\n"})
	r.run("echo A > a.txt")
	before, err := r.work().Look(r.Context())
	r.must(err)
	r.sh("git stash -q; git stash pop -q")
	disturbed, err := r.work().Basis().AfterVerifying(r.Context(), before)
	r.must(err)
	equal(t, "the files", strings.Join(disturbed, " "), "a.txt")
}

func TestADeletionInACommandsLastMomentIsUnsure(t *testing.T) {
	r := gitRig(t, files{"a.txt": "a\n"})
	r.put(files{"notes/mine.txt": "mine\n"})
	r.begin(Call{Command: "make"})
	r.recorder.Close()
	r.remove("notes/mine.txt")
	pulse := r.work().Store.ChangedAt("notes").Add(-pulseEvery)
	r.must(os.Chtimes(r.userState.Path("checkpoints/"+r.work().Origin.Store+"/pulse-run"), pulse, pulse))
	r.reopen()
	equal(t, "the others", r.others(), "unsure notes/mine.txt")
	r.undoAll()
	equal(t, "the file", r.text("notes/mine.txt"), "mine\n")
}

func TestAnEditThatRespellsAFileIsTheRunsUnderBothNames(t *testing.T) {
	r := gitRig(t, files{"lower.txt": "one\n"})
	r.begin(Call{File: "LOWER.txt"})
	r.sh("rm lower.txt; echo two > LOWER.txt") // as a disk that ignores case has it
	_, err := r.recorder.End(t.Context(), func(Call) bool { return true })
	r.must(err)
	r.undoAll()
	equal(t, "status", r.status(), "## main")
}

func TestASquashMergeOfADeletedBranchIsNoMove(t *testing.T) {
	r := gitRig(t, files{"a.txt": "a\n"})
	r.git("switch", "--quiet", "--create", "feat")
	r.run("echo A > a.txt")
	r.commit(Request{})
	r.must(r.work().Note(t.Context(), false))
	r.sh("git switch -q main; git merge -q --squash feat; git commit -qm Squashed; git branch -qD feat")
	r.must(r.work().Note(t.Context(), false))
}

func TestAPlannedFileThatGitWroteDuringACommandIsUnsure(t *testing.T) {
	for name, command := range map[string]string{"a checkout": "git checkout -q other -- a.txt", "a merge": "git merge -q --no-ff --no-commit other"} {
		t.Run(name, func(t *testing.T) {
			r := gitRig(t, files{"a.txt": "a\n"})
			r.planned = []plan.Change{{Path: "a.txt"}}
			r.sh("git checkout -qb other; echo theirs >> a.txt; git commit -qam Theirs; git checkout -q main")
			r.during("make test", func() { r.sh(command) })
			equal(t, "the unsure files", strings.Join(r.work().UnsureFiles(), " "), "a.txt")
		})
	}
}

func TestAPrivateFileThatTheRunDeletesIsNoChangeOfYours(t *testing.T) {
	r := gitRig(t, files{"a.txt": "a\n"})
	r.sh("echo mine > todo.txt; chmod 600 todo.txt")
	r.run("rm todo.txt")
	equal(t, "the others", r.others(), "")
}
