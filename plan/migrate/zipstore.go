package migrate

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan/sys/checkpoint"
)

// This file reads the checkpoints of format 2: zip files whose entries are named by their IDs.

// oldCheckpoint names the listing of the root folder, and the list of what was left out.
type oldCheckpoint struct {
	Tree    checkpoint.ID `json:"tree"`
	Omitted checkpoint.ID `json:"omitted"`
	checkpoint.Head
}

type zipStore struct {
	entries map[checkpoint.ID]*zip.File
}

// openZips passes over what is damaged. Whatever needs that is then without a copy, as it was before.
func openZips(dir string) *zipStore {
	z := &zipStore{entries: map[checkpoint.ID]*zip.File{}}
	names, _ := fs.Glob(os.DirFS(dir), "*.zip")
	for _, name := range names {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			continue
		}
		archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			continue
		}
		for _, entry := range archive.File {
			z.entries[checkpoint.ParseID(entry.Name)] = entry
		}
	}
	return z
}

func (z *zipStore) read(id checkpoint.ID) (data []byte, found bool) {
	entry, found := z.entries[id]
	if !found {
		return nil, false
	}
	source, err := entry.Open()
	if err != nil {
		return nil, false
	}
	defer source.Close()
	data, err = io.ReadAll(source)
	return data, err == nil && checkpoint.Identify(data) == id
}

// folder reads a listing: each entry's name, a zero byte, its mode and its ID. A subfolder's name ends in a slash.
func (z *zipStore) folder(id checkpoint.ID) (entries map[string]checkpoint.Version, whole bool) {
	const fixed = 4 + len(checkpoint.ID{})
	entries = map[string]checkpoint.Version{}
	data, whole := z.read(id)
	for len(data) > 0 {
		name, rest, _ := bytes.Cut(data, []byte{0})
		if len(rest) < fixed {
			return nil, false
		}
		entries[string(name)] = checkpoint.Version{ID: checkpoint.ID(rest[4:fixed]), Mode: fs.FileMode(binary.BigEndian.Uint32(rest))}
		data = rest[fixed:]
	}
	return entries, whole || id == checkpoint.ID{}
}

// differences calls found for each file and folder at which two listings differ, and reports whether it could read them all.
func (z *zipStore) differences(from, to checkpoint.ID, dir string, found func(checkpoint.Change)) (whole bool) {
	old, oldWhole := z.folder(from)
	now, nowWhole := z.folder(to)
	whole = oldWhole && nowWhole
	names := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(now))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		c := checkpoint.Change{Path: dir + name, Old: old[name], New: now[name]}
		switch {
		case c.Old == c.New:
		case !c.IsFolder():
			found(c)
		default:
			if c.Old.Exists() != c.New.Exists() {
				found(checkpoint.Change{Path: c.Path, Old: asFolder(c.Old), New: asFolder(c.New)})
			}
			whole = z.differences(c.Old.ID, c.New.ID, c.Path, found) && whole
		}
	}
	return whole
}

func asFolder(listing checkpoint.Version) checkpoint.Version {
	if !listing.Exists() {
		return listing
	}
	return checkpoint.Version{Mode: fs.ModeDir | 0o755}
}

// omits reports for a checkpoint whether it left out a path, or a folder above it. Its list has three fields for each.
func (z *zipStore) omits(at oldCheckpoint) func(path string) bool {
	data, _ := z.read(at.Omitted)
	omitted := map[string]bool{}
	for fields := strings.Split(string(data), "\x00"); len(fields) > 3; fields = fields[3:] {
		omitted[fields[0]] = true
	}
	return func(path string) bool {
		for end := len(path); end > 0; end = strings.LastIndexByte(path[:end-1], '/') + 1 {
			if omitted[path[:end]] {
				return true
			}
		}
		return false
	}
}

// changes lists what differs between two checkpoints. A file neither came nor went by becoming ignored or very large.
func (z *zipStore) changes(from, to oldCheckpoint) (changes []checkpoint.Change, whole bool) {
	wasOmitted, isOmitted := z.omits(from), z.omits(to)
	whole = z.differences(from.Tree, to.Tree, "", func(c checkpoint.Change) {
		if (c.Old.Exists() || !wasOmitted(c.Path)) && (c.New.Exists() || !isOmitted(c.Path)) {
			changes = append(changes, c)
		}
	})
	return changes, whole
}
