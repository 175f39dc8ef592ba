//go:build unix

package work

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/repo/repotest"
)

func changedLines(patch string) (lines string) {
	for line := range strings.Lines(patch + "\n") {
		if (line[0] == '+' || line[0] == '-') && line[1] != line[0] {
			lines += strings.TrimSuffix(line, "\n") + ";"
		}
	}
	return lines
}

func TestACommitHoldsTheWorkAndNothingOfTheUsers(t *testing.T) {
	r := gitRig(t, files{"shared.txt": numbered("line", 20), "staged.txt": "one\n", "old.txt": numbered("old", 9)})
	r.put(files{"staged.txt": "two\n", "untracked.txt": "mine\n"})
	r.replace("shared.txt", "line 1\n", "staged\n")
	r.git("add", "staged.txt", "shared.txt")
	r.replace("shared.txt", "line 9\n", "before\n")
	r.step(func() {
		r.replace("shared.txt", "line 10\n", "work\n")
		r.move("old.txt", "new.txt")
		r.put(files{"run.sh": "#!/bin/sh\n"})
	})
	r.replace("shared.txt", "line 20\n", "since\n")
	tree := contents(t, r.dir)

	dry, err := r.propose(Request{Branch: "other"})
	r.must(err)
	equal(t, "a proposal's files", fmt.Sprint(dry.Commits[0].Paths, dry.Differs), "[new.txt old.txt run.sh shared.txt] [shared.txt staged.txt untracked.txt]")
	equal(t, "the history after it", r.git("log", "--all", "--format=%s%d"), "Start the project (HEAD -> main)")

	r.commit(Request{})
	equal(t, "the commit", r.git("log", "-1", "--format=%an %B"), "The User Do the work\n\n# Why")
	equal(t, "committed", changedLines(r.git("show", "--format=")), "+#!/bin/sh;-line 10;+work;")
	equal(t, "the script's mode", r.git("ls-tree", "HEAD", "run.sh")[:6], "100755")
	equal(t, "staged", changedLines(r.git("diff", "--cached")), "-line 1;+staged;-one;+two;")
	equal(t, "unstaged", changedLines(r.git("diff")), "-line 9;+before;-line 20;+since;")
	equal(t, "status", r.status(), "## main\nMM shared.txt\nM  staged.txt\n?? untracked.txt")
	equal(t, "runs of the verification", r.verified, 1)
	sameFiles(t, "the working tree", contents(t, r.dir), tree)

	_, err = r.propose(Request{})
	equal(t, "the second time", err, ErrNothingToCommit)
}

func TestACommitGoesThroughTheUsersFiltersAndLeavesSubmodules(t *testing.T) {
	r := gitRig(t, files{".gitattributes": "*.rot filter=rot\n", "a.txt": "one\ntwo\n", "tools/rot": "#!/bin/sh\ntr a-z n-za-m\n"})
	r.git("submodule", "--quiet", "add", repotest.New(t, files{"lib.go": "lib\n"}), "sub")
	r.git("commit", "--quiet", "--message=Add a submodule")
	r.git("config", "filter.rot.clean", "tools/rot")
	r.git("config", "core.autocrlf", "true")
	r.put(files{"a.txt": "one\r\ntwo\r\n"})
	r.step(func() { r.put(files{"a.txt": "one\r\n2\r\n", "new.rot": "abc\n", "sub/lib.go": "changed\n"}) })
	proposal := r.commit(Request{})
	equal(t, "committed", changedLines(r.git("show", "--format=")), "-two;+2;+nop;")
	equal(t, "left to the submodule", fmt.Sprint(proposal.LeftOut[IsNested]), "[sub/lib.go]")
	equal(t, "the doubt", proposal.Doubt(), "the submodule sub has changes that the commit lacks")
}

