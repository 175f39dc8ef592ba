package agenttest

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// nobody is the user and the group that own nothing.
const nobody = 65534

// Shared gives a copy of a file or folder, under its own name, in a folder that every user may enter.
func Shared(t testing.TB, path string) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "ups")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	const script = `chmod 755 "$1" && { cp -al "$0" "$1" || cp -af "$0" "$1"; }` // links cost nothing, within one file system
	if output, err := exec.Command("sh", "-c", script, path, dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return filepath.Join(dir, filepath.Base(path))
}

// SharedPrograms is the variable with which another user finds the pinned programs.
func SharedPrograms(t testing.TB) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	need(t, claudeProgram)
	return "XDG_CACHE_HOME=" + filepath.Dir(Shared(t, filepath.Join(cache, "ultraplan-test")))
}

// AlsoUnprivileged runs the calling top-level test once more as a user without
// privilege, in this network namespace. It does nothing unless root calls it.
func AlsoUnprivileged(t *testing.T, entries ...string) {
	t.Helper()
	if os.Getuid() != 0 {
		return
	}
	home, err := os.MkdirTemp("", "upn")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(home) })
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	if err := os.Chown(home, nobody, nobody); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(Shared(t, self), "-test.v", "-test.run=^"+regexp.QuoteMeta(t.Name())+"$")
	cmd.Dir = home
	cmd.Env = append([]string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "CI=true", offline + "=1"}, entries...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	output, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()) {
		t.Errorf("as an unprivileged user: %v\n%s", err, output)
	}
}
