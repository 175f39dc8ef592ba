package work

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"ultraplan/plan/diff"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
)

// This file works out what a tree would be without some of the work. It touches no file.

// span is changes that are taken back together. Gentle ones go only where nothing else would go with them.
type span struct {
	changes map[string]checkpoint.Change
	gentle  bool
}

// spansOf joins the pieces between which nobody else changed their files.
func spansOf(pieces []state.Piece) (spans []span) {
	last := span{changes: map[string]checkpoint.Change{}}
	closeLast := func() {
		spans = append(spans, last)
		last = span{changes: map[string]checkpoint.Change{}}
	}
	for _, piece := range pieces {
		if len(piece.Absent) > 0 {
			closeLast()
			last.gentle = true
			last.add(piece.Absent)
			closeLast()
		}
		if !last.leadsTo(piece.Own) {
			closeLast()
		}
		last.add(piece.Own)
	}
	return append(spans, last)
}

func (s span) leadsTo(changes []checkpoint.Change) bool {
	return !slices.ContainsFunc(changes, func(c checkpoint.Change) bool {
		earlier, known := s.changes[c.Path]
		return known && earlier.New != c.Old
	})
}

func (s span) add(changes []checkpoint.Change) {
	for _, c := range changes {
		if earlier, known := s.changes[c.Path]; known {
			c.Old = earlier.Old
		}
		s.changes[c.Path] = c
	}
}

func (s span) sorted() []checkpoint.Change {
	changes := slices.SortedFunc(maps.Values(s.changes), func(a, b checkpoint.Change) int { return strings.Compare(a.Path, b.Path) })
	return slices.DeleteFunc(changes, func(c checkpoint.Change) bool { return c.Old == c.New })
}

// rewinder takes spans out of a tree, the latest first.
type rewinder struct {
	work *Work
	checkpoint.Tree
	// wholly has a later edit go whole if any of it lies in the work's lines. Otherwise just those lines go.
	wholly bool
	// collided are the files in which the work's lines had been changed again. gone are those that have been
	// deleted since, and blocked those in whose way something else stands.
	collided map[string]bool
	// formerly has, by its present name, the work's name for each file that has been renamed since.
	formerly map[string]string
	// thinned are the files in which some of the work's lines had been put back as they were.
	thinned       []string
	gone, blocked []string

	// Of the span at hand:
	gentle           bool
	removals, places []checkpoint.Change
	merges           []merge
}

// merge is a change to take back from a file that has changed since, and now lies at a path.
type merge struct {
	checkpoint.Move
	at  string
	now checkpoint.Version
}

