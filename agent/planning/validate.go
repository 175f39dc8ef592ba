package planning

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ultraplan/plan/sys/text"

	"ultraplan/agent"
	"ultraplan/plan"
	"ultraplan/plan/state"
)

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
		return fmt.Errorf("the plan is not written yet; first %s", s.NextAction())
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

// Approve approves the text with that hash, if the plan still has it. With
// overrule it does so in spite of a review that did not clear it, or is still due.
func (e *Engine) Approve(hash string, overrule bool) error {
	return e.command(func() error {
		s := e.state
		if err := unapprovable(s, e.problem, e.busyLanes()[state.Lead], e.answering()); err != nil {
			return err
		}
		review, reviewed := s.Review()
		owed := s.Final && s.ReviewWanted
		calledFor := !reviewed && ReviewReason(e.file.Text) != ""
		open := e.options.Roles != nil && (owed || calledFor || review.Verdict == state.NoVerdict)
		switch {
		case hash != s.Current().Hash:
			return errors.New("the plan changed while you were approving it; read the change, and approve again")
		case s.Objected() && !overrule && !open:
			return fmt.Errorf("the review of this plan ended in %s; change the plan, review it again, or overrule", review.Verdict)
		}
		due := !overrule && (s.ReviewWanted || open)
		if overrule {
			e.stopLanes()
		}
		e.halt = nil
		return e.record(state.Approved{Hash: hash, Review: due, Overrule: overrule && (s.Objected() || s.ReviewWanted)})
	})
}

// RequestReview starts an adversarial review of the plan as it stands.
func (e *Engine) RequestReview() error {
	return e.command(func() error {
		switch {
		case e.options.Roles == nil:
			return errNoAgent
		case !e.state.Final || e.state.Executing:
			return errors.New("a review needs a finished plan that is not being executed")
		}
		e.halt = nil
		return e.record(state.ReviewRequested{})
	})
}

func (e *Engine) advanceReview() error {
	s := e.state
	due := s.ReviewWanted && s.Final && s.Asking() == nil
	if cancel := e.jobs[state.Reviewer]; cancel != nil {
		if e.reviewing != "" && (!due || e.reviewing != s.Current().Hash) {
			cancel()
		}
		return nil
	}
	if !due || !e.affordable() {
		return nil
	}
	hash := s.Current().Hash
	e.reviewing = hash
	e.assign(assignment{
		lane:    state.Reviewer,
		role:    state.Reviewer,
		spec:    e.spec(prompt("reviewer.md", nil), e.gitTool(), e.verdictTool(hash)),
		prompt:  prompt("review.md", e.briefing()),
		closing: "report_verdict",
		closed:  func() bool { return e.reviewing == "" },
		end: func(_ state.LaneStatus, note string) error {
			if e.reviewing == "" {
				return nil
			}
			return e.record(state.Reviewed{Hash: hash, Verdict: state.NoVerdict, Issues: withoutBlanks([]string{note})})
		},
	})
	return nil
}

type verdictArguments struct {
	Verdict    state.Verdict `json:"verdict" jsonschema:"PASS, FAIL or PARTIAL"`
	Issues     []string      `json:"issues,omitempty" jsonschema:"each flaw, with the evidence as path:line; FAIL needs at least one. With PASS, only what the executing agent must know"`
	Unverified []string      `json:"unverified,omitempty" jsonschema:"each claim that you could not check, and why; PARTIAL needs at least one"`
}

func (e *Engine) verdictTool(hash string) agent.Tool {
	by := e.options.Roles[state.Reviewer].NameBeside(e.options.Roles[state.Lead].Agent)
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
		return e.call(ctx, func() (string, error) {
			if e.reviewing != hash {
				return "", errors.New("your verdict is already recorded; end your turn")
			}
			if err := e.record(review); err != nil {
				return "", err
			}
			e.reviewing = ""
			agent.EndTurn(ctx)
			return "Recorded.", nil
		})
	})
}
