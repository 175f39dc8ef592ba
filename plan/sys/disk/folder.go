// Package disk holds the ways in which the program touches files that it keeps:
// a confined folder with atomic writes, a watcher, and the user's own record of trust.
package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"ultraplan/plan/sys/text"
)

// Folder is a directory from which no name leads out, through a symlink or
// otherwise. Names use slashes. It is opened anew for each operation, so it
// outlives being deleted and made again; writing creates it.
type Folder struct {
	base string // trusted, and may be a symlink
	name string // below base, and may not be reached through a symlink
}

// At is the folder at dir, a path that the user chose.
func At(dir string) Folder {
	if abs, err := filepath.Abs(dir); err == nil {
		dir = abs
	}
	return Folder{base: dir, name: "."}
}

// Sub is the folder of that name within f. Using it fails if it is a symlink.
func (f Folder) Sub(name string) Folder {
	return Folder{base: f.base, name: path.Join(f.name, name)}
}

// Path is the absolute path of a name in the folder, or with "" of the folder.
func (f Folder) Path(name string) string {
	return filepath.Join(f.base, filepath.FromSlash(f.name), filepath.FromSlash(name))
}

// Do calls use with the folder opened. With create, a missing folder is made.
func (f Folder) Do(create bool, use func(*os.Root) error) error {
	root, err := f.open(create)
	if err != nil {
		return Explain(f.Path(""), err)
	}
	defer root.Close()
	return use(root)
}

func (f Folder) open(create bool) (*os.Root, error) {
	if create {
		if err := os.MkdirAll(f.base, 0o755); err != nil {
			return nil, err
		}
	}
	base, err := os.OpenRoot(f.base)
	if err != nil {
		return nil, err
	}
	defer base.Close()
	for part := f.name; part != "." && part != "/"; part = path.Dir(part) {
		if info, err := base.Lstat(part); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return nil, fmt.Errorf("%s is a symbolic link, which is never followed; replace it with a real folder", part)
		}
	}
	if create {
		if err := base.MkdirAll(f.name, 0o755); err != nil {
			return nil, err
		}
	}
	return base.OpenRoot(f.name)
}

// Exists reports whether the folder holds something of that name.
func (f Folder) Exists(name string) bool {
	return f.Do(false, func(root *os.Root) error {
		_, err := root.Lstat(name)
		return err
	}) == nil
}

// List returns the folder's entries by name. A missing folder has none.
func (f Folder) List() (entries []fs.DirEntry, err error) {
	err = f.Do(false, func(root *os.Root) error {
		entries, err = fs.ReadDir(root.FS(), ".")
		return Explain(f.Path(""), err)
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

// Read returns a regular file's bytes. A missing file gives fs.ErrNotExist.
func (f Folder) Read(name string) (data []byte, err error) {
	err = f.withRegular(name, func(root *os.Root) error {
		data, err = root.ReadFile(name)
		return err
	})
	return data, err
}

// ReadText decodes a regular file of at most limit bytes.
func (f Folder) ReadText(name string, limit int64) (file text.File, err error) {
	err = f.withRegular(name, func(root *os.Root) error {
		opened, err := root.Open(name)
		if err != nil {
			return err
		}
		defer opened.Close()
		file, err = text.Read(opened, limit)
		return err
	})
	return file, err
}

// withRegular keeps a reader from following a link or from waiting on a pipe.
func (f Folder) withRegular(name string, use func(*os.Root) error) error {
	return f.Do(false, func(root *os.Root) error {
		info, err := root.Lstat(name)
		switch {
		case err != nil:
		case info.Mode()&fs.ModeSymlink != 0:
			err = errors.New("it is a symbolic link, which is never followed; replace it with a real file")
		case !info.Mode().IsRegular():
			err = errors.New("it is not a regular file; move it away")
		default:
			err = use(root)
		}
		return Explain(f.Path(name), err)
	})
}

// Remove deletes a file or a whole subfolder, if there is one.
func (f Folder) Remove(name string) error {
	err := f.Do(false, func(root *os.Root) error { return Explain(f.Path(name), root.RemoveAll(name)) })
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// AwaitRemoval gives another program that is deleting the folder a moment to finish.
// A file that is put back any sooner would make that program fail.
func (f Folder) AwaitRemoval() {
	const patience, pause = 500 * time.Millisecond, 25 * time.Millisecond
	for deadline := time.Now().Add(patience); f.Exists(".") && time.Now().Before(deadline); {
		time.Sleep(pause)
	}
	time.Sleep(pause) // its parent may be next
}

// Explain names the file once, and adds the next step for the usual faults of a disk.
func Explain(file string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return fmt.Errorf("%s: %w; the disk is full, so free some room and try again", file, err)
	case errors.Is(err, syscall.EROFS), errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%s: %w; check the permissions and mount of its folder, and try again", file, err)
	}
	return fmt.Errorf("%s: %w", file, err)
}

// Locked reports whether a living process has a file locked for itself alone. It makes no
// file and follows no link, and callers that ask at once do not see each other.
func (f Folder) Locked(name string) bool {
	if info, err := os.Lstat(f.Path(name)); err != nil || !info.Mode().IsRegular() {
		return false
	}
	lock := flock.New(f.Path(name), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// Prune deletes the entries that were last written before a time, but for those for which
// keep, which may be nil, is true. What it cannot delete stays.
func (f Folder) Prune(before time.Time, keep func(name string) bool) {
	entries, _ := f.List()
	for _, entry := range entries {
		kept := keep != nil && keep(entry.Name())
		if info, err := entry.Info(); err == nil && !kept && info.ModTime().Before(before) {
			_ = f.Remove(entry.Name())
		}
	}
}
