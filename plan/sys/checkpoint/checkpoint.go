// Package checkpoint records a working tree exactly, compares two such records,
// takes changes back and commits them.
//
// A checkpoint holds the bytes, mode or link target of every file that git does not
// ignore, those of submodules too. Recording runs none of the repository's filters
// or hooks, and writes nothing to .git. It works the same outside git.
//
// Contents are kept once, in the store's own folder. The exception is a file that
// has not changed since the first checkpoint and that the present commit holds byte
// for byte: that is read from git, and is copied as soon as it changes or HEAD
// moves away from it. So git gc takes nothing that a checkpoint needs.
package checkpoint

import (
	"bytes"
	"context"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"io/fs"
	"strconv"
	"sync"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
)

// MaxSize is the size in bytes of the largest file that is recorded.
const MaxSize = 32 << 20

// ID names a content as git names a blob. The zero ID names nothing.
type ID [sha1.Size]byte

func identify(data []byte) (id ID) {
	hash := sha1.New()
	hash.Write(append(strconv.AppendInt([]byte("blob "), int64(len(data)), 10), 0))
	hash.Write(data)
	hash.Sum(id[:0])
	return id
}

// ParseID reads what String wrote.
func ParseID(spelled string) (id ID, err error) {
	err = id.UnmarshalText([]byte(spelled))
	return id, err
}

func (id ID) String() string { return hex.EncodeToString(id[:]) }

// MarshalText implements encoding.TextMarshaler.
func (id ID) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, id[:]), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (id *ID) UnmarshalText(spelled []byte) error {
	if len(spelled) != hex.EncodedLen(len(id)) {
		return fmt.Errorf("%q is not the id of a content", spelled)
	}
	_, err := hex.Decode(id[:], spelled)
	return err
}

// Checkpoint is the tree at one moment. It is small, and is meant to be journaled.
// Two with the same Tree hold the same files.
type Checkpoint struct {
	Tree ID `json:"tree,omitzero"`
	// Omitted names the list of what was there but was left out.
	Omitted ID `json:"omitted,omitzero"`
	// Branch is "" on a detached HEAD, and Commit before the first one. Outside git both are.
	Branch string `json:"branch,omitempty"`
	Commit string `json:"commit,omitempty"`
}

// IsZero reports whether this is no checkpoint. That of an empty folder is one.
func (c Checkpoint) IsZero() bool { return c.Tree == ID{} }

// Version is a file in one checkpoint. The zero Version says that there is none.
type Version struct {
	ID ID
	// Mode is the permissions, or fs.ModeSymlink for a link, whose content is its target.
	Mode fs.FileMode
}

// Exists reports whether there is a file.
func (v Version) Exists() bool { return v.ID != ID{} }

// IsLink reports whether the file is a symbolic link.
func (v Version) IsLink() bool { return v.Mode == fs.ModeSymlink }

// GitMode is the mode as git would record it.
func (v Version) GitMode() string {
	switch {
	case v.IsLink():
		return "120000"
	case v.Mode&0o100 != 0:
		return "100755"
	}
	return "100644"
}

// Store keeps the checkpoints of one tree. It is safe for concurrent use, and
// several processes may share its folder.
type Store struct {
	repo    *repo.Repo
	objects objects
	own     []string

	recording sync.Mutex
	known     *listing // the files as last recorded; nil until it is read from disk

	diffs diffCache
}

// Open gives the store in a folder, which must lie in .ultraplan/ or outside the
// tree. Nothing is read or made yet. own are further paths of the program's, which
// are never recorded; a folder has a final slash.
func Open(r *repo.Repo, folder disk.Folder, own ...string) *Store {
	return &Store{repo: r, own: own, objects: objects{folder: folder}}
}

// Sketch gives a checkpoint that holds one file, or with no mode nothing. Two of them
// make a span of an edit that was recorded by other means.
func (s *Store) Sketch(path string, data []byte, mode fs.FileMode) (Checkpoint, error) {
	b := s.newBatch()
	defer b.discard()
	var version Version
	var err error
	if mode != 0 {
		version.Mode = mode
		version.ID, err = b.putContent(data)
		if err != nil {
			return Checkpoint{}, err
		}
	}
	tree, err := b.edit(ID{}, map[string]Version{path: version})
	if err != nil {
		return Checkpoint{}, err
	}
	return Checkpoint{Tree: tree}, b.finish()
}

// Read gives a file as of a checkpoint. Paths have slashes, and start at the root.
// A file that the checkpoint lacks gives fs.ErrNotExist.
func (s *Store) Read(ctx context.Context, at Checkpoint, path string) ([]byte, Version, error) {
	version, err := s.newBatch().lookup(at.Tree, path)
	if err != nil {
		return nil, version, err
	}
	if !version.Exists() {
		return nil, version, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	}
	data, err := s.Content(ctx, version.ID)
	return data, version, err
}

// Content gives the bytes that an ID names. The zero ID gives none.
func (s *Store) Content(ctx context.Context, id ID) ([]byte, error) {
	if id == (ID{}) {
		return nil, nil
	}
	data, err := s.objects.read(id)
	if !isLost(err) {
		return data, err
	}
	errGit := s.repo.ReadBlobs(ctx, []string{id.String()}, func(_ string, blob []byte) error {
		data, err = blob, nil
		return nil
	})
	if errGit != nil {
		return nil, errGit
	}
	return data, err
}

// isBinary decides as git does.
func isBinary(data []byte) bool { return bytes.IndexByte(data[:min(len(data), 8000)], 0) >= 0 }
