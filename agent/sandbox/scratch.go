package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"ultraplan/agent/environ"
	"ultraplan/plan/sys/disk"
)

// scratch holds all that a box writes outside the tree. It is in the user's cache
// folder, since layers grow large and the temporary folder is often in memory.
type scratch struct {
	dir  string
	lock *flock.Flock // held while the box is open
	// short is the folder of the shared ones, or "". It is in /tmp, since a socket's path has about 100 bytes at most.
	short string
	// kept holds the lock on the project's lasting layers, if this box has them.
	kept *flock.Flock
}

// The folders that a box shares with its first processes, or with its launcher.
const (
	ordersFolder    = "orders"
	openFolder      = "open"   // doors to the openings
	servedFolder    = "served" // doors to the servers that commands run
	temporaryFolder = "tmp"
	launcherFolder  = "launcher"

	// These stand in for hidden files.
	emptyFile  = "empty"
	closedFile = "closed"

	shortPrefix = ".ultraplan-"
)

// share makes the shared folders. A link in the scratch folder leads to them, for whoever removes it.
func (s *scratch) share() (err error) {
	if s.short, err = os.MkdirTemp(disk.Resolve("/tmp"), shortPrefix); err != nil {
		return err
	}
	for _, name := range []string{ordersFolder, openFolder, servedFolder, temporaryFolder, launcherFolder} {
		if err := os.Mkdir(s.shared(name), 0o700); err != nil {
			return err
		}
	}
	return errors.Join(
		os.Symlink(s.short, filepath.Join(s.dir, "short")),
		os.WriteFile(s.shared(emptyFile), nil, 0o400), os.WriteFile(s.shared(closedFile), nil, 0),
	)
}

func (s *scratch) shared(name string) string { return filepath.Join(s.short, name) }

// shelf holds the caches that outlast a box, in a folder for each project.
func (s *scratch) shelf() string { return filepath.Join(s.dir, "..", "..", "sandbox-caches") }

func newScratch(env environ.Env) (*scratch, error) {
	parent := disk.Resolve(filepath.Join(env.Folder("XDG_CACHE_HOME", ".cache"), "ultraplan", "sandbox"))
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, disk.Explain(parent, err)
	}
	removeAbandoned(parent, time.Minute)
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

// removeAbandoned deletes the folders that nobody has locked, nor changed for a while. A new one may not be locked yet.
func removeAbandoned(parent string, unchanged time.Duration) {
	entries, _ := os.ReadDir(parent) // what cannot be listed cannot be tidied
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || time.Since(info.ModTime()) < unchanged {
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
func (s *scratch) folder() (string, error) { return os.MkdirTemp(s.dir, "") }

func (s *scratch) remove() {
	defer s.lock.Close()
	if s.kept != nil {
		s.kept.Close()
	}
	if short, _ := os.Readlink(filepath.Join(s.dir, "short")); strings.HasPrefix(filepath.Base(short), shortPrefix) {
		removeAll(short)
	}
	removeAll(s.dir)
}

func removeAll(dir string) {
	// Overlays and Go's module cache leave folders that their owner may not change.
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	os.RemoveAll(dir)
}
