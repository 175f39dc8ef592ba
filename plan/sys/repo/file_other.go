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

// readStart fills buffer from the start of a regular file.
func readStart(path string, buffer []byte) (int, error) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return 0, os.ErrInvalid
	}
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return file.Read(buffer)
}
