package execute

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"ultraplan/agent/conversation"
	"ultraplan/agent/verify"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
)

// prover asks of a verification that has passed whether it notices the change, and whether the old tests pass too.
type prover struct {
	*core
	scratch *scratch
	limit   time.Duration // on each command
	unasked bool          // a proof needs no key
}

func (p *prover) proveIfDue(ctx context.Context) error {
	if v := p.execution().Verification; !p.unasked || !v.Passed() || v.Proof != nil {
		return nil
	}
	return p.prove(ctx)
}

// TestRequest is the follow-up that is offered for an unproved change.
const TestRequest = "The verification passes without this change too, so it shows nothing about it. Add a test that the " +
	"verification's commands run, which fails without the change and passes with it. Change no other test."

// prove does nothing unless the verification has passed. Only a pause or the journal makes it fail.
func (p *prover) prove(ctx context.Context) error {
	v := p.execution().Verification
	if !v.Passed() {
		return nil
	}
	p.status.change(func(m *moment) { m.activity.verifying, m.activity.doing = true, "Proving: setting up" })
	defer p.status.setVerifying(false)
	p.log.Add(conversation.Heading, "Proof")
	ended, err := p.runProof(ctx, v)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		ended = state.ProofEnded{Proof: state.ChangeProof{Status: state.NotRun, Reason: err.Error()}}
	}
	kind := conversation.Warning
	if ended.Proof.Status == state.Proved {
		kind = conversation.Success
	}
	p.log.Add(kind, ended.Proof.Sentence())
	logCaveats(p.log, ended.Caveats)
	return p.record(ended)
}

// trial is a change, ready to be verified with parts of it taken back.
type trial struct {
	*core
	changes       work.Changes
	sides         verify.Sides
	place         *scratchTree
	limit         time.Duration
	othersChanged bool // the tree is not as the run found it
}

func (p *prover) runProof(ctx context.Context, v *state.Verification) (ended state.ProofEnded, err error) {
	t, err := p.prepareTrial(ctx, v)
	if err != nil {
		return ended, err
	}
	ended.Proof = t.proofWithoutRun(v)
	if t.place == nil {
		return ended, nil
	}
	defer t.place.close()
	control, err := t.verify(ctx, "the finished change", nil)
	if err != nil {
		return ended, err
	}
	if control.Failed() {
		last := control.Last()
		reason := fmt.Sprintf("the finished change does not pass %s: %s %s", t.place, code(last.Command), last.Ending())
		return state.ProofEnded{Proof: state.ChangeProof{Status: state.NotRun, Reason: reason, Failure: &last}}, nil
	}
	t.boundBy(control)
	if len(t.sides.WithoutChange) > 0 {
		without, err := t.verify(ctx, "without the change", t.sides.WithoutChange)
		if err != nil {
			return ended, err
		}
		ended.Proof = t.judge(without)
	}
	if len(t.sides.WithOldTests) > 0 {
		old, err := t.verify(ctx, "with the old tests", t.sides.WithOldTests)
		if err != nil {
			return ended, err
		}
		ended.Caveats = t.oldTestsFail(old)
	}
	return ended, nil
}

// prepareTrial opens no place if there is nothing to run.
func (p *prover) prepareTrial(ctx context.Context, v *state.Verification) (t trial, err error) {
	w := p.work()
	t = trial{core: p.core, limit: p.limit}
	t.changes, err = w.Changes(ctx, work.Scope{})
	if err != nil {
		return t, err
	}
	others, err := w.Others(ctx, t.changes)
	if err != nil {
		return t, err
	}
	t.othersChanged = slices.ContainsFunc(others, func(f work.File) bool { return !f.Ignored })
	change, err := proofChange(ctx, w, t.changes)
	if err != nil {
		return t, err
	}
	t.sides = change.Sides()
	if len(t.sides.WithoutChange)+len(t.sides.WithOldTests) > 0 {
		t.place, err = p.scratch.open(ctx, t.changes.To, v.Sandboxed)
	}
	return t, err
}

