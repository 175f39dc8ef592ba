package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// File is another version of a file of the tree.
type File struct {
	Path    string      // from the tree's root, with slashes
	Mode    fs.FileMode // permissions, or fs.ModeSymlink
	Content []byte      // for a link, its target
	Absent  bool        // there is no such file; Mode and Content are unused
}

// Layered opens a second box, in which the files lie over the tree. Whatever its
// commands write stays in that layer until Close: the real tree cannot be changed
// from it. The two boxes can run commands at the same time. It takes Abilities.Overlays.
func (b *Box) Layered(ctx context.Context, files []File) (*Box, error) {
	return open(ctx, b.spec, b.launcher, append([]File{}, files...), b.watch)
}

// lay writes the files into the upper folder of the tree's overlay.
func (b *Box) lay(files []File) error {
	if !b.layered {
		return nil
	}
	upper, err := os.OpenRoot(b.fixed[b.spec.Tree].source)
	if err != nil {
		return err
	}
	defer upper.Close()
	// Those that exist come first: a file may stand where a folder of absent ones is, and the other way round.
	for _, absent := range []bool{false, true} {
		for _, file := range files {
			if file.Absent != absent {
				continue
			}
			if err := layFile(upper, file); err != nil {
				return fmt.Errorf("lay %s over the tree: %w", file.Path, err)
			}
		}
	}
	return nil
}

func layFile(upper *os.Root, file File) error {
	path := filepath.FromSlash(file.Path)
	if !filepath.IsLocal(path) {
		return errors.New("it is not a path within the tree")
	}
	if file.Absent && replaced(upper, path) {
		return nil
	}
	if !file.Absent {
		return file.Write(upper)
	}
	if err := upper.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return whiteout(filepath.Join(upper.Name(), path))
}

// Write makes a file that is not Absent, where there is none yet.
func (f File) Write(root *os.Root) error {
	path := filepath.FromSlash(f.Path)
	if err := root.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if f.Mode&fs.ModeSymlink != 0 {
		return root.Symlink(string(f.Content), path)
	}
	if err := root.WriteFile(path, f.Content, 0o600); err != nil {
		return err
	}
	return root.Chmod(path, f.Mode.Perm())
}

// replaced reports whether the layer already hides a path: it has an entry there, or one above it that is no folder.
func replaced(upper *os.Root, path string) bool {
	for at := path; at != "."; at = filepath.Dir(at) {
		if info, err := upper.Lstat(at); err == nil && (at == path || !info.IsDir()) {
			return true
		}
	}
	return false
}
