//go:build unix

package work

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo/repotest"
)

func TestRecordingRunsNothingOfTheRepositorys(t *testing.T) {
	trap := repotest.Hostile(t)
	r := newRig(t, trap.Root)
	r.repo().Mark()
	before := repotest.Snapshot(t, r.at(".git"))
	r.step(func() { r.put(files{"added.txt": "new"}); r.remove(".gitattributes") })
	r.others()
	r.undoAll()
	equal(t, "what ran", fmt.Sprint(trap.Sprung()), "[]")
	sameFiles(t, "in .git", repotest.Snapshot(t, r.at(".git")), before)
}

// Each script runs as `make`, so that nothing names its files, and the agent then calls them its own.
func TestEverythingInTheTreeComesBack(t *testing.T) {
	const large = checkpoint.MaxSize + 1
	for name, c := range map[string]struct{ before, script string }{
		"ignored data":                 {"echo rows > dev.db; mkdir data; echo x > data/a; echo y > data/b", ": > dev.db; mv data/a data/b"},
		"a file that becomes ignored":  {"echo rows > my.csv", "echo '*.csv' >> .gitignore; echo gone > my.csv"},
		"a file that grows large":      {"", fmt.Sprint("truncate -s ", large, " a.txt")},
		"a large file":                 {fmt.Sprint("echo rows > big; truncate -s ", large, " big"), "echo small > big"},
		"an inner repository":          {"git init -q inner; echo x > inner/a; echo .env > inner/.gitignore; echo key > inner/.env", "echo y > inner/a; : > inner/.gitignore"},
		"a nested worktree":            {"git worktree add -q nested", "echo changed > nested/a.txt"},
		"a file that hides itself":     {"", "mkdir hid; echo '*' > hid/.gitignore; echo x > hid/patch.js"},
		"an empty folder":              {"mkdir empty", "echo x > empty/new"},
		"a private folder":             {"mkdir -m 700 private; echo x > private/key; chmod 600 private/key; mkdir private/empty", "rm -r private"},
		"modes and links":              {"ln -s a.txt link", "chmod 751 a.txt; rm link; echo x > link; ln -s nowhere dangling"},
		"a folder that becomes a link": {"mkdir dir; echo x > dir/a", "rm -r dir; ln -s /nowhere dir; rm a.txt; mkdir a.txt; echo x > a.txt/below"},
		"odd names":                    {`printf x > "$(printf 'tab\there\n"é')"`, `rm tab*; printf x > "$(printf 'caf\351')"; printf x > ./-n; printf x > ':(top)*'`},
		"a change of case":             {"", "mv a.txt A.txt"},
		"tracked build output":         {"mkdir dist; echo x > dist/app.js; git add -f dist", "echo y > dist/app.js"},
	} {
		t.Run(name, func(t *testing.T) {
			r := gitRig(t, files{".gitignore": "*.db\ndata/\ndist/\n", "a.txt": "a\n"})
			r.sh(c.before)
			before := contents(t, r.dir)
			r.step(func() { r.sh(c.script) })
			after := contents(t, r.dir)
			equal(t, "that the diff is empty", len(r.changes().Files) == 0, false)
			r.reopen()
			r.undoAll()
			sameFiles(t, "after the undo", contents(t, r.dir), before)
			r.undo(Target{Redo: true})
			sameFiles(t, "after the redo", contents(t, r.dir), after)
		})
	}
}

func TestWhatAScriptOverwritesIsKeptThoughNoUndoTakesItBack(t *testing.T) {
	r := gitRig(t, files{".gitignore": "*.db\n"})
	r.put(files{"dev.db": "rows\n"})
	r.during("npm run clean", func() { r.put(files{"dev.db": ""}) })
	r.undoAll()
	equal(t, "the database", r.text("dev.db"), "")
	r.restore("step 1")
	equal(t, "the database", r.text("dev.db"), "rows\n")
	r.restore("the restoring")
	equal(t, "the database", r.text("dev.db"), "")
}

