package execute

import (
	"bytes"
	"compress/zlib"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ultraplan/agent"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/repo/repotest"
	"ultraplan/plan/work"
)

func TestUndoKeepsUncommittedWorkAndLeavesGitAlone(t *testing.T) {
	g := newRig(t, writes("a.txt", "hi\n", "a.txt", "hello\n", "deep/er/b.txt", "new\n"), done, done)
	g.save("a.txt", "staged\n")
	repotest.Git(t, g.job.Dir, "add", "a.txt")
	g.save("a.txt", "mine\r\n")
	g.ok(os.Chmod(filepath.Join(g.job.Dir, "a.txt"), 0o750))
	must(repo.At(g.job.Dir)).Mark() // the one file that a run adds to .git
	before := fmt.Sprint(repotest.Snapshot(t, g.job.Dir))
	g.after(g.open().Start(false))
	g.open().undo(work.Target{Step: 1})
	g.is(fmt.Sprint(repotest.Snapshot(t, g.job.Dir)), before)
	g.is(disk.At(g.job.Dir).Exists("deep"), false)
	g.is(must(os.Stat(filepath.Join(g.job.Dir, "a.txt"))).Mode(), os.FileMode(0o750))
	g.is(states(g.Snapshot()), "open done done: ready")
	g.has(g.read(reportPath), "**Not complete.** 2 of 3 steps done; not verified")
}

func TestUndoGoesAroundLaterChanges(t *testing.T) {
	first := strings.Replace(poem, "two", "TWO", 1)
	g := newRig(t, writes("poem.txt", first), writes("poem.txt", first+"eight\n"), writes("poem.txt", first+"EIGHT\n"))
	g.job.Plan = strings.Replace(strings.Replace(samplePlan, "- **File**: `b.txt` (new)\n", "", 1), "Create `b.txt`", "Add a line", 1)
	g.after(g.open().Start(false))
	g.has(fmt.Sprint(g.tryUndo(work.Target{Step: 2})), "step 3 changed the same lines of poem.txt")
	g.replace("poem.txt", "four", "my four")
	g.undo(work.Target{Step: 1})
	g.is(g.read("poem.txt"), strings.Replace(poem, "four", "my four", 1)+"EIGHT\n")

	g.replace("poem.txt", "EIGHT", "my eight")
	g.has(fmt.Sprint(g.undo(work.Target{Step: 3}).Warnings()), "same lines, which go too: poem.txt")
	g.restore("the undo of step 3")
	g.has(g.read("poem.txt"), "my four", "my eight")
}

// A kill leaves the files as they are at some moment, which a copy stands for.
func TestAnEditCutShortByAKillCanBeUndone(t *testing.T) {
	var g *rig
	copies := t.TempDir()
	folders := func() []disk.Folder { return []disk.Folder{g.place.Folder, g.job.State} }
	g = newRig(t, func(s stage) {
		s.use(agent.Call{Tool: "Edit", Path: filepath.Join(s.Spec.Dir, "a.txt")}, func() {
			g.save("a.txt", "hel")
			for i, folder := range folders() {
				g.ok(os.CopyFS(filepath.Join(copies, fmt.Sprint(i)), os.DirFS(folder.Path(""))))
			}
		})
	})
	g.after(g.open().Start(false))
	journal := ".ultraplan/state/journal.jsonl"
	g.close()
	for i, folder := range folders() {
		g.ok(os.RemoveAll(folder.Path("")))
		g.ok(os.Rename(filepath.Join(copies, fmt.Sprint(i)), folder.Path("")))
	}
	g.save(journal, g.read(journal)+`{"time":"20`)
	g.is(states(g.open().Snapshot()), "interrupted open open: ready")
	g.undo(work.Target{Step: 1})
	g.is(g.read("a.txt"), "bye\n")
	g.is(states(g.open().Snapshot()), "open open open: ready")
}

func TestAJournalFromACloneCanNeitherUndoNorVerify(t *testing.T) {
	g := newRig(t, greets, creates, done)
	g.after(g.open().Start(false))
	g.job.State = disk.At(t.TempDir()) // another user's
	s := g.open().Snapshot()
	g.is(states(s), "done done done: due")
	g.has(s.Feed[0].Text, "ignored")
	g.undo(work.Target{Step: 1})
	g.is(g.read("a.txt"), "hello\n")
}

func TestLinesAddedToTheJournalAreNotBelieved(t *testing.T) {
	g := newRig(t, done, creates, done)
	g.after(g.open().Start(false))
	journal := ".ultraplan/state/journal.jsonl"
	g.save(journal, g.read(journal)+`{"time":"2030-01-01T00:00:00Z","type":"verified","data":{"results":[{"exit_code":0}],"boxes":"ddd"}}`+"\n")
	g.is(g.open().Snapshot().Stage, Failed)
}

func TestAnAlteredCopyIsNotRestored(t *testing.T) {
	g := newRig(t, greets)
	g.after(g.open().Start(false))
	id := checkpoint.Identify([]byte("bye\n")).String()
	object := must(filepath.Glob(g.job.State.Path("checkpoints/*/objects/" + id[:2] + "/" + id[2:])))[0]
	var planted bytes.Buffer
	packer := zlib.NewWriter(&planted)
	must(packer.Write([]byte("blob 4\x00bad\n")))
	g.ok(errors.Join(packer.Close(), os.Remove(object), os.WriteFile(object, planted.Bytes(), 0o600)))
	g.has(fmt.Sprint(g.tryUndo(work.Target{Step: 1})), "gone or damaged")
	g.is(g.read("a.txt"), "hello\n")
}

// restore brings back the latest files that were kept from something.
func (g *rig) restore(by string) {
	g.t.Helper()
	in := must(repo.At(g.job.Dir))
	for _, kept := range must(work.Kept(g.t.Context(), in, g.job.State)) {
		if strings.Contains(kept.By, by) {
			must(must(work.PlanRestore(g.t.Context(), in, g.job.State, kept.ID, nil)).Restore(g.t.Context()))
			return
		}
	}
	g.t.Fatalf("nothing is kept from %s", by)
}
