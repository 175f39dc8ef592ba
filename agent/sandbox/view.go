package sandbox

import (
	"maps"
	"path/filepath"
	"slices"
)

// access is what a command can do with a path.
type access int

const (
	readOnly access = iota // the real content; all of the disk starts so
	writable               // the real content
	hidden                 // an empty read-only folder, or a file that is empty or cannot be opened
	private                // a writable folder that starts empty
	layered                // the real content, with changes kept apart
	link                   // a symbolic link
)

// mount gives a path and all below it an access.
type mount struct {
	access access
	// source is the folder of ours for private and layered, and the target for link.
	source string
	work   string // the work folder of an overlay
	file   bool   // for hidden
}

// view is the file system as a command sees it, by clean absolute path.
type view map[string]mount

// at gives the mount that holds a path, and where it is mounted.
func (v view) at(path string) (mount, string) {
	for {
		m, found := v[path]
		if found || path == filepath.Dir(path) {
			return m, path
		}
		path = filepath.Dir(path)
	}
}

// shows reports whether a command sees the real content of a path.
func (v view) shows(path string) bool {
	m, _ := v.at(path)
	return m.access != hidden && m.access != private
}

// put adds a mount. Within a private folder its top folder becomes a mount as well,
// so that no command can swap the folders on the way for links.
func (v view) put(path string, m mount) {
	if outer, place := v.at(path); outer.access == private && place != path {
		top := path
		for filepath.Dir(top) != place {
			top = filepath.Dir(top)
		}
		v[top] = mount{access: hidden}
	}
	v[path] = m
}

// protecting is the view with the findings of a scan protected. Where the tree lies
// under a layer nothing can change it, so of the read-only files only git's are mounted.
func (v view) protecting(found findings, underLayer bool) view {
	next := maps.Clone(v)
	for _, path := range slices.Sorted(maps.Keys(found)) {
		f := found[path]
		outer, _ := next.at(path)
		switch {
		case f.target != "" || !next.shows(path):
			continue
		case f.hide:
			next[path] = mount{access: hidden, file: !f.folder}
		case outer.access == writable || (underLayer && filepath.Base(path) == ".git"):
			next[path] = mount{access: readOnly}
		default:
			continue
		}
		next.pinFolders(path)
	}
	return next
}

// pinFolders makes each writable folder above a path a mount, which cannot be renamed.
// Else a command could move the protected file away, and make another in its place.
func (v view) pinFolders(path string) {
	outer, place := v.at(filepath.Dir(path))
	for dir := filepath.Dir(path); outer.access == writable && dir != place; dir = filepath.Dir(dir) {
		v[dir] = mount{access: writable}
	}
}
