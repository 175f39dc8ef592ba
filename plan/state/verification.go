package state

import (
	"fmt"
	"slices"
	"time"

	"ultraplan/plan/sys/text"
)

// Verification is one run of the plan's commands by this program. With no Results,
// the plan had no command.
type Verification struct {
	At        time.Time `json:"at"`
	Results   []Result  `json:"results"` // up to the first that failed
	Boxes     string    `json:"boxes"`   // the steps' states at the time, a letter each: d for done
	Sandboxed bool      `json:"sandboxed,omitempty"`
	// Tree is the working tree on which it ran. It is zero if that is not known.
	Tree Checkpoint `json:"tree,omitzero"`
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
	case v.Passed():
		return "verified"
	}
	return "not verified: the plan names no command"
}

// StepsDone says how far the steps have come.
func StepsDone(done, steps int) string {
	return fmt.Sprintf("%d of %s done", done, text.Count(steps, "step"))
}

// Summary is the outcome of an execution in a sentence. v may be nil, and stale is what has changed since it passed.
func Summary(done, steps int, v *Verification, stale string) string {
	return StepsDone(done, steps) + "; " + v.Standing(stale)
}
