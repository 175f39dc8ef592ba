package work

import (
	"context"
	"maps"
	"slices"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
)

// attribution makes a piece of the work from what changed during some calls.
type attribution struct{ work *Work }

func (w *Work) attribution() attribution { return attribution{w} }

// attribute says whose the changes during some calls are. Those that it leaves out are the user's.
// byGit are the files that a checkout or a pull gave their new versions meanwhile.
func (a attribution) attribute(calls state.Calls, changes []checkpoint.Change, now checkpoint.Tree, byGit map[string]bool) state.Piece {
	written, named := edited(calls, changes, now), namedBy(calls.Commands, a.work.Repo.Root).among(changes)
	if calls.Verifies { // it names files in order to read them
		named = nil
	}
	products, earlier := byProducts(changes), Net(a.work.Pieces)
	piece := state.Piece{Step: calls.Step}
	var own []string
	for _, c := range changes {
		// A planned file that goes back to how the run found it is what git stash or git restore leaves.
		before, wasChanged := earlier[c.Path]
		goesBack := wasChanged && before.Old.ID == c.New.ID
		switch {
		case written[c.Path], named[c.Path]:
			own = append(own, c.Path)
		case byGit[c.Path]:
			continue
		case len(calls.Commands) == 0 && !c.IsFolder():
			continue
		case len(calls.Commands) > 0 && !goesBack && (products[c.Path] || a.work.IsPlanned(c.Path)):
			own = append(own, c.Path)
		}
		piece.Unsure = append(piece.Unsure, c)
	}
	piece = piece.Claiming(own)
	if len(calls.Commands) == 0 {
		piece.Unsure = nil
	}
	return piece
}

// ofVerification is a piece less its by-products. Its other changes to files that git ignores are unsure, and so are
// all that come before the first step.
func (a attribution) ofVerification(ctx context.Context, piece state.Piece, now checkpoint.Tree) (state.Piece, error) {
	ignored, err := a.work.Basis().noteByProducts(ctx, slices.Concat(piece.Own, piece.Unsure), now)
	doubtful, own := state.Split(piece.Own, func(c checkpoint.Change) bool { return ignored[c.Path] || piece.Step == 0 })
	piece.Own, piece.Unsure = own, slices.DeleteFunc(append(piece.Unsure, doubtful...), func(c checkpoint.Change) bool {
		return ignored[c.Path] && !c.Old.Exists()
	})
	return piece, err
}

// lookFor looks at as much of the tree as some calls can change.
func (a attribution) lookFor(ctx context.Context, calls state.Calls) (checkpoint.Tree, error) {
	followed := a.work.follow()
	a.work.Store.Follow(calls.Edits...)
	a.work.Store.Follow(slices.Collect(maps.Keys(namedBy(calls.Commands, a.work.Repo.Root).paths))...)
	if len(calls.Commands) > 0 {
		return a.work.Store.Look(ctx)
	}
	return a.work.Store.Glance(ctx, slices.Concat(calls.Edits, followed))
}

// endCalls journals a piece, after keeping the versions that were replaced.
func (a attribution) endCalls(ctx context.Context, piece state.Piece, replaced []checkpoint.Change) error {
	if err := a.work.KeepReplaced(ctx, piece.Step, replaced); err != nil {
		return err
	}
	return a.work.record(state.CallsEnded(piece))
}

// endKilled ends the calls that a kill cut short. What changed after the run's last pulse is the
// user's, but for what the calls name: that is the run's if it changed before the next pulse was due, and else unsure.
func (a attribution) endKilled(ctx context.Context) error {
	calls := *a.work.Calls
	now, err := a.lookFor(ctx, calls)
	if err != nil {
		return err
	}
	before, err := a.work.Store.At(ctx, calls.From, now)
	if err != nil { // the store is gone, and with it all knowledge of the calls
		return a.work.record(state.CallsEnded{})
	}
	all, pulse := checkpoint.Between(before, now), a.work.Store.LastPulse(a.work.Origin.ID)
	named := namedBy(calls.Commands, a.work.Repo.Root).among(all)
	maps.Copy(named, edited(calls, all, now))
	whileAlive := slices.DeleteFunc(slices.Clone(all), func(c checkpoint.Change) bool {
		if named[c.Path] {
			return a.work.Store.ChangedAt(c.Path).After(pulse.Add(2 * pulseEvery))
		}
		return !a.work.Store.ChangedAt(c.Path).Before(pulse)
	})
	piece := a.attribute(calls, whileAlive, now, givenByGit(ctx, a.work.Repo, calls.From.Head, now))
	// A file that the calls name may hold their change beneath a later one of the user's. A deletion may be a command's last act.
	for _, c := range all {
		justDeleted := len(calls.Commands) > 0 && !c.New.Exists() && a.work.Store.ChangedAt(c.Path).Before(pulse.Add(2*pulseEvery))
		if (named[c.Path] || justDeleted) && !slices.Contains(whileAlive, c) {
			piece.Unsure = append(piece.Unsure, c)
		}
	}
	// The last moments of a command cannot be told from the user's first, so every version is kept.
	return a.endCalls(ctx, piece, all)
}
