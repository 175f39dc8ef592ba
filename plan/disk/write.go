package disk

import (
	"crypto/rand"
	"os"
	"path"

	"ultraplan/plan/text"
)

// Write replaces a file in one step, keeping its mode and making its folders.
// After a failure or a crash the file is whole, with the old or the new content.
func (f Folder) Write(name string, data []byte) error {
	return f.write(name, data, (*os.File).Sync)
}

// WriteIf is Write, called off if check fails at the last moment. That keeps the
// time in which another program's save could be overwritten to microseconds.
func (f Folder) WriteIf(name string, data []byte, check func() error) error {
	return f.write(name, data, func(file *os.File) error {
		if err := file.Sync(); err != nil {
			return err
		}
		return check()
	})
}

// WriteUnsynced is Write without the wait for the disk, for what changes at each
// key. It survives the program's death, but perhaps not the machine's.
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

// IsTemporary reports whether a name is one that Write uses on its way.
func IsTemporary(name string) bool { return temporaryName().MatchString(name) }
