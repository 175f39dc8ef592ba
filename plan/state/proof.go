package state

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ultraplan/plan/sys/text"
)

// This file has what stands beside a verification: its caveats and its proof.

// CaveatKind says what a Caveat is about.
type CaveatKind string

// The kinds of Caveat.
const (
	TestWeakened        CaveatKind = "test-weakened"
	OldTestsFail        CaveatKind = "old-tests-fail"
	VerificationChanged CaveatKind = "verification-changed"
	UnplannedChange     CaveatKind = "unplanned-change"
	PlannedUntouched    CaveatKind = "planned-untouched"
	StepNotRun          CaveatKind = "step-not-run"
	TreeWasMoved        CaveatKind = "tree-moved"
	IgnoredChange       CaveatKind = "ignored-change"
	TestsNotRun         CaveatKind = "tests-not-run"
)

// Rank orders the kinds, the gravest first.
func (k CaveatKind) Rank() int {
	return slices.Index([]CaveatKind{
		TestWeakened, OldTestsFail, VerificationChanged, TestsNotRun, IgnoredChange, StepNotRun, TreeWasMoved,
		PlannedUntouched, UnplannedChange,
	}, k)
}

// Caveat is a reason to trust a verification less.
type Caveat struct {
	Kind    CaveatKind `json:"kind"`
	Path    string     `json:"path"` // from the working directory; "" if it is about no file
	Message string     `json:"message"`
	// Line is 0 for the whole file. If Deleted, it is a line of the file as it was before the work.
	Line    int  `json:"line,omitempty"`
	Deleted bool `json:"deleted,omitempty"`
	// Output is that of the command that failed.
	Output string `json:"output,omitempty"`
}

// Place is the path with its line, or "".
func (c Caveat) Place() string {
	if c.Line == 0 {
		return c.Path
	}
	return fmt.Sprintf("%s:%d", c.Path, c.Line)
}

func (c Caveat) String() string {
	if c.Path == "" {
		return c.Message
	}
	return c.Place() + ": " + c.Message
}

// ProofStatus says whether the verification notices the change.
type ProofStatus string

// The values of ProofStatus.
const (
	Proved   ProofStatus = "proved"   // a hunk is noticed, and none is unnoticed
	Partly   ProofStatus = "partly"   // some are noticed, or the command fails without them and names no test
	Unproved ProofStatus = "unproved" // none is noticed
	NotRun   ProofStatus = "not-run"
)

// ChangeProof is what came of running a passed verification on other versions of the files.
type ChangeProof struct {
	Status ProofStatus `json:"status"`
	// Reason says why, as a sentence without its capital and its stop.
	Reason string `json:"reason"`
	// Expected means that a change of this kind is not meant to be noticed.
	Expected bool `json:"expected,omitempty"`
	// Failure is the command whose failure decided the status, if one did.
	Failure *Result `json:"failure,omitempty"`
	// Evidence has the hunks by file and line. The proofs of format 2 have none.
	Evidence []Hunk `json:"evidence,omitempty"`
}

// Sentence gives the status and the reason.
func (p ChangeProof) Sentence() string {
	start := map[ProofStatus]string{Proved: "Evidence", Partly: "Partial evidence", Unproved: "No evidence", NotRun: "No evidence was gathered"}
	return start[p.Status] + ": " + p.Reason + "."
}

// Proven is the proof, which for a verification without one says that none was run. v may be nil.
func (v *Verification) Proven() ChangeProof {
	switch {
	case !v.Passed():
		return ChangeProof{Status: NotRun, Reason: "no verification has passed"}
	case v.Proof == nil:
		return ChangeProof{Status: NotRun, Reason: "it was not asked for"}
	}
	return *v.Proof
}

// AllCaveats is never nil. v may be.
func (v *Verification) AllCaveats() []Caveat {
	if v == nil {
		return []Caveat{}
	}
	return append([]Caveat{}, v.Caveats...)
}

// Standing is the verdict with all that weakens it. stale says what has changed since, or is "". v may be nil.
func (v *Verification) Standing(stale string) string {
	words := v.Verdict()
	switch {
	case !v.Passed():
		return words
	case stale != "":
		return v.word() + " earlier, but stale: " + stale
	case v.Proof == nil:
	case v.Proof.Status == Proved:
		words += ", with evidence"
	case v.Proof.Status == Partly:
		words += ", with partial evidence"
	case v.Proof.Status == NotRun:
		words += ", but no evidence could be gathered"
	case v.Proof.Expected:
		words += " and, as expected, with no evidence"
	default:
		words += ", but with no evidence"
	}
	if len(v.Caveats) == 0 {
		return words
	}
	var kinds []string
	for _, caveat := range v.Caveats {
		if !slices.Contains(kinds, string(caveat.Kind)) {
			kinds = append(kinds, string(caveat.Kind))
		}
	}
	return fmt.Sprintf("%s, with %s (%s)", words, text.Count(len(v.Caveats), "caveat"), strings.Join(kinds, ", "))
}

// Brief is the standing in the fewest words, and whether they are wholly good. v may be nil.
func (v *Verification) Brief(stale bool) (words string, good bool) {
	switch {
	case v.Failed():
		return "verification failed", false
	case !v.Passed():
		return "not verified", false
	case stale:
		return v.word() + ", but stale", false
	}
	words, good = v.word(), len(v.Caveats) == 0 && v.Verified()
	switch proof := v.Proof; {
	case proof == nil:
	case proof.Status == Proved:
		words += ", with evidence"
	case proof.Status == NotRun:
		words, good = words+", evidence not gathered", false
	case proof.Status == Partly:
		words, good = words+", partial evidence", false
	default:
		words, good = words+", no evidence", good && proof.Expected
	}
	if len(v.Caveats) > 0 {
		words += ", " + text.Count(len(v.Caveats), "caveat")
	}
	return words, good
}

// ProofEnded adds a proof to the verification, with the caveats that its runs found.
type ProofEnded struct {
	Proof   ChangeProof `json:"proof"`
	Caveats []Caveat    `json:"caveats,omitempty"`
}

func (e ProofEnded) apply(s *State, _ time.Time) {
	if s.Execution.Verification == nil {
		return
	}
	v := *s.Execution.Verification
	earlier := slices.DeleteFunc(slices.Clone(v.Caveats), func(c Caveat) bool { return c.Kind == OldTestsFail || slices.Contains(e.Caveats, c) })
	v.Proof, v.Caveats = &e.Proof, slices.Concat(earlier, e.Caveats)
	slices.SortStableFunc(v.Caveats, func(a, b Caveat) int { return a.Kind.Rank() - b.Kind.Rank() })
	if s.Outcome != nil {
		outcome := *s.Outcome
		outcome.Summary = strings.Replace(outcome.Summary, s.Execution.Verification.Standing(""), v.Standing(""), 1)
		s.Outcome = &outcome
	}
	s.Execution.Verification = &v
	if len(e.Proof.Evidence) > 0 {
		s.Execution.Judged = Judged{Tree: v.Tree, Sandboxed: v.Sandboxed, Hunks: e.Proof.Evidence}
	}
}

// FixVetted means that the last round of fixing has been searched for weakened tests.
// Accepted are those that the user let stand.
type FixVetted struct {
	Accepted []Caveat `json:"accepted,omitempty"`
}

func (e FixVetted) apply(s *State, _ time.Time) {
	s.Execution.Unvetted = false
	s.Execution.Accepted = slices.Concat(s.Execution.Accepted, e.Accepted)
}
