package disk

import (
	"errors"
	"io"
	"os"
	"path/filepath"
)

// Unreadable is the error of a file that is gone, or cannot be taken as input.
type Unreadable struct{ Err error }

func (u Unreadable) Error() string { return u.Err.Error() }
func (u Unreadable) Unwrap() error { return u.Err }

// Copy makes a new file or link in a root, with its folders. A file keeps its permissions and its time, and
// a link gets the target that relink makes of its own. Anything else is passed over. A source that cannot
// be opened gives an Unreadable.
func Copy(source string, root *os.Root, name string, relink func(target string) string) error {
	info, err := os.Lstat(source)
	if err != nil {
		return Unreadable{err}
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	if target, err := os.Readlink(source); err == nil {
		return root.Symlink(relink(target), name)
	}
	if !info.Mode().IsRegular() {
		return nil
	}
	in, err := os.Open(source)
	if err != nil {
		return Unreadable{err}
	}
	defer in.Close()
	out, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close(), root.Chtimes(name, info.ModTime(), info.ModTime()))
}
