package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"ultraplan/plan/sys/repo"
)

// settling is how long after a change a file's timestamps may fail to show the next.
const settling = 2 * time.Second

// status is what the file system says of a file.
type status struct {
	mode              fs.FileMode
	size              int64
	changed, modified int64
	inode             uint64
}

// stamp changes whenever the file does. It is never 0.
func (s status) stamp() uint64 {
	var sum uint64
	for _, part := range [...]uint64{uint64(s.mode), uint64(s.size), uint64(s.changed), uint64(s.modified), s.inode} {
		sum = (sum ^ part) * 0x9e3779b97f4a7c15
		sum ^= sum >> 29
	}
	return sum | 1
}

// scan is one pass over the tree. It reads only the files and folders whose stamps it does not know.
type scan struct {
	*Store
	ctx context.Context
	// only, if not nil, holds the folders to enter. The others stay as they were.
	only      paths
	settled   int64                // a file that changed later is read again next time
	committed map[string]repo.Blob // what may be borrowed, by path
	copies    *writer
	room      int64 // bytes that may still be copied

	undecided []string // folders that were passed over by their names alone
	work      int64    // roughly the bytes that a saved listing would spare reading
	newRules  bool     // a .gitignore has changed
}

// folder gives a folder as it is now. dir is "" or ends in a slash.
func (s *scan) folder(opened handle, dir string, old *folder, info status, passedOver bool) (*folder, error) {
	now := &folder{stamp: s.trusted(info), passedOver: passedOver}
	known := old.entries
	switch {
	case passedOver:
		known = old.named(slices.Collect(maps.Keys(s.followed[dir])))
	case old.passedOver || info.stamp() != old.stamp:
		names, err := opened.names()
		if err != nil {
			return old, nil // what cannot be listed stays as it was last seen
		}
		if dir != "" && old == noFolder && s.passesOverMarked(dir, names) {
			return s.folder(opened, dir, old, info, true)
		}
		known = old.named(slices.DeleteFunc(names, func(name string) bool { return s.isOwn(dir, name) }))
	}
	// Most folders are as they were, so the entries are copied only from the first that differs.
	differs := false
	for i, was := range known {
		is, err := s.entry(opened, dir, was, passedOver)
		if err != nil {
			return nil, err
		}
		differs = differs || is != was || !is.Exists()
		if !differs {
			now.entries = known[: i+1 : i+1]
		} else if is.Exists() {
			now.entries = append(now.entries, is)
		}
	}
	if now.stamp == old.stamp && passedOver == old.passedOver && slices.Equal(now.entries, old.entries) {
		return old, s.ctx.Err()
	}
	return now, s.ctx.Err()
}

// named gives the entries with some names, in order. It sorts the names.
func (f *folder) named(names []string) []entry {
	slices.Sort(names)
	entries := make([]entry, len(names))
	for i, name := range names {
		entries[i] = f.find(name)
	}
	return entries
}

func (s *scan) trusted(info status) uint64 {
	// A disk with coarse times, such as exFAT, may leave those of a folder as they are at a rename.
	coarse := info.mode.IsDir() && info.changed%int64(10*time.Millisecond) == 0
	if info.changed >= s.settled || coarse {
		return 0
	}
	return info.stamp()
}

// entry gives a name in a folder as it is now, or the zero entry if there is nothing to record.
func (s *scan) entry(opened handle, dir string, was entry, passedOver bool) (entry, error) {
	info, err := opened.status(was.name)
	switch {
	case isAbsent(err), info.mode == fs.ModeIrregular && err == nil:
		return entry{}, nil
	case err != nil:
		return was, nil
	case info.mode.IsDir():
		return s.subfolder(opened, dir, was, info, passedOver)
	case info.stamp() == was.stamp:
		return was, nil
	}
	is, err := s.file(dir+was.name, was, info)
	// A time in the future comes from another machine's clock, and says nothing.
	if s.seen.root != nil && info.changed <= time.Now().UnixNano() {
		s.rewritten[dir+was.name] = info.changed
	}
	if was.name == ".gitignore" && is.Version != was.Version {
		s.newRules = true
	}
	return is, err
}

func (s *scan) subfolder(parent handle, dir string, was entry, info status, passedOver bool) (is entry, err error) {
	path := dir + was.name + "/"
	absolute := filepath.Join(s.repo.Root, path)
	outOfSight := s.only != nil && s.only[path] == nil
	// A new folder is always entered, since its parent is not listed again.
	if was.folder != nil && (outOfSight || s.quiet.folders[absolute]) {
		return was, nil
	}
	is = entry{name: was.name, Version: Version{Mode: info.mode}}
	opened, err := parent.open(was.name)
	if err != nil {
		is.folder = cmp.Or(was.folder, noFolder) // what cannot be listed stays as it was last seen
		return is, nil
	}
	defer opened.close()
	followed := s.quiet.follow(absolute)
	is.folder, err = s.folder(opened, path, cmp.Or(was.folder, noFolder), info, passedOver || s.passesOver(path, was.folder))
	if followed && err == nil {
		s.quiet.add(absolute, is.folder)
	}
	return is, err
}

// alwaysHeld is the size in bytes of the largest file that is copied even when room is short.
const alwaysHeld = 64 << 10

func (s *scan) file(path string, was entry, info status) (is entry, err error) {
	is = entry{name: was.name, Version: Version{Mode: info.mode}, stamp: s.trusted(info)}
	blob := s.committed[path]
	lent := ParseID(blob.ID)
	if blob.Untouched && blob.Size == info.size && is.stamp != 0 && lent != (ID{}) {
		is.ID, is.borrowed = lent, true
		return is, nil
	}
	s.work += info.size + 16<<10
	source, size, err := open(s.repo.Root+"/"+path, info.mode)
	if isAbsent(err) {
		return entry{}, nil
	} else if err != nil {
		return is.unheld(info), nil
	}
	defer source.Close()
	sum := newHash(size)
	if size <= max(s.room, MaxSize) {
		_, _ = io.CopyN(sum, source, size) // a file that shrinks meanwhile has a new stamp
		is.ID = ID(sum.Sum(nil))
	}
	switch {
	case is.HasContent() && is.ID == lent:
		is.borrowed = true
	case is.HasContent() && is.ID == was.ID:
		is.borrowed = was.borrowed
	case size > max(s.room, alwaysHeld):
		return is.unheld(info), nil
	default:
		s.room -= size
		is.ID, err = s.copies.add(size, io.NewSectionReader(source, 0, size))
	}
	return is, err
}

func (e entry) unheld(info status) entry {
	e.ID, e.Unheld = Identify(fmt.Append(nil, info)), true
	return e
}

// content is a file's bytes, or a link's target.
type content interface {
	io.ReadCloser
	io.ReaderAt
}

type linkTarget struct{ *strings.Reader }

func (linkTarget) Close() error { return nil }

func open(path string, mode fs.FileMode) (_ content, size int64, err error) {
	if mode == fs.ModeSymlink {
		target, err := os.Readlink(path)
		return linkTarget{strings.NewReader(target)}, int64(len(target)), err
	}
	file, err := os.OpenFile(path, openFlags, 0)
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, 0, err
	}
	return file, info.Size(), nil
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// paths is a set of files, as the names that lead to them from each folder.
type paths map[string]map[string]bool

// add does nothing to nil, which stands for all.
func (p paths) add(path string) {
	if p == nil {
		return
	}
	dir := ""
	for name := range strings.SplitSeq(path, "/") {
		if p[dir] == nil {
			p[dir] = map[string]bool{}
		}
		p[dir][name] = true
		dir += name + "/"
	}
}
