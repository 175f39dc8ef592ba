package state

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"ultraplan/plan/sys/text"
)

// Verification is one run of the plan's commands by this program. With no Results,
// the plan had no command.
type Verification struct {
	At        time.Time `json:"at"`
	Results   []Result  `json:"results"` // up to the first that failed anew
	Boxes     string    `json:"boxes"`   // the steps' states at the time, a letter each: d for done
	Sandboxed bool      `json:"sandboxed,omitempty"`
	// Tree is the working tree on which it ran. It is zero if that is not known.
	Tree Checkpoint `json:"tree,omitzero"`
	// Around stands for the repository's other files as it found them, if the plan's folder is not the top.
	Around string `json:"around,omitempty"`
	// Unsettled means that some files changed while it ran, as they had the time before. Tree has them as it left them.
	Unsettled bool `json:"unsettled,omitempty"`
	// Caveats have the gravest first.
	Caveats []Caveat `json:"caveats,omitempty"`
	// Proof is nil until one has been tried.
	Proof *ChangeProof `json:"proof,omitempty"`
}

// Result is how one command ended.
type Result struct {
	Command  string  `json:"command"`
	ExitCode int     `json:"exit_code"`
	TimedOut bool    `json:"timed_out,omitempty"`
	Seconds  float64 `json:"seconds"`
	Output   string  `json:"output"`
	// Obstacle is a sentence, if it failed and the sandbox looks like the cause.
	Obstacle string `json:"obstacle,omitempty"`
	// Tests is nil unless a runner's results were read, and Failures has the ids of those that failed.
	Tests    *Tests   `json:"tests,omitempty"`
	Failures []string `json:"failures,omitempty"`
	// Uncounted means that tests passed whose number the runner did not give.
	Uncounted bool `json:"uncounted,omitempty"`
	// Skips has "id: reason" for the skipped tests that gave a reason.
	Skips []string `json:"skips,omitempty"`
	// Old means that it failed, and only in tests that failed before the work too.
	Old bool `json:"old,omitempty"`
}

// Passed reports whether the command ran to its end with exit code 0, and no test of it failed.
func (r Result) Passed() bool {
	return r.ExitCode == 0 && !r.TimedOut && (r.Tests == nil || r.Tests.Failed == 0)
}

// Fails reports whether the command failed in a way that the work may have caused.
func (r Result) Fails() bool { return !r.Passed() && !r.Old }

// Ending says how the command ended.
func (r Result) Ending() string {
	if r.TimedOut {
		return fmt.Sprintf("was stopped at the time limit, after %.0fs", r.Seconds)
	}
	ending := fmt.Sprintf("exited with %d after %.1fs", r.ExitCode, r.Seconds)
	if r.ExitCode == 0 && !r.Passed() {
		ending += ", which hides that " + text.Count(r.Tests.Failed, "test") + " failed"
	}
	return ending
}

// Passed reports whether there were commands, and none of them failed anew. v may be nil.
func (v *Verification) Passed() bool { return v != nil && len(v.Results) > 0 && !v.Failed() }

// Verified reports whether it passed without even an old failure. v may be nil.
func (v *Verification) Verified() bool { return v.Passed() && len(v.Failures()) == 0 }

// Failed reports whether a command failed anew. v may be nil.
func (v *Verification) Failed() bool { return v != nil && slices.ContainsFunc(v.Results, Result.Fails) }

// Failures names the tests that failed. v may be nil.
func (v *Verification) Failures() (tests []string) {
	if v == nil {
		return nil
	}
	for _, result := range v.Results {
		tests = append(tests, result.Failures...)
	}
	return tests
}

// Tests sums up the commands' tests. It is nil if no runner is known. v may be nil.
func (v *Verification) Tests() (sum *Tests) {
	if v == nil {
		return nil
	}
	for _, result := range v.Results {
		if t := result.Tests; t != nil {
			was := cmp.Or(sum, &Tests{})
			sum = &Tests{was.Passed + t.Passed, was.Failed + t.Failed, was.Skipped + t.Skipped, was.FailedBefore + t.FailedBefore}
		}
	}
	return sum
}

// word is what a verification that passed is called.
func (v *Verification) word() string {
	if v.Verified() {
		return "verified"
	}
	return "no new failures"
}

// Last is the result of the last command that ran, of which there must be one.
func (v *Verification) Last() Result { return v.Results[len(v.Results)-1] }

// Obstacle is that of the command that failed, or "". v may be nil.
func (v *Verification) Obstacle() string {
	if !v.Failed() {
		return ""
	}
	return v.Last().Obstacle
}

// Verdict is the verification in a few words. v may be nil.
func (v *Verification) Verdict() string {
	switch {
	case v == nil:
		return "not verified"
	case v.Failed():
		return fmt.Sprintf("verification failed: %s %s", text.Command(v.Last().Command), v.Last().Ending())
	case v.Passed() && !v.Verified():
		return fmt.Sprintf("%s (%s: %s)", v.word(), v.Tests(), text.Few(v.Failures()))
	case v.Passed() && v.Tests() != nil:
		return fmt.Sprintf("%s (%s)", v.word(), v.Tests())
	case v.Passed():
		return v.word()
	}
	return "not verified: the plan names no command to run"
}

// StepsDone says how far the steps have come.
func StepsDone(done, steps int) string {
	return fmt.Sprintf("%d of %s done", done, text.Count(steps, "step"))
}
