package checkpoint

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan/sys/disk"
)

// quiet knows the folders in and below which nothing has changed since a scan read them, by their
// absolute paths. Its zero value knows none.
type quiet struct {
	notices *disk.Notices
	folders map[string]bool
}

// follow comes before a scan reads a folder, and reports whether that can become quiet.
func (q *quiet) follow(dir string) bool { return q.notices != nil && q.notices.Follow(dir) }

// add comes after a scan has read a folder that is followed.
func (q *quiet) add(dir string, read *folder) {
	q.folders[dir] = !slices.ContainsFunc(read.entries, func(e entry) bool { return e.folder != nil && !q.folders[filepath.Join(dir, e.name)] })
}

// heed takes out the folders that have changed.
func (q *quiet) heed() {
	if q.notices == nil {
		return
	}
	changes, complete := q.notices.Take()
	if !complete {
		q.forget()
	}
	for _, dir := range changes.Replaced {
		below := dir + "/"
		maps.DeleteFunc(q.folders, func(inner string, _ bool) bool { return strings.HasPrefix(inner, below) })
	}
	for _, dir := range slices.Concat(changes.Changed, changes.Replaced) {
		q.disturb(dir)
	}
}

// disturb takes out a folder, and those that hold it.
func (q *quiet) disturb(dir string) {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		delete(q.folders, dir)
	}
}

func (q *quiet) forget() { clear(q.folders) }

// Watch spares later looks the folders of which the system has told no change. Close ends it.
func (s *Store) Watch() {
	s.looking.Lock()
	defer s.looking.Unlock()
	s.quiet = quiet{notices: disk.NewNotices(disk.Contents), folders: map[string]bool{}}
}

// Close ends a Watch. The store can still be used.
func (s *Store) Close() {
	s.looking.Lock()
	defer s.looking.Unlock()
	if s.quiet.notices != nil {
		s.quiet.notices.Close()
	}
	s.quiet = quiet{}
}

// ScanAllNext has the next look enter every folder, for the few ways to write a file of which the system does not tell.
func (s *Store) ScanAllNext() {
	s.looking.Lock()
	defer s.looking.Unlock()
	s.quiet.forget()
}
