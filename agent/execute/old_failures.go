package execute

import (
	"context"
	"path"
	"path/filepath"

	"ultraplan/agent/conversation"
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
	w := r.Work()
	now, err := r.checkpoints.Last(ctx)
	if err != nil {
		return err
	}
	first, err := r.checkpoints.At(ctx, w.First, now)
	if err != nil {
		return err
	}
	var planned []string
	for _, change := range w.Origin.Planned {
		if filepath.IsLocal(change.Path) && (first.Get(change.Path).HasContent() || (change.New && path.Ext(change.Path) != "")) {
			planned = append(planned, change.Path)
		}
	}
	v, err := r.verifyElsewhere(ctx, first, r.job.Sandbox.VerifiesInside(), planned)
	if err != nil {
		return err
	}
	return r.try(func() error {
		if v.Failed() {
			r.log.Add(conversation.Warning, "On the files as they were before the first step: "+trialVerdict(v)+".")
		}
		return r.record(state.VerifiedBefore(*v))
	})
}
