package checkpoint

import (
	"context"
	"slices"
	"strings"

	"ultraplan/plan/diff"
	"ultraplan/plan/sys/repo"
)

// Action is what a change did to its file.
type Action string

// A renamed file may have been modified as well.
const (
	Create Action = "create"
	Modify Action = "modify"
	Delete Action = "delete"
	Rename Action = "rename"
)

// Move is a change of a file that may have had another name.
type Move struct {
	Change
	// OldPath differs from Path only if the file was renamed.
	OldPath string
}

// Action says what the change did.
func (m Move) Action() Action {
	switch {
	case !m.Old.Exists():
		return Create
	case !m.New.Exists():
		return Delete
	case m.OldPath != m.Path:
		return Rename
	}
	return Modify
}

// Paths are the one or two paths that the change touches.
func (m Move) Paths() []string { return slices.Compact([]string{m.Path, m.OldPath}) }

// Moves joins each deletion among the changes of some files with the creation that git takes for its new name.
func (s *Store) Moves(ctx context.Context, changes []Change) ([]Move, error) {
	gone := map[string]Version{}
	var candidates []Change
	for _, c := range changes {
		if c.Old.Exists() != c.New.Exists() && !c.IsFolder() {
			candidates = append(candidates, c)
		}
		if c.Old.HasContent() && !c.New.Exists() {
			gone[c.Path] = c.Old
		}
	}
	formerly, renamed := map[string]string{}, map[string]bool{}
	if len(gone) > 0 && len(gone) < len(candidates) {
		out, err := s.compare(ctx, "", candidates, "-z", "--raw", "--diff-filter=R")
		if err != nil {
			return nil, err
		}
		for _, d := range repo.Differences(out) {
			formerly[d.Path], renamed[d.OldPath] = d.OldPath, true
		}
	}
	var moves []Move
	for _, c := range changes {
		move := Move{Change: c, OldPath: c.Path}
		if old, wasRenamed := formerly[c.Path]; wasRenamed {
			move.OldPath, move.Old = old, gone[old]
		}
		if !renamed[c.Path] {
			moves = append(moves, move)
		}
	}
	return moves, nil
}

// Patch gives changes as a patch that git apply takes, binary ones too. Paths start at the top of the repository.
func (s *Store) Patch(ctx context.Context, changes []Change) (string, error) {
	return s.compare(ctx, s.repo.Prefix(), OfFiles(changes), "--patch", "--binary", "--full-index")
}

// compare has git compare two trees that hold only the files of some changes, less those that have no content.
func (s *Store) compare(ctx context.Context, prefix string, changes []Change, flags ...string) (string, error) {
	sizes, err := s.gather(ctx, contentIDs(versionsOf(changes)))
	if err != nil {
		return "", err
	}
	atHand := func(v Version) bool {
		_, held := sizes[v.ID]
		return held || !v.Exists()
	}
	var old, now []Change
	for _, c := range changes {
		if atHand(c.Old) && atHand(c.New) {
			old = append(old, Change{Path: prefix + c.Path, New: c.Old})
			now = append(now, Change{Path: prefix + c.Path, New: c.New})
		}
	}
	args := append([]string{"--find-renames"}, flags...)
	for _, side := range [][]Change{old, now} {
		saved, err := s.Save(ctx, Tree{}.With(side))
		if err != nil {
			return "", err
		}
		args = append(args, saved.Tree.String())
	}
	return s.diffTree(ctx, args...)
}

// diffTree has git compare two saved trees.
func (s *Store) diffTree(ctx context.Context, args ...string) (string, error) {
	key := strings.Join(args, " ")
	if out, known := s.comparisons.get(key); known {
		return out, nil
	}
	out, err := s.git.Run(ctx, "", append([]string{"diff-tree", "-r"}, args...)...)
	if err == nil {
		s.comparisons.put(key, out, len(out))
	}
	return out, err
}

func versionsOf(changes []Change) (versions []Version) {
	for _, c := range changes {
		versions = append(versions, c.Old, c.New)
	}
	return versions
}

// File is a change with its lines.
type File struct {
	Move
	*diff.File
}

// Diff gives the changes of files with renames found and lines compared.
func (s *Store) Diff(ctx context.Context, changes []Change) ([]File, error) {
	moves, err := s.Moves(ctx, OfFiles(changes))
	if err != nil {
		return nil, err
	}
	files := make([]File, len(moves))
	var unread []Change
	for i, move := range moves {
		compared, known := s.diffs.get([2]ID{move.Old.ID, move.New.ID})
		files[i] = File{move, compared}
		if !known {
			unread = append(unread, move.Change)
		}
	}
	contents, err := s.Contents(ctx, versionsOf(unread)...)
	if err != nil {
		return nil, err
	}
	for i, f := range files {
		if f.File != nil {
			continue
		}
		before, after := contents[f.Old.ID], contents[f.New.ID]
		files[i].File = &diff.File{Binary: true, OldSize: int(before.Size), NewSize: int(after.Size)}
		if before.IsText() && after.IsText() {
			files[i].File = diff.Files(string(before.Data), string(after.Data))
		}
		s.diffs.put([2]ID{f.Old.ID, f.New.ID}, files[i].File, len(before.Data)+len(after.Data))
	}
	return files, nil
}
