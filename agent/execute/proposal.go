package execute

import (
	"slices"
	"strings"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
)

// Proposal is what a commit would do, with how far the steps have come.
type Proposal struct {
	*work.Proposal
	// Unfinished says how many steps are done, or is "" if all are.
	Unfinished string
	superseded bool
	stopped    bool // short of the last step, as the user asked
}

// Warning says why the commit needs a yes of its own, or gives "".
func (p Proposal) Warning() string {
	switch halves := p.HalfEdited(); {
	case len(halves) > 0 && p.Passed():
		return "This commit may have half of a hand edit: it lacks changes of yours in " + text.Few(halves) + "."
	case p.stopped && p.Passed() && !p.superseded:
	case p.Unfinished != "" && p.Passed():
		return "This work is not finished: " + p.Unfinished + "."
	case p.Unfinished != "" && !p.stopped:
		return "This work is not verified: " + p.Unfinished + "."
	case !p.Passed():
		return "This commit is not verified: " + text.Line(p.Doubt()) + "."
	case p.superseded:
		return "The plan's verification has changed since this work, and only the earlier commands have run."
	}
	return ""
}

// Aftermath says what a hook did to the commits that were made, and what they did to the index, or gives "".
func (p Proposal) Aftermath() (note string) {
	if len(p.ReplacedInIndex) > 0 {
		note = "The commit replaced lines that you had staged in " + text.Few(p.ReplacedInIndex) + "; 'ultraplan undo --list' has that version. "
	}
	if len(p.Hooked) > 0 {
		note += "A hook changed what was committed, and may have taken in changes of yours: " + text.Few(p.Hooked) + ". " + p.Warning()
	}
	return strings.TrimSpace(note)
}

// Caveats are those of the commit's verification, less the unplanned changes that it leaves out.
func (p Proposal) Caveats() []state.Caveat {
	return slices.DeleteFunc(p.Verification.AllCaveats(), func(c state.Caveat) bool {
		isTaken := slices.ContainsFunc(p.Commits, func(commit work.Commit) bool { return slices.Contains(commit.Paths, c.Path) })
		return c.Kind == state.UnplannedChange && slices.Contains(p.Differs, c.Path) && !isTaken
	})
}

// DoubtfulProof is the proof of the commit's verification, if one was tried and should have gone otherwise.
func (p Proposal) DoubtfulProof() *state.ChangeProof {
	v := p.Verification
	if !v.Passed() || v.Proof == nil {
		return nil
	}
	if v.Proof.Status == state.Proved || v.Proof.Expected {
		return nil
	}
	return v.Proof
}

// Standing says whether exactly the commit's tree is verified, with all that weakens that.
func (p Proposal) Standing() string {
	if !p.Passed() {
		return "not verified"
	}
	v := *p.Verification
	v.Caveats = p.Caveats()
	if p.superseded {
		return besideSteps(v.Standing(""), p.Unfinished) + "; that is by the plan's earlier commands"
	}
	return besideSteps(v.Standing(""), p.Unfinished)
}

func besideSteps(standing, unfinished string) string {
	if unfinished == "" {
		return standing
	}
	return standing + "; only " + unfinished
}

// NeedsVerifying reports whether the commit's tree has yet to be verified, and would count as that.
func (p Proposal) NeedsVerifying() bool { return p.Due() && (p.Unfinished == "" || p.stopped) }

// Apart says by which files the commit differs from the working tree, to follow a clause, or is "".
func (p Proposal) Apart() string {
	if len(p.Differs) == 0 {
		return ""
	}
	return ", since it differs from the working tree in " + text.Few(p.Differs)
}
