package work

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ultraplan/plan"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/text"
)

// Basis is the files on which a verification rests. It tells which of them have changed.
type Basis struct{ work *Work }

// Basis gives that of the work's verification.
func (w *Work) Basis() Basis { return Basis{w} }

// Differing lists the files by which two trees differ in a way that a verification can rest on:
// those that git does not ignore, and those that the run has changed.
func (b Basis) Differing(ctx context.Context, from, to checkpoint.Tree) ([]string, error) {
	return b.bearing(ctx, checkpoint.Paths(checkpoint.Between(from, to)), to)
}

// Disturbed lists the files that a verification can rest on, and that were not the same all the time between two looks.
func (b Basis) Disturbed(ctx context.Context, before, after checkpoint.Tree) ([]string, error) {
	paths := append(checkpoint.Paths(checkpoint.Between(before, after)), b.work.Store.Rewritten(before)...)
	slices.Sort(paths)
	return b.bearing(ctx, slices.Compact(paths), after)
}

// bearing keeps those of some files that a verification can rest on.
func (b Basis) bearing(ctx context.Context, paths []string, to checkpoint.Tree) ([]string, error) {
	ignored, err := b.work.Store.Ignored(ctx, to, paths)
	own := Net(b.work.Pieces)
	return slices.DeleteFunc(paths, func(path string) bool {
		_, isOwn := own[path]
		return ignored[path] && (!isOwn || !plan.IsSource(path))
	}), err
}

// Stale says what has changed in a tree since the verification passed, or gives "".
func (b Basis) Stale(ctx context.Context, now checkpoint.Tree) string {
	if !b.work.Verification.Passed() {
		return ""
	}
	switch paths, err := b.sinceVerified(ctx, now); {
	case err != nil:
		return errUnknownTree.Error()
	case len(paths) == 0 && b.work.Verification.Around != "" && b.work.Verification.Around != b.work.Repo.Around(ctx):
		return "files outside the plan's folder have changed since"
	case len(paths) == 0:
		return ""
	case len(paths) == 1:
		return paths[0] + " has changed since"
	default:
		return fmt.Sprintf("%s and %s have changed since", paths[0], text.Count(len(paths)-1, "other file"))
	}
}

// StaleNow is Stale for the tree as it is now. It costs less than git status does.
func (b Basis) StaleNow(ctx context.Context) string {
	if !b.work.Verification.Passed() {
		return ""
	}
	now, err := b.work.Look(ctx)
	if err != nil {
		return errUnknownTree.Error()
	}
	return b.Stale(ctx, now)
}

var errUnknownTree = errors.New("the files cannot be compared with those that were verified")

func (b Basis) verifiedTree(ctx context.Context, now checkpoint.Tree) (checkpoint.Tree, error) {
	if b.work.Verification.Tree.IsZero() {
		return now, errUnknownTree
	}
	return b.work.Store.At(ctx, b.work.Verification.Tree, now)
}

func (b Basis) sinceVerified(ctx context.Context, now checkpoint.Tree) ([]string, error) {
	verified, err := b.verifiedTree(ctx, now)
	if err != nil {
		return nil, err
	}
	return b.Differing(ctx, verified, now)
}

// noteByProducts journals the ignored files that a verification created, so that no later one passes by them.
// It tells which files of all its changes git ignores.
func (b Basis) noteByProducts(ctx context.Context, changes []checkpoint.Change, now checkpoint.Tree) (map[string]bool, error) {
	ignored, err := b.work.Store.Ignored(ctx, now, checkpoint.Paths(changes))
	var created []string
	for _, c := range checkpoint.OfFiles(changes) {
		if ignored[c.Path] && !c.Old.Exists() && !checkpoint.IsLitter(c.Path) {
			created = append(created, c.Path)
		}
	}
	if err != nil || len(created) == 0 {
		return ignored, err
	}
	return ignored, b.work.record(state.VerificationWrote{Files: created})
}

// AfterVerifying keeps and journals what changed while the working tree was verified for a commit or a merge.
// It lists the files that were not the same throughout.
func (b Basis) AfterVerifying(ctx context.Context, before checkpoint.Tree) (differing []string, err error) {
	b.work.Store.ScanAllNext()
	after, err := b.work.Look(ctx)
	if err != nil {
		return nil, err
	}
	changes := checkpoint.Between(before, after)
	if err := b.work.KeepReplaced(ctx, 0, changes); err != nil {
		return nil, err
	}
	if _, err := b.noteByProducts(ctx, changes, after); err != nil {
		return nil, err
	}
	return b.Disturbed(ctx, before, after)
}
