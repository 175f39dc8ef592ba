package sandbox

import (
	"fmt"
	"io/fs"
	"runtime"
	"syscall"
	"time"
	"unsafe"

	"github.com/landlock-lsm/go-landlock/landlock"
	abi "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// confine keeps commands from tracing this process, and from connecting to any Unix
// socket outside the order's folders, which a read-only mount does not prevent.
func confine(o order) error {
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return err
	}
	if o.BanNamespaces {
		if err := banNamespaces(); err != nil {
			return fmt.Errorf("forbid user namespaces: %w", err)
		}
	}
	if !closesSockets() {
		return nil
	}
	return landlock.V9.RestrictPaths(
		landlock.RWDirs("/").WithRefer().WithIoctlDev(),
		landlock.RWDirs(o.Sockets...).WithResolveUnix(),
	)
}

// banNamespaces installs a seccomp filter under which no user namespace can be made. clone3, whose
// flags no filter can read, seems not to exist, and so do the calls of any other instruction set.
func banNamespaces() error {
	const (
		number, architecture, firstArgument = 0, 4, 16 // offsets in seccomp_data
		x32Calls                            = 0x40000000

		load    = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		equals  = unix.BPF_JMP | unix.BPF_JEQ
		hasBits = unix.BPF_JMP | unix.BPF_JSET
	)
	native := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	filter := []unix.SockFilter{
		{Code: load, K: architecture},
		{Code: equals, K: native, Jf: 9},
		{Code: load, K: number},
		{Code: hasBits, K: x32Calls, Jt: 7},
		{Code: equals, K: unix.SYS_CLONE3, Jt: 6},
		{Code: equals, K: unix.SYS_CLONE, Jt: 1},
		{Code: equals, K: unix.SYS_UNSHARE, Jf: 2},
		{Code: load, K: firstArgument},
		{Code: hasBits, K: unix.CLONE_NEWUSER, Jt: 1},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return errno
	}
	return nil
}

// closesSockets reports whether the kernel's Landlock has rules for Unix sockets.
func closesSockets() bool {
	version, err := abi.LandlockGetABIVersion()
	return err == nil && version >= 9
}

// changeTime is when a folder's entries last changed. Unlike the modification time, no command can set it.
func changeTime(info fs.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctim.Unix())
}

// canList reports whether this user may both list a folder and look at its entries.
func canList(dir string) bool { return unix.Access(dir, unix.R_OK|unix.X_OK) == nil }

// whiteout makes the entry by which an overlay's upper folder says that a file is absent.
func whiteout(path string) error { return unix.Mknod(path, unix.S_IFCHR, 0) }

// BornSince reports whether a file is known to have been created after a time. No command can set that time.
func BornSince(path string, since time.Time) bool {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &stat)
	return err == nil && stat.Mask&unix.STATX_BTIME != 0 && time.Unix(stat.Btime.Sec, int64(stat.Btime.Nsec)).After(since)
}
