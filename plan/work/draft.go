package work

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/secret"
)

// draft works out which changes a proposal takes, and stages them on a tree.
type draft struct {
	p    *Proposal
	work *Work
	tree *gitTree // HEAD's, with the commits so far
	now  checkpoint.Tree
}

// toCommit gives the pieces that a tree lacks. The user may have committed some themselves, or taken a commit back.
func (d draft) toCommit(ctx context.Context) []state.Piece {
	pieces := d.work.Pieces
	switch n := len(d.work.Commits); {
	case n == 0:
	case d.work.Repo.History().Descends(ctx, d.tree.commit, d.work.Commits[n-1].ID):
		pieces = d.work.Uncommitted
	default:
		pieces = d.afterRewriting(ctx)
	}
	pieces = slices.Clone(pieces)
	committed := map[string]bool{}
	for i := len(pieces) - 1; i >= 0; i-- {
		_, pieces[i].Own = state.Split(pieces[i].Own, func(c checkpoint.Change) bool {
			if c.New.HasContent() && isExactly(d.tree.entry(c.Path), c.New) {
				committed[c.Path] = true
			}
			return committed[c.Path]
		})
	}
	return pieces
}

// afterRewriting gives the pieces for a history that lacks the run's commits. Where a file there is as those
// left it, as after an amend or a rebase, only the later work on it counts.
func (d draft) afterRewriting(ctx context.Context) (pieces []state.Piece) {
	committed, err := d.work.Without(ctx, d.now, d.work.Uncommitted)
	reworked := d.reworked(ctx)
	isHeld := func(c checkpoint.Change) bool {
		return err == nil && (reworked[c.Path] || isExactly(d.tree.entry(c.Path), committed.Get(c.Path)))
	}
	for _, piece := range d.work.Pieces {
		_, piece.Own = state.Split(piece.Own, isHeld)
		_, piece.Unsure = state.Split(piece.Unsure, isHeld)
		pieces = append(pieces, piece)
	}
	for _, piece := range d.work.Uncommitted {
		piece.Own, _ = state.Split(piece.Own, isHeld)
		piece.Unsure, _ = state.Split(piece.Unsure, isHeld)
		pieces = append(pieces, piece)
	}
	return pieces
}

// reworked lists the files in which the run's lines were changed by a rewriting of its commits, as in a rebase with a conflict.
func (d draft) reworked(ctx context.Context) map[string]bool {
	rewound, err := d.work.rewind(ctx, d.now, d.work.Pieces, true)
	if err != nil || IsTakenBack(ctx, d.work.Repo, d.work.Execution) {
		return nil
	}
	rewritten, files := pulled(ctx, d.work.Repo, d.work.First.Head, d.now), map[string]bool{}
	for file, collides := range rewound.collided {
		_, isCommitted := rewritten[file]
		files[file] = collides && isCommitted
	}
	return files
}

// pick decides which files go in whole, and which stay out.
func (d draft) pick(ctx context.Context) error {
	var changed []string
	own := Net(d.p.pieces)
	for file, c := range Net(claiming(d.p.pieces, d.work.UnsureFiles())) {
		if c.Old != c.New && !isExactly(d.tree.entry(file), d.now.Get(file)) {
			changed = append(changed, file)
		}
	}
	picks, err := d.picks(changed)
	if err != nil {
		return err
	}
	ignored, err := d.work.Store.Ignored(ctx, d.now, changed)
	d.p.omitted = map[string]bool{}
	for _, file := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(changed, maps.Keys(picks))))) {
		_, isOwn := own[file]
		var reason Reason
		switch {
		case d.isNested(file):
			reason = IsNested
		case picks[file] == state.In:
			d.p.Taken = append(d.p.Taken, file)
		case picks[file] == state.Out:
			reason = IsUnticked
		case ignored[file]:
			reason = IsIgnored
		case !isOwn:
			reason = IsUnsure
		}
		if reason == "" {
			continue
		}
		d.p.omitted[file] = true
		// Ignored data that a test run touched is nobody's idea of a change.
		if unremarkable := ignored[file] && (checkpoint.IsLitter(file) || (!isOwn && !plan.IsSource(file))); !unremarkable {
			d.p.LeftOut[reason] = append(d.p.LeftOut[reason], file)
		}
	}
	return err
}

