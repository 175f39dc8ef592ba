package execute

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"ultraplan/agent/conversation"
	"ultraplan/agent/process"
	"ultraplan/plan"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
)

const (
	verificationErrors = "Verification"
	maxOutput          = 48 << 10 // bytes kept of a command's output: its start and its end
	maxLine            = 2 << 10
)

// verify runs the commands of the approved text, never those of a file that an agent could reach.
func (r *Run) verify(ctx context.Context) error {
	if err := r.intact(); err != nil {
		return err
	}
	r.awaitOldFailures(ctx)
	if err := r.checkTree(); err != nil {
		return err
	}
	if err := r.vetFix(ctx); err != nil {
		return err
	}
	v := &state.Verification{At: time.Now(), Results: []state.Result{}}
	var first, final bool
	if err := r.try(func() error {
		err := r.syncList()
		v.Boxes = r.marks()
		first, final = r.idleSnapshot().Untouched(), r.nextStep() == 0
		r.activity.verifying = true
		v.Sandboxed = r.job.Sandbox.VerifiesInside() && !r.activity.outside
		r.log.Add(conversation.Heading, "Verification")
		if err == nil && r.history.Verification != nil {
			err = r.record(state.VerificationOutdated{})
		}
		return err
	}); err != nil {
		return err
	}
	defer r.with(func() { r.activity.verifying = false })
	tree, err := r.runSettled(ctx, v, final)
	if err != nil {
		return err
	}
	if err := r.intact(); err != nil {
		return err
	}
	if v.Tree, err = r.checkpoints.Save(ctx, tree); err != nil {
		return err
	}
	if final {
		v.Caveats = r.caveats(ctx, tree)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	err = r.try(func() error {
		switch {
		case first:
			r.log.Add(conversation.Warning, "Before the first step: "+trialVerdict(v)+".")
			return r.record(state.VerifiedBefore(*v))
		case !final || v.Boxes != r.marks():
			r.log.Add(conversation.Warning, "So far: "+trialVerdict(v)+". It counts once no step is open.")
			return nil
		}
		return r.noteVerdict(v)
	})
	if err != nil {
		return err
	}
	r.lookForStale(ctx)
	return r.proveIfDue(ctx)
}

// runSettled runs the commands in the working tree, and gives the tree to which their results belong. If files changed
// during a pass that counts, whether by the commands or by the user, it verifies the tree that has them too.
func (r *Run) runSettled(ctx context.Context, v *state.Verification, counts bool) (checkpoint.Tree, error) {
	before, after, changed, err := r.runRecorded(ctx, v)
	if err != nil || len(changed) == 0 || !v.Passed() || !counts {
		return before, err
	}
	r.log.Add(conversation.Heading, "Verification again, since "+text.Few(changed)+" changed meanwhile")
	if apart, err := r.verifyElsewhere(ctx, after, v.Sandboxed, changed); err == nil && apart.Passed() {
		v.Results = apart.Results
		return after, nil
	}
	// The tree may fail only for being elsewhere.
	v.Results = nil
	before, _, _, err = r.runRecorded(ctx, v)
	return before, err
}

// runRecorded runs the commands in the working tree, and records what changes meanwhile with the last step that was begun.
func (r *Run) runRecorded(ctx context.Context, v *state.Verification) (before, after checkpoint.Tree, changed []string, err error) {
	w, lasting := r.Work(), context.WithoutCancel(ctx)
	step := w.Count()
	for step > 0 && !w.Work[step].Started {
		step--
	}
	before, err = r.recorder.Begin(lasting, step, work.Call{Command: strings.Join(r.doc.Verification.Commands, "\n"), Verifies: true})
	if err != nil {
		return before, after, nil, err
	}
	errRun := r.runCommands(ctx, v)
	after, err = r.recorder.End(lasting, func(work.Call) bool { return true })
	if err := cmp.Or(errRun, err); err != nil {
		return before, after, nil, err
	}
	changed, err = r.Work().Differing(ctx, before, after)
	return before, after, changed, err
}

// verifyTree verifies the tree of a commit or a merge: in place if the working tree is just that, and stays so.
func (r *Run) verifyTree(ctx context.Context, tree checkpoint.Tree) (*state.Verification, error) {
	w := r.Work()
	r.with(func() { r.activity.verifying = true })
	defer r.with(func() { r.activity.verifying = false })
	r.log.Add(conversation.Heading, "Verification of the files as they would be committed")
	v := &state.Verification{At: time.Now(), Sandboxed: r.job.Sandbox.VerifiesInside()}
	if last := w.Verification; last != nil { // no agent has changed anything since the user let that run where it did
		v.Sandboxed = v.Sandboxed && last.Sandboxed
	}
	if w.Repo.Merging() { // a build tool goes by times, and would miss that the merge has deleted a file
		for _, file := range changedCode(w, tree) {
			_ = os.Chtimes(filepath.Join(w.Repo.Root, file), time.Time{}, time.Now()) // one that is gone makes the trees differ
		}
	}
	now, err := w.Look(ctx)
	if err != nil {
		return nil, err
	}
	exact := len(checkpoint.Between(now, tree)) == 0
	if exact {
		errRun := r.runCommands(ctx, v)
		changed, err := w.AfterVerifying(context.WithoutCancel(ctx), now)
		if err := cmp.Or(errRun, err); err != nil {
			return nil, err
		}
		exact = len(changed) == 0
	}
	if !exact {
		r.with(func() { r.activity.doing = "Verifying the commit, apart from your other changes" })
		if v, err = r.verifyElsewhere(ctx, tree, v.Sandboxed, changedCode(w, tree)); err != nil {
			return nil, err
		}
	}
	v.Caveats = r.caveats(ctx, now)
	return v, nil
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

// trialVerdict is Verdict for work that is not finished, which nothing can verify.
func trialVerdict(v *state.Verification) string {
	if v.Passed() {
		return "the verification passes"
	}
	return v.Verdict()
}

func (r *Run) noteVerdict(v *state.Verification) error {
	if err := r.record(state.Verified(*v)); err != nil {
		return err
	}
	r.stale = staleness{}
	sentence := capitalised(v.Standing(""))
	switch {
	case v.Failed():
		r.log.Add(conversation.Problem, sentence)
		if v.Obstacle() != "" {
			r.log.Add(conversation.Warning, capitalised(v.Obstacle())+".")
		}
		if err := r.noteError(verificationErrors, sentence, ""); err != nil {
			return err
		}
	case v.Passed():
		r.log.Add(conversation.Success, "Verified: every command exited with 0.")
	default:
		r.log.Add(conversation.Warning, sentence+".")
		if own := r.repo.Project().TestCommand(""); own != "" {
			r.log.Add(conversation.Warning, "The project's own is "+own+". To have it run, add it to the plan under Verification.")
		}
	}
	if !v.Failed() { // or they would push the failure out of sight
		r.logCaveats(v.Caveats)
	}
	for _, check := range r.doc.Verification.Manual {
		r.log.Add(conversation.Warning, "Still to do by hand: "+check)
	}
	return r.addStatus(sentence, !v.Failed())
}

// runCommands adds the results of the plan's commands to v, up to the first that fails.
func (r *Run) runCommands(ctx context.Context, v *state.Verification) error {
	for _, command := range r.doc.Verification.Commands {
		result, err := r.runCommand(ctx, command, v.Sandboxed)
		if err != nil {
			return err
		}
		v.Results = append(v.Results, result)
		if !result.Passed() {
			break
		}
	}
	return nil
}

func (r *Run) runCommand(ctx context.Context, command string, inside bool) (state.Result, error) {
	r.with(func() {
		r.activity.doing = "Verifying: " + command
		r.log.Add(conversation.Called, "$ "+command)
	})
	defer r.holdBoxes()()
	start := func(ctx context.Context, argv []string, output io.Writer) (int, string, error) {
		return r.verifier(ctx, inside, argv, output)
	}
	return runToResult(ctx, command, r.job.Timeout, start, func(line string) { r.log.Add(conversation.Output, line) })
}

// starter runs a program in some setting, as Run.verifier does.
type starter func(ctx context.Context, argv []string, output io.Writer) (code int, obstacle string, err error)

// runToResult runs one command of the verification for at most limit, and shows each line of its output.
func runToResult(ctx context.Context, command string, limit time.Duration, run starter, show func(string)) (state.Result, error) {
	shell, err := exec.LookPath("bash")
	if err != nil {
		shell = "/bin/sh"
	}
	limited, cancel := context.WithCancel(ctx)
	defer cancel()
	defer newClock(limit, cancel).run()()
	kept := process.NewClip(maxOutput)
	out := &lineWriter{line: func(line string) {
		_, _ = io.WriteString(kept, line+"\n") // a Clip takes anything
		show(line)
	}}
	start := time.Now()
	code, obstacle, err := run(limited, []string{shell, "-c", plan.Script(command)}, out)
	out.flush()
	timedOut := errors.Is(err, context.Canceled)
	switch {
	case ctx.Err() != nil:
		return state.Result{}, context.Cause(ctx)
	case err != nil && !timedOut:
		return state.Result{}, err
	}
	return state.Result{
		Command: command, ExitCode: code, TimedOut: timedOut, Obstacle: obstacle,
		Seconds: time.Since(start).Round(time.Millisecond).Seconds(), Output: kept.String(),
	}, nil
}

var styling = text.NewPattern(`\x1b\[[0-9;?]*[A-Za-z]`)

// lineWriter hands on each line as a terminal would be left showing it, without colours.
type lineWriter struct {
	line    func(string)
	partial []byte
}

func (w *lineWriter) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		w.partial = append(w.partial, piece...)
		if len(w.partial) >= maxLine || bytes.HasSuffix(piece, []byte("\n")) {
			w.flush()
		}
	}
	return len(data), nil
}

func (w *lineWriter) flush() {
	if len(w.partial) == 0 {
		return
	}
	line := strings.TrimRight(string(w.partial), "\r\n")
	w.partial = w.partial[:0]
	w.line(styling().ReplaceAllString(line[strings.LastIndexByte(line, '\r')+1:], ""))
}
