package repo

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"ultraplan/plan/sys/disk"
)

// ErrOutside means that a path leads out of the root and the added folders.
var ErrOutside = errors.New("it is outside the repository")

// errTooLarge means that a file is over the size that ReadFile takes into memory.
var errTooLarge = fmt.Errorf("it is over %d MB", maxFile>>20)

const (
	maxFile  = 128 << 20
	maxLinks = 40 // a longer chain leads nowhere, as for the system
)

// ReadFile reads a regular file, by a path that is absolute or relative to the
// root. Symlinks are followed as long as they end in the root or an added folder.
func (r *Repo) ReadFile(path string) ([]byte, error) {
	resolved, err := r.Resolve(path)
	if err != nil {
		return nil, err
	}
	info, err := r.stat(resolved)
	if sparse, ok := info.(sparseInfo); ok && !sparse.IsDir() {
		return r.readObject(sparse.object)
	}
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s: it is not a regular file", path)
	case info.Size() > maxFile:
		return nil, fmt.Errorf("%s: %w", path, errTooLarge)
	}
	return os.ReadFile(resolved)
}

// Stat describes a file or folder, confined as ReadFile is.
func (r *Repo) Stat(path string) (fs.FileInfo, error) {
	resolved, err := r.Resolve(path)
	if err != nil {
		return nil, err
	}
	return r.stat(resolved)
}

// stat also finds what a sparse checkout tracks and leaves off the disk.
func (r *Repo) stat(resolved string) (fs.FileInfo, error) {
	info, err := os.Stat(resolved)
	if errors.Is(err, fs.ErrNotExist) {
		if object, found := r.sparseEntry(resolved); found {
			return sparseInfo{name: filepath.Base(resolved), object: object}, nil
		}
	}
	return info, err
}

// Resolve gives the absolute path, free of symlinks, at which a file is or would
// be made. It fails with ErrOutside if that is not in the root or an added folder.
func (r *Repo) Resolve(path string) (string, error) {
	links := 0
	resolved := disk.Follow(r.absolute(path), func(_, _ string) { links++ })
	holds := func(dir string) bool {
		_, ok := disk.Within(dir, resolved)
		return ok
	}
	inside := holds(r.Root) || slices.ContainsFunc(r.Added, holds)
	if !inside || links > maxLinks {
		return "", fmt.Errorf("%s: %w", path, ErrOutside)
	}
	return resolved, nil
}

func (r *Repo) absolute(path string) string { return disk.Locate(path, r.Root, "") }