func TestACommitAndTheIndexAreAsGitWouldHaveThem(t *testing.T) {
	for name, c := range map[string]struct{ before, step, since, committed, status string }{
		"intent to add":             {"", "echo new > new.txt", "git add -N new.txt", "A\tnew.txt", ""},
		"staged half way":           {"", "echo one > new.txt; git add new.txt; echo two > new.txt", "", "A\tnew.txt", ""},
		"modes that do not count":   {"git config core.fileMode false", "echo x > run.sh; chmod +x run.sh a.txt", "", "A\trun.sh", ""},
		"CRLF that is committed":    {`printf 'a\r\n' > dos; git add dos; git commit -qm Dos; git config core.autocrlf true`, `printf 'b\r\n' >> dos`, "", "M\tdos", ""},
		"a skip-worktree file":      {"git update-index --skip-worktree a.txt; echo local >> a.txt", "sed -i 's/a 1/work/' a.txt", "", "M\ta.txt", ""},
		"a sparse checkout":         {"mkdir far; echo x > far/x; git add far; git commit -qm Far; git sparse-checkout set near", "echo x >> a.txt", "", "M\ta.txt", ""},
		"a change of case":          {"git config core.ignoreCase true", "mv a.txt A.txt", "", "A\tA.txt\nD\ta.txt", ""},
		"a file for a folder":       {"", "rm a.txt; mkdir a.txt; ln -s x a.txt/link", "", "D\ta.txt\nA\ta.txt/link", ""},
		"committed by the user too": {"", "sed -i 's/a 1/one/' a.txt", "git commit -qam Mine; echo", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := gitRig(t, files{"a.txt": numbered("a", 9)})
			r.sh(c.before)
			flags := r.git("ls-files", "-v", "a.txt", "far")
			r.step(func() { r.sh(c.step) })
			r.sh(c.since)
			if c.committed == "" {
				r.run("sed -i s/one/two/ a.txt")
				c.committed = "M\ta.txt"
			}
			r.commit(Request{})
			equal(t, "committed", r.git("show", "--format=", "--name-status", "--no-renames"), c.committed)
			equal(t, "status", r.git("status", "--porcelain"), c.status)
			equal(t, "what git add would add", r.git("add", "--all", "--dry-run"), "")
			if !strings.Contains(c.committed, "D\t") {
				equal(t, "the flags", r.git("ls-files", "-v", "a.txt", "far"), flags)
			}
			equal(t, "an executable", strings.Contains(r.git("ls-tree", "-r", "HEAD"), "100755"), false)
			equal(t, "the local line", strings.Contains(r.git("show"), "local"), false)
		})
	}
}

func TestAStagedVersionThatTheCommitReplacesIsKept(t *testing.T) {
	r := gitRig(t, files{"a.txt": "one\n"})
	r.sh("echo staged > a.txt; git add a.txt; echo one > a.txt")
	r.run("echo work > a.txt")
	r.commit(Request{})
	equal(t, "status", r.status(), "## main")
	r.restore("a commit, from the index")
	equal(t, "the file", r.text("a.txt"), "staged\n")
}

func TestWorkThatBuildsOnTheUsersIsCommittedOnlyWhole(t *testing.T) {
	r := gitRig(t, files{"a.txt": "one\n"})
	r.put(files{"a.txt": "mine\n", "draft.txt": "mine\n"})
	r.step(func() { r.put(files{"a.txt": "mine, improved\n", "draft.txt": "mine\nmore\n"}) })
	_, err := r.propose(Request{})
	if entangled, ok := errors.AsType[*Entangled](err); !ok || fmt.Sprint(entangled.Paths) != "[a.txt draft.txt]" {
		t.Fatalf("the commit gives %v", err)
	}
	r.commit(Request{WholeFiles: true})
	equal(t, "status", r.status(), "## main")
}

func TestAHandEditOfTheRunsLinesIsShownAndCommittedWhole(t *testing.T) {
	r := gitRig(t, files{"a.txt": numbered("line", 20)})
	r.step(func() { r.replace("a.txt", "line 15\n", "limit(60)\n") })
	r.replace("a.txt", "limit(60)", "limit(Max)")
	r.replace("a.txt", "line 1\n", "line 1\nMax = 60\n")
	equal(t, "the changes", summary(r.changes().Files)+r.others(), "modify a.txt +2 -1")
	r.commit(Request{})
	equal(t, "status", r.status(), "## main")
}

