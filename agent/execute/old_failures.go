package execute

import (
	"context"
	"path"
	"path/filepath"

	"ultraplan/agent/conversation"
	"ultraplan/agent/job"
	"ultraplan/plan/state"
)

const oldFailuresJob = "old failures"

// oldFailures learns which failures are old, by verifying the first checkpoint while the agent works.
type oldFailures struct {
	*core
	scratch   *scratch
	wanted    bool
	sandboxed bool

	// learnt is nil until this activity has tried, and is closed once the try is over. It needs the lock of the jobs.
	learnt chan struct{}
}

// learn starts that, unless it is known or this activity has tried.
func (o *oldFailures) learn() {
	if x := o.execution(); !o.wanted || x.Before != nil || x.First.IsZero() {
		return
	}
	o.jobs.Do(func() {
		if o.learnt != nil {
			return
		}
		learnt := make(chan struct{})
		started := o.jobs.Start(oldFailuresJob, withoutPanic(o.verifyFirst), func(result job.Result) error {
			close(learnt)
			if result.Err != nil && result.Stopped == nil {
				o.log.Add(conversation.Warning, "Which failures are old is not known: "+result.Err.Error()+".")
			}
			return nil
		})
		if started {
			o.learnt = learnt
		}
	})
}

// abandonLocked comes at the end of each activity.
func (o *oldFailures) abandonLocked() {
	o.jobs.Cancel(oldFailuresJob, nil)
	o.learnt = nil
}

// await keeps two verifications from running at once, since they may want the same port or database.
func (o *oldFailures) await(ctx context.Context) {
	var learnt chan struct{}
	o.jobs.Read(func() { learnt = o.learnt })
	if learnt == nil {
		return
	}
	o.status.setDoing("Verifying the files as they were, to learn which failures are old")
	select {
	case <-learnt:
	case <-ctx.Done():
	}
}

func (o *oldFailures) verifyFirst(ctx context.Context) error {
	x := o.execution()
	now, err := o.checkpoints.Last(ctx)
	if err != nil {
		return err
	}
	first, err := o.checkpoints.At(ctx, x.First, now)
	if err != nil {
		return err
	}
	var planned []string
	for _, change := range x.Origin.Planned {
		newFile := change.New && path.Ext(change.Path) != ""
		if filepath.IsLocal(change.Path) && (newFile || first.Get(change.Path).HasContent()) {
			planned = append(planned, change.Path)
		}
	}
	v, err := o.scratch.verify(ctx, first, o.sandboxed, planned)
	if err != nil {
		return err
	}
	if v.Failed() {
		o.log.Add(conversation.Warning, "On the files as they were before the first step: "+unfinishedVerdict(v)+".")
	}
	return o.record(state.VerifiedBefore(*v))
}
