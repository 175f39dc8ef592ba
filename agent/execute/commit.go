package execute

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ultraplan/agent/conversation"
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
}

// Warning says why the commit needs a yes of its own, or gives "".
func (p Proposal) Warning() string {
	switch {
	case p.Unfinished != "" && p.Verified():
		return "This work is not finished: " + p.Unfinished + "."
	case p.Unfinished != "":
		return "This work is not verified: " + p.Unfinished + "."
	case !p.Verified():
		return "This commit is not verified: " + text.Line(p.Doubt()) + "."
	case p.superseded:
		return "The plan's verification has changed since this work, and only the earlier commands have run."
	}
	return ""
}

// HookNote says what a hook did to the commits that were made, or gives "".
func (p Proposal) HookNote() string {
	if len(p.Hooked) == 0 {
		return ""
	}
	return strings.TrimSpace("A hook changed what was committed, and may have taken in changes of yours: " + text.Few(p.Hooked) + ". " + p.Warning())
}

// Caveats are those of the commit's verification, less the unplanned changes that it leaves out.
func (p Proposal) Caveats() []state.Caveat {
	return slices.DeleteFunc(p.Verification.AllCaveats(), func(c state.Caveat) bool {
		return c.Kind == state.UnplannedChange && slices.Contains(p.Differs, c.Path)
	})
}

// DoubtfulProof is the proof of the commit's verification, if one was tried and should have gone otherwise.
func (p Proposal) DoubtfulProof() *state.ChangeProof {
	if v := p.Verification; v.Passed() && v.Proof != nil && v.Proof.Status != state.Proved && !v.Proof.Expected {
		return v.Proof
	}
	return nil
}

// Standing says whether exactly the commit's tree is verified, with all that weakens that.
func (p Proposal) Standing() string {
	if !p.Verified() {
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

// Unfinished says how many steps are done, or gives "" if all are.
func (s Snapshot) Unfinished() string {
	if s.Done() == len(s.Steps) {
		return ""
	}
	return s.StepsDone()
}

// Propose works out a commit of the run's changes, and changes nothing. It is slow work.
func (r *Run) Propose(ctx context.Context, request work.Request) (Proposal, error) {
	s := r.Snapshot()
	if s.Busy() {
		return Proposal{}, errBusy
	}
	proposal, err := r.Work().Propose(ctx, request, wording{r.doc, r.title(), s}.message)
	return Proposal{proposal, s.Unfinished(), r.job.Superseded}, err
}

// NeedsVerifying reports whether the commit's tree has yet to be verified, and would count as that.
func (p Proposal) NeedsVerifying() bool { return p.Due() && p.Unfinished == "" }

// Apart says by which files the commit differs from the working tree, to follow a clause, or is "".
func (p Proposal) Apart() string {
	if len(p.Differs) == 0 {
		return ""
	}
	return ", since it differs from the working tree in " + text.Few(p.Differs)
}

// VerifyProposal runs the verification on the tree of a commit, and waits for that.
func (r *Run) VerifyProposal(p Proposal) error {
	return r.exclusively("Verifying the commit", func(ctx context.Context) error { return r.Work().Verify(ctx, p.Check, r.verifyTree) })
}

// Commit makes the commits of a proposal, and waits for that. It never pushes.
func (r *Run) Commit(p Proposal) (made []work.Commit, err error) {
	err = r.exclusively("Committing", func(ctx context.Context) error {
		made, err = r.Work().Commit(ctx, p.Proposal, r.verifyTree)
		for _, commit := range made {
			r.log.Add(conversation.Success, fmt.Sprintf("Committed %.7s %s", commit.ID, commit.Subject()))
		}
		return err
	})
	return made, err
}

// Merge merges the worktree's branch into another, and waits for that. It says how exactly the merged tree stands.
func (r *Run) Merge(ctx context.Context, base string, squash bool) (merged work.Merged, standing string, err error) {
	err = r.exclusively("Merging", func(own context.Context) error {
		own, cancel := context.WithCancel(own)
		defer cancel()
		defer context.AfterFunc(ctx, cancel)()
		s := r.idle()
		request := work.Merge{Work: r.Work(), Base: base, UserState: r.job.State}
		if squash {
			request.Squash = wording{r.doc, r.title(), s}.ofPlan()
		}
		if merged, err = request.Do(own, r.verifyTree); err != nil {
			return err
		}
		standing = "not verified: " + merged.Doubt()
		if merged.Verified() {
			standing = merged.Verification.Standing("")
		}
		standing = besideSteps(standing, s.Unfinished())
		return nil
	})
	return merged, standing, err
}

// RefusalMessage hands the output of a refused commit to the agent, through Tell.
func RefusalMessage(output string) string {
	const limit = 16 << 10
	return "Committing the change failed, with the output below. Mend the cause if it lies in the code. " +
		"Do not commit, and do not change or bypass a hook.\n" + fence(text.Clip(output, limit))
}