func TestTheRunsLinesStayItsOwnWhenMovedButNotWhenCopied(t *testing.T) {
	r := gitRig(t, files{"moved.txt": numbered("line", 20), "copied.txt": numbered("line", 20)})
	r.step(func() { r.sh("sed -i.bak 's/^line 15$/&\\\nadded/' moved.txt copied.txt; rm *.bak") })
	r.replace("moved.txt", "added\n", "")
	r.sh("echo added >> moved.txt; echo added >> copied.txt")
	r.commit(Request{})
	equal(t, "what is left", r.git("diff", "--numstat"), "1\t0\tcopied.txt")
}

func TestACommitIsVerifiedOnlyIfExactlyItsTreePassed(t *testing.T) {
	for name, c := range map[string]struct {
		before, step, since string
		runs                int // of the verification, for the commit
		needs               string
	}{
		"the same tree":               {"echo key > .env; echo x > dev.db", "echo 'test -f a.txt' > check; echo x > run.log", "echo y > dev.db", 0, ""},
		"a file saved after the pass": {"", "echo true > check", "echo later > notes.txt", 0, ""},
		"other work that breaks":      {"echo 'exit 1' > a.txt", "echo 'sh -n a.txt' > check", "", 1, ""},
		"a file that git ignores":     {"", "mkdir lib; echo true > lib/new.sh; echo 'sh lib/new.sh' > check", "", 1, "lib/new.sh"},
		"an untracked helper":         {"echo true > helper.sh; echo x > notes.txt", "echo 'sh helper.sh' > check", "", 1, "helper.sh"},
		"an ignored helper":           {"mkdir lib; echo true > lib/helper.sh", "echo 'sh lib/helper.sh' > check", "", 1, "lib/helper.sh"},
		"ignored data":                {"echo 1 > rows.db", "echo 'cat rows.db' > check", "", 1, "rows.db"},
		"built code":                  {"", "mkdir build; echo true > build/made.sh; echo 'sh build/made.sh' > check", "", 1, "build/made.sh"},
		"a helper that was built":     {"echo true > helper.sh", "mkdir build; cp *.sh build; echo 'mkdir -p build; cp *.sh build || true; sh build/h*' > check", "", 1, "helper.sh"},
		"an uncommitted line":         {"echo constant >> a.txt", "echo 'grep constant a.txt' > check", "", 1, "a.txt"},
	} {
		t.Run(name, func(t *testing.T) {
			r := gitRig(t, files{".gitignore": "lib/\nbuild/\n*.db\n*.log\n.env\n", "a.txt": "true\n"})
			r.sh(c.before)
			r.step(func() { r.sh(c.step) })
			r.verifyWorking()
			r.sh(c.since)
			proposal, err := r.propose(Request{})
			r.must(err)
			equal(t, "runs", r.verified-1, c.runs)
			equal(t, "needs", strings.Join(proposal.Needs, " "), c.needs)
			equal(t, "verified", proposal.Passed(), c.needs == "")
			equal(t, "verified with what it needs", r.commit(Request{With: proposal.Offer()}).Passed(), true)
			if c.needs == "" {
				equal(t, "runs in all", r.verified-1, c.runs)
			}
			clone := &rig{TB: t, dir: repotest.Folder(t, nil)}
			clone.git("clone", "--quiet", r.dir, ".")
			clone.sh("sh -e check")
		})
	}
}

