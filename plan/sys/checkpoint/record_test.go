//go:build unix

package checkpoint

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo/repotest"
)

func TestRecordingRunsNothingOfTheRepositorys(t *testing.T) {
	trap := repotest.Hostile(t)
	r := newRig(t, trap.Root)
	before := repotest.Snapshot(t, r.at(".git"))
	r.undo(r.step(func() { r.put(files{"added.txt": "new"}); r.remove(".gitattributes") }))
	equal(t, "what ran", fmt.Sprint(trap.Sprung()), "[]")
	sameFiles(t, "in .git", repotest.Snapshot(t, r.at(".git")), before)
}

func (r *rig) stored() (size int64) {
	packs, _ := filepath.Glob(r.objects.folder.Path("*.zip"))
	for _, pack := range packs {
		info, err := os.Stat(pack)
		r.must(err)
		size += info.Size()
	}
	return size
}

func TestOnlyWhatChangedIsStored(t *testing.T) {
	r := gitRig(t, files{"big.txt": numbered("big", 50_000), "small.txt": "small\n"})
	first := r.record()
	r.put(files{"small.txt": "changed\n"})
	second := r.record()
	size := r.stored()
	if size > 2000 {
		t.Errorf("%d bytes are stored", size)
	}
	r.reopen()
	equal(t, "the same tree again", r.record(), second)
	equal(t, "the size after recording it again", r.stored(), size)
	data, _, err := r.Read(t.Context(), first, "big.txt")
	r.must(err)
	equal(t, "a file that is left to git", string(data), numbered("big", 50_000))
	if _, _, err := r.Read(t.Context(), first, "none.txt"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
}

func TestCheckpointsOutliveTheHistoryThatHeldTheirFiles(t *testing.T) {
	r := gitRig(t, files{"early.txt": "early\n", "late.txt": "late\n"})
	r.put(files{"staged.txt": "staged\n"})
	r.git("add", "staged.txt")
	want := contents(t, r.dir)
	r.step(func() { r.remove("early.txt"); r.remove("staged.txt") })
	r.git("checkout", "--quiet", "--orphan", "other")
	r.git("rm", "-r", "--quiet", "--cached", ".")
	r.git("commit", "--quiet", "--allow-empty", "--message=Start anew")
	r.git("branch", "--delete", "--force", "main")
	r.git("reflog", "expire", "--expire=now", "--all")
	r.git("gc", "--quiet", "--prune=now")
	r.reopen()
	r.step(func() { r.remove("late.txt") })
	r.undo(r.spans...)
	sameFiles(t, "after undo", contents(t, r.dir), want)
}

func TestAnEditThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	r := gitRig(t, files{"a.txt": "one\n"})
	old := time.Unix(1_600_000_000, 0)
	r.must(os.Chtimes(r.at("a.txt"), old, old))
	r.git("update-index", "--assume-unchanged", "a.txt")
	span := r.step(func() {
		r.put(files{"a.txt": "two\n"})
		r.must(os.Chtimes(r.at("a.txt"), old, old))
	})
	equal(t, "the work", summary(r.work()), "modify a.txt +1 -1")
	for since, want := range map[Checkpoint]bool{span.From: false, span.To: true} {
		changed, err := r.ChangedSince(t.Context(), since)
		same := len(changed) == 0
		r.must(err)
		equal(t, "unchanged", same, want)
	}
}

func TestIgnoredFilesNeitherComeNorGo(t *testing.T) {
	start := files{".gitignore": ".env\n*.log\ncache/\n", "dist/app.js": "built\n"}
	for name, dir := range map[string]string{"git": repotest.New(t, start), "no git": repotest.Folder(t, start)} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, dir)
			r.put(files{".env": "KEY=1\n", "logs/a.log": "log", "cache/x": "x", "draft.md": "mine\n"})
			want := contents(t, dir)
			r.step(func() {
				r.put(files{".gitignore": "draft.md\ndist/\n*.log\n", "logs/README": "kept\n"})
				r.remove("dist")
			})
			equal(t, "the work", summary(r.work()), "modify .gitignore +2 -2, delete dist/app.js +0 -1, create logs/README +1 -0")
			r.undo(r.spans...)
			sameFiles(t, "after undo", contents(t, dir), want)
		})
	}
}

func TestAVeryLargeFileIsLeftOutAndNamed(t *testing.T) {
	r := gitRig(t, files{"grows.bin": "small"})
	r.step(func() {
		r.must(os.Truncate(r.at("grows.bin"), MaxSize+1))
		r.must(syscall.Mkfifo(r.at("pipe"), 0o644))
		r.put(files{"a.txt": "a\n"})
	})
	equal(t, "the work", summary(r.work()), "create a.txt +1 -0")
	unrecorded, err := r.Unrecorded(r.spans)
	r.must(err)
	if len(unrecorded) != 1 || unrecorded[0].Path != "grows.bin" || unrecorded[0].Reason != Large {
		t.Errorf("unrecorded: %v", unrecorded)
	}
}

