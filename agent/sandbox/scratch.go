package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"ultraplan/agent/environ"
	"ultraplan/agent/permit"
	"ultraplan/plan/sys/disk"
)

// scratch holds all that a box writes outside the tree. It is in the user's cache
// folder, since layers grow large and the temporary folder is often in memory.
type scratch struct {
	dir     string
	lock    *flock.Flock // held while the box is open
	folders int
}

func newScratch(env environ.Env) (*scratch, error) {
	parent := permit.Resolve(filepath.Join(env.Folder("XDG_CACHE_HOME", ".cache"), "ultraplan", "sandbox"))
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, disk.Explain(parent, err)
	}
	removeAbandoned(parent)
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return nil, disk.Explain(parent, err)
	}
	s := &scratch{dir: dir, lock: flock.New(filepath.Join(dir, "lock"))}
	if err := s.lock.Lock(); err != nil {
		s.remove()
		return nil, disk.Explain(dir, err)
	}
	return s, nil
}

// Scratch makes a private folder that lasts until remove is called. That of a killed program goes at a later call.
func Scratch(env environ.Env) (dir string, remove func(), err error) {
	s, err := newScratch(env)
	if err != nil {
		return "", nil, err
	}
	if dir, err = s.folder(); err != nil {
		s.remove()
		return "", nil, err
	}
	return dir, s.remove, nil
}

// removeAbandoned deletes what killed programs left. A new folder may not be locked yet.
func removeAbandoned(parent string) {
	entries, _ := os.ReadDir(parent) // what cannot be listed cannot be tidied
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || time.Since(info.ModTime()) < time.Minute {
			continue
		}
		dir := filepath.Join(parent, entry.Name())
		other := &scratch{dir: dir, lock: flock.New(filepath.Join(dir, "lock"))}
		if free, _ := other.lock.TryLock(); free {
			other.remove()
		}
	}
}

// folder makes an empty folder.
func (s *scratch) folder() (string, error) {
	s.folders++
	dir := filepath.Join(s.dir, strconv.Itoa(s.folders))
	return dir, os.Mkdir(dir, 0o700)
}

func (s *scratch) remove() {
	defer s.lock.Close()
	// Overlays and Go's module cache leave folders that their owner may not change.
	_ = filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	os.RemoveAll(s.dir)
}
