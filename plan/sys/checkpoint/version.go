// Package checkpoint looks at a working tree, holds every version of a file that it sees, and writes
// such versions back. It runs none of the repository's filters or hooks, and works the same outside git.
//
// It sees ignored files and inner repositories too. It passes over .git, the program's own files, and
// the folders of dependencies and build output, in which it follows only the files that it is told to.
//
// Contents and trees lie in a private git repository. A file that the present commit holds byte for
// byte is borrowed from there, and is copied as soon as it changes or HEAD moves away from it.
package checkpoint

import (
	"crypto/sha1"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"
)

// MaxSize is the size in bytes of the largest content that is read into memory, to be compared or merged.
const MaxSize = 32 << 20

// ID names a content as git names a blob. The zero ID names nothing.
type ID [sha1.Size]byte

// Identify gives the ID of a content.
func Identify(data []byte) ID {
	sum := newHash(int64(len(data)))
	sum.Write(data)
	return ID(sum.Sum(nil))
}

func newHash(size int64) hash.Hash {
	sum := sha1.New()
	fmt.Fprintf(sum, "blob %d\x00", size)
	return sum
}

// ParseID reads an ID in hexadecimal. Anything else gives the zero ID.
func ParseID(spelled string) (id ID) {
	if len(spelled) != hex.EncodedLen(len(id)) {
		return ID{}
	}
	if _, err := hex.Decode(id[:], []byte(spelled)); err != nil {
		return ID{}
	}
	return id
}

func (id ID) String() string { return hex.EncodeToString(id[:]) }

// MarshalText implements encoding.TextMarshaler.
func (id ID) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, id[:]), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (id *ID) UnmarshalText(spelled []byte) error {
	*id = ParseID(string(spelled))
	return nil
}

// Checkpoint names a tree that is saved in the store. It is small, and is meant to be journalled.
type Checkpoint struct {
	Tree ID `json:"tree,omitzero"`
	Head
}

// Head is where git stands. Branch is "" on a detached HEAD, and Commit before the first one. Outside git both are.
type Head struct {
	Branch string `json:"branch,omitempty"`
	Commit string `json:"commit,omitempty"`
}

// IsZero reports whether this is no checkpoint. That of an empty folder is one.
func (c Checkpoint) IsZero() bool { return c.Tree == ID{} }

// Version is a file or a folder at one moment. The zero Version says that there is none.
type Version struct {
	ID ID `json:"id,omitzero"`
	// Mode is the permissions, with fs.ModeDir for a folder. A link has fs.ModeSymlink, and its target as content.
	Mode fs.FileMode `json:"mode"`
	// Unheld means that the file was unreadable or too large to copy. Its ID then only tells it from other versions.
	Unheld bool `json:"unheld,omitempty"`
}

// Exists reports whether there is anything.
func (v Version) Exists() bool { return v != Version{} }

// IsLink reports whether the file is a symbolic link.
func (v Version) IsLink() bool { return v.Mode == fs.ModeSymlink }

// HasContent reports whether it is a file whose content can be read back.
func (v Version) HasContent() bool { return v.ID != ID{} && !v.Unheld }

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

// Change is a path with two versions. The path has slashes, starts at the root, and for a folder ends in one.
type Change struct {
	Path     string
	Old, New Version
}

// IsFolder reports whether it is about a folder itself.
func (c Change) IsFolder() bool { return strings.HasSuffix(c.Path, "/") }

// Reversed is the change that takes this one back.
func (c Change) Reversed() Change { return Change{Path: c.Path, Old: c.New, New: c.Old} }

// OfFiles leaves out the changes of folders.
func OfFiles(changes []Change) []Change {
	return slices.DeleteFunc(slices.Clone(changes), Change.IsFolder)
}

// Paths lists the files of some changes, and no folder.
func Paths(changes []Change) (paths []string) {
	for _, c := range changes {
		if !c.IsFolder() {
			paths = append(paths, c.Path)
		}
	}
	return paths
}

// storedChange has a path that is not UTF-8 as bytes too, since JSON's strings cannot hold it.
type storedChange struct {
	Path  string  `json:"path"`
	Bytes []byte  `json:"path_bytes,omitempty"`
	Old   Version `json:"old,omitzero"`
	New   Version `json:"new,omitzero"`
}

// MarshalJSON implements json.Marshaler.
func (c Change) MarshalJSON() ([]byte, error) {
	stored := storedChange{Path: c.Path, Old: c.Old, New: c.New}
	if !utf8.ValidString(c.Path) {
		stored.Bytes = []byte(c.Path)
	}
	return json.Marshal(stored)
}

// UnmarshalJSON implements json.Unmarshaler.
func (c *Change) UnmarshalJSON(data []byte) error {
	var stored storedChange
	err := json.Unmarshal(data, &stored)
	*c = Change{Path: stored.Path, Old: stored.Old, New: stored.New}
	if stored.Bytes != nil {
		c.Path = string(stored.Bytes)
	}
	return err
}