func TestAFolderThatBecameALinkIsNotFollowed(t *testing.T) {
	outside := repotest.Folder(t, files{"a.txt": "outside\n"})
	r := gitRig(t, files{"dir/a.txt": "inside\n", "file": "a file\n"})
	want := contents(t, r.dir)
	r.step(func() {
		r.remove("dir")
		r.must(os.Symlink(outside, r.at("dir")))
		r.remove("file")
		r.put(files{"file/below": "now a folder\n"})
	})
	equal(t, "the work", summary(r.work()), "create dir +1 -0, delete dir/a.txt +0 -1, delete file +0 -1, create file/below +1 -0")
	r.undo(r.spans...)
	sameFiles(t, "after undo", contents(t, r.dir), want)
	equal(t, "the file outside", contents(t, outside)["a.txt"], "-rw-r--r-- outside\n")
}

func TestARootBelowTheTopKeepsToItself(t *testing.T) {
	top := repotest.New(t, files{"app/a.txt": "a\n", "other.txt": "other\n"})
	r := newRig(t, filepath.Join(top, "app"))
	r.step(func() { r.put(files{"a.txt": "b\n", "../other.txt": "changed\n"}) })
	equal(t, "the work", summary(r.work()), "modify a.txt +1 -1")
	if patch := r.patch(); !strings.HasPrefix(patch, "diff --git a/app/a.txt b/app/a.txt\n") {
		t.Errorf("the patch is\n%s", patch)
	}
}

func TestALostStoreIsSaidAndStartedAnew(t *testing.T) {
	r := newRig(t, repotest.Folder(t, files{"a.txt": "a\n", "b.txt": "b\n"}))
	first := r.step(func() { r.remove("a.txt") })
	r.remove(".ultraplan")
	second := r.step(func() { r.remove("b.txt") })
	if _, err := r.Restore(t.Context(), second.To, first.From); !errors.Is(err, ErrLost) {
		t.Errorf("restoring from a deleted store gives %v", err)
	}
	r.undo(second)
	equal(t, "b.txt", r.text("b.txt"), "b\n")
}

func TestASwappedBranchOrTreeIsNoticed(t *testing.T) {
	for _, c := range []struct {
		git      string
		switched string
		vanished bool
	}{
		{"status", "", false},
		{"commit --quiet --all --message=Mine", "", false},
		{"checkout --quiet -b other", "git has gone from the branch main to the branch other", false},
		{"checkout --quiet --detach", "git has gone from the branch main to commit ", false},
		{"reset --quiet --soft HEAD~", "the branch main no longer holds commit ", false},
		{"stash --quiet", "", true},
		{"restore a.txt", "", false},
	} {
		r := gitRig(t, files{"a.txt": "a\n", "b.txt": "b\n"})
		repotest.Commit(t, r.dir, "Second")
		span := r.step(func() { r.put(files{"a.txt": "A\n", "b.txt": "B\n", "new.txt": "new\n"}) })
		r.git(strings.Fields(c.git)...)
		now := r.record()
		if said := r.Switched(t.Context(), span.To, now); !strings.HasPrefix(said, c.switched) || c.switched == "" && said != "" {
			t.Errorf("after git %s: %q", c.git, said)
		}
		vanished, err := r.Vanished(now, r.spans)
		r.must(err)
		equal(t, "vanished after git "+c.git, vanished, c.vanished)
	}
}

// BenchmarkRecord compares with git status among 100,000 files.
func BenchmarkRecord(b *testing.B) {
	r := newRig(b, repotest.Large(b, 100_000))
	r.put(files{".ultraplan/.gitignore": "*\n"})
	time.Sleep(settling) // files as new as these would all be read each time
	r.git("status")
	status := func() { r.git("status", "--porcelain", "-uall") }
	edits := 0
	edit := func() Checkpoint {
		edits++
		r.put(files{repotest.LargeFile(edits * 977): numbered(fmt.Sprint(edits), 100)})
		return r.record()
	}
	for b.Loop() {
		b.ReportMetric(repotest.Ratio(func() { r.remove(".ultraplan/checkpoints"); r.record() }, status), "first/status")
		first, before := r.stored(), edits
		b.ReportMetric(repotest.Ratio(func() { edit() }, status), "next/status")
		b.ReportMetric(repotest.Ratio(func() { r.reopen(); edit() }, status), "resumed/status")
		last := r.record()
		b.ReportMetric(repotest.Ratio(func() { _, _ = r.ChangedSince(b.Context(), last) }, status), "unchanged/status")
		b.ReportMetric(float64(first), "first-bytes")
		b.ReportMetric(float64(r.stored()-first)/float64(edits-before), "next-bytes")
	}
}

func TestOnlyLongUnusedStoresArePruned(t *testing.T) {
	shelf := disk.At(repotest.Folder(t, files{"old/a.zip": "", "resumed/a.zip": "", "recent/a.zip": ""}))
	now := time.Now()
	for name, days := range map[string]int{"old": 91, "resumed": 200, "recent": 89} {
		if err := os.Chtimes(shelf.Path(name), now, now.AddDate(0, 0, -days)); err != nil {
			t.Fatal(err)
		}
	}
	Prune(shelf, "resumed", now)
	equal(t, "what is left", fmt.Sprint(shelf.Exists("old"), shelf.Exists("resumed"), shelf.Exists("recent")), "false true true")
}
