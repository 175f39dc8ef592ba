package execute

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"ultraplan/agent/process"
	"ultraplan/plan"
	"ultraplan/plan/text"
)

const (
	verificationErrors = "Verification"
	maxOutput          = 48 << 10 // bytes kept of a command's output: its start and its end
	maxLine            = 2 << 10
)

// Verification is one run of the plan's commands by this program. With no Results,
// the plan had no command.
type Verification struct {
	At      time.Time `json:"at"`
	Results []Result  `json:"results"` // up to the first that failed
	Boxes   string    `json:"boxes"`   // the steps' states at the time, a letter each
}

// Result is how one command ended.
type Result struct {
	Command  string  `json:"command"`
	ExitCode int     `json:"exit_code"`
	TimedOut bool    `json:"timed_out,omitempty"`
	Seconds  float64 `json:"seconds"`
	Output   string  `json:"output"`
}

// Passed reports whether the command ran to its end with exit code 0.
func (r Result) Passed() bool { return r.ExitCode == 0 && !r.TimedOut }

// Ending says how the command ended.
func (r Result) Ending() string {
	if r.TimedOut {
		return fmt.Sprintf("was stopped at the time limit, after %.0fs", r.Seconds)
	}
	return fmt.Sprintf("exited with %d after %.1fs", r.ExitCode, r.Seconds)
}

// Passed reports whether there were commands, and all of them passed. v may be nil.
func (v *Verification) Passed() bool { return v != nil && len(v.Results) > 0 && !v.Failed() }

// Failed reports whether a command failed. v may be nil.
func (v *Verification) Failed() bool {
	return v != nil && slices.ContainsFunc(v.Results, func(r Result) bool { return !r.Passed() })
}

// Last is the result of the last command that ran, of which there must be one.
func (v *Verification) Last() Result { return v.Results[len(v.Results)-1] }

// Verdict is the verification in a few words. v may be nil.
func (v *Verification) Verdict() string {
	switch {
	case v == nil:
		return "not verified"
	case v.Failed():
		return fmt.Sprintf("verification failed: %s %s", text.Line(v.Last().Command), v.Last().Ending())
	case v.Passed():
		return "verified"
	}
	return "not verified: the plan names no command"
}

// verify runs the commands of the approved text, never those of a file that an agent could reach.
func (r *Run) verify(ctx context.Context) error {
	if err := r.job.Hooks.intact(); err != nil {
		return err
	}
	v := &Verification{At: time.Now(), Results: []Result{}}
	var first, final bool
	if err := r.try(func() error {
		err := r.syncList()
		v.Boxes, first, final = r.marks(), r.resting().Untouched(), r.nextStep() == 0
		r.activity.verifying = true
		r.show(Heading, "Verification")
		if err == nil && r.history.verdict != nil {
			err = r.record(event{Kind: outdated})
		}
		return err
	}); err != nil {
		return err
	}
	defer r.with(func() { r.activity.verifying = false })
	for _, command := range r.doc.Verification.Commands {
		result, err := r.runCommand(ctx, command)
		if err != nil {
			return err
		}
		if v.Results = append(v.Results, result); !result.Passed() {
			break
		}
	}
	if err := r.job.Hooks.intact(); err != nil {
		return err
	}
	return r.try(func() error {
		switch {
		case first:
			r.show(Warning, "Before the first step: "+v.trial()+".")
			return r.record(event{Kind: triedBefore, Verification: v})
		case !final || v.Boxes != r.marks():
			r.show(Warning, "So far: "+v.trial()+". It counts once no step is open.")
			return nil
		}
		return r.noteVerdict(v)
	})
}

// trial is Verdict for work that is not finished, which nothing can verify.
func (v *Verification) trial() string {
	if v.Passed() {
		return "the verification passes"
	}
	return v.Verdict()
}

func (r *Run) noteVerdict(v *Verification) error {
	if err := r.record(event{Kind: verified, Verification: v}); err != nil {
		return err
	}
	sentence := strings.ToUpper(v.Verdict()[:1]) + v.Verdict()[1:]
	switch {
	case v.Failed():
		r.show(Problem, sentence)
		if err := r.noteError(verificationErrors, sentence, ""); err != nil {
			return err
		}
	case v.Passed():
		r.show(Success, "Verified: every command exited with 0.")
	default:
		r.show(Warning, sentence+".")
	}
	for _, check := range r.doc.Verification.Manual {
		r.show(Warning, "Still to do by hand: "+check)
	}
	return r.update(sentence, !v.Failed())
}

// runCommand gives the command the user's whole environment, as their own shell would.
func (r *Run) runCommand(ctx context.Context, command string) (Result, error) {
	shell, err := exec.LookPath("bash")
	if err != nil {
		shell = "/bin/sh"
	}
	r.with(func() {
		r.activity.doing = "Verifying: " + command
		r.show(Called, "$ "+command)
	})
	limited, cancel := context.WithCancel(ctx)
	defer cancel()
	defer newClock(r.job.Timeout, cancel).run()()
	kept := process.NewClip(maxOutput)
	out := &lineWriter{line: func(line string) {
		_, _ = io.WriteString(kept, line+"\n") // a Clip takes anything
		r.with(func() { r.show(Output, line) })
	}}
	start := time.Now()
	code, err := process.Run(limited, process.Command{Argv: []string{shell, "-c", plan.Script(command)}, Dir: r.job.Dir, Env: os.Environ()}, out, out)
	out.flush()
	timedOut := errors.Is(err, context.Canceled)
	switch {
	case ctx.Err() != nil:
		return Result{}, context.Cause(ctx)
	case err != nil && !timedOut:
		return Result{}, fmt.Errorf("run the verification in %s: %w", r.job.Dir, err)
	}
	return Result{Command: command, ExitCode: code, TimedOut: timedOut, Seconds: time.Since(start).Round(time.Millisecond).Seconds(), Output: kept.String()}, nil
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
