package execute

import (
	"context"
	"slices"

	"ultraplan/agent/conversation"
	"ultraplan/plan/state"
)

// This file keeps a round of fixing from getting its pass by weakening the verification.
// The files are judged and not the calls, so it is all one which tool or command changed them.

// vetFix comes before each verification, so that a pause or a kill lets nothing through. What the
// last fix weakened stays only with the user's yes. Otherwise its changes to those files are taken back.
func (r *Run) vetFix(ctx context.Context) error {
	work := r.Work()
	if !work.Unvetted {
		return nil
	}
	step := work.Latest(state.Fix)
	changes, err := work.Changes(ctx, Scope{Step: step})
	if err != nil {
		return err
	}
	change, err := r.proofChange(ctx, changes)
	if err != nil {
		return err
	}
	found := change.Caveats()
	if len(found) == 0 {
		return r.try(func() error { return r.record(state.FixVetted{}) })
	}
	reason := "a fix may not weaken the verification, and nobody is there to ask"
	if !r.job.Headless {
		reply, err := r.ask(ctx, func() *Request { return &Request{Weakenings: found, Change: diffOf(changes, found)} })
		if err != nil {
			return err
		}
		if reply.Allow {
			return r.try(func() error { return r.record(state.FixVetted{Accepted: found}) })
		}
		reason = userSaidNo(reply)
	}
	if err := r.takeBack(ctx, step, pathsOf(changes, found)); err != nil {
		return err
	}
	return r.try(func() error {
		events := []state.Event{state.FixVetted{}}
		for _, caveat := range found {
			r.log.Add(conversation.Warning, "Refused and taken back: "+caveat.String())
			events = append(events, state.Refused{Step: step, Call: caveat.String(), Reason: reason, TakenBack: true})
		}
		return r.record(events...)
	})
}

func concerned(changes Changes, caveats []state.Caveat) []ChangedFile {
	return slices.DeleteFunc(slices.Clone(changes.Files), func(f ChangedFile) bool {
		return !slices.ContainsFunc(caveats, func(c state.Caveat) bool { return slices.Contains(f.Paths(), c.Path) })
	})
}

func pathsOf(changes Changes, caveats []state.Caveat) (paths []string) {
	for _, f := range concerned(changes, caveats) {
		paths = append(paths, f.Paths()...)
	}
	return paths
}

func diffOf(changes Changes, caveats []state.Caveat) (lines string) {
	for _, f := range concerned(changes, caveats) {
		lines += f.Path + "\n" + f.Unified()
	}
	return lines
}

// takeBack undoes what a step did to some files, as a further piece of that step.
func (r *Run) takeBack(ctx context.Context, step int, paths []string) error {
	r.recording.Lock()
	defer r.recording.Unlock()
	base, now, err := r.Work().without(ctx, r.Work().PiecesOf(step))
	if err != nil {
		return err
	}
	if base, err = r.checkpoints.Only(now, base, paths); err != nil {
		return err
	}
	if err := r.try(func() error { return r.record(state.ChangeBegan{Step: step, Tree: now}) }); err != nil {
		return err
	}
	if _, err := r.checkpoints.Restore(context.WithoutCancel(ctx), now, base); err != nil {
		return err
	}
	return r.closePiece()
}

// TakenBack are the weakenings by earlier fixes that were refused.
func (s Snapshot) TakenBack() []state.Refusal {
	return slices.DeleteFunc(slices.Clone(s.Refusals), func(refusal state.Refusal) bool { return !refusal.TakenBack })
}
