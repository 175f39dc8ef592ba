package checkpoint

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
)

// entry is a file or a subfolder in a folder's listing. A subfolder's name ends in
// a slash, so entries sort as the paths below them do.
type entry struct {
	name string
	Version
}

func (e entry) isFolder() bool { return strings.HasSuffix(e.name, "/") }

// encodeFolder writes each entry as its name, a zero byte, its mode and its ID.
func encodeFolder(entries []entry) []byte {
	data := make([]byte, 0, 48*len(entries))
	for _, e := range entries {
		data = append(append(data, e.name...), 0)
		data = append(binary.BigEndian.AppendUint32(data, uint32(e.Mode)), e.ID[:]...)
	}
	return data
}

func decodeEntries(data []byte) (entries []entry, whole bool) {
	const fixed = 4 + len(ID{})
	for len(data) > 0 {
		name, rest, _ := bytes.Cut(data, []byte{0})
		if len(rest) < fixed {
			return nil, false
		}
		mode := fs.FileMode(binary.BigEndian.Uint32(rest))
		entries, data = append(entries, entry{string(name), Version{ID(rest[4:fixed]), mode}}), rest[fixed:]
	}
	return entries, true
}

// leadsOut reports whether an entry's name would lead anywhere but into its folder.
func leadsOut(e entry) bool {
	name := strings.TrimSuffix(e.name, "/")
	return name == "" || name == "." || name == ".." || name == ".git" || strings.Contains(name, "/")
}

// folder reads a listing. The zero ID is an empty one.
func (b *batch) folder(id ID) ([]entry, error) {
	if entries, known := b.folders[id]; known || id == (ID{}) {
		return entries, nil
	}
	data, err := b.objects.read(id)
	if err != nil {
		return nil, err
	}
	entries, whole := decodeEntries(data)
	if !whole || slices.ContainsFunc(entries, leadsOut) {
		return nil, fmt.Errorf("%w: %.10s is not a folder's listing", ErrLost, id)
	}
	b.folders[id] = entries
	return entries, nil
}

// buildTree gives the ID of the sorted files, whose paths share their first bytes.
// It passes each folder's listing to keep.
func buildTree(files []file, shared int, keep func(ID, []byte) error) (ID, error) {
	var entries []entry
	for len(files) > 0 {
		first := files[0]
		slash := strings.IndexByte(first.path[shared:], '/')
		if slash < 0 {
			entries, files = append(entries, entry{first.path[shared:], first.Version}), files[1:]
			continue
		}
		dir := first.path[:shared+slash+1]
		count := 1
		for count < len(files) && strings.HasPrefix(files[count].path, dir) {
			count++
		}
		id, err := buildTree(files[:count], len(dir), keep)
		if err != nil {
			return id, err
		}
		entries, files = append(entries, entry{dir[shared:], Version{id, fs.ModeDir}}), files[count:]
	}
	data := encodeFolder(entries)
	id := identify(data)
	return id, keep(id, data)
}

// firstName splits a path after its first name, which keeps its slash.
func firstName(path string) (name, rest string) {
	if slash := strings.IndexByte(path, '/'); slash >= 0 {
		return path[:slash+1], path[slash+1:]
	}
	return path, ""
}

// lookup finds a file, or with a final slash a folder.
func (b *batch) lookup(tree ID, path string) (Version, error) {
	entries, err := b.folder(tree)
	name, rest := firstName(path)
	at, found := slices.BinarySearchFunc(entries, name, func(e entry, name string) int { return strings.Compare(e.name, name) })
	switch {
	case !found:
		return Version{}, err
	case rest == "":
		return entries[at].Version, nil
	}
	return b.lookup(entries[at].ID, rest)
}

// edit gives a tree with some files replaced. A zero Version removes one, and a
// folder goes with its last file.
func (b *batch) edit(tree ID, edits map[string]Version) (ID, error) {
	entries, err := b.folder(tree)
	if err != nil {
		return tree, err
	}
	byName := map[string]Version{}
	for _, e := range entries {
		byName[e.name] = e.Version
	}
	below := map[string]map[string]Version{}
	for path, version := range edits {
		name, rest := firstName(path)
		if rest == "" {
			byName[name] = version
			continue
		}
		if below[name] == nil {
			below[name] = map[string]Version{}
		}
		below[name][rest] = version
	}
	for name, edits := range below {
		id, err := b.edit(byName[name].ID, edits)
		if err != nil {
			return tree, err
		}
		if id == identify(nil) {
			id = ID{}
		}
		byName[name] = Version{id, fs.ModeDir}
	}
	entries = nil
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if byName[name].Exists() {
			entries = append(entries, entry{name, byName[name]})
		}
	}
	data := encodeFolder(entries)
	id := identify(data)
	b.folders[id] = entries
	return id, b.put(id, data)
}

// differences calls found, in order, for each path at which two trees differ.
func (b *batch) differences(from, to ID, dir string, found func(Change)) error {
	if from == to {
		return nil
	}
	old, err := b.folder(from)
	if err != nil {
		return err
	}
	now, err := b.folder(to)
	for err == nil && len(old)+len(now) > 0 {
		var was, is entry
		inOld := len(now) == 0 || len(old) > 0 && old[0].name <= now[0].name
		inNew := len(old) == 0 || len(now) > 0 && now[0].name <= old[0].name
		if inOld {
			was, old = old[0], old[1:]
		}
		if inNew {
			is, now = now[0], now[1:]
		}
		switch path := dir + max(was.name, is.name); {
		case was.isFolder() || is.isFolder():
			err = b.differences(was.ID, is.ID, path, found)
		case was.Version != is.Version:
			found(Change{Path: path, OldPath: path, Old: was.Version, New: is.Version})
		}
	}
	return err
}