func TestWhatGitDoesNotStoreAsItIsIsVerifiedAsACloneHasIt(t *testing.T) {
	for name, c := range map[string]struct{ setUp, step, doubt string }{
		"a mode":            {"git config core.fileMode false", "echo true > run; chmod +x run; echo ./run > check", "git stores run otherwise"},
		"an old mode":       {"git config core.fileMode false; echo true > run; git add run; git commit -qm Run; chmod +x run", "echo ./run > check", "git stores run otherwise"},
		"line ends":         {"git config core.autocrlf input", `printf 'a\r\n' > rows; echo 'test $(wc -c < rows) = 3' > check`, "git stores rows otherwise"},
		"a named folder":    {"", "mkdir out; echo 'ls o*' > check", "may need out/"},
		"an ignored file":   {"echo '*.log' > .gitignore; git add .; git commit -qm Ignore", "mkdir out; echo 'date > out/a.log' > check; sh check", "may need out/"},
		"your empty folder": {"mkdir out", "echo 'ls out' > check", "may need out/"},
		"your folder":       {"mkdir out; touch out/mine", "echo 'ls o*' > check", "may need out/mine"},
		"an emptied folder": {"mkdir out; touch out/.keep; git add out; git commit -qm Keep", "rm out/.keep; echo 'ls o*' > check", "may need out/"},
		"an empty folder":   {"", "mkdir out; echo 'ls out' > check", "may need out/"},
	} {
		t.Run(name, func(t *testing.T) {
			r := gitRig(t, files{"a.txt": "one\n"})
			r.sh(c.setUp)
			r.run(c.step)
			r.verifyWorking()
			proposal, err := r.propose(Request{})
			r.must(err)
			if !strings.Contains(proposal.Doubt(), c.doubt) {
				t.Errorf("the doubt is %q", proposal.Doubt())
			}
		})
	}
}

func TestWhatWasBuiltFromADeletedFileVerifiesNothing(t *testing.T) {
	r := gitRig(t, files{".gitignore": "dist/\n", "util.sh": "true\n", "check": "mkdir -p dist; cp *.sh dist; sh dist/util.sh\n"})
	r.step(func() { r.sh("sh check; mv util.sh core.sh") })
	proposal, err := r.propose(Request{})
	r.must(err)
	equal(t, "what it is verified without", strings.Join(proposal.Differs, " "), "dist/util.sh")
	equal(t, "verified", proposal.Passed(), false)
}

func TestWhatAHookAddsIsNamed(t *testing.T) {
	r := gitRig(t, files{"a.txt": "one\n", "mine.txt": "old\n", "check": "true\n"})
	r.put(files{".git/hooks/pre-commit": "#!/bin/sh\ngit add -u\n", "mine.txt": "new\n"})
	r.run("echo work > a.txt")
	equal(t, "the hook's files", strings.Join(r.commit(Request{}).Hooked, " "), "mine.txt")
}

func TestWhatAHookChangesIsVerifiedAgain(t *testing.T) {
	r := gitRig(t, files{"a.txt": "one\n", "check": "grep work a.txt\n"})
	r.put(files{".git/hooks/pre-commit": "#!/bin/sh\necho WORK > a.txt; git add a.txt\n"})
	r.run("echo work > a.txt")
	r.verifyWorking()
	equal(t, "verified", r.commit(Request{}).Passed(), false)
	equal(t, "on record", r.work().CommitNote() != "", true)
	equal(t, "status", r.status(), "## main")
}

func TestAHooksRefusalLeavesEverythingAsItWas(t *testing.T) {
	r := gitRig(t, files{"a.txt": "one\n"})
	r.put(files{".git/hooks/pre-commit": "#!/bin/sh\necho \"lint: $(git diff --cached --name-only)\"; exit 1\n", "mine.txt": "mine\n"})
	r.git("add", "mine.txt")
	r.step(func() { r.put(files{"a.txt": "two\n", "new.txt": "new\n"}) })
	r.git("add", "--intent-to-add", "new.txt")
	before := r.status()
	_, err := r.tryCommit(Request{Branch: "work"})
	if refusal, ok := errors.AsType[*repo.UserGitError](err); !ok || refusal.Output != "lint: a.txt\nnew.txt" {
		t.Fatalf("the commit gives %v", err)
	}
	equal(t, "status", r.status(), before)
	equal(t, "branches", r.git("branch"), "* main")
}

