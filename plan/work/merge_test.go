//go:build unix

package work

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/repo/repotest"
)

// worktreeRig gives a checkout, and a worktree of it on the branch plan, in which a step has been committed.
func worktreeRig(t *testing.T, step string) (main, r *rig) {
	main = gitRig(t, files{".gitignore": "lib/\n*.db\n.env\n", "a.txt": "a\n", "b.txt": "b\n"})
	r = &rig{TB: t, dir: filepath.Join(repotest.Folder(t, nil), "tree"), userState: main.userState}
	main.git("worktree", "add", "--quiet", "-b", "plan", r.dir)
	_, _ = r.log(state.Branched{Branch: "plan", Base: "main", Origin: main.dir})
	r.step(func() { r.sh(step) })
	r.verifyWorking()
	r.commit(Request{})
	return main, r
}

func (r *rig) merge(squash bool) (Merged, error) {
	return (&Merge{Work: r.work(), Base: "main", Branching: r.state.Branching, Squash: squash, UserState: r.userState}).Do(r.Context(), r.verify)
}

func (r *rig) removeFrom(main *rig, deleteBranch bool) (string, error) {
	removal, err := PlanRemoval(r.Context(), main.repo(), r.repo().Worktrees()[0], r.state, r.userState)
	if err != nil {
		return "", err
	}
	notes, err := removal.Remove(r.Context(), deleteBranch)
	return strings.Join(notes, " "), err
}

func TestAMergeRunsNothingTwiceAndVerifiesWhatIsNew(t *testing.T) {
	main, r := worktreeRig(t, "echo 'grep -q b b.txt' > check")
	main.sh("echo c > b.txt; git commit -qam Theirs")
	_, err := r.merge(false)
	r.fails(err, "with main merged in, the verification failed")
	equal(t, "the worktree", r.status()+r.text("b.txt"), "## planb\n")

	main.sh("echo bb > b.txt; git commit -qam Mended")
	runs := r.verified
	merged, err := r.merge(false)
	r.must(err)
	equal(t, "verified, and the runs", fmt.Sprint(merged.Passed(), r.verified-runs), "true 1")
	equal(t, "main", main.git("rev-parse", "HEAD"), r.git("rev-parse", "HEAD"))
	equal(t, "its own history", main.git("log", "--first-parent", "--format=%s"), "Merge branch 'plan'\nMended\nTheirs\nStart the project")
}

func TestASquashIsOneCommitWithTheVerifiedTree(t *testing.T) {
	main, r := worktreeRig(t, "echo A > a.txt")
	r.run("echo AA > a.txt")
	r.commit(Request{})
	r.sh("git reset -q --soft main; git commit -qm 'All of it' -m Why; git commit -q --allow-empty -m Later")
	main.sh("echo B > b.txt; git commit -qam Theirs")
	_, err := r.merge(true)
	r.must(err)
	equal(t, "the message", main.git("log", "-1", "--format=%B"), "All of it\n\nWhy\n\n- Later")
	equal(t, "the history", main.git("log", "--format=%s"), "All of it\nTheirs\nStart the project")
	equal(t, "the tree", main.git("rev-parse", "HEAD^{tree}"), r.git("rev-parse", "HEAD^{tree}"))
	_, err = r.merge(true) // as after a kill
	r.must(err)
	equal(t, "the commits", main.git("rev-list", "--count", "HEAD"), "3")
}

func TestAFileThatTheBranchLacksBlocksTheMerge(t *testing.T) {
	main, r := worktreeRig(t, "mkdir lib; echo true > lib/new.sh; echo 'sh lib/new.sh' > check")
	_, err := r.merge(false)
	r.fails(err, "it may need lib/new.sh")
	equal(t, "the commits of main", main.git("rev-list", "--count", "HEAD"), "1")
}

func TestABranchThatIsBeingRebasedDoesNotMove(t *testing.T) {
	main, r := worktreeRig(t, "echo A > a.txt")
	main.sh("echo B > b.txt; git commit -qam Theirs; git rebase -q --exec false HEAD~ || true")
	tip := main.git("rev-parse", "main")
	_, err := r.merge(false)
	r.fails(err, "main is in the middle of a rebase")
	equal(t, "main", main.git("rev-parse", "main"), tip)
}

