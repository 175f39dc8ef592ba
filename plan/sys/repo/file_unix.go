//go:build unix

package repo

import "golang.org/x/sys/unix"

// changeTime gives a file's size and its last change of any kind, in nanoseconds.
// Unlike the modification time, no program can set it back.
func changeTime(path string) (changed, size int64, err error) {
	var stat unix.Stat_t
	err = unix.Lstat(path, &stat)
	return stat.Ctim.Nano(), stat.Size, err
}

// readStart fills buffer from the start of a file that is no symlink, and never
// waits on a pipe. It makes half the system calls that package os would.
func readStart(path string, buffer []byte) (int, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(fd)
	return unix.Read(fd, buffer)
}
