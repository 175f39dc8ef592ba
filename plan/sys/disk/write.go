package disk

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"ultraplan/plan/sys/text"
)

// Write replaces a file in one step, keeping its mode and making its folders.
// After a failure or a crash the file is whole, with the old or the new content.
// Once Write has returned, the new content survives a power cut.
func (f Folder) Write(name string, data []byte) error {
	return f.WriteIf(name, data, func() error { return nil })
}

// WriteIf replaces a file in one step, unless check fails at the last moment. That keeps the
// time in which another program's save could be overwritten to microseconds.
func (f Folder) WriteIf(name string, data []byte, check func() error) error {
	changed := foldersToSync(filepath.Dir(f.Path(name)))
	err := f.write(name, data, func(file *os.File) error {
		if err := file.Sync(); err != nil {
			return err
		}
		return check()
	})
	if err != nil {
		return err
	}
	return syncFolders(changed...)
}

// Append adds lines to a file that only its owner may read, and waits until the disk has them.
// They start on a line of their own, even after a write that a crash cut short.
func (f Folder) Append(name string, lines []byte) error {
	var changed []string
	if !f.Exists(name) {
		changed = foldersToSync(filepath.Dir(f.Path(name)))
	}
	err := f.Do(true, func(root *os.Root) error {
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return Explain(f.Path(name), err)
		}
		_, err = file.Write(append([]byte("\n"), lines...))
		return Explain(f.Path(name), cmp.Or(err, file.Sync(), file.Close()))
	})
	return cmp.Or(err, syncFolders(changed...))
}

// Sync waits until the disk has the folder's list of names, as after a rename.
func (f Folder) Sync() error { return syncFolders(f.Path("")) }

// foldersToSync lists the folders whose entries change when a file is made in dir:
// dir, and the parent of each folder that has to be made on the way.
func foldersToSync(dir string) []string {
	if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) && filepath.Dir(dir) != dir {
		return append(foldersToSync(filepath.Dir(dir)), dir)
	}
	return []string{dir}
}

func syncFolders(dirs ...string) error {
	for _, dir := range dirs {
		folder, err := os.Open(dir)
		if err != nil {
			continue // it is gone, or may be written and not read
		}
		err = folder.Sync()
		folder.Close()
		// Windows, and some network file systems, cannot sync a folder.
		unsupported := runtime.GOOS == "windows" || errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported)
		if err != nil && !unsupported {
			return Explain(dir, err)
		}
	}
	return nil
}

// WriteUnsynced replaces a file in one step with no wait for the disk, for what changes
// at each key. It survives the program's death, but perhaps not the machine's.
func (f Folder) WriteUnsynced(name string, data []byte) error {
	return f.write(name, data, func(*os.File) error { return nil })
}

func (f Folder) write(name string, data []byte, ready func(*os.File) error) error {
	return f.Do(true, func(root *os.Root) error {
		return Explain(f.Path(name), replace(root, name, data, ready))
	})
}

func replace(root *os.Root, name string, data []byte, ready func(*os.File) error) error {
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	temporary := path.Join(path.Dir(name), "."+rand.Text()[:10]+".tmp")
	file, err := root.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	if info, statErr := root.Lstat(name); statErr == nil && info.Mode().IsRegular() {
		err = file.Chmod(info.Mode().Perm())
	}
	if err == nil {
		_, err = file.Write(data)
	}
	if err == nil {
		err = ready(file)
	}
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	if err == nil {
		err = root.Rename(temporary, name)
	}
	if err != nil {
		_ = root.Remove(temporary)
	}
	return err
}

var temporaryName = text.NewPattern(`^\.[A-Z2-7]{10}\.tmp$`)

// RemoveTemporaryFiles removes what killed writes have left. A young file stays, since its write may be under way.
func (f Folder) RemoveTemporaryFiles() {
	f.Prune(time.Now().Add(-time.Minute), func(name string) bool { return !temporaryName().MatchString(name) })
}
