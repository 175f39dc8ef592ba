package repo

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/repo/repotest"
)

// changedBy takes the first fingerprint through JSON, as the journal does.
func changedBy(t *testing.T, dir string, change func()) []string {
	t.Helper()
	r := open(t, dir)
	before, err := r.Fingerprint(t.Context())
	must(t, err)
	data, err := json.Marshal(before)
	if must(t, err); len(data) > 16<<10 {
		t.Errorf("the fingerprint takes %d bytes", len(data))
	}
	var saved Fingerprint
	must(t, json.Unmarshal(data, &saved))
	change()
	after, err := r.Fingerprint(t.Context())
	must(t, err)
	return Changed(saved, after)
}

func TestFingerprint(t *testing.T) {
	t.Parallel()
	for name, dir := range map[string]string{
		"small": repotest.Sample(t), "large": repotest.Large(t, 400), "no git": repotest.Folder(t, repotest.SampleFiles()),
	} {
		write := func(file, content string) { repotest.Write(t, dir, repotest.Files{file: content}) }
		expect := func(what string, change func(), want ...string) {
			if got := changedBy(t, dir, change); !slices.Equal(got, want) {
				t.Errorf("%s, %s: %q, want %q", name, what, got, want)
			}
		}
		write("main.go", "dirty 1")
		write("draft", "untracked")
		expect("earlier work", func() {})
		expect("own and ignored files", func() { write(".ultraplan/plan.md", "plan"); write("x.log", "") })
		expect("the same bytes again", func() { write("main.go", "dirty 1") })
		expect("a dirty file, with size and time kept", func() {
			info, err := os.Stat(filepath.Join(dir, "main.go"))
			must(t, err)
			write("main.go", "dirty 2")
			must(t, os.Chtimes(filepath.Join(dir, "main.go"), info.ModTime(), info.ModTime()))
		}, "main.go")
		expect("an edit and a new file", func() { write("go.mod", "x"); write("new/é.go", "") }, "go.mod", "new/é.go")
		expect("a mode", func() { must(t, os.Chmod(filepath.Join(dir, "main.go"), 0o755)) }, "main.go")
		expect("a deletion", func() { must(t, os.Remove(filepath.Join(dir, "README.md"))) }, "README.md")
		expect("a rename", func() { must(t, os.Rename(filepath.Join(dir, "draft"), filepath.Join(dir, "final"))) }, "draft", "final")
		if name != "no git" {
			expect("a commit", func() { repotest.Commit(t, dir, "Earlier work") })
			expect("a committed edit", func() { write("api/util.go", "x"); repotest.Commit(t, dir, "Edit") }, "api/util.go")
		}
	}
}

func TestFingerprintAdmitsWhatItCannotName(t *testing.T) {
	t.Parallel()
	dir := repotest.Large(t, 400)
	must(t, os.RemoveAll(filepath.Join(dir, ".git")))
	if got := changedBy(t, dir, func() { must(t, os.Remove(filepath.Join(dir, "main.go"))) }); !slices.Equal(got, []string{state.Unnamed}) {
		t.Errorf("an old file deleted: %q", got)
	}
	got := changedBy(t, dir, func() {
		for i := range 300 {
			repotest.Write(t, dir, repotest.Files{repotest.LargeFile(i): "edited"})
		}
	})
	if len(got) < maxNamed || got[len(got)-1] != state.Unnamed {
		t.Errorf("300 edits: %q", got)
	}
}