func TestAnIgnoredFileThatAMergeOverwritesIsKept(t *testing.T) {
	main, r := worktreeRig(t, "echo A > a.txt")
	r.sh("echo theirs > my.db; git add -f my.db; git commit -qm Track")
	main.put(files{"my.db": "mine\n"})
	merged, err := r.merge(false)
	r.must(err)
	equal(t, "what it says", merged.Replaced[0].Files[0].Path, "my.db")
	main.restore("a merge")
	equal(t, "the file", main.text("my.db"), "mine\n")
}

func TestARemovalKeepsWhatNoCommitHolds(t *testing.T) {
	main, r := worktreeRig(t, "echo A > a.txt")
	r.git("submodule", "--quiet", "add", repotest.New(t, files{"lib.go": "lib\n"}), "sub")
	r.sh("git commit -qm Submodule; echo mine > sub/lib.go; echo key > .env; echo rows > dev.db; git rm -q --cached b.txt; git branch -m renamed")
	r.sh("echo staged > a.txt; git add a.txt; echo since > a.txt")
	tip := r.git("rev-parse", "HEAD")
	notes, err := r.removeFrom(main, true)
	r.must(err)
	equal(t, "what it says", strings.Contains(notes, "brings back renamed and a.txt, b.txt, sub and 2 more."), true)
	equal(t, "what it says last", strings.HasSuffix(notes, "brings back what was staged of a.txt."), true)
	main.sh("git reflog expire --expire=now --all; git gc -q --prune=now")
	equal(t, "the branches", main.git("branch"), "* main")
	main.restore("the removal of the worktree tree")
	equal(t, "the files", r.text("sub/lib.go")+r.text(".env")+r.text("dev.db")+r.text("a.txt"), "mine\nkey\nrows\nsince\n")
	equal(t, "the branch", main.git("rev-parse", "renamed"), tip)
	main.restore("the removal of the worktree tree, from the index")
	equal(t, "the staged version", r.text("a.txt"), "staged\n")
}

func TestAFolderInIgnoredDataIsKeptWhateverItsName(t *testing.T) {
	main, r := worktreeRig(t, "echo A > a.txt")
	r.put(files{"lib/obj/labels.csv": "mine\n"})
	notes, err := r.removeFrom(main, true)
	r.must(err)
	if !strings.Contains(notes, "brings back plan and lib/obj/labels.csv") {
		t.Errorf("it says %q", notes)
	}
}

func TestARemovalStrandsNoCommit(t *testing.T) {
	main, r := worktreeRig(t, "echo A > a.txt")
	r.sh("git rebase -q --exec false HEAD~ || true")
	_, err := r.removeFrom(main, false)
	r.fails(err, "in the middle of a rebase")
	r.sh("git rebase --abort; git init -q inner; git -C inner -c user.name=U -c user.email=u@example.com commit -q --allow-empty -m Inner")
	_, err = r.removeFrom(main, false)
	r.fails(err, "has commits that no remote has")

	r.sh("rm -rf inner; git checkout -q --detach; git commit -q --allow-empty -m Mine")
	mine := r.git("rev-parse", "--short=7", "HEAD")
	notes, err := r.removeFrom(main, false)
	r.must(err)
	equal(t, "what it says", notes, "The commits of its detached HEAD are on the branch plan-"+mine+".")
	equal(t, "the branches", main.git("branch", "--format=%(refname:short)"), "main\nplan\nplan-"+mine)
}

func TestACommitThatWasLeftOnADetachedHeadGetsABranch(t *testing.T) {
	main, r := worktreeRig(t, "echo A > a.txt")
	r.sh("git checkout -q --detach main; git checkout -q --detach plan; git commit -q --allow-empty -m Mine")
	mine := r.git("rev-parse", "--short=7", "HEAD")
	r.sh("git checkout -q plan")
	_, err := r.removeFrom(main, false)
	r.must(err)
	equal(t, "the branches", main.git("branch", "--format=%(refname:short)"), "main\nplan\nplan-"+mine)
}