func TestDependenciesAndBuildOutputAreNotCopiedButAnEditThereIsSeen(t *testing.T) {
	r := gitRig(t, files{".gitignore": "target\n"})
	r.put(files{"node_modules/dep/index.js": "dep\n", "node_modules/dep/hook.js": "hook\n", "target/app": "built\n", "env/pyvenv.cfg": ""})
	earlier := time.Now().Add(-time.Minute)
	for _, file := range []string{"node_modules/dep/index.js", "node_modules/dep/hook.js", "env/pyvenv.cfg"} {
		r.must(os.Chtimes(r.at(file), earlier, earlier))
	}
	r.during("make", func() {
		r.sh("echo again > target/app; echo x >> node_modules/dep/hook.js; mkdir node_modules/.cache; : > node_modules/.cache/x")
	})
	r.run("echo patched > node_modules/dep/index.js")
	changes := r.changes()
	equal(t, "the changes", summary(changes.Files)+r.others(), "modify node_modules/dep/index.js +1 -1")
	edited := func() string { return fmt.Sprint(r.store.EditedDependencies(changes.To, earlier.Add(time.Second))) }
	equal(t, "edited", edited(), "[node_modules/dep/hook.js node_modules/dep/index.js]")
	r.put(files{"node_modules/.package-lock.json": "{}"})
	equal(t, "edited after an install", edited(), "[]")
	r.undoAll()
	equal(t, "the dependency", r.text("node_modules/dep/index.js"), "dep\n")
}

func TestAFileTooLargeToCopyIsNeverOverwritten(t *testing.T) {
	r := gitRig(t, files{"a.txt": "a\n"})
	r.step(func() {
		r.must(os.Truncate(r.at("a.txt"), 5<<30))
		r.must(syscall.Mkfifo(r.at("pipe"), 0o644))
	})
	equal(t, "stuck", fmt.Sprint(r.undoAll().Stuck), "[a.txt]")
	info, err := os.Stat(r.at("a.txt"))
	r.must(err)
	equal(t, "its size", info.Size(), 5<<30)
}

func TestCopiesOutliveTheHistoryThatHeldThem(t *testing.T) {
	r := gitRig(t, files{"early.txt": "early\n", "late.txt": "late\n"})
	r.put(files{"staged.txt": "staged\n"})
	r.git("add", "staged.txt")
	want := contents(t, r.dir)
	r.run("rm early.txt staged.txt")
	r.sh("git rm -rq --cached .; git commit -q --amend --allow-empty -m Anew; git reflog expire --expire=now --all; git gc -q --prune=now")
	r.reopen()
	r.run("rm late.txt")
	r.undoAll()
	sameFiles(t, "after undo", contents(t, r.dir), want)
}

func TestAnEditThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	r := gitRig(t, files{"a.txt": "one\n"})
	old := time.Unix(1_600_000_000, 0)
	r.must(os.Chtimes(r.at("a.txt"), old, old))
	r.git("update-index", "--assume-unchanged", "a.txt")
	r.step(func() {
		r.put(files{"a.txt": "two\n"})
		r.must(os.Chtimes(r.at("a.txt"), old, old))
	})
	equal(t, "the work", summary(r.changes().Files), "modify a.txt +1 -1")
}

func TestOutsideGitTheTreesOwnRulesSayWhatIsIgnored(t *testing.T) {
	r := newRig(t, repotest.Folder(t, files{".gitignore": "*.db\n", "a.txt": "a\n"}))
	r.run("echo A > a.txt; echo x > dev.db")
	changed := r.changes().Files
	equal(t, "ignored", fmt.Sprint(changed[0].Ignored, changed[1].Ignored), "false true")
	_, err := r.propose(Request{})
	r.fails(err, "run git init")
	r.undoAll()
	equal(t, "the files", len(contents(t, r.dir)), 2)
}

