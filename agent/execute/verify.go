package execute

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ultraplan/agent/conversation"
	"ultraplan/plan"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
)

// verificationErrors is the heading in notes.md.
const verificationErrors = "Verification"

// verifier runs the commands of the approved text, never those of a file that an agent could reach.
// One activity uses it at a time.
type verifier struct {
	*core
	shell       *shell
	scratch     *scratch
	oldFailures *oldFailures
	prover      *prover
	preparer    *preparer
	list        *checklist
	notes       *notebook
	recording   *recording

	limit     time.Duration // on each command
	sandboxed bool          // unless the user says otherwise
	hadAgent  bool          // so a step that is ticked by hand is a caveat

	wish wish // of the last run in the working tree
}

// verify verifies the working tree. That counts once no step is open, and before the first it shows which failures are old.
func (vr *verifier) verify(ctx context.Context, sandboxed bool) error {
	vr.status.setVerifying(true)
	defer vr.status.setVerifying(false)
	if err := vr.checkOwnCode(sandboxed); err != nil {
		return err
	}
	vr.log.Add(conversation.Heading, "Verification")
	list, err := vr.list.sync()
	if err != nil {
		return err
	}
	if vr.execution().Verification != nil {
		if err := vr.record(state.VerificationOutdated{}); err != nil {
			return err
		}
	}
	first, counts := vr.status.snapshot().Untouched(), list.next() == 0 || vr.execution().Stopped
	v := &state.Verification{At: time.Now(), Boxes: list.marks(), Sandboxed: sandboxed, Around: vr.repo.Around(ctx)}
	tree, err := vr.runSettled(ctx, v, counts)
	if err != nil {
		return err
	}
	if err := vr.intact(); err != nil {
		return err
	}
	v.Tree, err = vr.checkpoints.Save(ctx, tree)
	if err != nil {
		return err
	}
	if counts {
		v.Caveats = vr.caveats(ctx, tree, v)
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case first:
		vr.log.Add(conversation.Warning, "Before the first step: "+unfinishedVerdict(v)+".")
		return vr.record(state.VerifiedBefore(*v))
	case !counts || v.Boxes != vr.list.view().marks():
		vr.log.Add(conversation.Warning, "So far: "+unfinishedVerdict(v)+". It counts once no step is open.")
		return nil
	}
	return vr.recordVerdict(v)
}

// runSettled runs the commands in the working tree, and gives the tree to which their results belong. If files changed
// during a pass that counts, whether by the commands or by the user, it verifies the tree that has them too.
func (vr *verifier) runSettled(ctx context.Context, v *state.Verification, counts bool) (checkpoint.Tree, error) {
	run := func() error { return vr.runInPlace(ctx, v) }
	before, after, err := vr.recording.around(run)
	if err != nil || !v.Passed() || !counts {
		return before, err
	}
	changed, err := vr.work().Basis().Disturbed(ctx, before, after)
	if err != nil || len(changed) == 0 {
		return before, err
	}
	vr.log.Add(conversation.Heading, "Verification again, since "+text.Few(changed)+" got written meanwhile")
	if apart, err := vr.apart(ctx, after, v.Sandboxed, changed); err == nil && apart.Passed() {
		v.Results = apart.Results
		return after, nil
	}
	// The tree may fail only for being in another place.
	before, _, err = vr.recording.around(run)
	return before, err
}

// apart verifies a tree away from the working one.
func (vr *verifier) apart(ctx context.Context, tree checkpoint.Tree, sandboxed bool, busy []string) (*state.Verification, error) {
	return vr.scratch.verify(ctx, tree, checking{inside: sandboxed, busy: busy, before: vr.execution().Before, watch: vr.watching(ByVerification)})
}

// runInPlace runs the commands in the working tree, and gives v their results. No command can tick a box.
func (vr *verifier) runInPlace(ctx context.Context, v *state.Verification) (err error) {
	runner := checkRunner{root: vr.repo.Root, limit: vr.limit, mask: vr.shell.mask, withheld: vr.withheld, keep: vr.printed.noteCheck}
	if vr.status.snapshot().Untouched() {
		runner.goesOn = namesTests
	} else {
		runner.learn = func(failed state.Result) *state.Verification {
			vr.oldFailures.learn(ctx, failed, v.Sandboxed)
			return vr.execution().Before
		}
	}
	runner.watch = vr.watching(ByVerification)
	runner.start = func(ctx context.Context, command string, output io.Writer) (exit, error) {
		vr.status.setDoing("Verifying: " + command)
		vr.list.hold()
		defer vr.list.release()
		ended, err := vr.shell.runCheck(ctx, v.Sandboxed, command, output)
		if len(ended.wish.names) > 0 || ended.code != 0 {
			vr.wish = ended.wish
		}
		return ended, err
	}
	vr.wish = wish{}
	v.Results, err = runner.run(ctx, vr.plan.commands)
	return err
}

