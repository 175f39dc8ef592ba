//go:build unix

package checkpoint

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/repo/repotest"
)

func (r *rig) commit(options CommitOptions) (Committed, error) {
	now, base := r.without(r.spans...)
	return r.Commit(r.Context(), []Part{{From: base.Checkpoint, To: now, Message: "Do the work\n\n# Why\n"}}, options)
}

func (r *rig) status() string {
	return r.git("status", "--porcelain", "--branch", "--", ":!.ultraplan")
}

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

	dry, err := r.commit(CommitOptions{DryRun: true, Branch: "other"})
	r.must(err)
	equal(t, "a dry run's files", fmt.Sprint(dry.Commits[0].Paths), "[new.txt old.txt run.sh shared.txt]")
	equal(t, "the history after a dry run", r.git("log", "--all", "--format=%s%d"), "Start the project (HEAD -> main)")

	result, err := r.commit(CommitOptions{})
	r.must(err)
	equal(t, "the commit", r.git("log", "-1", "--format=%H %an %B"), result.Commits[0].ID+" The User Do the work\n\n# Why")
	equal(t, "committed", changedLines(r.git("show", "--format=")), "+#!/bin/sh;-line 10;+work;")
	equal(t, "the script's mode", r.git("ls-tree", "HEAD", "run.sh")[:6], "100755")
	equal(t, "staged", changedLines(r.git("diff", "--cached")), "-line 1;+staged;-one;+two;")
	equal(t, "unstaged", changedLines(r.git("diff")), "-line 9;+before;-line 20;+since;")
	equal(t, "status", r.status(), "## main\nMM shared.txt\nM  staged.txt\n?? untracked.txt")
	sameFiles(t, "the working tree", contents(t, r.dir), tree)

	again, err := r.commit(CommitOptions{})
	r.must(err)
	equal(t, "commits the second time", len(again.Commits), 0)
}

func TestACommitGoesThroughTheUsersFiltersAndLeavesSubmodules(t *testing.T) {
	r := gitRig(t, files{".gitattributes": "*.rot filter=rot\n", "a.txt": "one\ntwo\n"})
	r.git("submodule", "--quiet", "add", repotest.New(t, files{"lib.go": "lib\n"}), "sub")
	r.git("commit", "--quiet", "--message=Add a submodule")
	r.git("config", "filter.rot.clean", "tr a-z n-za-m")
	r.git("config", "core.autocrlf", "true")
	r.put(files{"a.txt": "one\r\ntwo\r\n"})
	r.step(func() { r.put(files{"a.txt": "one\r\n2\r\n", "new.rot": "abc\n", "sub/lib.go": "changed\n"}) })
	result, err := r.commit(CommitOptions{})
	r.must(err)
	equal(t, "committed", changedLines(r.git("show", "--format=")), "-two;+2;+nop;")
	equal(t, "left to the submodule", fmt.Sprint(result.Nested), "[sub/lib.go]")
}

func TestWorkThatBuildsOnTheUsersIsCommittedOnlyWhole(t *testing.T) {
	r := gitRig(t, files{"a.txt": "one\n"})
	r.put(files{"a.txt": "mine\n", "draft.txt": "mine\n"})
	r.step(func() { r.put(files{"a.txt": "mine, improved\n", "draft.txt": "mine\nmore\n"}) })
	_, err := r.commit(CommitOptions{})
	if entangled, ok := errors.AsType[*Entangled](err); !ok || fmt.Sprint(entangled.Paths) != "[a.txt draft.txt]" {
		t.Fatalf("the commit gives %v", err)
	}
	_, err = r.commit(CommitOptions{WholeFiles: true})
	r.must(err)
	equal(t, "status", r.status(), "## main")
}

func TestAHooksRefusalLeavesEverythingAsItWas(t *testing.T) {
	r := gitRig(t, files{"a.txt": "one\n"})
	r.put(files{".git/hooks/pre-commit": "#!/bin/sh\necho \"lint: $(git diff --cached --name-only)\"; exit 1\n", "mine.txt": "mine\n"})
	r.git("add", "mine.txt")
	r.step(func() { r.put(files{"a.txt": "two\n"}) })
	before := r.status()
	_, err := r.commit(CommitOptions{Branch: "work"})
	if refusal, ok := errors.AsType[*repo.Refusal](err); !ok || refusal.Output != "lint: a.txt" {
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
			var parts []Part
			for i, span := range r.spans {
				parts = append(parts, Part{From: span.From, To: span.To, Message: fmt.Sprint("Step ", i+1)})
			}
			_, err := r.Commit(t.Context(), parts, CommitOptions{Branch: "work/a"})
			r.must(err)
			equal(t, "the history", r.git("log", "-2", "--format=%s"), "Step 3\nStep 1")
			equal(t, "the last commit", changedLines(r.git("show", "--format=")), "+two;")
			equal(t, "status", r.status(), "## work/a")
		})
	}
}

func TestACommitThatCannotBeMadeSaysWhy(t *testing.T) {
	r := gitRig(t, files{"a.txt": "one\n"})
	r.step(func() { r.put(files{"a.txt": "two\n"}) })
	refused := func(r *rig, branch, want string) {
		t.Helper()
		if _, err := r.commit(CommitOptions{Branch: branch}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	refused(r, "main", "exists already")
	refused(r, "two words", "cannot be the name of a branch")
	refused(r, "--force", "cannot be the name of a branch")
	r.put(files{".git/MERGE_HEAD": r.git("rev-parse", "HEAD")})
	refused(r, "", "in the middle of a merge")
	refused(newRig(t, repotest.Folder(t, nil)), "", "run git init")
}
