package execute

import (
	"context"
	"slices"

	"ultraplan/agent/conversation"
	"ultraplan/plan/state"
	"ultraplan/plan/work"
)

// This file keeps a round of fixing from getting its pass by weakening the verification.
// The files are judged and not the calls, so it is all one which tool or command changed them.

// vetFix comes before each verification, so that a pause or a kill lets nothing through. What the
// last fix weakened stays only with the user's yes. Otherwise its changes to those files are taken back.
func (r *Run) vetFix(ctx context.Context) error {
	w := r.Work()
	if !w.Unvetted {
		return nil
	}
	step := w.Latest(state.Fix)
	changes, err := w.Changes(ctx, work.Scope{Step: step})
	if err != nil {
		return err
	}
	change, err := proofChange(ctx, w, changes)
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
	if err := takeBack(ctx, r.Work(), step, pathsOf(changes, found)); err != nil {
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

func concerned(changes work.Changes, caveats []state.Caveat) []work.File {
	return slices.DeleteFunc(slices.Clone(changes.Files), func(f work.File) bool {
		return !slices.ContainsFunc(caveats, func(c state.Caveat) bool { return slices.Contains(f.Paths(), c.Path) })
	})
}

func pathsOf(changes work.Changes, caveats []state.Caveat) (paths []string) {
	for _, f := range concerned(changes, caveats) {
		paths = append(paths, f.Paths()...)
	}
	return paths
}

func diffOf(changes work.Changes, caveats []state.Caveat) (lines string) {
	for _, f := range concerned(changes, caveats) {
		lines += f.Path + "\n" + f.Unified()
	}
	return lines
}

// takeBack undoes what a step did to some files, as a further piece of that step.
func takeBack(ctx context.Context, w *work.Work, step int, paths []string) error {
	u, err := w.PlanUndo(ctx, work.Target{Step: step, Paths: paths})
	if err != nil {
		return err
	}
	u.Changes.Step = step
	return w.Undo(ctx, u)
}

// TakenBack are the weakenings by earlier fixes that were refused.
func (s Snapshot) TakenBack() []state.Refusal {
	return slices.DeleteFunc(slices.Clone(s.Refusals), func(refusal state.Refusal) bool { return !refusal.TakenBack })
}
