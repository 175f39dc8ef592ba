package checkpoint

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"ultraplan/plan/sys/disk"
)

// restoring is the name under which a file is written before it takes its place.
const restoring = ".ultraplan-restoring"

// Check fails with ErrLost unless the new versions of some changes can be read whole.
func (s *Store) Check(ctx context.Context, changes []Change) error {
	var wanted []Version
	for _, c := range changes {
		wanted = append(wanted, c.New)
	}
	ids := contentIDs(wanted)
	if _, err := s.gather(ctx, ids); err != nil {
		return err
	}
	sound := 0
	err := stream(ctx, s.git, ids, func(at int, size int64, content io.Reader) error {
		sum := newHash(size)
		_, err := io.Copy(sum, content)
		if ID(sum.Sum(nil)) == ids[at] {
			sound++
		}
		return err
	})
	if err != nil || sound < len(ids) {
		return cmp.Or(ctx.Err(), fmt.Errorf("%w, in %s", ErrLost, s.folder.Path("")))
	}
	return nil
}

// Write makes changes to the files in a folder, each in one step. A file that is as neither version has
// it is left alone and returned, as is one in whose way something else stands. The same changes again
// finish what a kill cut short.
func (s *Store) Write(ctx context.Context, dir string, changes []Change) (left []string, err error) {
	if err := s.Check(ctx, changes); err != nil {
		return nil, err
	}
	err = disk.At(dir).Do(true, func(root *os.Root) error {
		w := placing{root: root}
		var files []Change
		var ids []ID
		// Deletions come first, since they may make room.
		for _, c := range slices.Backward(changes) {
			switch {
			case !c.New.Exists():
				if err := w.remove(c); err != nil {
					return err
				}
			case c.New.HasContent():
				files, ids = append(files, c), append(ids, c.New.ID)
			case !c.IsFolder():
				w.left = append(w.left, c.Path)
			}
		}
		w.makeFolders(changes, 0o700)
		err := stream(ctx, s.git, ids, func(at int, _ int64, content io.Reader) error { return w.replace(files[at], content) })
		w.makeFolders(changes, 0)
		left = w.left
		return err
	})
	slices.Sort(left)
	return left, err
}

// placing writes into one folder.
type placing struct {
	root *os.Root
	left []string
}

// makeFolders gives the folders among some changes their modes, with some more permissions.
func (w *placing) makeFolders(changes []Change, more fs.FileMode) {
	for _, c := range changes {
		if !c.IsFolder() || !c.New.Exists() || !w.reachable(c.Path+".") {
			continue
		}
		// Where this fails, so does the writing of any file in the folder.
		_ = w.root.MkdirAll(c.Path, 0o777)
		_ = w.root.Chmod(c.Path, c.New.Mode.Perm()|more)
	}
}

// reachable reports whether nothing but folders stands on the way to a path.
func (w *placing) reachable(name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := w.root.Lstat(dir); err == nil && !info.IsDir() {
			return false
		}
	}
	return true
}

// present gives the content of the file at a path. It is not free if a folder with something in it is there.
func (w *placing) present(name string) (id ID, free bool) {
	if !w.reachable(name) {
		return id, false
	}
	info, err := w.root.Lstat(name)
	if err != nil {
		return id, isAbsent(err)
	}
	full := filepath.Join(w.root.Name(), name)
	if info.IsDir() {
		entries, err := os.ReadDir(full)
		return id, err == nil && len(entries) == 0
	}
	source, size, err := open(full, info.Mode().Type())
	if err != nil {
		return id, false
	}
	defer source.Close()
	sum := newHash(size)
	_, err = io.CopyN(sum, source, size)
	return ID(sum.Sum(nil)), err == nil
}

func (w *placing) remove(c Change) error {
	if c.IsFolder() {
		if w.reachable(c.Path + ".") {
			_ = w.root.Remove(path.Clean(c.Path)) // it stays if it holds anything
		}
		return nil
	}
	switch now, free := w.present(c.Path); {
	case now == ID{}:
	case free && now == c.Old.ID:
		return disk.Explain(filepath.Join(w.root.Name(), c.Path), w.root.Remove(c.Path))
	default:
		w.left = append(w.left, c.Path)
	}
	return nil
}

func (w *placing) replace(c Change, content io.Reader) error {
	now, free := w.present(c.Path)
	if expected := now == c.Old.ID || now == c.New.ID; !free || !expected {
		w.left = append(w.left, c.Path)
		return nil
	}
	temporary := path.Join(path.Dir(c.Path), restoring)
	_ = w.root.Remove(temporary) // a kill may have left one
	err := cmp.Or(w.root.MkdirAll(path.Dir(c.Path), 0o777), w.create(temporary, c.New, content))
	if now == (ID{}) {
		_ = w.root.Remove(c.Path) // an empty folder, if anything
	}
	if err == nil {
		err = w.root.Rename(temporary, c.Path)
	}
	if err != nil {
		_ = w.root.Remove(temporary)
	}
	return disk.Explain(filepath.Join(w.root.Name(), c.Path), err)
}

func (w *placing) create(name string, version Version, content io.Reader) error {
	if version.IsLink() {
		target, err := io.ReadAll(content)
		return cmp.Or(err, w.root.Symlink(string(target), name))
	}
	file, err := w.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return cmp.Or(err, file.Chmod(version.Mode), file.Close())
}
