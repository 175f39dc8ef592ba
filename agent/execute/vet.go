package execute

import (
	"context"
	"slices"

	"ultraplan/agent/conversation"
	"ultraplan/plan/state"
	"ultraplan/plan/work"
)

// vetter keeps a round of fixing from getting its pass by weakening the verification.
// The files are judged and not the calls, so it is all one which tool or command changed them.
type vetter struct {
	*core
	headless bool
}

// vet comes before each verification, so that a pause or a kill lets nothing through. What the
// last fix weakened stays only with the user's yes. Otherwise its changes to those files are taken back.
func (v vetter) vet(ctx context.Context) error {
	w := v.work()
	if !w.Unvetted {
		return nil
	}
	step := w.Latest(state.Fix)
	changes, err := w.Differ().Changes(ctx, work.Scope{Step: step})
	if err != nil {
		return err
	}
	change, err := proofChange(ctx, w, changes)
	if err != nil {
		return err
	}
	found := change.Caveats()
	if len(found) == 0 {
		return v.record(state.FixVetted{})
	}
	var paths []string
	request := &Request{Weakenings: found}
	for _, f := range changes.Files {
		if slices.ContainsFunc(found, func(c state.Caveat) bool { return slices.Contains(f.Paths(), c.Path) }) {
			paths = append(paths, f.Paths()...)
			request.Change += f.Path + "\n" + f.Unified()
		}
	}
	reason := "a fix may not weaken the verification, and nobody is there to ask"
	if !v.headless {
		reply, err := v.askUser(ctx, request)
		if err != nil {
			return err
		}
		if reply.Allow {
			return v.record(state.FixVetted{Accepted: found})
		}
		reason = reply.refusalReason()
	}
	if err := takeBack(ctx, v.work(), step, paths); err != nil {
		return err
	}
	events := []state.Event{state.FixVetted{}}
	for _, caveat := range found {
		v.log.Add(conversation.Warning, "Refused and taken back: "+caveat.String())
		events = append(events, state.Refused{Step: step, Call: caveat.String(), Reason: reason, TakenBack: true})
	}
	return v.record(events...)
}

// takeBack undoes what a step did to some files, as a further piece of that step.
func takeBack(ctx context.Context, w *work.Work, step int, paths []string) error {
	u, err := w.Undoer().Plan(ctx, work.Target{Step: step, Paths: paths})
	if err != nil {
		return err
	}
	u.Changes.Step = step
	return w.Undoer().Do(ctx, u)
}
