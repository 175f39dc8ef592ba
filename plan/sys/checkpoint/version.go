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
	"fmt"
	"hash"
	"slices"

	"ultraplan/plan/state"
)

// MaxSize is the size in bytes of the largest content that is read into memory, to be compared or merged.
const MaxSize = 32 << 20

type (
	// ID is stored, so the state declares it.
	ID = state.ContentID
	// Checkpoint is stored, so the state declares it.
	Checkpoint = state.Checkpoint
	// Head is stored, so the state declares it.
	Head = state.Head
	// Version is stored, so the state declares it.
	Version = state.Version
	// Change is stored, so the state declares it.
	Change = state.Change
)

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
func ParseID(spelled string) ID { return state.ParseContentID(spelled) }

// OfFiles leaves out the changes of folders.
func OfFiles(changes []Change) []Change {
	return slices.DeleteFunc(slices.Clone(changes), Change.IsFolder)
}

// Paths lists the files of some changes, and no folder.
func Paths(changes []Change) []string { return state.ChangedFiles(changes) }
