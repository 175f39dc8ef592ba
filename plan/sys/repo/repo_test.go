package repo

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ultraplan/plan/sys/repo/repotest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, dir string, added ...string) *Repo {
	t.Helper()
	r, err := Open(dir, added...)
	must(t, err)
	return r
}

func wantFiles(t *testing.T, r *Repo, want ...string) {
	t.Helper()
	got, err := r.Files(t.Context())
	must(t, err)
	if !slices.Equal(got, want) {
		t.Errorf("files %q, want %q", got, want)
	}
}

func TestOpenFindsTheRoot(t *testing.T) {
	top := repotest.New(t, repotest.Files{"a/b/f": "", "app/.ultraplan/plan.md": "", "app/src/f": "", "fake/.git/f": ""})
	plain := repotest.Folder(t, repotest.Files{".ultraplan/plan.md": "", "sub/f": ""})
	must(t, os.Symlink(filepath.Join(top, "a"), filepath.Join(plain, "link")))
	for dir, want := range map[string]string{
		top + "/a/b":     top,
		top + "/app/src": top + "/app",
		top + "/fake":    top,
		plain + "/sub":   plain + "/sub",
		plain + "/link":  top,
	} {
		if r := open(t, dir); r.Root != want || r.IsGit() != strings.HasPrefix(want, top) {
			t.Errorf("from %s: root %s, git %v; want %s", dir, r.Root, r.IsGit(), want)
		}
	}
	for dir, want := range map[string]string{top + "/nope": "check the path", top + "/a/b/f": "is a file"} {
		if _, err := Open(top, dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("adding %s: %v, want %q", dir, err, want)
		}
	}
}

func TestReadingIsConfined(t *testing.T) {
	root := repotest.Folder(t, repotest.Files{"a/f": "in"})
	added := repotest.Folder(t, repotest.Files{"f": "in"})
	beyond := repotest.Folder(t, repotest.Files{"f": "out"})
	for link, target := range map[string]string{
		"near": "a/f", "absolute": root + "/a/f", "toAdded": added, "out": beyond, "dangling": beyond + "/new", "loop": "loop",
	} {
		must(t, os.Symlink(target, filepath.Join(root, link)))
	}
	r := open(t, root, added)
	for _, path := range []string{"a/f", "./a/../a/f", root + "/a/f", "near", "absolute", "toAdded/f", added + "/f", "../" + filepath.Base(added) + "/f"} {
		if data, err := r.ReadFile(path); string(data) != "in" {
			t.Errorf("%s: %q, %v", path, data, err)
		}
	}
	outside := []string{"..", beyond + "/f", "out/f", "out/missing/f", "dangling", "loop", root + "-sibling/f"}
	for _, path := range outside {
		_, readErr := r.ReadFile(path)
		if _, statErr := r.Stat(path); !errors.Is(readErr, ErrOutside) || !errors.Is(statErr, ErrOutside) {
			t.Errorf("%s: %v and %v, want ErrOutside", path, readErr, statErr)
		}
	}
	must(t, r.Scan(t.Context(), []string{"a/f", "out/f", "near", "a", "missing"}, 10, func(i int, data []byte) {
		if (i == 0) != (len(data) > 0) {
			t.Errorf("scan of path %d gave %q", i, data)
		}
	}))
	if _, err := r.Stat("a/missing/f"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("missing file: %v", err)
	}
	if _, err := r.ReadFile("a"); err == nil {
		t.Error("a folder was read as a file")
	}
}

func TestFilesAreTheSameWithAndWithoutGit(t *testing.T) {
	files := repotest.Files{
		".gitignore":     "# notes\n*.log\n!keep.log\n/top\nbuild/\ndocs/**/draft*\n{a}\nlogs/**\n!logs/kept\n",
		"sub/.gitignore": "\xef\xbb\xbf/local\r\n!*.log\r\n",
	}
	kept := []string{".gitignore", "a", "café/menü du jour.txt", "keep.log", "local", "logs/kept", "sub/.gitignore", "sub/build", "sub/top", "sub/x.log"}
	for _, name := range append(strings.Fields("x.log top build/f docs/a/draft1 {a} logs/x sub/local .ultraplan/plan.md sub/.ultraplan/plan.md"), kept...) {
		files[name] += "\n"
	}
	wantFiles(t, open(t, repotest.Folder(t, files)), kept...)
	wantFiles(t, open(t, repotest.New(t, files)), kept...)
	uncommitted := repotest.New(t, nil)
	repotest.Write(t, uncommitted, files)
	wantFiles(t, open(t, uncommitted), kept...)
	files[".git"] = "gitdir: /nowhere\n"
	wantFiles(t, open(t, repotest.Folder(t, files)), kept...)
}

