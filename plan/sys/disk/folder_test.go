package disk

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantContent(t *testing.T, f Folder, name, want string) {
	t.Helper()
	if got, err := f.Read(name); err != nil || string(got) != want {
		t.Errorf("%s holds %q, %v; want %q", name, got, err, want)
	}
}

func TestFolderIsMadeByWritingOnly(t *testing.T) {
	f := At(filepath.Join(t.TempDir(), "base")).Sub("own")
	for range 2 {
		entries, err := f.List()
		must(t, errors.Join(err, f.Remove("a")))
		if _, err := f.Read("a"); !errors.Is(err, fs.ErrNotExist) || len(entries) > 0 || f.Exists(".") {
			t.Fatalf("a missing folder gave %v, %v", entries, err)
		}
		must(t, f.Write("a/é b.md", []byte("\xef\xbb\xbfone\r\n")))
		if file, err := f.Sub("a").ReadText("é b.md", 100); file.Text != "one\n" {
			t.Errorf("read %q, %v", file.Text, err)
		}
		must(t, f.Remove("a"))
		if f.Exists("a") {
			t.Error("a removed folder exists")
		}
		must(t, os.RemoveAll(f.Path("")))
	}
}

func TestWriteKeepsTheModeAndLeavesNoLitter(t *testing.T) {
	f := At(t.TempDir())
	must(t, os.WriteFile(f.Path("a"), nil, 0o600))
	must(t, f.WriteUnsynced("a", []byte("one")))
	must(t, f.WriteIf("a", []byte("two"), func() error { return nil }))
	refusal := errors.New("changed meanwhile")
	if err := f.WriteIf("a", []byte("three"), func() error { return refusal }); !errors.Is(err, refusal) {
		t.Errorf("a refused write gave %v", err)
	}
	wantContent(t, f, "a", "two")
	entries, err := f.List()
	must(t, err)
	if info, _ := entries[0].Info(); len(entries) != 1 || info.Mode().Perm() != 0o600 {
		t.Errorf("entries %v, mode %v", entries, info.Mode())
	}
}

func TestReadersNeverSeeHalfAWrite(t *testing.T) {
	f := At(t.TempDir())
	versions := []string{strings.Repeat("a", 1<<16), strings.Repeat("b", 1<<15)}
	must(t, f.Write("f", []byte(versions[0])))
	var writers sync.WaitGroup
	for _, version := range versions {
		writers.Go(func() {
			for range 50 {
				if err := f.WriteUnsynced("f", []byte(version)); err != nil {
					t.Error(err)
				}
				if got, err := f.Read("f"); string(got) != versions[0] && string(got) != versions[1] {
					t.Errorf("read %d bytes, %v", len(got), err)
				}
			}
		})
	}
	writers.Wait()
}

// trapped is a folder with links to another, which holds the one file "secret".
func trapped(t testing.TB) (f, beyond Folder) {
	base := At(t.TempDir())
	f, beyond = base.Sub("own"), base.Sub("beyond")
	must(t, errors.Join(f.Write("plain", nil), beyond.Write("secret", []byte("secret")),
		os.Symlink(beyond.Path(""), f.Path("dir")), os.Symlink("../beyond/secret", f.Path("file"))))
	return f, beyond
}

func TestLinksAndPipesAreRefused(t *testing.T) {
	f, beyond := trapped(t)
	must(t, exec.Command("mkfifo", f.Path("pipe")).Run())
	for name, want := range map[string]string{"file": "symbolic link", "pipe": "not a regular file"} {
		if _, err := f.ReadText(name, 100); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", name, err, want)
		}
	}
	for _, linked := range []Folder{f.Sub("dir"), f.Sub("dir/below")} {
		if err := linked.Write("x", nil); err == nil || !strings.Contains(err.Error(), "symbolic link") {
			t.Errorf("%s: %v", linked.Path(""), err)
		}
	}
	must(t, f.Write("file", []byte("replaces the link")))
	wantContent(t, beyond, "secret", "secret")
	wantContent(t, At(f.Path("dir")), "secret", "secret") // the user's own choice may be a link
}

func FuzzNoNameLeadsOut(f *testing.F) {
	for _, name := range []string{"file", "dir", "dir/secret", "dir/new/x", "../beyond/secret", "a/../../beyond/x", "..", ""} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		own, beyond := trapped(t)
		if data, _ := own.Read(name); string(data) == "secret" {
			t.Error("read a file outside")
		}
		_ = own.WriteUnsynced(name, []byte("x"))
		if entries, _ := beyond.List(); len(entries) != 1 {
			t.Errorf("wrote outside: %v", entries)
		}
		_ = own.Remove(name)
		wantContent(t, beyond, "secret", "secret")
	})
}

func TestExplain(t *testing.T) {
	for cause, want := range map[syscall.Errno]string{syscall.ENOSPC: "disk is full", syscall.EROFS: "mount", syscall.EACCES: "permissions", syscall.EIO: ""} {
		err := Explain("plan.md", &fs.PathError{Op: "write", Path: ".1.tmp", Err: cause})
		if message := err.Error(); !errors.Is(err, cause) || !strings.HasPrefix(message, "plan.md: "+cause.Error()) || !strings.Contains(message, want) {
			t.Errorf("%v, want %q", err, want)
		}
	}
}
