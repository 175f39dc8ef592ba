//go:build !unix

package repo

import "os"

// changeTime gives a file's size and its last modification, in nanoseconds.
func changeTime(path string) (changed, size int64, err error) {
	info, err := os.Lstat(path)
	if err != nil {
		return 0, 0, err
	}
	return info.ModTime().UnixNano(), info.Size(), nil
}
