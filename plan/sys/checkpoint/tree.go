package checkpoint

import (
	"io/fs"
	"iter"
	"maps"
	"slices"
	"strings"
)

// Tree is a working tree as it was seen, or as it could be. It never changes, and shares all that it
// can with the trees that it came from. The zero Tree is empty.
type Tree struct {
	Head
	root   *folder
	seenAt int64 // when the look that gave it began, in nanoseconds
}

type folder struct {
	entries []entry // by name
	stamp   uint64  // changes with the list of names; 0 if that must be read again
	// passedOver means that it can be made again, and that only the followed files in it are listed.
	passedOver bool
	saved      ID // its tree in the store, or zero; guarded by Store.looking
}

type entry struct {
	name string
	Version
	borrowed bool    // the content is in the user's repository, and perhaps not in the store
	stamp    uint64  // changes with the file; 0 if it must be read again
	folder   *folder // nil for a file
}

var (
	noFolder = &folder{}
	// usualFolder is the version of a folder that is made only to hold something.
	usualFolder = Version{Mode: fs.ModeDir | 0o755}
)

func (f *folder) list() []entry {
	if f == nil {
		return nil
	}
	return f.entries
}

func (f *folder) find(name string) entry {
	at, found := slices.BinarySearchFunc(f.list(), name, func(e entry, name string) int { return strings.Compare(e.name, name) })
	if !found {
		return entry{name: name}
	}
	return f.entries[at]
}

func (t Tree) find(path string) entry {
	found := entry{folder: t.root}
	for name := range strings.SplitSeq(strings.TrimSuffix(path, "/"), "/") {
		found = found.folder.find(name)
	}
	return found
}

// Get gives the version of a file, or with a final slash of a folder.
func (t Tree) Get(path string) Version {
	found := t.find(path)
	if found.Mode.IsDir() != strings.HasSuffix(path, "/") {
		return Version{}
	}
	return found.Version
}

// Remakes reports whether a path is, or lies in, a folder of dependencies or build output.
func (t Tree) Remakes(path string) bool {
	within := t.root
	for name := range strings.SplitSeq(path, "/") {
		within = within.find(name).folder
		if within != nil && within.passedOver {
			return true
		}
	}
	return false
}

// Blocks reports whether a file could not be put at a path without removing something else.
func (t Tree) Blocks(path string) bool {
	found := entry{folder: t.root, Version: usualFolder}
	for name := range strings.SplitSeq(path, "/") {
		if found.Exists() && !found.Mode.IsDir() {
			return true
		}
		found = found.folder.find(name)
	}
	return len(found.folder.list()) > 0
}

// Files lists the paths and versions of all files.
func (t Tree) Files() iter.Seq2[string, Version] {
	return func(yield func(string, Version) bool) {
		t.root.walk("", func(dir string, e entry) bool { return e.folder != nil || yield(dir+e.name, e.Version) })
	}
}

// Uncommitted lists, as deletions, every folder and every file that the present commit may not hold byte for byte.
func (t Tree) Uncommitted() (changes []Change) {
	t.root.walk("", func(dir string, e entry) bool {
		switch {
		case e.folder != nil && !e.folder.passedOver:
			changes = append(changes, Change{Path: dir + e.name + "/", Old: e.Version})
		case e.folder == nil && !e.borrowed:
			changes = append(changes, Change{Path: dir + e.name, Old: e.Version})
		}
		return true
	})
	return changes
}

// Below lists the files and folders in a folder and below it, each folder with a final slash.
func (t Tree) Below(dir string) (paths []string) {
	t.find(dir).folder.walk(dir, func(dir string, e entry) bool {
		if e.folder != nil {
			e.name += "/"
		}
		paths = append(paths, dir+e.name)
		return true
	})
	return paths
}

// Named lists the files whose own names are wanted.
func (t Tree) Named(wanted func(name string) bool) (files []string) {
	t.root.walk("", func(dir string, e entry) bool {
		if e.folder == nil && wanted(e.name) {
			files = append(files, dir+e.name)
		}
		return true
	})
	return files
}

// EmptyFolders lists those with nothing in them, each with a final slash.
func (t Tree) EmptyFolders() (folders []string) {
	t.root.walk("", func(dir string, e entry) bool {
		if e.folder != nil && !e.folder.passedOver && len(e.folder.entries) == 0 {
			folders = append(folders, dir+e.name+"/")
		}
		return true
	})
	return folders
}

