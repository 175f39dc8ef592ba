package planning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ultraplan/agent"
	"ultraplan/plan"
	"ultraplan/plan/check"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// ErrUnwritten refuses the approval of a plan that the lead has yet to finish.
var ErrUnwritten = errors.New("the plan is not written yet")

// sensitive matches the paths of APIs and infrastructure.
var sensitive = text.NewPattern(`(?i)(^|[/._-])(apis?|routes?|routers?|handlers?|controllers?|endpoints?|graphql|grpc|openapi|swagger|proto|` +
	`migrations?|schemas?|sql|infra|infrastructure|deploy|deployments?|terraform|tf|helm|k8s|kubernetes|ansible|dockerfile|compose|workflows|ci)([/._-]|$)`)

// ReviewReason says why a plan calls for an adversarial review, or is "" if it does not.
func ReviewReason(markdown string) string {
	changes := plan.Parse(markdown).Changes
	if len(changes) >= 3 {
		return "it changes three or more files"
	}
	if i := slices.IndexFunc(changes, func(c plan.Change) bool { return sensitive().MatchString(c.Path) }); i >= 0 {
		return "it touches an API or infrastructure, in " + changes[i].Path
	}
	return ""
}

// Unapprovable says why the plan cannot be approved at this moment, or is nil.
func (s Snapshot) Unapprovable() error {
	return unapprovable(s.State, s.Problem, s.Busy[state.Lead], s.Answering)
}

func unapprovable(s state.State, problem error, leadBusy, answering bool) error {
	switch {
	case problem != nil:
		return problem
	case s.NoChange != nil:
		return errors.New("there is no plan, since the lead found that no change is needed")
	case !s.WasFinal:
		return ErrUnwritten
	case s.Asking() != nil:
		return errors.New("the plan has open questions; answer them first")
	case !s.Final && leadBusy:
		return errors.New("the lead is changing the plan; wait for it, or interrupt it")
	case s.Cleared():
		return errors.New("the plan is approved already")
	case answering:
		return errors.New("the lead is reading your message, and may change the plan; wait for it, or interrupt it")
	}
	return nil
}

// validation owns the adversarial review of a plan, and its approval.
type validation struct {
	core    *core
	gate    *gate
	lead    *lead
	crew    *crew
	lanes   *lanes
	reach   *reach
	file    *planFile
	checker *checker

	reviewing string // the hash of the text on which the reviewer owes a verdict
}

func (v *validation) approve(hash string, overrule bool) error {
	s := v.core.now()
	if err := unapprovable(s, v.file.problem, v.lanes.busy()[state.Lead], v.lead.answering()); err != nil {
		return err
	}
	reviewFollows := v.reviewFollows(s)
	switch {
	case hash != s.Current().Hash:
		return errors.New("the plan changed while you were approving it; read the change, and approve again")
	case s.Objected() && !overrule && !reviewFollows:
		review, _ := s.Review()
		return fmt.Errorf("the review of this plan ended in %s; change the plan, review it again, or overrule", review.Verdict)
	}
	v.core.ClearHalt()
	if overrule {
		v.lanes.stopAll()
		return v.core.record(state.Approved{Hash: hash, Overrule: s.Objected() || s.ReviewWanted})
	}
	return v.core.record(state.Approved{Hash: hash, Review: s.ReviewWanted || reviewFollows})
}

// reviewFollows reports whether an agent would review the plan on its approval.
func (v *validation) reviewFollows(s state.State) bool {
	if v.crew.absent() {
		return false
	}
	review, reviewed := s.Review()
	owed := s.Final && s.ReviewWanted
	calledFor := !reviewed && ReviewReason(v.file.text()) != ""
	return owed || calledFor || review.Verdict == state.NoVerdict
}

func (v *validation) requestReview() error {
	switch s := v.core.now(); {
	case v.crew.absent():
		return errNoAgent
	case !s.Final || s.Executing:
		return errors.New("a review needs a finished plan that is not being executed")
	}
	v.core.ClearHalt()
	return v.core.record(state.ReviewRequested{})
}

func (v *validation) advance() {
	s := v.core.now()
	hash := s.Current().Hash
	due := s.ReviewWanted && s.Final && s.Asking() == nil
	if v.core.Running(state.Reviewer) {
		obsolete := !due || v.reviewing != hash
		if obsolete && !v.verdictGiven() {
			v.core.Cancel(state.Reviewer, nil)
		}
		return
	}
	if due && v.crew.affordable() {
		v.startReview(hash)
	}
}

func (v *validation) verdictGiven() bool { return v.reviewing == "" }

func (v *validation) startReview(hash string) {
	v.reviewing = hash
	briefing := v.crew.briefing()
	current, _ := check.Renumbered(v.core.Context(), v.reach.forAgents(), briefing.Plan, v.checker.baseline) // without it, the numbers stay
	briefing.Plan = cmp.Or(current, briefing.Plan)
	review := assignment{
		role:    state.Reviewer,
		system:  "reviewer.md",
		tools:   []agent.Tool{v.reach.gitTool(), v.verdictTool(hash)},
		prompt:  prompt("review.md", briefing),
		cited:   func() []agent.Citation { return agent.Cited(plan.Parse(briefing.Plan)) },
		closing: "report_verdict",
		closed:  v.verdictGiven,
	}
	v.lanes.start(state.Reviewer, review, func(_ state.LaneStatus, note string) error {
		if v.verdictGiven() {
			return nil
		}
		return v.core.record(state.Reviewed{Hash: hash, Verdict: state.NoVerdict, Issues: withoutBlanks([]string{note})})
	})
}

type verdictArguments struct {
	Verdict    state.Verdict `json:"verdict" jsonschema:"PASS, FAIL or PARTIAL"`
	Issues     []string      `json:"issues,omitempty" jsonschema:"each flaw, with the evidence as path:line; FAIL needs at least one. With PASS, only what the executing agent must know"`
	Unverified []string      `json:"unverified,omitempty" jsonschema:"each claim that you could not check, and why; PARTIAL needs at least one"`
}

func (v *validation) verdictTool(hash string) agent.Tool {
	by := v.crew.roles[state.Reviewer].NameBeside(v.crew.roles[state.Lead].Agent)
	return agent.NewTool("report_verdict", "Give your verdict on the plan, once.", func(ctx context.Context, a verdictArguments) (string, error) {
		review := state.Reviewed{
			Hash: hash, Verdict: state.Verdict(strings.ToUpper(string(a.Verdict))),
			Issues: withoutBlanks(a.Issues), Unverified: withoutBlanks(a.Unverified), By: by,
		}
		switch {
		case review.Verdict != state.Fail && !review.Verdict.Clears():
			return "", fmt.Errorf("verdict is %q; send PASS, FAIL or PARTIAL", a.Verdict)
		case review.Verdict == state.Fail && len(review.Issues) == 0:
			return "", errors.New("FAIL needs issues that the plan's author can act on; list them")
		case review.Verdict == state.Partial && len(review.Unverified) == 0:
			return "", errors.New("PARTIAL needs what you could not verify; list it in unverified")
		}
		return v.gate.call(ctx, func() (string, error) {
			if v.reviewing != hash {
				return "", errors.New("your verdict is already recorded; end your turn")
			}
			if err := v.core.record(review); err != nil {
				return "", err
			}
			v.reviewing = ""
			agent.EndTurn(ctx)
			return "Recorded.", nil
		})
	})
}
