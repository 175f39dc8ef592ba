package checkpoint

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"sync"

	"ultraplan/plan/diff"
)

// Change is one file that differs between two checkpoints.
type Change struct {
	// OldPath differs from Path only if the file was renamed.
	Path, OldPath string
	Old, New      Version
}

// Action is what a change did to its file.
type Action string

// A renamed file may have been modified as well.
const (
	Create Action = "create"
	Modify Action = "modify"
	Delete Action = "delete"
	Rename Action = "rename"
)

// Action says what the change did.
func (c Change) Action() Action {
	switch {
	case !c.Old.Exists():
		return Create
	case !c.New.Exists():
		return Delete
	case c.OldPath != c.Path:
		return Rename
	}
	return Modify
}

// Paths are the one or two paths that the change touches.
func (c Change) Paths() []string { return slices.Compact([]string{c.Path, c.OldPath}) }

// Changes lists, by path, the files that differ between two checkpoints, and reads
// none of them. A rename is a deletion and a creation. A file that either checkpoint
// left out is not listed: it neither came nor went by becoming ignored or very large.
func (s *Store) Changes(from, to Checkpoint) ([]Change, error) { return s.newBatch().changes(from, to) }

func (b *batch) changes(from, to Checkpoint) (changes []Change, err error) {
	if from.Tree == to.Tree {
		return nil, nil
	}
	before, errBefore := b.omissions(from)
	after, errAfter := b.omissions(to)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return nil, err
	}
	err = b.differences(from.Tree, to.Tree, "", func(c Change) {
		wasOmitted := before.covers(c.Path)
		isOmitted := after.covers(c.Path)
		if (c.Old.Exists() || !wasOmitted) && (c.New.Exists() || !isOmitted) {
			changes = append(changes, c)
		}
	})
	return changes, err
}

const (
	// alike is the share of lines from which a new file counts as an old one, renamed.
	alike = 0.5
	// maxPairs bounds how many pairs of files are compared for that.
	maxPairs = 40_000
)

// withRenames joins each deletion with the creation that has its content, or most of it.
func (b *batch) withRenames(ctx context.Context, changes []Change) ([]Change, error) {
	var gone, come []int
	byContent := map[ID][]int{}
	for i, c := range changes {
		if c.Action() == Delete {
			gone = append(gone, i)
			byContent[c.Old.ID] = append(byContent[c.Old.ID], i)
		} else if c.Action() == Create {
			come = append(come, i)
		}
	}
	joined := map[int]bool{}
	join := func(old, now int) {
		if !joined[old] && !joined[now] && changes[old].Old.IsLink() == changes[now].New.IsLink() {
			changes[now].OldPath, changes[now].Old = changes[old].Path, changes[old].Old
			joined[old], joined[now] = true, true
		}
	}
	// Among equal contents, a file that kept its name is the likelier. Empty files have only that.
	for _, keptName := range []bool{true, false} {
		for _, now := range come {
			id := changes[now].New.ID
			for _, old := range byContent[id] {
				if path.Base(changes[old].Path) == path.Base(changes[now].Path) || !keptName && id != identify(nil) {
					join(old, now)
				}
			}
		}
	}
	isJoined := func(i int) bool { return joined[i] }
	pairs, err := b.similar(ctx, changes, slices.DeleteFunc(gone, isJoined), slices.DeleteFunc(come, isJoined))
	for _, p := range pairs {
		join(p.old, p.now)
	}
	var kept []Change
	for i, c := range changes {
		if !joined[i] || c.New.Exists() {
			kept = append(kept, c)
		}
	}
	return kept, err
}

// pair is a deleted and a created file, with the share of lines that they have in common.
type pair struct {
	old, now int
	likeness float64
}

// similar lists the pairs that are alike, the most alike first.
func (b *batch) similar(ctx context.Context, changes []Change, gone, come []int) ([]pair, error) {
	var pairs []pair
	weights := map[int]map[string]int{}
	for _, old := range gone {
		for _, now := range come {
			if len(gone)*len(come) > maxPairs && path.Base(changes[old].Path) != path.Base(changes[now].Path) {
				continue
			}
			for _, i := range []int{old, now} {
				if weights[i] != nil {
					continue
				}
				data, err := b.content(ctx, cmp.Or(changes[i].Old.ID, changes[i].New.ID))
				if err != nil {
					return nil, err
				}
				weights[i] = lineWeights(data)
			}
			if share := inCommon(weights[old], weights[now]); share >= alike {
				pairs = append(pairs, pair{old, now, share})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(b.likeness, a.likeness) })
	return pairs, nil
}

// lineWeights gives the bytes that each distinct line of a text takes up.
func lineWeights(data []byte) map[string]int {
	weights := map[string]int{}
	if !isBinary(data) {
		for line := range strings.Lines(string(data)) {
			weights[strings.TrimSpace(line)] += len(line)
		}
	}
	return weights
}

func inCommon(a, b map[string]int) float64 {
	var shared, sizeA, sizeB int
	for line, weight := range a {
		sizeA += weight
		shared += min(weight, b[line])
	}
	for _, weight := range b {
		sizeB += weight
	}
	return float64(shared) / float64(max(sizeA, sizeB, 1))
}

// File is a change with its lines.
type File struct {
	Change
	*Lines
}

// Lines is what differs between two contents. It is shared, and must not be changed.
type Lines struct {
	Binary           bool
	OldSize, NewSize int
	// Before and After are the whole texts, each line with its break. Binary files have none.
	Before, After  []string
	Hunks          []diff.Hunk
	Added, Removed int
}

// CompareContents compares two versions of a file.
func CompareContents(before, after []byte) *Lines {
	l := &Lines{Binary: isBinary(before) || isBinary(after), OldSize: len(before), NewSize: len(after)}
	if l.Binary {
		return l
	}
	l.Before, l.After = diff.Exact(string(before)), diff.Exact(string(after))
	l.Hunks = diff.Code(l.Before, l.After)
	for _, hunk := range l.Hunks {
		l.Added += hunk.New.Len()
		l.Removed += hunk.Old.Len()
	}
	return l
}

// Diff is Changes with renames found and lines compared.
func (s *Store) Diff(ctx context.Context, from, to Checkpoint) ([]File, error) {
	b := s.newBatch()
	changes, err := b.changes(from, to)
	if err == nil {
		changes, err = b.withRenames(ctx, changes)
	}
	if err != nil {
		return nil, err
	}
	files := make([]File, len(changes))
	for i, c := range changes {
		files[i] = File{c, s.diffs.get(c)}
		if files[i].Lines != nil {
			continue
		}
		before, errBefore := s.Content(ctx, c.Old.ID)
		after, errAfter := s.Content(ctx, c.New.ID)
		if err := cmp.Or(errBefore, errAfter, ctx.Err()); err != nil {
			return nil, err
		}
		files[i].Lines = CompareContents(before, after)
		s.diffs.put(c, files[i].Lines)
	}
	return files, nil
}

// diffCache spares comparing the files of a long change anew after each step.
type diffCache struct {
	mu    sync.Mutex
	lines map[[2]ID]*Lines
	bytes int
}

func (d *diffCache) get(c Change) *Lines {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.lines[[2]ID{c.Old.ID, c.New.ID}]
}

func (d *diffCache) put(c Change, lines *Lines) {
	const limit = 32 << 20
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.lines == nil || d.bytes > limit {
		d.lines, d.bytes = map[[2]ID]*Lines{}, 0
	}
	d.lines[[2]ID{c.Old.ID, c.New.ID}] = lines
	d.bytes += lines.OldSize + lines.NewSize
}