// picks gives the user's picks by file, those of a request over those on record.
func (d draft) picks(changed []string) (map[string]state.Pick, error) {
	picks := map[string]state.Pick{}
	for file, pick := range d.work.Picks {
		if pick == state.In || (pick == state.Out && slices.Contains(changed, file)) {
			picks[file] = pick
		}
	}
	for _, with := range d.p.With {
		files := d.filesAt(with)
		if len(files) == 0 {
			return nil, BadPath{with, "is no file of this tree; give a path such as 'ultraplan diff --stat' lists"}
		}
		for _, file := range files {
			picks[file] = state.In
		}
	}
	for _, without := range d.p.Without {
		files := slices.DeleteFunc(slices.AppendSeq(slices.Clone(changed), maps.Keys(picks)), func(file string) bool { return !covers(without, file) })
		if len(files) == 0 && len(d.filesAt(without)) == 0 {
			return nil, BadPath{without, "is no file of this tree; give a path such as 'ultraplan diff --stat' lists"}
		}
		for _, file := range files {
			picks[file] = state.Out
		}
	}
	return picks, nil
}

// filesAt lists the file at a path, or those below it but for litter and secrets, whether a tree has them or the working one.
func (d draft) filesAt(at string) (files []string) {
	if d.tree.holds(at) || d.now.Get(at).Exists() {
		return []string{at}
	}
	for file := range d.now.Files() {
		if covers(at, file) && !checkpoint.IsLitter(file) && !secret.IsFile(file) {
			files = append(files, file)
		}
	}
	for name := range d.tree.names {
		file := strings.TrimPrefix(name, d.work.Repo.Prefix())
		if covers(d.tree.name(at), name) && d.tree.at(name).Mode != gitlink && d.tree.flags[name] == "" {
			files = append(files, file)
		}
	}
	return files
}

func (d draft) isNested(file string) bool {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(d.work.Repo.Root, dir, ".git")); err == nil {
			return true
		}
	}
	return d.tree.inSubmodule(d.tree.name(file))
}

// stageAll adds to a proposal a commit for each part of its pieces. The files that go in whole go into the last.
func (d draft) stageAll(ctx context.Context, wording Wording) error {
	taken := setOf(d.p.Taken)
	var entangled []string
	start := 0
	for _, end := range d.p.ends() {
		from, errFrom := d.work.Without(ctx, d.now, d.p.pieces[start:])
		to, errTo := d.work.Without(ctx, d.now, d.p.pieces[end:])
		if err := cmp.Or(errFrom, errTo); err != nil {
			return err
		}
		changes := slices.DeleteFunc(checkpoint.Between(from, to), func(c checkpoint.Change) bool {
			return c.IsFolder() || d.p.omitted[c.Path] || taken[c.Path]
		})
		moved, err := d.movesOfUncommitted(ctx, changes)
		if err != nil {
			return err
		}
		entangled = slices.Concat(entangled, moved, d.copiesOfUncommitted(from, changes), d.noLongerTracked(changes))
		if end == len(d.p.pieces) {
			changes = append(changes, d.asTheyAre(d.p.Taken)...)
		}
		staged, tangled, err := d.tree.stage(ctx, changes, taken)
		if err != nil {
			return err
		}
		entangled = append(entangled, tangled...)
		maps.Copy(d.tree.changed, staged)
		if len(staged) > 0 {
			commit := Commit{Message: wording(d.p.pieces[start:end], d.p.Request), staged: staged, end: end}
			for _, name := range slices.Sorted(maps.Keys(staged)) {
				commit.Paths = append(commit.Paths, strings.TrimPrefix(name, d.work.Repo.Prefix()))
			}
			d.p.Commits = append(d.p.Commits, commit)
		}
		start = end
	}
	if len(entangled) > 0 && !d.p.WholeFiles {
		return &Entangled{slices.Compact(slices.Sorted(slices.Values(entangled)))}
	}
	return nil
}

// asTheyAre gives changes that make some files what they are now, whatever a tree has.
func (d draft) asTheyAre(files []string) (changes []checkpoint.Change) {
	for _, file := range files {
		c := checkpoint.Change{Path: file, New: d.now.Get(file)}
		held := d.tree.entry(file)
		if !c.New.Exists() {
			c.Old = checkpoint.Version{Mode: 0o644, Unheld: true}
		}
		if !isExactly(held, c.New) {
			changes = append(changes, c)
		}
	}
	return changes
}

// ends has, for each commit, the index of the piece after its last.
func (p *Proposal) ends() (ends []int) {
	step, begun := 0, false
	for i, piece := range p.pieces {
		if len(piece.Files()) == 0 {
			continue
		}
		if p.PerStep && begun && piece.Step != step {
			ends = append(ends, i)
		}
		step, begun = piece.Step, true
	}
	return append(ends, len(p.pieces))
}
