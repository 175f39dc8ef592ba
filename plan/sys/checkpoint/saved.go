package checkpoint

import (
	"context"
	"encoding/hex"
	"fmt"
	"io/fs"
	"path"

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
	w := treeWriter{Store: s, ctx: ctx}
	err := w.save(t.root)
	if w.git != nil {
		err = w.git.end(err)
	}
	if err != nil {
		return Checkpoint{}, fmt.Errorf("the files cannot be saved in %s: %w", s.folder.Path(""), err)
	}
	if w.written > 100 && t.root == s.seen.root {
		s.writeListing(s.seen)
	}
	return Checkpoint{Tree: t.root.saved, Head: t.Head}, nil
}

// treeWriter starts git only when it meets a folder that is new.
type treeWriter struct {
	*Store
	ctx     context.Context
	git     *conversation
	written int
}

func (w *treeWriter) save(f *folder) (err error) {
	if f.saved != (ID{}) {
		return nil
	}
	var listing []byte
	for _, e := range f.entries {
		kind, id := e.GitMode()+" blob ", e.ID
		if e.folder != nil {
			if err := w.save(e.folder); err != nil {
				return err
			}
			kind, id = "040000 tree ", e.folder.saved
		}
		listing = hex.AppendEncode(append(listing, kind...), id[:])
		listing = append(listing, "\t"+e.name+"\x00"...)
	}
	key := Identify(listing)
	if id, known := w.folders.get(key); known {
		f.saved = id
		return nil
	}
	if w.git == nil {
		if w.git, err = converse(w.Store.git.Command(w.ctx, "-c", "core.fsync=none", "mktree", "-z", "--missing", "--batch")); err != nil {
			return err
		}
	}
	_, _ = w.git.in.Write(append(listing, 0)) // a failure shows in the answer
	id, err := w.git.answer()
	if err != nil {
		return err
	}
	f.saved = ParseID(id)
	w.folders.put(key, f.saved, 0)
	w.written++
	return nil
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