// verifyTree verifies the tree of a commit or a merge: in place if the working tree is just that, and stays so.
func (vr *verifier) verifyTree(ctx context.Context, tree checkpoint.Tree, named []string) (*state.Verification, error) {
	vr.prover.giveWay(ctx)
	w := vr.work()
	vr.status.setVerifying(true)
	defer vr.status.setVerifying(false)
	vr.log.Add(conversation.Heading, "Verification of the files as they would be committed")
	v := &state.Verification{At: time.Now(), Sandboxed: vr.sandboxed}
	if last := w.Verification; last != nil && w.Origin.Sandboxed { // no agent has changed anything since the user let that run where it did
		v.Sandboxed = v.Sandboxed && last.Sandboxed
	}
	if err := cmp.Or(vr.preparer.followMerge(ctx, v.Sandboxed), vr.checkOwnCode(v.Sandboxed)); err != nil {
		return nil, err
	}
	for _, file := range changedCode(w, tree) {
		dropBytecode(filepath.Join(w.Repo.Root, file))
		if w.Repo.Merging() { // a build tool goes by times, and would miss that the merge has deleted a file
			_ = os.Chtimes(filepath.Join(w.Repo.Root, file), time.Time{}, time.Now()) // one that is gone makes the trees differ
		}
	}
	now, err := w.Look(ctx)
	if err != nil {
		return nil, err
	}
	exact := len(checkpoint.Between(now, tree)) == 0
	var changed []string
	if exact {
		errRun := vr.runInPlace(ctx, v)
		changed, err = w.Basis().AfterVerifying(context.WithoutCancel(ctx), now)
		if err := cmp.Or(errRun, err); err != nil {
			return nil, err
		}
		exact = len(changed) == 0
	}
	if !exact {
		vr.status.setDoing("Verifying the commit, apart from your other changes")
		v, err = vr.apart(ctx, tree, v.Sandboxed, append(changedCode(w, tree), named...))
		if err != nil {
			return nil, err
		}
	}
	v.Caveats = append(vr.caveats(ctx, now, v), rewritten(ctx, w, tree, changed)...)
	return v, nil
}

// dropBytecode deletes what Python has compiled of a file, which it would take for a later version of the same size and second.
func dropBytecode(file string) {
	if stem, isPython := strings.CutSuffix(filepath.Base(file), ".py"); isPython {
		compiled, _ := filepath.Glob(filepath.Join(filepath.Dir(file), "__pycache__", stem+".*.pyc")) // a bad pattern matches nothing
		for _, name := range compiled {
			_ = os.Remove(name) // one that stays is mostly seen to be old
		}
	}
}

// rewritten has a caveat for each of some files that is the run's, and is no longer as a tree has it.
func rewritten(ctx context.Context, w *work.Work, tree checkpoint.Tree, files []string) (caveats []state.Caveat) {
	now, err := w.Store.Last(ctx)
	for _, file := range files {
		isOwn := slices.ContainsFunc(w.Pieces, func(piece state.Piece) bool { return slices.Contains(piece.Files(), file) })
		if err == nil && isOwn && now.Get(file) != tree.Get(file) {
			message := "it changed while the verification ran, as if generated or formatted, and the commit has it as it was before"
			caveats = append(caveats, state.Caveat{Kind: state.TreeWasMoved, Path: file, Message: message})
		}
	}
	return caveats
}

// changedCode lists the run's source files that a tree has. Laid anew, they are newer than what was built from the working tree.
func changedCode(w *work.Work, tree checkpoint.Tree) (files []string) {
	for _, piece := range w.Pieces {
		for _, file := range piece.Files() {
			if plan.IsSource(file) && tree.Get(file).HasContent() {
				files = append(files, file)
			}
		}
	}
	return files
}

// unfinishedVerdict words a verification of work that is not finished, which is never called verified.
func unfinishedVerdict(v *state.Verification) string {
	if v.Verified() {
		return "the verification passes"
	}
	return v.Verdict()
}

func (vr *verifier) recordVerdict(v *state.Verification) error {
	vr.status.change(func(m *moment) { m.stale = staleness{} })
	if err := vr.record(state.Verified(*v)); err != nil {
		return err
	}
	sentence := capitalised(v.Standing(""))
	switch {
	case v.Failed():
		vr.log.Add(conversation.Problem, sentence)
		if v.Obstacle() != "" {
			vr.log.Add(conversation.Warning, capitalised(v.Obstacle())+".")
		}
		if err := vr.notes.addError(verificationErrors, sentence); err != nil {
			return err
		}
	case v.Verified():
		vr.log.Add(conversation.Success, capitalised(v.Verdict())+": every command exited with 0.")
		vr.rememberVerification()
	case v.Passed():
		vr.log.Add(conversation.Warning, capitalised(v.Verdict())+".")
	default:
		vr.log.Add(conversation.Warning, sentence+".")
		if own := vr.repo.Project().TestCommand(""); own != "" {
			vr.log.Add(conversation.Warning, "The project's own is "+own+". To have it run, add it to the plan under Verification.")
		}
	}
	if !v.Failed() { // or they would push the failure out of sight
		logCaveats(vr.log, v.Caveats)
	}
	for _, check := range vr.plan.doc.Verification.Manual {
		vr.log.Add(conversation.Warning, "Still to do by hand: "+check)
	}
	return vr.list.addUpdate(sentence, !v.Failed())
}
