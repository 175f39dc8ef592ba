package repo

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo/repotest"
)

func TestASparseCheckoutHasItsOtherFiles(t *testing.T) {
	root := repotest.New(t, repotest.Files{"in/a.go": "package a\n", "in/deleted.go": "", "out/deep/b.go": "package b\n"})
	if output, err := exec.Command("git", "-C", root, "sparse-checkout", "set", "in").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	if os.Remove(filepath.Join(root, "in/deleted.go")) != nil || disk.Exists(filepath.Join(root, "out")) {
		t.Fatal("the checkout is not sparse")
	}
	r := open(t, root)
	if content, err := r.ReadFile("out/deep/b.go"); string(content) != "package b\n" {
		t.Errorf("read %q, %v", content, err)
	}
	if info, err := r.Stat("out"); err != nil || !info.IsDir() {
		t.Errorf("the folder gave %v", err)
	}
	for _, name := range []string{"in/deleted.go", "out/deep/phantom.go"} {
		if _, err := r.Stat(name); !os.IsNotExist(err) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func TestTheUsersGlobalGitSettingsApply(t *testing.T) {
	root := repotest.New(t, repotest.Files{"a.txt": ""})
	repotest.Write(t, root, repotest.Files{"scratch.tmp": ""})
	home := t.TempDir()
	repotest.Write(t, home, repotest.Files{"ignore": "*.tmp\n", "config": "[core]\nexcludesFile = " + filepath.Join(home, "ignore") + "\n"})
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(home, "config"))
	if files, err := open(t, root).Files(t.Context()); !slices.Equal(files, []string{"a.txt"}) {
		t.Errorf("listed %v, %v", files, err)
	}
}

func TestTrueCase(t *testing.T) {
	base := t.TempDir()
	repotest.Write(t, base, repotest.Files{"Work/shop/a": ""})
	if got := trueCase(filepath.Join(base, "work/SHOP")); got != filepath.Join(base, "Work/shop") {
		t.Errorf("got %s", got)
	}
}