// proofWithoutRun is the proof of a change in which there is no code to take back.
func (t trial) proofWithoutRun(v *state.Verification) state.ChangeProof {
	switch {
	case len(t.changes.Files) > 0:
		const reason = "only tests, or what runs them, have changed, so there is no code to take back"
		return state.ChangeProof{Status: state.Unproved, Reason: reason, Expected: len(v.Caveats) == 0 && t.sides.OnlyTests}
	case t.othersChanged:
		return state.ChangeProof{Status: state.NotRun, Reason: "no step changed a file, so it is not known what to take back"}
	}
	return state.ChangeProof{Status: state.Unproved, Reason: "no file has changed"}
}

func (t trial) verify(ctx context.Context, what string, side map[string][]byte) (*state.Verification, error) {
	t.status.setDoing("Proving: verifying " + what)
	t.log.Add(conversation.Called, fmt.Sprintf("Verifying %s, %s", what, t.place))
	var laid []checkpoint.Change
	for _, f := range t.changes.Files {
		for _, path := range f.Paths() {
			laid = append(laid, checkpoint.Change{Path: path, New: t.changes.To.Get(path)})
		}
	}
	for path, content := range side {
		version := t.changes.From.Get(path)
		if content != nil {
			version = checkpoint.Version{ID: checkpoint.Identify(content), Mode: t.changes.To.Get(path).Mode}
		}
		laid = append(laid, checkpoint.Change{Path: path, New: version})
	}
	if err := t.checkpoints.Put(ctx, slices.Collect(maps.Values(side))...); err != nil {
		return nil, err
	}
	return t.place.verify(ctx, laid, t.limit)
}

// boundBy shortens the time limit, since code that is taken back may hang.
func (t *trial) boundBy(control *state.Verification) {
	limit := 2 * time.Minute
	for _, result := range control.Results {
		limit = max(limit, time.Duration(10*result.Seconds)*time.Second)
	}
	if t.limit == 0 || limit < t.limit {
		t.limit = limit
	}
}

var refactoring = text.NewPattern(`(?i)\b(?:refactor\w*|no (?:change (?:in|of|to) behaviou?r|behaviou?r(?:al)? change))\b|` +
	`^(?:rename|extract|reorgani[sz]e|restructure|simplify|clean ?up|tidy|reformat|deduplicate)\b`)

func (t trial) judge(without *state.Verification) state.ChangeProof {
	const passes = "the verification passes without the change too"
	switch {
	case without.Failed():
		last := without.Last()
		reason := fmt.Sprintf("with the change taken back, %s %s", code(last.Command), last.Ending())
		return state.ChangeProof{Status: state.Proved, Reason: reason, Failure: &last}
	case t.sides.OnlyProse:
		return state.ChangeProof{Status: state.Unproved, Reason: passes + ", as it should for a change to documents", Expected: true}
	case refactoring().MatchString(t.plan.title) || refactoring().MatchString(t.plan.doc.Goal):
		return state.ChangeProof{Status: state.Unproved, Reason: passes + ", as it should for a refactoring", Expected: true}
	}
	return state.ChangeProof{Status: state.Unproved, Reason: passes + ", so no test shows that it works"}
}

func (t trial) oldTestsFail(old *state.Verification) []state.Caveat {
	if !old.Failed() {
		return nil
	}
	last, what := old.Last(), "this file"
	if others := len(t.sides.Edited) - 1; others > 0 {
		what += " and " + text.Count(others, "other")
	}
	return []state.Caveat{{
		Kind: state.OldTestsFail, Path: t.sides.Blamed(last.Output), Output: last.Output,
		Message: fmt.Sprintf("with %s as before the change, %s %s; that may be intended", what, code(last.Command), last.Ending()),
	}}
}