func TestOneCommitForEachStepOnANewBranch(t *testing.T) {
	for name, start := range map[string]files{"after a commit": {"b.txt": "b\n"}, "as the first": nil} {
		t.Run(name, func(t *testing.T) {
			r := gitRig(t, start)
			r.step(func() { r.put(files{"a.txt": "one\n"}) })
			r.step(func() {})
			r.step(func() { r.put(files{"a.txt": "one\ntwo\n"}) })
			r.commit(Request{Branch: "work/a", PerStep: true})
			equal(t, "the history", r.git("log", "-2", "--format=%s"), "Step 3\nStep 1")
			equal(t, "the last commit", changedLines(r.git("show", "--format=")), "+two;")
			equal(t, "status", r.status(), "## work/a")
		})
	}
}

func TestACommitThatCannotBeMadeSaysWhy(t *testing.T) {
	r := gitRig(t, files{"a.txt": "one\n"})
	r.step(func() { r.put(files{"a.txt": "two\n"}) })
	refused := func(request Request, want string) {
		t.Helper()
		_, err := r.tryCommit(request)
		r.fails(err, want)
	}
	refused(Request{Branch: "main"}, "exists already")
	refused(Request{Branch: "two words"}, "cannot be the name of a branch")
	refused(Request{Branch: "--force"}, "cannot be the name of a branch")
	refused(Request{With: []string{"a.text"}}, "a.text is no file of this tree")
	refused(Request{Without: []string{"a.text"}}, "a.text is no file of this tree")
	refused(Request{Without: []string{"a.txt"}}, "Left out, since you left it out: a.txt")
	r.put(files{".git/MERGE_HEAD": r.git("rev-parse", "HEAD")})
	refused(Request{}, "in the middle of a merge")
}

func TestACommitsGitProcessesDoNotGrowWithItsFiles(t *testing.T) {
	git, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	bin := repotest.Folder(t, files{"git": "#!/bin/sh\necho >> \"$0.log\"\nexec " + git + " \"$@\"\n"})
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	processes := func(count int) int {
		start := files{}
		for n := range count {
			start[fmt.Sprintf("dir%d/a.txt", n)] = numbered(fmt.Sprint(n), 9)
		}
		r := &rig{TB: t, dir: repotest.New(t, start), userState: disk.At(t.TempDir())}
		r.sh("git config user.name User; git config user.email user@example.com; sed -i '1s/$/ staged/' */a.txt; git add .")
		r.step(func() { r.sh(`sed -i '5s/$/ work/' */a.txt; for dir in dir*; do echo "$dir" > "$dir/new"; done`) })
		r.sh(`sed -i '9s/$/ since/' */a.txt`)
		r.reopen()
		r.must(os.Remove(bin + "/git.log"))
		equal(t, "files", len(r.commit(Request{}).Commits[0].Paths), 2*count)
		log, err := os.ReadFile(bin + "/git.log")
		r.must(err)
		return len(log)
	}
	const slack = 3 // a file that has only just been written is looked at twice
	if few, many := processes(60), processes(150); many > few+slack {
		t.Errorf("120 files take %d processes, and 300 take %d", few, many)
	}
}

func TestWhatAHookOverwritesComesBack(t *testing.T) {
	r := gitRig(t, files{"a.txt": "a\n", "made.txt": "made\n"})
	r.run("echo A > a.txt")
	r.put(files{"made.txt": "by hand\n", "notes.txt": "mine\n", ".git/hooks/pre-commit": "#!/bin/sh\necho made > made.txt; rm notes.txt\n"})
	r.commit(Request{})
	r.restore("a hook")
	equal(t, "the files", r.text("made.txt")+r.text("notes.txt"), "by hand\nmine\n")
}

func TestTheIndexNeverStagesTheReverseOfACommit(t *testing.T) {
	r := gitRig(t, files{"a.txt": "one\n"})
	r.run("echo work > a.txt")
	// The hook sees the user's index as a kill would leave it.
	r.put(files{".git/hooks/post-commit": "#!/bin/sh\nenv -u GIT_INDEX_FILE git status --porcelain --branch > .git/seen\n"})
	r.commit(Request{})
	equal(t, "the status", r.text(".git/seen"), "## main\n")
}

