//go:build !unix

package checkpoint

import (
	"io/fs"
	"math"
	"os"
	"path/filepath"
)

const openFlags = os.O_RDONLY

// handle is the path of a folder.
type handle string

func openFolder(path string) (handle, error) { return handle(path), nil }

func (h handle) open(name string) (handle, error) { return openFolder(filepath.Join(string(h), name)) }

func (handle) close() {}

func (h handle) names() ([]string, error) { return fs.Glob(os.DirFS(string(h)), "*") }

func (h handle) status(name string) (status, error) {
	info, err := os.Lstat(filepath.Join(string(h), name))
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
