// Package wording says what the screen and the commands both say of commits, undos and caveats. Its sentences are safe to show.
package wording

import (
	"cmp"
	"fmt"

	"ultraplan/agent/execute"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
)

// Where is where a proposal's commits go, such as "on main".
func Where(proposal execute.Proposal) string {
	return "on " + text.Line(cmp.Or(proposal.On(), "the detached HEAD"))
}

// Doubts are what weakens a commit's verification: its proof, and at most that many of its caveats.
func Doubts(proposal execute.Proposal, most int) (lines []string) {
	if proof := proposal.DoubtfulProof(); proof != nil {
		lines = append(lines, text.Line(proof.Sentence()))
	}
	return append(lines, Caveats(proposal.Caveats(), most)...)
}

// Caveats has a line for each of the first caveats, and one for any that are left.
func Caveats(caveats []state.Caveat, most int) (lines []string) {
	for _, caveat := range caveats[:min(len(caveats), most)] {
		lines = append(lines, string(caveat.Kind)+": "+text.Line(caveat.String()))
	}
	if more := len(caveats) - most; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more, which the report lists", more))
	}
	return lines
}

// Committed says whether exactly the last of the commits that were made is verified. There must be one.
func Committed(proposal execute.Proposal, made []work.Commit) string {
	verb := "is"
	if proposal.Passed() && !proposal.Verification.Verified() {
		verb = "has"
	}
	return fmt.Sprintf("Commit %.7s %s %s.", made[len(made)-1].ID, verb, text.Line(proposal.Standing()))
}

// Stuck is the error of an undo that was carried out and left some files as they were, or nil.
func Stuck(undo *work.Undo) error {
	if len(undo.Stuck) == 0 {
		return nil
	}
	return fmt.Errorf("%s could not be restored; move what is in its way, and see 'ultraplan undo --list'", text.Few(undo.Stuck))
}