func TestACommitIsTheSameWithAndWithoutHooks(t *testing.T) {
	r := gitRig(t, files{"a.txt": "one\n"})
	r.run("echo work > a.txt")
	made := func() string {
		r.commit(Request{})
		defer r.git("reset", "--quiet", "HEAD~")
		return r.git("log", "-1", "--walk-reflogs", "--format=%T %an %ae %cn %gs %B") + r.git("reflog", "-1", "--format=%gs", "main")
	}
	without := made()
	r.put(files{".git/hooks/pre-commit": "#!/bin/sh\n"})
	equal(t, "the commit", without, made())
}

func TestBelowTheTopAVerificationBelongsToTheWholeRepository(t *testing.T) {
	for name, c := range map[string]struct {
		before, since string
		runs          int // of the verification, for the commit
	}{
		"nothing else changes": {"", "mkdir .ultraplan; echo x > .ultraplan/plan.md", 0},
		"a pull":               {"", "echo new > shared.txt; git commit -qm Pull shared.txt", 1},
		"a stash":              {"echo mine > shared.txt", "git stash -q -- shared.txt", 1},
		"a helper that goes":   {"echo mine > helper.txt", "rm helper.txt", 1},
		"a hook":               {"", `printf '#!/bin/sh\necho new > shared.txt; git add shared.txt' > .git/hooks/pre-commit; chmod +x .git/hooks/*`, 1},
	} {
		t.Run(name, func(t *testing.T) {
			top := gitRig(t, files{"app/a.txt": "a\n", "shared.txt": "old\n"})
			top.sh("mkdir -p .git/hooks;" + c.before)
			r := &rig{TB: t, dir: filepath.Join(top.dir, "app"), userState: top.userState}
			r.run("echo work > a.txt")
			r.verifyWorking()
			top.sh(c.since)
			equal(t, "passed", r.commit(Request{}).Passed(), true)
			equal(t, "runs", r.verified-1, c.runs)
			equal(t, "the working tree's is stale", r.work().Basis().StaleNow(t.Context()) != "", c.runs > 0)
		})
	}
}

func TestWhatAHookOverwritesOutsideThePlansFolderComesBack(t *testing.T) {
	top := gitRig(t, files{"app/a.txt": "a\n", "shared.txt": "old\n"})
	r := &rig{TB: t, dir: filepath.Join(top.dir, "app"), userState: top.userState}
	r.run("echo work > a.txt")
	top.put(files{"shared.txt": "mine\n", ".git/hooks/pre-commit": "#!/bin/sh\ngit checkout -- shared.txt\n"})
	r.commit(Request{})
	top.restore("a hook")
	equal(t, "the file", top.text("shared.txt"), "mine\n")
}

func TestWhatAHookOverwroteBeforeAKillComesBack(t *testing.T) {
	r := gitRig(t, files{"a.txt": "one\n", "notes.txt": "old\n"})
	r.put(files{".git/hooks/pre-commit": "#!/bin/sh\n", "notes.txt": "mine\n", "other.txt": "stays\n"})
	killed := make(chan struct{})
	go func() {
		defer close(killed)
		_ = r.work().Committer().keepingFromHooks(t.Context(), r.repo(), "a hook", func(bool) error {
			r.git("checkout", "--quiet", ".")
			runtime.Goexit()
			return nil
		})
	}()
	<-killed
	kept, err := Kept(t.Context(), r.repo(), r.userState)
	r.must(err)
	equal(t, "what is listed", strings.Join(checkpoint.Paths(kept[0].Files), " "), "notes.txt")
	r.restore("a hook, which did not end")
	equal(t, "the file", r.text("notes.txt"), "mine\n")
}