func TestARootBelowTheTopKeepsToItself(t *testing.T) {
	top := gitRig(t, files{"app/a.txt": "a\n", "other.txt": "other\n"})
	r := &rig{TB: t, dir: filepath.Join(top.dir, "app"), userState: top.userState}
	r.step(func() { r.put(files{"a.txt": "b\n", "../other.txt": "changed\n"}) })
	equal(t, "the work", summary(r.changes().Files), "modify a.txt +1 -1")
	patch, err := r.work().Differ().Patch(t.Context(), r.changes())
	r.must(err)
	equal(t, "the patch's start", strings.HasPrefix(patch, "diff --git a/app/a.txt b/app/a.txt\n"), true)
	equal(t, "the doubt", r.commit(Request{}).Doubt(), "other.txt, outside the plan's folder, has changes that the commit lacks")
	equal(t, "status", top.status(), "## main\n M other.txt")
}

func TestALostStoreIsSaidAndStartedAnew(t *testing.T) {
	r := newRig(t, repotest.Folder(t, files{"a.txt": "a\n", "b.txt": "b\n"}))
	r.run("rm a.txt")
	r.must(r.userState.Remove("checkpoints"))
	r.run("rm b.txt")
	undo, err := r.work().Undoer().Plan(t.Context(), Target{Step: 1})
	r.must(err)
	equal(t, "that it is lost", errors.Is(r.work().Undoer().Ready(t.Context(), undo), checkpoint.ErrLost), true)
	r.undo(Target{Step: 2})
	equal(t, "b.txt", r.text("b.txt"), "b\n")
}

func TestARenameIsUndoneWithTheEditsMadeSince(t *testing.T) {
	r := gitRig(t, files{"old.go": numbered("line", 20), "other.go": numbered("other", 20)})
	r.step(func() {
		r.move("old.go", "pkg/new.go")
		r.replace("pkg/new.go", "line 2\n", "step\n")
		r.replace("other.go", "other 2\n", "step\n")
	})
	r.replace("pkg/new.go", "line 3\n", "mine\n")
	r.move("other.go", "mine.go")
	equal(t, "the work", summary(r.changes().Files), "modify mine.go +1 -1, rename pkg/new.go<old.go +1 -1")
	equal(t, "warnings", len(r.undoAll().Warnings()), 0)
	equal(t, "old.go", r.text("old.go"), strings.Replace(numbered("line", 20), "line 3\n", "mine\n", 1))
	equal(t, "mine.go", r.text("mine.go"), numbered("other", 20))
	equal(t, "the number of files and folders", len(contents(t, r.dir)), 2)
}

func TestOnlyCollidingLinesGoAndTheyAreKept(t *testing.T) {
	r := gitRig(t, files{"a.txt": numbered("line", 9), "gone.txt": "gone\n"})
	r.step(func() {
		r.replace("a.txt", "line 2", "step")
		r.put(files{"new.txt": "new\n"})
		r.remove("gone.txt")
	})
	r.replace("a.txt", "step", "step, and mine")
	r.replace("a.txt", "line 8", "mine")
	r.put(files{"new.txt": "new\nmine\n", "gone.txt/mine": "in the way\n"})
	last := contents(t, r.dir)
	equal(t, "warnings", strings.Join(r.undoAll().Warnings(), " "), "Changed since, in the same lines, which go too: a.txt, new.txt. A copy is kept. "+
		"Not restored, since there is no copy or something is in the way: gone.txt.")
	equal(t, "a.txt", r.text("a.txt"), strings.Replace(numbered("line", 9), "line 8", "mine", 1))
	r.run("echo later > later.txt; rm later.txt; echo x >> a.txt") // so there is no redo
	r.restore("the undo")
	sameFiles(t, "after restoring", contents(t, r.dir), last)
}

