//go:build !unix

package checkpoint

import (
	"io/fs"
	"math"
	"os"
	"path/filepath"
)

const openFlags = os.O_RDONLY

func statIn(dir *os.File, name string) (status, error) {
	info, err := os.Lstat(filepath.Join(dir.Name(), name))
	if err != nil {
		return status{}, err
	}
	modified := info.ModTime().UnixNano()
	mode := info.Mode() & (fs.ModePerm | fs.ModeDir)
	if info.Mode()&fs.ModeSymlink != 0 {
		mode = fs.ModeSymlink
	}
	return status{mode: mode, size: info.Size(), changed: modified, modified: modified}, nil
}

func freeSpace(string) int64 { return math.MaxInt64 }
