//go:build unix

package checkpoint

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// openFlags open a file for reading, but follow no link and wait on no pipe.
const openFlags = os.O_RDONLY | unix.O_NOFOLLOW | unix.O_NONBLOCK

// lstat makes no garbage beyond the path, unlike os.Lstat. No program can set the
// change time back.
func lstat(path string) (status, error) {
	var stat unix.Stat_t
	err := unix.Lstat(path, &stat)
	mode := fs.ModeIrregular
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		mode = fs.FileMode(stat.Mode & 0o777)
	case unix.S_IFLNK:
		mode = fs.ModeSymlink
	case unix.S_IFDIR:
		mode = fs.ModeDir
	}
	return status{mode: mode, size: stat.Size, changed: stat.Ctim.Nano(), modified: stat.Mtim.Nano(), inode: stat.Ino}, err
}