func TestAFailingGitListsNothingThatItWouldExclude(t *testing.T) {
	root := repotest.New(t, repotest.Files{"a": ""})
	repotest.Write(t, root, repotest.Files{"private": "", ".git/info/exclude": "private\n", ".git/index": "damaged"})
	if files, err := open(t, root).Files(t.Context()); err == nil || !strings.Contains(err.Error(), "index") {
		t.Errorf("got %q, %v", files, err)
	}
}

func TestFilesOfRepositoriesWithin(t *testing.T) {
	root := repotest.New(t, repotest.Files{"f": ""})
	lib := repotest.New(t, repotest.Files{"lib.go": ""})
	repotest.Git(t, root, "submodule", "add", lib, "my lib")
	repotest.Git(t, root, "submodule", "add", lib, "absent")
	repotest.Commit(t, root, "Add libraries")
	repotest.Git(t, root, "submodule", "deinit", "absent")
	repotest.Git(t, root, "clone", lib, "cloned")
	repotest.Git(t, root, "worktree", "add", "linked")
	wantFiles(t, open(t, root), ".gitmodules", "cloned/lib.go", "f", "my lib/lib.go")
	wantFiles(t, open(t, root+"/linked"), ".gitmodules", "f")
	wantFiles(t, open(t, root+"/my lib"), "lib.go")
}

func TestRootBelowTheTop(t *testing.T) {
	top := repotest.New(t, repotest.Files{".gitignore": "scratch\n", "other.txt": "other\n", "my [äpp]/a.txt": "one\n", "scratch/s": ""})
	repotest.Write(t, top, repotest.Files{"other.txt": "edited\n", "my [äpp]/a.txt": "two\n", "my [äpp]/.ultraplan/plan.md": ""})
	r := open(t, top+"/my [äpp]")
	wantFiles(t, r, "a.txt")
	c, err := r.Context(t.Context())
	if must(t, err); !slices.Equal(c.Status, []string{" M a.txt"}) {
		t.Errorf("status %q", c.Status)
	}
	for command, want := range map[string]string{
		"diff": "+++ b/a.txt", "log --stat": " a.txt", "show HEAD:a.txt": "one", "blame a.txt": "two", "ls-files *.txt": "a.txt", "status": " M a.txt",
	} {
		if out, err := r.Git(t.Context(), strings.Fields(command)); !strings.Contains(out, want) || strings.Contains(out, "other") {
			t.Errorf("git %s: %q, %v; want %q", command, out, err, want)
		}
	}
	ignored, err := At(top + "/scratch")
	must(t, err)
	wantFiles(t, ignored, "s")
}

func BenchmarkFiles100k(b *testing.B) {
	dir := repotest.Large(b, 100_000)
	r := open(b, dir)
	for b.Loop() {
		b.ReportMetric(repotest.Ratio(func() {
			files, err := r.Files(b.Context())
			if must(b, err); len(files) < 100_000 {
				b.Fatalf("%d files", len(files))
			}
		}, func() { repotest.Git(b, dir, "ls-files", "-co", "--exclude-standard") }), "x-ls-files")
	}
}

func TestALinkOutOfTheTreeIsCopiedAsItsFile(t *testing.T) {
	outer := repotest.Folder(t, repotest.Files{"shop.env": "A=1\n", "shop/.git/HEAD": "", "trees/one/.git/HEAD": ""})
	link := filepath.Join(outer, "shop", ".env")
	from, errFrom := At(filepath.Dir(link))
	to, errTo := At(filepath.Join(outer, "trees", "one"))
	if err := errors.Join(errFrom, errTo, os.Symlink("../shop.env", link)); err != nil {
		t.Fatal(err)
	}
	_, errCopy := from.Brancher().CopyTo(to, []string{link})
	if data, err := os.ReadFile(filepath.Join(to.Root, ".env")); string(data) != "A=1\n" {
		t.Errorf("it reads %q: %v, %v", data, errCopy, err)
	}
	if target, err := os.Readlink(filepath.Join(to.Root, ".env")); err == nil {
		t.Errorf("a write would reach %s", target)
	}
}
