//go:build !unix

package checkpoint

import (
	"io/fs"
	"os"
)

const openFlags = os.O_RDONLY

func lstat(path string) (status, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return status{}, err
	}
	mode := info.Mode() & (fs.ModeSymlink | fs.ModeDir)
	switch {
	case info.Mode().IsRegular():
		mode = info.Mode().Perm()
	case mode == 0:
		mode = fs.ModeIrregular
	}
	modified := info.ModTime().UnixNano()
	return status{mode: mode, size: info.Size(), changed: modified, modified: modified}, nil
}