func TestAWorktreeStaysWhileItAloneHoldsWorkInGitsOwnData(t *testing.T) {
	const commit = "-c user.name=U -c user.email=u@example.com commit -q --allow-empty -m Fix"
	library := repotest.New(t, files{"lib.go": "lib\n"})
	vendored := "echo vendor/ >> .gitignore; git clone -q " + library + " vendor/lib; "
	for name, c := range map[string]struct{ script, refusal string }{
		"commits among dependencies": {vendored + "git -C vendor/lib " + commit, "has commits that no remote has"},
		"edits among dependencies":   {vendored + "echo mine > vendor/lib/lib.go", "has uncommitted changes, to lib.go"},
		"a clean dependency":         {vendored + "true", ""},
		"a submodule that is not checked out": {
			"git -c protocol.file.allow=always submodule -q add " + library + " sub; git commit -qm Sub; cd sub; git switch -qc fix; git " + commit + "; git switch -q -; cd ..; git submodule -q deinit sub",
			"has commits that no remote has",
		},
		"an autostash": {
			"git switch -qc other HEAD~; echo B > a.txt; git commit -qam B; git switch -q plan; echo mine > b.txt; ! git merge -q --autostash other",
			"in the middle of a merge",
		},
	} {
		t.Run(name, func(t *testing.T) {
			main, r := worktreeRig(t, "echo A > a.txt")
			r.sh(c.script)
			if _, err := r.removeFrom(main, false); c.refusal == "" {
				r.must(err)
			} else {
				r.fails(err, c.refusal)
			}
		})
	}
}

func TestAMovedRepositoryNamesTheCureForItsWorktree(t *testing.T) {
	main, r := worktreeRig(t, "echo A > a.txt")
	moved := filepath.Join(repotest.Folder(t, nil), "moved")
	r.must(os.Rename(main.dir, moved))
	main.dir = moved
	_, err := r.removeFrom(main, false)
	r.fails(err, "git worktree repair "+r.dir)
	main.git("worktree", "repair", r.dir)
	_, err = r.removeFrom(main, false)
	r.must(err)
}

func TestTheUsersOwnMergeCommitStays(t *testing.T) {
	main, r := worktreeRig(t, "echo A > a.txt")
	main.sh("echo B > b.txt; git commit -qam B")
	r.git("merge", "--quiet", "-m", "My own words", "main")
	mine := r.git("rev-parse", "HEAD")
	_, err := r.merge(false)
	r.must(err)
	equal(t, "the base branch", main.git("rev-parse", "HEAD"), mine)
}

func TestAMergeThatTheBaseCheckoutRefusesLeavesThePlansBranch(t *testing.T) {
	main, r := worktreeRig(t, "echo A > a.txt")
	main.sh("echo oops > oops.txt; git add .; git commit -qm Oops; echo mine > a.txt")
	before := r.git("rev-parse", "HEAD")
	_, err := r.merge(false)
	r.fails(err, "would be overwritten")
	equal(t, "the plan's branch", r.git("rev-parse", "HEAD"), before)
	equal(t, "its files", r.status(), "## plan")
}

func TestAMergeThatAHookAmendsIsNotVerified(t *testing.T) {
	main, r := worktreeRig(t, "echo A > a.txt")
	main.put(files{".git/hooks/post-merge": "#!/bin/sh\necho other > a.txt; git commit -qa --amend --no-edit\n"})
	merged, err := r.merge(false)
	r.must(err)
	equal(t, "the doubt", merged.Doubt(), "a hook has committed other files to main than were verified")
}

func TestAMergeThatFailsLeavesAnIgnoredFileAsItWas(t *testing.T) {
	main, r := worktreeRig(t, "echo A > a.txt")
	r.put(files{"dev.db": "mine\n"})
	main.sh("echo seed > dev.db; echo false > check; git add -f dev.db check; git commit -qm Seed")
	_, err := r.merge(false)
	r.fails(err, "verification failed")
	equal(t, "the file", r.text("dev.db"), "mine\n")
}

