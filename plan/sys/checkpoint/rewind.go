package checkpoint

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"ultraplan/plan/diff"
)

// Span is a stretch of work: what changed from one checkpoint to another. What
// changes between two spans is someone else's.
type Span struct {
	From Checkpoint `json:"from"`
	To   Checkpoint `json:"to"`
	// Except are paths whose changes do not count, having been taken back already.
	Except []string `json:"except,omitempty"`
}

// Rewound is a tree with some work taken out of it.
type Rewound struct {
	Checkpoint
	// Collisions are the files in which lines of that work had been changed again.
	// Those later changes are taken out with it.
	Collisions []string
	// Gone are files of that work that have been deleted since, and stay so.
	Gone []string
}

// Rewind gives the tree that now would be without the work of some spans, which
// are in the order in which they happened. Every other change stays, in the same
// file and across a rename too. No file is touched: Restore does that.
//
// So the diff from the result to now is exactly that work, at its present lines.
func (s *Store) Rewind(ctx context.Context, now Checkpoint, spans []Span) (Rewound, error) {
	r := rewinder{batch: s.newBatch(), at: now, collisions: map[string]bool{}}
	defer r.discard()
	for _, span := range slices.Backward(spans) {
		if err := r.takeBack(ctx, span); err != nil {
			return Rewound{}, err
		}
	}
	r.at.Branch, r.at.Commit = now.Branch, now.Commit
	return Rewound{r.at, slices.Sorted(maps.Keys(r.collisions)), r.gone}, r.finish()
}

// Only gives a tree that is now, but for some paths, which are as in another.
func (s *Store) Only(now, other Checkpoint, paths []string) (Checkpoint, error) {
	b := s.newBatch()
	defer b.discard()
	edits := map[string]Version{}
	for _, path := range paths {
		version, err := b.lookup(other.Tree, path)
		if err != nil {
			return now, err
		}
		edits[path] = version
	}
	tree, err := b.edit(now.Tree, edits)
	if err != nil {
		return now, err
	}
	now.Tree = tree
	return now, b.finish()
}

type rewinder struct {
	*batch
	at         Checkpoint
	collisions map[string]bool
	gone       []string

	// Of the span at hand:
	edits   map[string]Version
	renamed map[string]string // where its files have gone since
}

func (r *rewinder) takeBack(ctx context.Context, span Span) error {
	if r.at.Tree == span.To.Tree && r.at.Omitted == span.To.Omitted && len(span.Except) == 0 {
		r.at = span.From
		return nil
	}
	changes, err := r.changes(span.From, span.To)
	if err != nil {
		return err
	}
	changes = slices.DeleteFunc(changes, func(c Change) bool { return slices.Contains(span.Except, c.Path) })
	if changes, err = r.withRenames(ctx, changes); err != nil {
		return err
	}
	omitted, err := r.omissions(r.at)
	if err != nil {
		return err
	}
	r.edits, r.renamed = map[string]Version{}, nil
	restored := map[string]Version{}
	for _, c := range changes {
		if omitted.covers(c.Path) {
			continue
		}
		path, version, err := r.reverse(ctx, span, c)
		if err != nil {
			return err
		}
		if version.Exists() {
			restored[path] = version
		}
	}
	r.at.Tree, err = r.edit(r.at.Tree, r.edits)
	if err != nil {
		return err
	}
	return r.place(restored)
}

// reverse removes a change's file, and gives what should take its place.
func (r *rewinder) reverse(ctx context.Context, span Span, c Change) (string, Version, error) {
	if c.Action() == Delete {
		return c.Path, c.Old, nil
	}
	path, now, err := r.follow(ctx, span, c.Path)
	if err != nil {
		return "", now, err
	}
	r.edits[path] = Version{}
	if !now.Exists() {
		r.gone = append(r.gone, path)
		return "", now, nil
	}
	version, clean, err := r.merge(ctx, c.New, c.Old, now)
	if !clean {
		r.collisions[path] = true
	}
	if path == c.Path {
		path = c.OldPath
	}
	return path, version, err
}

// follow finds a file of a span as it is now, under whatever name.
func (r *rewinder) follow(ctx context.Context, span Span, path string) (string, Version, error) {
	now, err := r.lookup(r.at.Tree, path)
	if err != nil || now.Exists() {
		return path, now, err
	}
	if r.renamed == nil {
		since, err := r.changes(span.To, r.at)
		if err == nil {
			since, err = r.withRenames(ctx, since)
		}
		if err != nil {
			return path, now, err
		}
		r.renamed = map[string]string{}
		for _, c := range since {
			r.renamed[c.OldPath] = c.Path
		}
	}
	path = cmp.Or(r.renamed[path], path)
	now, err = r.lookup(r.at.Tree, path)
	return path, now, err
}

// merge makes to base both the change to ours and the change to theirs. Where they
// collide, ours wins. Only ours may be missing.
func (b *batch) merge(ctx context.Context, base, ours, theirs Version) (merged Version, clean bool, err error) {
	if theirs == base || theirs == ours {
		return ours, true, nil
	}
	if !ours.Exists() || base.IsLink() || ours.IsLink() || theirs.IsLink() {
		return ours, false, nil
	}
	flipped := base.Mode ^ theirs.Mode
	merged.Mode = ours.Mode&^flipped | theirs.Mode&flipped
	merged.ID, clean, err = mergeContents(base.ID, ours.ID, theirs.ID,
		func(id ID) ([]byte, error) { return b.content(ctx, id) }, b.putContent)
	return merged, clean, err
}

// mergeContents is diff.Merge for contents that are read and written by their ids.
func mergeContents[Name comparable](base, ours, theirs Name, read func(Name) ([]byte, error), write func([]byte) (Name, error)) (Name, bool, error) {
	switch {
	case ours == base:
		return theirs, true, nil
	case theirs == base, theirs == ours:
		return ours, true, nil
	}
	var texts []string
	for _, id := range []Name{base, ours, theirs} {
		data, err := read(id)
		if err != nil || isBinary(data) {
			return ours, false, err
		}
		texts = append(texts, string(data))
	}
	merged, clean := diff.Merge(texts[0], texts[1], texts[2])
	id, err := write([]byte(merged))
	return id, clean, err
}

// place puts files into the tree. Whatever has taken the place of one collides, and goes.
func (r *rewinder) place(files map[string]Version) (err error) {
	edits := map[string]Version{}
	displace := func(c Change) {
		if c.Old.Exists() && c.Old != files[c.Path] {
			edits[c.Path], r.collisions[c.Path] = Version{}, true
		}
	}
	for path := range files {
		folder, err := r.lookup(r.at.Tree, path+"/")
		if err == nil {
			err = r.differences(folder.ID, ID{}, path+"/", displace)
		}
		for end := len(path); end > 0 && err == nil; end = strings.LastIndexByte(path[:end], '/') {
			var there Version
			there, err = r.lookup(r.at.Tree, path[:end])
			displace(Change{Path: path[:end], Old: there})
		}
		if err != nil {
			return err
		}
	}
	maps.Copy(edits, files)
	r.at.Tree, err = r.edit(r.at.Tree, edits)
	return err
}

// putContent adds a content that can be read back before the batch is finished.
func (b *batch) putContent(data []byte) (ID, error) {
	id := identify(data)
	b.contents[id] = data
	return id, b.put(id, data)
}

func (b *batch) content(ctx context.Context, id ID) ([]byte, error) {
	if data, found := b.contents[id]; found {
		return data, nil
	}
	return b.Content(ctx, id)
}
