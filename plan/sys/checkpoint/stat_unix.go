//go:build unix

package checkpoint

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// openFlags open a file for reading, but follow no link and wait on no pipe.
const openFlags = os.O_RDONLY | unix.O_NOFOLLOW | unix.O_NONBLOCK

// handle is an open folder. An os.File would cost three more system calls.
type handle int

func openFolder(path string) (handle, error) { return handle(unix.AT_FDCWD).open(path + "/.") }

// open opens a folder within, and follows no link at the end of its name.
func (h handle) open(name string) (handle, error) {
	opened, err := unix.Openat(int(h), name, openFlags|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	return handle(opened), err
}

func (h handle) close() { unix.Close(int(h)) }

func (h handle) names() ([]string, error) {
	again, err := h.open(".")
	if err != nil {
		return nil, err
	}
	folder := os.NewFile(uintptr(again), ".")
	defer folder.Close()
	return folder.Readdirnames(-1)
}

// status is that of a name within, and follows no link. No program can set the change time back.
func (h handle) status(name string) (status, error) {
	var stat unix.Stat_t
	err := unix.Fstatat(int(h), name, &stat, unix.AT_SYMLINK_NOFOLLOW)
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
