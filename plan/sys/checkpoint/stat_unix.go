//go:build unix

package checkpoint

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// openFlags open a file for reading, but follow no link and wait on no pipe.
const openFlags = os.O_RDONLY | unix.O_NOFOLLOW | unix.O_NONBLOCK

// statIn gives the status of a name in an open folder, and follows no link. No program can set the change time back.
func statIn(dir *os.File, name string) (status, error) {
	var stat unix.Stat_t
	err := unix.Fstatat(int(dir.Fd()), name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	mode := fs.FileMode(stat.Mode & 0o777)
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFLNK:
		mode = fs.ModeSymlink
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	default:
		mode = fs.ModeIrregular
	}
	return status{mode: mode, size: stat.Size, changed: stat.Ctim.Nano(), modified: stat.Mtim.Nano(), inode: stat.Ino}, err
}

// freeSpace is how many bytes the disk of a folder has left.
func freeSpace(dir string) int64 {
	var stat unix.Statfs_t
	if unix.Statfs(dir, &stat) != nil {
		return 0
	}
	return int64(stat.Bavail * uint64(stat.Bsize))
}
