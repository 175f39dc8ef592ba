package checkpoint

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/repo/repotest"
)

type files = repotest.Files

func TestMain(m *testing.M) {
	// Commit runs the user's own git, and the tests must not see that of whoever runs them.
	os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	os.Exit(m.Run())
}

// rig is a tree with its store, and the spans of the work done in it.
type rig struct {
	testing.TB
	*Store
	dir   string
	spans []Span
}

func newRig(t testing.TB, dir string) *rig {
	r := &rig{TB: t, dir: dir}
	r.reopen()
	return r
}

// gitRig starts in a repository with these files committed, whose user has a name.
func gitRig(t testing.TB, committed files) *rig {
	r := newRig(t, repotest.New(t, committed))
	r.git("config", "user.name", "The User")
	r.git("config", "user.email", "user@example.com")
	return r
}

// reopen forgets all that is in memory, as a kill does.
func (r *rig) reopen() {
	opened, err := repo.At(r.dir)
	r.must(err)
	r.Store = Open(opened, disk.At(r.dir).Sub(".ultraplan/checkpoints"))
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) git(args ...string) string { r.Helper(); return repotest.Git(r, r.dir, args...) }
func (r *rig) put(these files)           { r.Helper(); repotest.Write(r, r.dir, these) }
func (r *rig) at(name string) string     { return filepath.Join(r.dir, name) }
func (r *rig) remove(name string)        { r.Helper(); r.must(os.RemoveAll(r.at(name))) }

func (r *rig) move(from, to string) {
	r.Helper()
	r.must(os.MkdirAll(filepath.Dir(r.at(to)), 0o755))
	r.must(os.Rename(r.at(from), r.at(to)))
}

func (r *rig) text(name string) string {
	r.Helper()
	data, err := os.ReadFile(r.at(name))
	r.must(err)
	return string(data)
}

func (r *rig) replace(name, old, now string) {
	r.Helper()
	if !strings.Contains(r.text(name), old) {
		r.Fatalf("%s lacks %q", name, old)
	}
	r.put(files{name: strings.Replace(r.text(name), old, now, 1)})
}

func (r *rig) record() Checkpoint {
	r.Helper()
	now, err := r.Record(r.Context())
	r.must(err)
	return now
}

// step records what work does as a span.
func (r *rig) step(work func()) Span {
	r.Helper()
	from := r.record()
	work()
	r.spans = append(r.spans, Span{From: from, To: r.record()})
	return r.spans[len(r.spans)-1]
}

// without gives the tree as it is, and as it would be without some spans.
func (r *rig) without(spans ...Span) (now Checkpoint, rewound Rewound) {
	r.Helper()
	now = r.record()
	rewound, err := r.Rewind(r.Context(), now, spans)
	r.must(err)
	return now, rewound
}

func (r *rig) restore(from, to Checkpoint) {
	r.Helper()
	left, err := r.Restore(r.Context(), from, to)
	r.must(err)
	if len(left) > 0 {
		r.Fatalf("not restored: %q", left)
	}
}

func (r *rig) undo(spans ...Span) (collisions []string) {
	r.Helper()
	now, rewound := r.without(spans...)
	r.restore(now, rewound.Checkpoint)
	return rewound.Collisions
}

// work is the diff of all the spans.
func (r *rig) work() []File {
	r.Helper()
	now, base := r.without(r.spans...)
	changed, err := r.Diff(r.Context(), base.Checkpoint, now)
	r.must(err)
	return changed
}

func (r *rig) patch() string {
	r.Helper()
	var out strings.Builder
	r.must(r.WritePatch(r.Context(), &out, r.work()))
	return out.String()
}

// contents maps each file below dir to its mode and bytes. It knows nothing of checkpoints.
func contents(t testing.TB, dir string) map[string]string {
	t.Helper()
	found := map[string]string{}
	err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		name := filepath.ToSlash(strings.TrimPrefix(path, dir+string(filepath.Separator)))
		switch {
		case err != nil:
		case info.IsDir() && (info.Name() == ".git" || info.Name() == repo.OwnFolder):
			return filepath.SkipDir
		case info.Mode()&fs.ModeSymlink != 0:
			found[name], err = os.Readlink(path)
			found[name] = "link " + found[name]
		case !info.IsDir() && info.Name() != ".git":
			var data []byte
			data, err = os.ReadFile(path)
			found[name] = info.Mode().String() + " " + string(data)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func sameFiles(t testing.TB, what string, got, want map[string]string) {
	t.Helper()
	all := maps.Clone(got)
	maps.Copy(all, want)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if got[name] != want[name] {
			t.Errorf("%s: %s is\n%.900q, want\n%.900q", what, name, got[name], want[name])
		}
	}
	if t.Failed() {
		t.FailNow()
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is\n%v\nwant\n%v", what, got, want)
	}
}

// summary lists a diff as "action path +added -removed", parted by commas.
func summary(changed []File) string {
	var rows []string
	for _, f := range changed {
		rows = append(rows, fmt.Sprintf("%s %s +%d -%d", f.Action(), strings.Join(f.Paths(), "<"), f.Added, f.Removed))
	}
	return strings.Join(rows, ", ")
}

// numbered is a text of lines that no other name's text has.
func numbered(name string, count int) string {
	var out strings.Builder
	for n := range count {
		fmt.Fprintf(&out, "%s %d\n", name, n+1)
	}
	return out.String()
}