func TestWhatIsStagedWhileAMergeIsVerifiedIsNeitherWipedNorMerged(t *testing.T) {
	for theirs, want := range map[string]string{"bb": "was staged or committed", "c": "verification failed"} {
		t.Run(theirs, func(t *testing.T) {
			main, r := worktreeRig(t, "echo 'grep -q b b.txt' > check")
			main.sh("echo " + theirs + " > b.txt; git commit -qam Theirs")
			merge := Merge{Work: r.work(), Base: "main", UserState: r.userState}
			_, err := merge.Do(r.Context(), func(ctx context.Context, tree checkpoint.Tree, named []string) (*state.Verification, error) {
				r.sh("echo late >> a.txt; echo new > new.txt; git add a.txt new.txt")
				return r.verify(ctx, tree, named)
			})
			r.fails(err, want)
			r.fails(err, "stays under way")
			equal(t, "the user's files", r.text("a.txt")+r.text("new.txt"), "a\nlate\nnew\n")
			equal(t, "main", main.git("log", "-1", "--format=%s"), "Theirs")
		})
	}
}

func TestAnInnerRepositoryWithStagedChangesIsNotRemoved(t *testing.T) {
	main, r := worktreeRig(t, "echo A > a.txt")
	r.sh("git clone -q " + main.dir + " lib; cd lib; echo staged >> a.txt; git add a.txt; echo a > a.txt")
	_, err := r.removeFrom(main, false)
	r.fails(err, "has staged changes, to a.txt")
}

func TestAMergeKeepsWhatAFilterHidesFromGit(t *testing.T) {
	main, r := worktreeRig(t, "echo A > a.txt")
	main.sh("git config filter.strip.clean 'sed /^OUT/d'; mkdir -p .git/info; echo 'a.txt filter=strip' > .git/info/attributes")
	main.sh("echo OUT precious >> a.txt; git add a.txt")
	_, err := r.merge(false)
	r.must(err)
	equal(t, "the merged file", main.text("a.txt"), "A\n")
	main.restore("a merge")
	equal(t, "the file", main.text("a.txt"), "a\nOUT precious\n")
}

func TestWhatAMergesHookOverwritesComesBack(t *testing.T) {
	main, r := worktreeRig(t, "echo A > a.txt")
	main.put(files{"dev.db": "mine\n", ".git/hooks/post-merge": "#!/bin/sh\necho seeded > dev.db\n"})
	_, err := r.merge(false)
	r.must(err)
	equal(t, "after the hook", main.text("dev.db"), "seeded\n")
	main.restore("a merge and its hooks")
	equal(t, "the file", main.text("dev.db"), "mine\n")
}

func TestOnlyThePlansOwnBranchIsMerged(t *testing.T) {
	main, r := worktreeRig(t, "echo A > a.txt")
	for _, elsewhere := range []string{"-b experiment", "--detach main"} {
		r.sh("git checkout -q " + elsewhere + "; git commit -q --allow-empty -m Experiment")
		_, err := r.merge(false)
		r.fails(err, "run 'git switch plan'")
	}
	r.sh("git checkout -q plan; git branch -m renamed")
	_, err := r.merge(false)
	r.must(err)
	equal(t, "main", main.git("log", "--format=%s"), "Do the work\nStart the project")
}

func TestAMergeThatIsUnderWayTakesNoUnstagedEdit(t *testing.T) {
	main, r := worktreeRig(t, "echo A > a.txt")
	main.sh("echo theirs > a.txt; git commit -qam Theirs")
	r.sh("git merge -q main || true; echo both > a.txt; echo private >> b.txt")
	_, err := r.merge(false)
	r.fails(err, "not staged (b.txt)")
	r.git("restore", "b.txt")
	_, err = r.merge(false)
	r.must(err)
	equal(t, "the merged file", main.text("a.txt"), "both\n")
}

func TestACommitThatOnlyTheBranchsReflogHeldStaysInAnother(t *testing.T) {
	main, r := worktreeRig(t, "echo A > a.txt")
	r.sh("git commit -q --allow-empty -m Experiment; git reset -q --hard HEAD~")
	_, err := r.removeFrom(main, true)
	r.must(err)
	equal(t, "the reflog", main.git("log", "--walk-reflogs", "--format=%s", keptLog), "Experiment")
}