// Remade lists the folders of dependencies and build output.
func (t Tree) Remade() (folders []string) {
	t.root.walk("", func(dir string, e entry) bool {
		nested := len(folders) > 0 && strings.HasPrefix(dir, folders[len(folders)-1]+"/")
		if e.folder != nil && e.folder.passedOver && !nested {
			folders = append(folders, dir+e.name)
		}
		return true
	})
	return folders
}

// walk visits every entry below a folder, with the path of the folder that holds it.
func (f *folder) walk(dir string, visit func(dir string, e entry) bool) bool {
	for _, e := range f.list() {
		if !visit(dir, e) {
			return false
		}
		if e.folder != nil && !e.folder.walk(dir+e.name+"/", visit) {
			return false
		}
	}
	return true
}

// With gives the tree with the new versions of some changes. A file takes the place of whatever is
// in its way. A folder goes only if it is empty.
func (t Tree) With(changes []Change) Tree {
	t.root = t.root.with(changes)
	return t
}

func (f *folder) with(changes []Change) *folder {
	entries := map[string]entry{}
	for _, e := range f.list() {
		entries[e.name] = e
	}
	below := map[string][]Change{}
	var files []Change
	for _, c := range changes {
		if name, rest, nested := strings.Cut(c.Path, "/"); nested {
			below[name] = append(below[name], Change{Path: rest, New: c.New})
		} else {
			files = append(files, c)
		}
	}
	for name, changes := range below {
		entries[name] = entries[name].with(name, changes)
	}
	for _, c := range files {
		if c.New.Exists() || entries[c.Path].folder == nil {
			entries[c.Path] = entry{name: c.Path, Version: c.New}
		}
	}
	changed := &folder{passedOver: f != nil && f.passedOver}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if entries[name].Exists() {
			changed.entries = append(changed.entries, entries[name])
		}
	}
	return changed
}

// with makes changes below an entry. The one with no path is about the folder itself.
func (e entry) with(name string, changes []Change) entry {
	own := slices.IndexFunc(changes, func(c Change) bool { return c.Path == "" })
	wanted := Version{}
	if e.folder != nil {
		wanted = e.Version
	}
	if own >= 0 {
		wanted = changes[own].New
		changes = slices.DeleteFunc(changes, func(c Change) bool { return c.Path == "" })
	}
	changed := entry{name: name, Version: wanted, folder: e.folder.with(changes)}
	switch {
	case wanted.Exists():
	case len(changed.folder.entries) > 0 && e.folder != nil:
		changed.Version = e.Version
	case len(changed.folder.entries) > 0:
		changed.Version = usualFolder
	case e.folder == nil:
		return e
	}
	return changed
}

// Between lists the changes that lead from one tree to another, each folder before what it holds.
func Between(from, to Tree) (changes []Change) {
	differences(from.root, to.root, "", func(c Change) { changes = append(changes, c) })
	return changes
}

func differences(from, to *folder, dir string, found func(Change)) {
	if from == to {
		return
	}
	for was, is := range pairs(from.list(), to.list()) {
		if was.Version == is.Version && was.folder == is.folder {
			continue
		}
		path := dir + max(was.name, is.name)
		wasFile, wasFolder := was.versions()
		isFile, isFolder := is.versions()
		if wasFile != isFile {
			found(Change{Path: path, Old: wasFile, New: isFile})
		}
		if wasFolder != isFolder {
			found(Change{Path: path + "/", Old: wasFolder, New: isFolder})
		}
		differences(was.folder, is.folder, path+"/", found)
	}
}

// versions gives the entry as a file and as a folder. A folder that is passed over is neither.
func (e entry) versions() (file, folder Version) {
	switch {
	case e.folder == nil:
		return e.Version, Version{}
	case e.folder.passedOver:
		return Version{}, Version{}
	}
	return Version{}, e.Version
}

// pairs goes through two lists by name, with a zero entry for a name that one lacks.
func pairs(old, now []entry) iter.Seq2[entry, entry] {
	return func(yield func(was, is entry) bool) {
		for len(old)+len(now) > 0 {
			var was, is entry
			switch {
			case len(now) == 0, len(old) > 0 && old[0].name < now[0].name:
				was, old = old[0], old[1:]
			case len(old) == 0, now[0].name < old[0].name:
				is, now = now[0], now[1:]
			default:
				was, old = old[0], old[1:]
				is, now = now[0], now[1:]
			}
			if !yield(was, is) {
				return
			}
		}
	}
}
