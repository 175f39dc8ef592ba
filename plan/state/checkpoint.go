package state

import (
	"crypto/sha1"
	"encoding/hex"
	"encoding/json"
	"io/fs"
	"strings"
	"unicode/utf8"
)

// ContentID names a content as git names a blob. The zero ID names nothing.
type ContentID [sha1.Size]byte

// ParseContentID reads an ID in hexadecimal. Anything else gives the zero ID.
func ParseContentID(spelled string) (id ContentID) {
	if len(spelled) != hex.EncodedLen(len(id)) {
		return ContentID{}
	}
	if _, err := hex.Decode(id[:], []byte(spelled)); err != nil {
		return ContentID{}
	}
	return id
}

func (id ContentID) String() string { return hex.EncodeToString(id[:]) }

// MarshalText implements encoding.TextMarshaler.
func (id ContentID) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, id[:]), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (id *ContentID) UnmarshalText(spelled []byte) error {
	*id = ParseContentID(string(spelled))
	return nil
}

// Checkpoint names a tree that is saved in an execution's store.
type Checkpoint struct {
	Tree ContentID `json:"tree,omitzero"`
	Head
}

// Head is where git stands. Branch is "" on a detached HEAD, and Commit before the first one. Outside git both are.
type Head struct {
	Branch string `json:"branch,omitempty"`
	Commit string `json:"commit,omitempty"`
}

// IsZero reports whether this is no checkpoint. That of an empty folder is one.
func (c Checkpoint) IsZero() bool { return c.Tree == ContentID{} }

// Version is a file or a folder at one moment. The zero Version says that there is none.
type Version struct {
	ID ContentID `json:"id,omitzero"`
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
func (v Version) HasContent() bool { return v.ID != ContentID{} && !v.Unheld }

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

// ChangedFiles lists the files of some changes, and no folder.
func ChangedFiles(changes []Change) (paths []string) {
	for _, c := range changes {
		if !c.IsFolder() {
			paths = append(paths, c.Path)
		}
	}
	return paths
}
