package checkpoint

import (
	"context"
	"crypto/sha1"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/secret"
)

// This file saves whole trees in the private repository, so that a later process can compare with them.

// Save gives a tree a name that outlasts the process. It writes only the folders that are new.
func (s *Store) Save(ctx context.Context, t Tree) (Checkpoint, error) {
	s.looking.Lock()
	defer s.looking.Unlock()
	if t.root == nil {
		t.root = &folder{}
	}
	var pack treePack
	root := s.identify(t.root, &pack)
	if err := pack.store(ctx, s.git); err != nil {
		return Checkpoint{}, fmt.Errorf("the files cannot be saved in %s: %w", s.folder.Path(""), err)
	}
	for f, id := range pack.named {
		if f != noFolder { // all stores share that one
			f.saved = id
		}
		s.folders.put(id, true, 0)
	}
	if len(pack.named) > manyTrees && t.root == s.seen.root {
		s.writeListing(s.seen)
	}
	return Checkpoint{Tree: root, Head: t.Head}, nil
}

// identify gives the ID of a folder's tree, and adds to a pack the trees that the store lacks.
func (s *Store) identify(f *folder, pack *treePack) ID {
	if f.saved != (ID{}) {
		return f.saved
	}
	entries := f.entries
	if !slices.IsSortedFunc(entries, inGitsOrder) {
		entries = slices.SortedFunc(slices.Values(entries), inGitsOrder)
	}
	tree := make([]byte, 0, 48*len(entries))
	for _, e := range entries {
		mode, id := e.GitMode(), e.ID
		if e.folder != nil {
			mode, id = "40000", s.identify(e.folder, pack)
		}
		tree = append(tree, mode+" "+e.name+"\x00"...)
		tree = append(tree, id[:]...)
	}
	id := ID(sha1.Sum(append(fmt.Appendf(nil, "tree %d\x00", len(tree)), tree...)))
	_, stored := s.folders.get(id)
	pack.add(f, id, tree, stored)
	return id
}

// inGitsOrder sorts a folder as if its name ended in a slash.
func inGitsOrder(a, b entry) int {
	key := func(e entry) string {
		if e.folder != nil {
			return e.name + "/"
		}
		return e.name
	}
	return strings.Compare(key(a), key(b))
}

// At gives the tree that a checkpoint names, as far as it differs from a later one. Of a file's mode
// it knows only what git would, and of folders nothing.
func (s *Store) At(ctx context.Context, earlier Checkpoint, now Tree) (Tree, error) {
	later, err := s.Save(ctx, now)
	if err != nil {
		return Tree{}, err
	}
	then := now
	then.Head = earlier.Head
	if later.Tree == earlier.Tree {
		return then, nil
	}
	out, err := s.diffTree(ctx, "-z", "--no-renames", later.Tree.String(), earlier.Tree.String())
	if err != nil {
		return Tree{}, fmt.Errorf("%w: %w", ErrLost, err)
	}
	var back []Change
	for _, d := range repo.Differences(out) {
		if now.Remakes(d.Path) && !s.follows(d.Path) {
			continue
		}
		back = append(back, Change{Path: d.Path, New: VersionOf(d.Path, d.New, now.Get(d.Path))})
	}
	return then.With(back), nil
}

func (s *Store) follows(file string) bool {
	s.looking.Lock()
	defer s.looking.Unlock()
	dir, name := path.Split(file)
	return s.followed[dir][name]
}

// VersionOf is a file that git holds byte for byte. It has the permissions of another version of it where they fit.
func VersionOf(file string, held repo.Entry, other Version) Version {
	if held == (repo.Entry{}) {
		return Version{}
	}
	version := Version{ID: ParseID(held.Blob), Mode: 0o644}
	switch {
	case other.Exists() && other.GitMode() == held.Mode:
		version.Mode = other.Mode
	case held.Mode == "120000":
		version.Mode = fs.ModeSymlink
	case held.Mode == "100755":
		version.Mode = 0o755
	case secret.IsFile(file):
		version.Mode = 0o600
	}
	return version
}
