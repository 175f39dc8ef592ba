package execute

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"ultraplan/agent/environ"
	"ultraplan/agent/process"
	"ultraplan/agent/toolbox"
	"ultraplan/agent/verify"
	"ultraplan/plan/code/results"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

const (
	maxOutput = 48 << 10 // bytes kept of a command's output: its end and its failures
	maxLine   = 2 << 10
	maxRead   = 64 << 20 // bytes in which its tests' results are looked for
)

// checking says how the commands of a verification are gone through. The zero value stops at the first new failure.
type checking struct {
	inside  bool                // the sandbox
	busy    []string            // files that are laid anew even where they agree
	oldData bool                // ignored data too is as the tree has it, not as it now is
	before  *state.Verification // of the files as they were, or nil
	// These may be nil. goesOn reports whether the commands after a new failure are run, and read is given each command's tests.
	goesOn func(failed state.Result) bool
	read   func(results.Run)
	// watch, which may be nil, begins to show and keep a command.
	watch func(command string) *watchedCommand
}

// checkRunner runs the commands of a verification in one place.
type checkRunner struct {
	checking
	root     string // of the files that the commands go through
	start    func(ctx context.Context, command string, output io.Writer) (exit, error)
	limit    time.Duration // on each command; 0 is none
	mask     func() environ.Mask
	withheld []string                     // the variables that the commands do not get
	keep     func(recorded, whole string) // may be nil
	// learn, which may be nil, gives the verification of the files as they were, once a command has failed.
	learn func(failed state.Result) *state.Verification
}

func (c checkRunner) run(ctx context.Context, commands []string) ([]state.Result, error) {
	all := []state.Result{}
	for _, command := range commands {
		result, tests, err := c.runOne(ctx, command)
		if err != nil {
			return nil, err
		}
		if !result.Passed() && c.learn != nil {
			c.before = c.learn(result)
		}
		if len(result.Failures) > 0 {
			said := slices.Concat(verify.RouteIn(c.root, command).Texts, []string{result.Output})
			stopped := tests.Partial || slices.ContainsFunc(said, failFast().MatchString)
			hindered := result.Obstacle != "" || wantedVariable(result.Output, c.withheld) != ""
			markOld(&result, c.before, stopped || hindered)
		}
		if c.read != nil {
			c.read(tests)
		}
		all = append(all, result)
		if result.Fails() && (c.goesOn == nil || !c.goesOn(result)) {
			break
		}
	}
	return all, context.Cause(ctx)
}

// failFast matches the options that have a runner stop at a failure without a word.
var failFast = text.NewPattern(`[\s="']--?(?:test\.)?(?:failfast|fail-fast|bail)\b|\bunittest\b.* -[bcv]*f`)

func (c checkRunner) runOne(ctx context.Context, command string) (_ state.Result, tests results.Run, _ error) {
	limited, cancel := context.WithCancel(ctx)
	defer cancel()
	if c.limit > 0 {
		timer := time.AfterFunc(c.limit, cancel)
		defer timer.Stop()
	}
	mask := c.mask()
	var watched *watchedCommand
	if c.watch != nil {
		watched = c.watch(mask.Text(command))
	}
	kept, whole, reporting := process.NewClip(toolbox.MaxKept), process.NewClip(maxRead), false
	shown := results.Unwatched{Print: func(line string) {
		_, _ = io.WriteString(kept, line+"\n") // a Clip takes anything
		watched.print(line)
	}}
	lines := &lineWriter{line: func(line string) {
		line, _, reportsFollow := strings.Cut(line, results.Mark)
		if !reporting && (line != "" || !reportsFollow) {
			shown.Line(line)
		}
		reporting = reporting || reportsFollow
	}}
	start, output := time.Now(), mask.Writer(io.MultiWriter(lines, whole))
	ended, err := c.start(limited, command, output)
	output.Close()
	lines.flush()
	shown.Flush()
	watched.end(ended.code, err)
	timedOut := errors.Is(err, context.Canceled)
	switch {
	case ctx.Err() != nil:
		return state.Result{}, tests, context.Cause(ctx)
	case err != nil && !timedOut:
		return state.Result{}, tests, err
	}
	if file := results.Borrowed(whole.String()); file != "" {
		return state.Result{}, tests, errBorrowed("it loaded "+text.Line(file), "install the project in the worktree, or take out what leads there")
	}
	result := state.Result{
		Command: command, ExitCode: ended.code, TimedOut: timedOut, Obstacle: ended.obstacle,
		Seconds: time.Since(start).Round(time.Millisecond).Seconds(), Output: toolbox.Digest(kept.String(), maxOutput),
	}
	if c.keep != nil {
		c.keep(result.Output, kept.String())
	}
	tests = results.Read(whole.String())
	return withTests(result, tests), tests, nil
}

func withTests(result state.Result, run results.Run) state.Result {
	const maxSkips = 100
	counts := run.Counts()
	result.Uncounted = run.Uncounted
	if run.Known && (!run.Uncounted || counts != results.Counts{}) {
		result.Tests = &state.Tests{Passed: counts.Passed, Failed: counts.Failed, Skipped: counts.Skipped}
	}
	for _, test := range run.Tests {
		switch {
		case test.Group, test.Outcome == results.Broken: // no failure to build is old, since it would hide a new one
		case test.Fails():
			result.Failures = append(result.Failures, test.Name())
		case test.Outcome == results.Skipped && test.Message != "" && len(result.Skips) < maxSkips:
			result.Skips = append(result.Skips, test.ID+": "+text.Clip(text.Line(test.Message), 200))
		}
	}
	return result
}

// lineWriter hands on each line as a terminal would be left showing it, without colours.
type lineWriter struct {
	line    func(string)
	redraw  func(string) // gets a line that has not ended; may be nil
	partial []byte
}

func (w *lineWriter) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		w.partial = append(w.partial, piece...)
		if len(w.partial) >= maxLine || bytes.HasSuffix(piece, []byte("\n")) {
			w.flush()
		}
	}
	if w.redraw != nil && len(w.partial) > 0 {
		w.redraw(w.shown())
	}
	return len(data), nil
}

func (w *lineWriter) flush() {
	if len(w.partial) == 0 {
		return
	}
	line := w.shown()
	w.partial = w.partial[:0]
	w.line(line)
}

func (w *lineWriter) shown() string {
	line := strings.TrimRight(string(w.partial), "\r\n")
	return text.Unstyled(line[strings.LastIndexByte(line, '\r')+1:])
}
