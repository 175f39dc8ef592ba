package e2e

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"ultraplan/plan/sys/repo/repotest"
)

// privateVariable holds the user namespace of the test binary that reran a test in one of its own.
const privateVariable = "E2E_PARENT_NAMESPACE"

// inPrivate runs a test again in new user and mount namespaces, where mounts and
// limits touch nothing else. It reports whether this is that run.
func inPrivate(t *testing.T) bool {
	t.Parallel()
	namespace, err := os.Readlink("/proc/self/ns/user")
	must(t, err)
	if parent := os.Getenv(privateVariable); strings.HasPrefix(parent, "user:[") && parent != namespace {
		return true
	}
	self, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), self, "-test.run=^"+t.Name()+"$", "-test.v")
	cmd.Env = append(os.Environ(), privateVariable+"="+namespace)
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER, Unshareflags: syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	out, err := cmd.CombinedOutput()
	switch unable := cmd.ProcessState == nil || strings.Contains(string(out), "--- SKIP"); {
	case unable && os.Getenv("CI") == "":
		t.Skipf("it needs user namespaces and the real agent: %v\n%s", err, out)
	case unable || err != nil:
		t.Fatalf("%v\n%s", err, out)
	}
	return false
}

// survives checks that a run stops at a fault of the disk with its cause, and goes on once it is mended.
func (h headless) survives(cause string, mend func() error) {
	h.t.Helper()
	h.shows(h.ends(1, throttleTask).stderr, cause, "Nothing is lost")
	h.shows(h.ends(1, throttleTask).stderr, cause)
	h.shows(h.ends(1, "--fresh", "Add refunds").stderr, cause)
	h.stands("plan", false)
	h.shows(h.read(".ultraplan/plan.md"), throttleTask, "## Likely files")
	must(h.t, mend())
	if s := h.reports(0, throttleTask); s.Markdown != throttlePlan || len(s.Assumptions) != 1 {
		h.t.Errorf("it stands at %+v", s)
	}
}

func TestAFullDisk(t *testing.T) {
	if !inPrivate(t) {
		return
	}
	h := midRun(t, func(h headless) {
		if err := os.WriteFile(h.path(".ultraplan/filler"), make([]byte, 2<<20), 0o644); !errors.Is(err, syscall.ENOSPC) {
			t.Errorf("filling the disk: %v", err)
		}
	})
	must(t, os.Mkdir(h.path(".ultraplan"), 0o755))
	must(t, syscall.Mount("none", h.path(".ultraplan"), "tmpfs", 0, "size=1m"))
	defer func() { must(t, syscall.Unmount(h.path(".ultraplan"), syscall.MNT_DETACH)) }()
	h.survives("the disk is full", func() error { return os.Remove(h.path(".ultraplan/filler")) })
}

func TestAReadOnlyFolder(t *testing.T) {
	if !inPrivate(t) {
		return
	}
	h := midRun(t, func(h headless) {
		// A remount must repeat the flags that the system has locked.
		var mount syscall.Statfs_t
		folder := h.path(".ultraplan")
		err := errors.Join(syscall.Statfs(folder, &mount), syscall.Mount(folder, folder, "", syscall.MS_BIND, ""))
		locked := uintptr(mount.Flags) & (syscall.MS_NOSUID | syscall.MS_NODEV | syscall.MS_NOEXEC)
		if err = errors.Join(err, syscall.Mount("", folder, "", syscall.MS_BIND|syscall.MS_REMOUNT|syscall.MS_RDONLY|locked, "")); err != nil {
			t.Error(err)
		}
	})
	h.survives("read-only file system", func() error { return syscall.Unmount(h.path(".ultraplan"), syscall.MNT_DETACH) })
}

func TestNoInotifyWatchesLeft(t *testing.T) {
	if !inPrivate(t) {
		return
	}
	for _, limit := range []string{"max_inotify_watches", "max_inotify_instances"} {
		// Those in /proc/sys/user belong to this user namespace alone.
		must(t, os.WriteFile("/proc/sys/user/"+limit, []byte("0"), 0))
		p := newProject(t, repotest.SampleFiles())
		got := p.ends(0, throttleTask)
		p.shows(got.stderr, "files cannot be watched", "fs.inotify.max_user_watches")
		p.shows(p.read(".ultraplan/plan.md"), "api/router.go")
	}
}