func TestHandEditsOfTheRunsLinesAreNamed(t *testing.T) {
	const function = "func double(n int) int {\n\treturn 2 * n\n}\n"
	r := gitRig(t, files{"calc.go": "package calc\n", "util.go": "package calc\n", "notes.txt": "old\n", "check": "true\n"})
	r.step(func() { r.put(files{"calc.go": "package calc\n" + function, "new.go": "package calc\n"}) })
	r.put(files{"calc.go": "package calc\n", "util.go": "package calc\n" + function, "new.go": "package calc\n// mine\n", "notes.txt": "mine\n"})
	proposal, err := r.propose(Request{})
	r.must(err)
	equal(t, "the notes", strings.Join(proposal.Notes(), " "),
		"Left out, since it may be yours, though it seems to go with an edit that goes in: util.go. With the edits made since the run wrote it: new.go.")
	equal(t, "the authors", r.changes().Files[0].Authors(), "step 1, edited since")
	proposal, err = r.propose(Request{With: proposal.Offer()})
	r.must(err)
	equal(t, "left out then", len(proposal.LeftOut), 0)
}

func TestARenameAcrossFilesIsNamed(t *testing.T) {
	r := gitRig(t, files{"calc.py": "def add(a): return 0\n", "cli.py": "add(a=1)\n", "other.py": "return 1\n", "page.html": "{{ a }}\n", "check": "true\n"})
	r.step(func() { r.replace("calc.py", "0", "a") })
	r.put(files{"calc.py": "def add(x): return x + open('bonus.txt')\n", "bonus.txt": "1\n", "page.html": "{{ x }}\n", "cli.py": "add(x=1)\n", "other.py": "return 1\nreturn 2\n"})
	for range 2 {
		proposal, err := r.propose(Request{})
		r.must(err)
		equal(t, "the halves", strings.Join(proposal.HalfEdited(), " "), "bonus.txt cli.py page.html")
		r.run("echo '# later' >> calc.py")
	}
}

func TestARenameThatIsSavedDuringACommandIsNamed(t *testing.T) {
	r := gitRig(t, files{"calc.py": "def add(): pass\n", "cli.py": "add()\n", "other.py": "\n"})
	r.during("black calc.py", func() { r.sh("sed -i s/add/plus/ calc.py cli.py; echo mine >> other.py") })
	proposal, err := r.propose(Request{})
	r.must(err)
	equal(t, "the halves", strings.Join(proposal.HalfEdited(), " "), "cli.py")
}

func TestDeletingAFileWithUncommittedLinesIsAskedAbout(t *testing.T) {
	r := gitRig(t, files{"util.py": "old\n", "calc.py": "calc\n"})
	r.put(files{"util.py": "old\nunfinished\n", "notes.txt": "never committed\n"})
	r.run("cat util.py >> calc.py; rm util.py notes.txt")
	_, err := r.propose(Request{})
	r.fails(err, "changes to calc.py, util.py build on changes of yours")
}

func TestACommitNamesTheRestOfAHandEdit(t *testing.T) {
	r := gitRig(t, files{"calc.go": numbered("line", 20), "check": "true\n"})
	r.step(func() { r.replace("calc.go", "line 2\n", "func mul\n") })
	r.commit(Request{})
	r.replace("calc.go", "mul", "times")
	_, err := r.propose(Request{})
	r.fails(err, "where the run's lines were edited: calc.go")

	r.step(func() { r.replace("calc.go", "line 19\n", "call times\n") })
	proposal, err := r.propose(Request{})
	r.must(err)
	equal(t, "the halves", strings.Join(proposal.HalfEdited(), " "), "calc.go")
	r.commit(Request{With: proposal.Offer()})
	equal(t, "the status", r.status(), "## main")
}

func TestAHotfixThatTheUserCommittedBeneathTheWorkIsNotListed(t *testing.T) {
	r := gitRig(t, files{"a.txt": numbered("line", 20)})
	r.step(func() { r.replace("a.txt", "line 2\n", "work\n") })
	r.sh("git stash -q; echo hotfix >> a.txt; git commit -qam Hotfix; git stash pop -q")
	equal(t, "the others", r.others(), "")
}

