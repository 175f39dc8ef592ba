package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/landlock-lsm/go-landlock/landlock"
	abi "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"ultraplan/agent/process"
)

const supported = true

// init never returns if this process was started as the first of a sandbox. So every
// executable that can open a sandbox can also play that part in it.
func init() {
	if len(os.Args) < 2 || os.Args[1] != insideArgument {
		return
	}
	end := slices.Index(os.Args, process.GuardArgument)
	if err := confine(os.Args[2:max(end, 2)]); err != nil {
		fmt.Fprintln(os.Stderr, "Landlock:", err)
		syscall.Exit(1)
	}
	fmt.Fprint(os.Stderr, started)
	os.Args = slices.Delete(os.Args, 1, max(end, 1))
	process.RunGuard()
	syscall.Exit(1)
}

// confine keeps commands from tracing this process, and from connecting to any Unix
// socket outside the given folders, which a read-only mount does not prevent.
func confine(socketFolders []string) error {
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil || !closesSockets() {
		return err
	}
	return landlock.V9.RestrictPaths(
		landlock.RWDirs("/").WithRefer().WithIoctlDev(),
		landlock.RWDirs(socketFolders...).WithResolveUnix(),
	)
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