func TestOneStepOneFileOrOneHunkIsUndoneAlone(t *testing.T) {
	r := gitRig(t, files{"a.txt": numbered("a", 9), "b.txt": "b\n"})
	r.step(func() { r.replace("a.txt", "a 1", "first") })
	r.step(func() {
		r.replace("a.txt", "a 2", "second")
		r.replace("a.txt", "a 8", "eighth")
		r.replace("b.txt", "b", "second")
	})
	r.undo(Target{Step: 1})
	equal(t, "the work", summary(r.changes().Files), "modify a.txt +2 -2, modify b.txt +1 -1")
	r.undo(Target{Paths: []string{"b.txt"}})
	r.replace("b.txt", "b", "mine")
	file := r.changes().Files[0]
	equal(t, "what goes", r.undo(Target{Hunk: &Hunk{file, file.Hunks[1]}}).What, "the change at a.txt:8")
	equal(t, "the work", summary(r.changes().Files)+"; "+r.others(), "modify a.txt +1 -1; user b.txt")
	r.commit(Request{})
	equal(t, "committed", changedLines(r.git("show", "--format=")), "-a 2;+second;")
}

func TestWorkThatWasStashedDuringAnUndoIsTheRunsAgainWhenItComesBack(t *testing.T) {
	r := gitRig(t, files{"a.txt": numbered("a", 9)})
	r.step(func() { r.replace("a.txt", "a 1", "step") })
	r.git("stash", "--quiet")
	r.undoAll()
	r.replace("a.txt", "a 1", "mine")
	equal(t, "the changes", summary(r.changes().Files)+r.others(), "user a.txt")
	r.sh("git checkout -q a.txt; git stash pop -q")
	equal(t, "the changes", summary(r.changes().Files)+r.others(), "modify a.txt +1 -1")
}

func TestWhatTakesThePlaceOfStashedWorkIsTheUsers(t *testing.T) {
	r := gitRig(t, files{"a.txt": "old\n"})
	r.step(func() { r.put(files{"a.txt": "step\n", "new.txt": "step\n"}) })
	r.sh("git stash -q -u; echo mine | tee a.txt new.txt")
	equal(t, "the changes", summary(r.changes().Files)+r.others(), "user a.txt, user new.txt")
	r.undoAll()
	equal(t, "the files", r.text("a.txt")+r.text("new.txt"), "mine\nmine\n")
	r.sh("git checkout -q a.txt; rm new.txt; git stash pop -q")
	equal(t, "the changes", summary(r.changes().Files)+r.others(), "modify a.txt +1 -1, create new.txt +1 -0")
}

func TestAFileThatIsSavedAfterTheQuestionIsNotUndone(t *testing.T) {
	r := gitRig(t, files{"a.txt": "a\n"})
	r.run("echo A > a.txt")
	undo, err := r.work().Undoer().Plan(t.Context(), Target{All: true})
	r.must(err)
	r.put(files{"a.txt": "saved just now\n"})
	r.fails(r.work().Undoer().Ready(t.Context(), undo), "a.txt has changed just now")
	r.must(r.work().Undoer().Do(t.Context(), undo))
	equal(t, "the file", fmt.Sprint(r.text("a.txt"), undo.Stuck), "saved just now\n[a.txt]")
}

func TestOnlyLongUnusedStoresArePruned(t *testing.T) {
	shelf := disk.At(repotest.Folder(t, files{"old/ready": "", "resumed/ready": "", "recent/ready": ""}))
	now := time.Now()
	for name, days := range map[string]int{"old": 91, "resumed": 200, "recent": 89} {
		if err := os.Chtimes(shelf.Path(name), now, now.AddDate(0, 0, -days)); err != nil {
			t.Fatal(err)
		}
	}
	checkpoint.Prune(shelf, "resumed", now)
	equal(t, "what is left", fmt.Sprint(shelf.Exists("old"), shelf.Exists("resumed"), shelf.Exists("recent")), "false true true")
}

func TestAKilledUndoIsNotFinishedOnAnotherBranch(t *testing.T) {
	r := gitRig(t, files{"a.txt": "one\n"})
	r.run("echo work > a.txt")
	undo, err := r.work().Undoer().Plan(t.Context(), Target{All: true})
	r.must(err)
	r.must(r.work().record(state.UndoBegan(undo.Undo)))
	r.sh("git switch -qc other; git commit -qam Saved")
	notes, err := r.work().Recover(t.Context())
	r.must(err)
	equal(t, "it says so", strings.Contains(notes[0], "stays half done, since git has gone from the branch main"), true)
	equal(t, "status", r.status(), "## other")
}
