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
