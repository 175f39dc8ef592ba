package checkpoint

import (
	"bytes"
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"ultraplan/plan/sys/disk"
)

// restoring is the name under which a file is written before it takes its place.
const restoring = ".ultraplan-restoring"

// Restore makes to the working tree the changes that lead from one checkpoint to
// another. Each file is replaced in one step. A file that is as neither has it is
// left alone and returned, as is one in whose way something else stands.
//
// Calling it again with the same checkpoints finishes what a kill cut short, and
// calling it with them swapped takes it back.
func (s *Store) Restore(ctx context.Context, from, to Checkpoint) (left []string, err error) {
	changes, err := s.Changes(from, to)
	if err != nil {
		return nil, err
	}
	for _, c := range changes { // nothing is changed unless everything can be
		if _, err := s.Content(ctx, c.New.ID); err != nil {
			return nil, err
		}
	}
	// Deletions come first, since they may make room.
	deletes := func(c Change) bool { return !c.New.Exists() }
	writes := func(c Change) bool { return c.New.Exists() }
	changes = append(slices.DeleteFunc(slices.Clone(changes), writes), slices.DeleteFunc(changes, deletes)...)
	err = disk.At(s.repo.Root).Do(false, func(root *os.Root) error {
		for _, c := range changes {
			switch now, free := versionOnDisk(root, c.Path); {
			case free && now == c.New && c.New.Exists():
			case free && (now == c.Old || now == c.New):
				if err := s.write(ctx, root, c.Path, c.New); err != nil {
					return err
				}
			case free || c.New.Exists():
				left = append(left, c.Path)
			}
		}
		return nil
	})
	return left, err
}

// Export writes some paths into another folder as a checkpoint has them, and
// removes from it those that the checkpoint lacks.
func (s *Store) Export(ctx context.Context, at Checkpoint, paths []string, dir string) error {
	b := s.newBatch()
	return disk.At(dir).Do(true, func(root *os.Root) error {
		for _, present := range []bool{false, true} {
			for _, name := range paths {
				version, err := b.lookup(at.Tree, name)
				if err == nil && version.Exists() == present {
					err = s.write(ctx, root, name, version)
				}
				if err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// versionOnDisk gives the file at a path. The path is not free if a folder with
// something in it is there, or a file or a link is where it needs a folder.
func versionOnDisk(root *os.Root, name string) (now Version, free bool) {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := root.Lstat(dir); err == nil && !info.IsDir() {
			return now, false
		}
	}
	full := filepath.Join(root.Name(), name)
	info, err := lstat(full)
	switch {
	case err != nil:
		return now, isAbsent(err)
	case info.mode.IsDir():
		entries, err := os.ReadDir(full)
		return now, err == nil && len(entries) == 0
	}
	var buffer bytes.Buffer
	if info.mode == fs.ModeIrregular || readInto(&buffer, full, info.mode) != nil {
		return now, false
	}
	return Version{identify(buffer.Bytes()), info.mode}, true
}

// write gives a path a version. Deleting a file also removes the folders that it leaves empty.
func (s *Store) write(ctx context.Context, root *os.Root, name string, version Version) error {
	var err error
	if version.Exists() {
		var data []byte
		if data, err = s.Content(ctx, version.ID); err == nil {
			err = replace(root, name, data, version.Mode)
		}
	} else if err = root.Remove(name); err == nil || isAbsent(err) {
		err = nil
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if info, err := root.Lstat(dir); err == nil && (!info.IsDir() || root.Remove(dir) != nil) {
				break
			}
		}
	}
	return disk.Explain(filepath.Join(root.Name(), name), err)
}

func replace(root *os.Root, name string, data []byte, mode fs.FileMode) error {
	temporary := path.Join(path.Dir(name), restoring)
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	_ = root.Remove(temporary) // a kill may have left one
	if info, err := root.Lstat(name); err == nil && info.IsDir() {
		_ = root.Remove(name) // if it is not empty, the rename says so
	}
	var err error
	if mode == fs.ModeSymlink {
		err = root.Symlink(string(data), temporary)
	} else {
		err = cmp.Or(root.WriteFile(temporary, data, 0o600), root.Chmod(temporary, mode))
	}
	if err == nil {
		err = root.Rename(temporary, name)
	}
	if err != nil {
		_ = root.Remove(temporary)
	}
	return err
}
