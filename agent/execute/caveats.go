package execute

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"ultraplan/agent/verify"
	source "ultraplan/plan/code"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
)

// This file finds the caveats that need no command to be run.

// proofChange gives some changes in the terms of package proof.
func (r *Run) proofChange(ctx context.Context, changes Changes) (verify.Change, error) {
	tree := func(at checkpoint.Checkpoint) verify.Tree {
		read := map[string][]byte{}
		return func(path string) []byte {
			if _, known := read[path]; !known {
				read[path], _, _ = r.checkpoints.Read(ctx, at, path) // most names that are tried are no files
			}
			return read[path]
		}
	}
	planned := r.Work().Origin.Planned
	c := verify.Change{
		Before: tree(changes.From), After: tree(changes.To), Commands: r.doc.Verification.Commands,
		Planned: func(path string) bool { return isPlanned(planned, path) },
	}
	for _, f := range changes.Files {
		var file verify.File
		var errOld, errNew error
		if f.Old.Exists() {
			file.OldPath = f.OldPath
			file.Old, errOld = r.checkpoints.Content(ctx, f.Old.ID)
		}
		if f.New.Exists() {
			file.Path = f.Path
			file.New, errNew = r.checkpoints.Content(ctx, f.New.ID)
		}
		if err := cmp.Or(errOld, errNew); err != nil {
			return c, err
		}
		c.Files = append(c.Files, file)
	}
	return c, nil
}

// caveats are those of a verification that began on one tree and has just ended, the gravest first.
func (r *Run) caveats(ctx context.Context, began checkpoint.Checkpoint, v *state.Verification) []state.Caveat {
	work := r.Work()
	found, err := r.fileCaveats(ctx, work, began, v.Tree)
	if err != nil {
		found = append(found, state.Caveat{
			Kind: state.TreeWasMoved, Message: "the change could not be searched for weakened tests: " + err.Error(),
		})
	}
	for _, step := range r.idle().Steps {
		if step.State == Skipped {
			found = append(found, state.Caveat{Kind: state.StepNotRun, Message: fmt.Sprintf("step %d was skipped", step.Number)})
		} else if step.ByHand && r.job.Agent != nil && !work.isByHand() {
			message := fmt.Sprintf("step %d is ticked, but the agent did not finish it under this plan", step.Number)
			found = append(found, state.Caveat{Kind: state.StepNotRun, Message: message})
		}
	}
	for _, reason := range slices.Compact(slices.Clone(work.Moves)) {
		found = append(found, state.Caveat{Kind: state.TreeWasMoved, Message: "the run went on after this: " + reason})
	}
	slices.SortStableFunc(found, func(a, b state.Caveat) int { return cmp.Compare(a.Kind.Rank(), b.Kind.Rank()) })
	return found
}

func (r *Run) fileCaveats(ctx context.Context, work Work, began, ended checkpoint.Checkpoint) ([]state.Caveat, error) {
	changes, err := work.Changes(ctx, Scope{})
	if err != nil {
		return nil, err
	}
	change, err := r.proofChange(ctx, changes)
	if err != nil {
		return nil, err
	}
	found := change.Caveats()
	found = append(found, work.stillAccepted(found)...)
	for _, f := range changes.Files {
		// A plan that lists no files has left the choice open.
		if !f.Planned && len(work.Origin.Planned) > 0 && !work.isAskedTest(f) {
			message := "the plan asks for no change to this file, and " + f.By + " changed it"
			found = append(found, state.Caveat{Kind: state.UnplannedChange, Path: f.Path, Message: message})
		}
	}
	byAnyone, err := work.Store.Changes(work.First, ended)
	if err != nil {
		return found, err
	}
	for _, path := range work.untouched(slices.Concat(changes.Files, work.tie(filesOf(byAnyone)))) {
		if unseen, _ := work.Store.LeftOut(ended, path); !unseen && !work.First.IsZero() {
			message := "the plan asks for a change to this file, and there is none"
			found = append(found, state.Caveat{Kind: state.PlannedUntouched, Path: path, Message: message})
		}
	}
	meanwhile, err := work.Store.Changes(began, ended)
	for _, f := range meanwhile {
		if isPlanned(work.Origin.Planned, f.Path) {
			message := "this file changed while the verification ran"
			found = append(found, state.Caveat{Kind: state.TreeWasMoved, Path: f.Path, Message: message})
		}
	}
	return found, err
}

// isAskedTest reports whether a file is a test that only the user's follow-ups changed.
func (w Work) isAskedTest(f ChangedFile) bool {
	return source.IsTest(f.Path) && !slices.ContainsFunc(f.Steps, func(step int) bool { return w.Extra(step).Kind != state.FollowUp })
}

// stillAccepted are the weakenings that the user let a fix make, and that the whole change does not
// show: those of tests that the work itself had added.
func (w Work) stillAccepted(shown []state.Caveat) (hidden []state.Caveat) {
	for _, caveat := range w.Accepted {
		stands := slices.ContainsFunc(w.Pieces, func(p state.Piece) bool {
			return w.Extra(p.Step).Kind == state.Fix && slices.Contains(p.Files, caveat.Path)
		})
		same := func(other state.Caveat) bool { return other.Kind == caveat.Kind && other.Path == caveat.Path }
		if stands && !slices.ContainsFunc(shown, same) {
			caveat.Line, caveat.Deleted = 0, false
			hidden = append(hidden, caveat)
		}
	}
	return hidden
}