// rewind gives the tree without the run's own changes in some pieces. Every other change stays, in the same file and across a rename too.
func (w *Work) rewind(ctx context.Context, now checkpoint.Tree, pieces []state.Piece, wholly bool) (*rewinder, error) {
	r := &rewinder{work: w, Tree: now, wholly: wholly, collided: map[string]bool{}, formerly: map[string]string{}}
	for _, s := range slices.Backward(spansOf(pieces)) {
		if err := r.takeBack(ctx, s); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// Without gives a tree as it would be without some pieces, and without any hand edit of their lines.
func (w *Work) Without(ctx context.Context, now checkpoint.Tree, pieces []state.Piece) (checkpoint.Tree, error) {
	r, err := w.rewind(ctx, now, pieces, true)
	if err != nil {
		return now, err
	}
	return r.Tree, nil
}

func (r *rewinder) takeBack(ctx context.Context, s span) error {
	changes := s.sorted()
	if len(changes) == 0 {
		return nil
	}
	r.gentle = s.gentle
	r.removals, r.places, r.merges = nil, nil, nil
	moves, err := r.movesOf(ctx, changes)
	if err != nil {
		return err
	}
	renamed, err := r.renamedSince(ctx, moves)
	if err != nil {
		return err
	}
	for _, move := range moves {
		at := cmp.Or(renamed[move.Path], move.Path)
		if at != move.Path {
			r.formerly[at] = move.Path
		}
		r.reverse(move, at)
	}
	if err := r.mergeAll(ctx); err != nil {
		return err
	}
	r.Tree = r.With(r.removals)
	r.Tree = r.With(slices.DeleteFunc(r.places, func(c checkpoint.Change) bool { return !r.mayPlace(c) }))
	return nil
}

// movesOf looks for renames only if a file has changed since, since only then do they matter.
func (r *rewinder) movesOf(ctx context.Context, changes []checkpoint.Change) ([]checkpoint.Move, error) {
	if slices.ContainsFunc(changes, func(c checkpoint.Change) bool { return c.New.HasContent() && r.Get(c.Path) != c.New }) {
		return r.work.Store.Moves(ctx, changes)
	}
	moves := make([]checkpoint.Move, len(changes))
	for i, c := range changes {
		moves[i] = checkpoint.Move{Change: c, OldPath: c.Path}
	}
	return moves, nil
}

// renamedSince gives the present names of the work's files that have been renamed since.
func (r *rewinder) renamedSince(ctx context.Context, moves []checkpoint.Move) (map[string]string, error) {
	var candidates []checkpoint.Change
	ours := map[string]bool{}
	for _, move := range moves {
		ours[move.Path], ours[move.OldPath] = true, true
		if move.New.HasContent() && !r.Get(move.Path).Exists() {
			candidates = append(candidates, checkpoint.Change{Path: move.Path, Old: move.New})
		}
	}
	if len(candidates) == 0 || r.gentle {
		return nil, nil
	}
	first, err := r.work.Store.At(ctx, r.work.First, r.Tree)
	if err != nil {
		return nil, err
	}
	for _, c := range checkpoint.OfFiles(checkpoint.Between(first, r.Tree)) {
		if !c.Old.Exists() && !ours[c.Path] {
			candidates = append(candidates, c)
		}
	}
	since, err := r.work.Store.Moves(ctx, candidates)
	renamed := map[string]string{}
	for _, move := range since {
		renamed[move.OldPath] = move.Path
	}
	return renamed, err
}

// reverse takes back the change of a file that now lies at a path.
func (r *rewinder) reverse(move checkpoint.Move, at string) {
	m := merge{Move: move, at: at, now: r.Get(at)}
	switch {
	case !move.New.Exists():
		r.places = append(r.places, move.Reversed())
	case !m.now.Exists():
		r.gone = append(r.gone, at)
	case m.now.ID == move.New.ID, m.now.ID == move.Old.ID:
		r.put(m, move.Old)
	default:
		r.merges = append(r.merges, m)
	}
}

// put replaces a file with an earlier version, under its earlier name. Permissions that were changed since stay so.
func (r *rewinder) put(m merge, version checkpoint.Version) {
	if version.Exists() && !version.IsLink() && !m.now.IsLink() && !m.New.IsLink() {
		flipped := m.New.Mode ^ m.now.Mode
		version.Mode = version.Mode&^flipped | m.now.Mode&flipped
	}
	if m.at != m.Path || m.OldPath == m.Path {
		r.removals = append(r.removals, checkpoint.Change{Path: m.at, New: version})
		return
	}
	r.removals = append(r.removals, checkpoint.Change{Path: m.at})
	r.places = append(r.places, checkpoint.Change{Path: m.OldPath, New: version})
}

func (r *rewinder) mergeAll(ctx context.Context) error {
	var versions []checkpoint.Version
	for _, m := range r.merges {
		versions = append(versions, m.Old, m.New, m.now)
	}
	contents, err := r.work.Store.Contents(ctx, versions...)
	if err != nil {
		return err
	}
	var results [][]byte
	for _, m := range r.merges {
		version := m.Old
		merged, clean := mergeTexts(contents[m.New.ID], contents[m.Old.ID], contents[m.now.ID])
		if !m.Old.Exists() || m.Old.IsLink() || m.New.IsLink() || m.now.IsLink() {
			merged, clean = nil, false
		}
		if clean && r.wholly && !r.gentle {
			clean = !hasMovedLines(contents[m.Old.ID].Data, contents[m.New.ID].Data, contents[m.now.ID].Data, merged)
		}
		if !clean && (r.gentle || r.isStashed(ctx, m, contents)) {
			continue
		}
		if clean && !r.gentle && isThinned(m, contents, merged) && !r.isStashed(ctx, m, contents) {
			r.thinned = append(r.thinned, m.at)
		}
		if merged != nil && (clean || !r.wholly) {
			version.ID = checkpoint.Identify(merged)
			results = append(results, merged)
		}
		r.collided[m.at] = r.collided[m.at] || !clean
		r.put(m, version)
	}
	return r.work.Store.Put(ctx, results...)
}

// isThinned reports whether a file has less than its rewound text with the whole change.
func isThinned(m merge, contents map[checkpoint.ID]checkpoint.Content, rewound []byte) bool {
	again, clean := mergeTexts(contents[m.Old.ID], contents[m.New.ID], checkpoint.Content{Data: rewound})
	return clean && checkpoint.Identify(again) != m.now.ID
}

// isStashed reports whether a change lies in a stash, and the file has none of its lines. What stands in their place is then another's.
func (r *rewinder) isStashed(ctx context.Context, m merge, contents map[checkpoint.ID]checkpoint.Content) bool {
	was, is := countLines(contents[m.Old.ID].Data), countLines(contents[m.now.ID].Data)
	for line := range countLines(contents[m.New.ID].Data) {
		if was[line] == 0 && is[line] > 0 && word().MatchString(line) {
			return false
		}
	}
	git := r.work.Repo.Inert()
	stashes, _ := git.Run(ctx, "", "rev-list", "--walk-reflogs", "refs/stash", "--") // mostly there is none
	if stashes == "" {
		return false
	}
	objects, _ := git.Run(ctx, stashes+"^HEAD\n", "rev-list", "--objects", "--stdin")
	return strings.Contains(objects, m.New.ID.String())
}

// mergeTexts makes to base both the change to ours and the change to theirs. Where they collide, ours
// wins. Unlike git's merge, it parts changes of neighbouring lines. It gives nil unless all are text.
func mergeTexts(base, ours, theirs checkpoint.Content) (merged []byte, clean bool) {
	if !base.IsText() || !ours.IsText() || !theirs.IsText() {
		return nil, false
	}
	text, clean := diff.Merge(string(base.Data), string(ours.Data), string(theirs.Data))
	return append([]byte{}, text...), clean
}

// hasMovedLines reports whether a line that the work added outlives its rewinding because it was moved, not copied.
func hasMovedLines(before, after, now, rewound []byte) bool {
	was, made, is := countLines(before), countLines(after), countLines(now)
	for line := range countLines(rewound) {
		if line != "" && was[line] == 0 && made[line] >= is[line] {
			return true
		}
	}
	return false
}

func countLines(data []byte) map[string]int {
	counts := map[string]int{}
	for line := range strings.Lines(string(data)) {
		counts[strings.TrimSpace(line)]++
	}
	return counts
}

// mayPlace says whether something that the work deleted comes back. A file that has taken its name collides.
func (r *rewinder) mayPlace(c checkpoint.Change) bool {
	there := r.Get(c.Path)
	switch {
	case c.IsFolder():
		return !there.Exists() && !r.Blocks(c.Path)
	case r.Blocks(c.Path):
		r.blocked = append(r.blocked, c.Path)
		return false
	case !there.Exists():
		return true
	case there.ID == c.New.ID, r.gentle:
		return false
	}
	r.collided[c.Path] = true
	return true
}