func TestACommitNamesWhatStandsInForLinesThatTheUserTookBack(t *testing.T) {
	r := gitRig(t, files{"calc.go": numbered("line", 30), "check": "true\n"})
	r.run("sed -i.bak -e 's/^line 2$/guard/' -e 's/^line 29$/price/' calc.go; rm calc.go.bak")
	r.replace("calc.go", "guard\n", "line 2\n")
	r.replace("calc.go", "line 15\n", "my check\n")
	proposal, err := r.propose(Request{})
	r.must(err)
	equal(t, "the halves", strings.Join(proposal.HalfEdited(), " "), "calc.go")
}

func TestACommitAsksBeforeItTakesACopyOfYourWorkOrTracksWhatYouRemoved(t *testing.T) {
	for file, c := range map[string]struct{ yours, runs string }{
		"a.bak": {"echo mine >> a.txt", "cp a.txt a.bak"},
		"b.bak": {"echo mine > b.txt", "cp b.txt b.bak"},
		"c.txt": {"echo my own line >> a.txt", "echo one > a.txt; echo '\"my own line\"' > c.txt"},
		"a.txt": {"git rm -q --cached a.txt", "echo more >> a.txt"},
	} {
		t.Run(file, func(t *testing.T) {
			r := gitRig(t, files{"a.txt": "one\n"})
			r.sh(c.yours)
			r.run(c.runs)
			_, err := r.propose(Request{})
			r.fails(err, "changes to "+file+" build on changes of yours")
		})
	}
}

func TestACommitNamesADocumentThatAHandRenameReached(t *testing.T) {
	r := gitRig(t, files{"calc.py": "one\n", "API.md": "Call double, to double it twice.\n", "check": "true\n"})
	r.run("echo def double >> calc.py")
	r.replace("calc.py", "double", "twice")
	r.replace("API.md", "Call double", "Call twice")
	proposal, err := r.propose(Request{})
	r.must(err)
	equal(t, "the halves", strings.Join(proposal.HalfEdited(), " "), "API.md")
}

func TestWorkThatWasStashedDuringACommitGoesIntoTheNext(t *testing.T) {
	r := gitRig(t, files{"a.txt": "one\n", "check": "true\n"})
	r.run("echo two >> a.txt; echo new > new.txt")
	r.git("stash", "--quiet")
	r.commit(Request{})
	r.git("stash", "pop", "--quiet")
	r.commit(Request{})
	equal(t, "the status", r.status(), "## main")
}

func TestAfterAnAmendOfTheRunsLinesYourOtherWorkStaysOut(t *testing.T) {
	r := gitRig(t, files{"a.txt": numbered("line", 20), "check": "true\n"})
	r.step(func() { r.replace("a.txt", "line 2\n", "work\n") })
	r.commit(Request{})
	r.replace("a.txt", "work", "tidy")
	r.git("commit", "-qa", "--amend", "--no-edit")
	r.replace("a.txt", "line 18", "mine")
	r.run("echo more > b.txt")
	r.commit(Request{})
	equal(t, "the status", r.status(), "## main\n M a.txt")
}

func TestAnAmendThatRenamesAFileKeepsTheWork(t *testing.T) {
	r := gitRig(t, files{"a.txt": numbered("line", 20), "check": "true\n"})
	r.step(func() { r.replace("a.txt", "line 2\n", "work\n") })
	r.commit(Request{})
	r.must(r.work().Note(t.Context(), false))
	r.sh("git mv a.txt b.txt; git commit -q --amend --no-edit")
	r.must(r.work().Note(t.Context(), false))
	equal(t, "its author", r.changes().Files[0].By, "step 1")
}

func TestStagedLinesThatACommitReplacesAreNamed(t *testing.T) {
	r := gitRig(t, files{"a.txt": "one\n", "check": "true\n"})
	r.sh("echo mine >> a.txt; git add a.txt; git restore --source=HEAD --worktree a.txt")
	r.run("echo work >> a.txt")
	equal(t, "the files", strings.Join(r.commit(Request{}).ReplacedInIndex, " "), "a.txt")
}
