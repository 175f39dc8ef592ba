package execute

import (
	"context"
	"errors"
	"slices"

	"ultraplan/agent/conversation"
	"ultraplan/agent/verify"
	"ultraplan/plan/state"
)

// This file learns which failures are old, by verifying the first checkpoint while the agent works.

// learnOldFailures starts that, unless it is known or under way. It ends with the activity.
func (r *Run) learnOldFailures(ctx context.Context) {
	r.with(func() {
		if !r.provesUnasked() || r.history.Before != nil || r.history.First.IsZero() || r.activity.learnt != nil {
			return
		}
		learnt := make(chan struct{})
		r.activity.learnt = learnt
		r.running.Go(func() {
			defer close(learnt)
			err := conversation.Recover(func() error { return r.verifyFirst(ctx) })
			if err != nil && ctx.Err() == nil {
				r.log.Add(conversation.Warning, "Which failures are old is not known: "+err.Error()+".")
			}
		})
	})
}

// awaitOldFailures keeps two verifications from running at once, since they may want the same port or database.
func (r *Run) awaitOldFailures(ctx context.Context) {
	var learnt chan struct{}
	r.with(func() {
		if learnt = r.activity.learnt; learnt != nil {
			r.activity.doing = "Verifying the files as they were, to learn which failures are old"
		}
	})
	if learnt != nil {
		select {
		case <-learnt:
		case <-ctx.Done():
		}
	}
}

func (r *Run) verifyFirst(ctx context.Context) error {
	work := r.Work()
	first := func(path string) []byte {
		data, _, _ := r.checkpoints.Read(ctx, work.First, path) // most names that are tried are no files
		return data
	}
	place, err := r.openElsewhere(ctx, r.job.Sandbox.VerifiesInside(), verify.Change{After: first, Commands: r.doc.Verification.Commands})
	if err != nil {
		return err
	}
	defer place.close()
	var laid []string
	for _, change := range work.Origin.Planned {
		_, version, _ := r.checkpoints.Read(ctx, work.First, change.Path)
		if unseen, _ := r.checkpoints.LeftOut(work.First, change.Path); !unseen && (version.Exists() || change.New && !r.exists(change.Path)) {
			laid = append(laid, change.Path)
		}
	}
	// A file that is not laid shows through a layer. So a run counts only if none of those changed meanwhile.
	const tries = 4
	var v *state.Verification
	for try := 0; v == nil || place.copy == nil; try++ {
		more, err := r.changedBesides(ctx, laid)
		if err != nil {
			return err
		}
		if v != nil && len(more) == 0 {
			break
		}
		if try == tries {
			return errors.New("files kept changing while the verification ran on the first checkpoint")
		}
		laid = append(laid, more...)
		files, err := r.versions(ctx, laid, work.First, work.First, nil)
		if err != nil {
			return err
		}
		if v, err = place.verify(ctx, files, r.job.Timeout); err != nil {
			return err
		}
	}
	return r.try(func() error {
		if v.Failed() {
			r.log.Add(conversation.Warning, "Before the first step, "+place.String()+": "+trialVerdict(v)+".")
		}
		return r.record(state.VerifiedBefore(*v))
	})
}

// changedBesides lists the further files that differ from the first checkpoint.
func (r *Run) changedBesides(ctx context.Context, known []string) (paths []string, err error) {
	now, err := r.checkpoints.Record(ctx)
	if err != nil {
		return nil, err
	}
	changes, err := r.checkpoints.Changes(r.Work().First, now)
	for _, change := range changes {
		if !slices.Contains(known, change.Path) {
			paths = append(paths, change.Path)
		}
	}
	return paths, err
}
