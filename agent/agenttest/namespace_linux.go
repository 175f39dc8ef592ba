package agenttest

import (
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// rerunOffline runs this test binary again in a new network namespace.
func rerunOffline() (code int, ran bool) {
	self, err := os.Executable()
	if err != nil {
		return 0, false
	}
	cmd := exec.Command(self, os.Args[1:]...)
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	cmd.Env = append(os.Environ(), offline+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	if uid, gid := os.Getuid(), os.Getgid(); uid != 0 {
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		cmd.SysProcAttr.AmbientCaps = []uintptr{unix.CAP_NET_ADMIN}
	}
	runtime.LockOSThread() // Pdeathsig follows the thread
	defer runtime.UnlockOSThread()
	if cmd.Start() != nil {
		return 0, false
	}
	_ = cmd.Wait() // the exit code tells it all
	return cmd.ProcessState.ExitCode(), true
}

func raiseLoopback() bool {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(socket)
	lo, err := unix.NewIfreq("lo")
	if err != nil || unix.IoctlIfreq(socket, unix.SIOCGIFFLAGS, lo) != nil {
		return false
	}
	if lo.Uint16()&unix.IFF_UP != 0 {
		return true
	}
	lo.SetUint16(lo.Uint16() | unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, lo) == nil && dropCapability()
}

// dropCapability starts this binary over without the capability that raised the loopback,
// since bubblewrap refuses an ordinary user who has one. It returns only for root, or on failure.
func dropCapability() bool {
	if os.Getuid() == 0 {
		return true
	}
	runtime.LockOSThread() // capabilities belong to a thread
	defer runtime.UnlockOSThread()
	self, err := os.Executable()
	if err == nil && unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0) == nil {
		_ = syscall.Exec(self, os.Args, os.Environ()) // it returns only on failure
	}
	return false
}
