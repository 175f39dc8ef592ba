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

// AlsoUnprivileged, called by root from a top-level test, runs that test once more as
// a user without privilege, in this network namespace. For any other user it does nothing.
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
	// The folder in which go builds a test is closed to other users.
	binary := filepath.Join(home, "test")
	if output, err := exec.Command("install", "-m", "755", self, binary).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	if err := os.Chown(home, nobody, nobody); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(binary, "-test.v", "-test.run=^"+regexp.QuoteMeta(t.Name())+"$")
	cmd.Dir = home
	cmd.Env = append([]string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "CI=true", offline + "=1"}, entries...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	output, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()) {
		t.Errorf("as an unprivileged user: %v\n%s", err, output)
	}
}
