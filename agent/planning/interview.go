package planning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ultraplan/agent"
	"ultraplan/agent/job"
	"ultraplan/plan/ask"
	"ultraplan/plan/state"
)

func (e *Engine) askTool() agent.Tool {
	return agent.AskTool(func(ctx context.Context, questions []ask.Question) ([]ask.Answer, error) {
		answered, round := make(chan struct{}), 0
		_, err := e.call(ctx, func() (string, error) {
			if e.state.Pending != nil || e.lead == nil {
				return "", errors.New("a batch of questions is waiting already; ask again once it is answered")
			}
			e.lead.answers, round = answered, len(e.state.Rounds)
			return "", e.record(state.Asked{Questions: questions})
		})
		if err != nil {
			return nil, err
		}
		select {
		case <-answered:
		case <-ctx.Done():
			// The questions stay, and their answers go to the lead as a message.
			return nil, ctx.Err()
		}
		var answers []ask.Answer
		_, err = e.call(ctx, func() (string, error) {
			answers = e.state.Rounds[round].Answers
			if e.lead != nil && e.lead.told.rounds == round {
				e.lead.told.rounds++
			}
			return "", nil
		})
		return answers, err
	})
}

// Answer answers the pending questions.
func (e *Engine) Answer(answers []ask.Answer) error {
	return e.command(func() error {
		if round := e.state.Asking(); round == nil || len(answers) != len(round.Questions) {
			return errors.New("those questions no longer wait for an answer")
		}
		return e.answer(answers)
	})
}

func (e *Engine) answer(answers []ask.Answer) error {
	waiting := e.lead != nil && e.lead.answers != nil && e.leadInTurn()
	if err := e.record(state.Answered{Answers: answers}); err != nil {
		return err
	}
	if e.halt.Is(job.Interrupted) {
		e.halt = nil
	}
	if waiting {
		close(e.lead.answers)
		e.lead.answers = nil
		return nil
	}
	if e.state.Final && !e.options.Headless && e.options.Roles != nil {
		return e.record(state.ChangeRequested{Text: "I have answered your questions. Work the answers into the plan, and take those questions out of it."})
	}
	return nil
}

// advanceInterview stands in for a user who is not there.
func (e *Engine) advanceInterview() error {
	if round := e.state.Asking(); round != nil && e.options.Headless {
		return e.answer(ask.Assume(round.Questions))
	}
	return nil
}

type finishArguments struct {
	Summary         string     `json:"summary" jsonschema:"what is to be built and why, with all that the user decided; other agents get this in place of your conversation"`
	Size            state.Size `json:"size" jsonschema:"simple, medium, complex or major"`
	Kind            state.Kind `json:"kind" jsonschema:"feature, bug or refactor"`
	Missions        []string   `json:"missions,omitempty" jsonschema:"up to three, one for each explorer: a focused question about the code, with where to start"`
	Constraints     []string   `json:"constraints,omitempty" jsonschema:"what the change must respect"`
	Assumptions     []string   `json:"assumptions,omitempty" jsonschema:"what you decided without the user; they see these before approving"`
	SuccessCriteria []string   `json:"success_criteria,omitempty" jsonschema:"observable results that mean it is done"`
}

func (a finishArguments) validate() error {
	switch {
	case strings.TrimSpace(a.Summary) == "":
		return errors.New("summary is empty; say what is to be built and why")
	case !slices.Contains(state.Sizes, a.Size):
		return fmt.Errorf("size is %q; send simple, medium, complex or major", a.Size)
	case !slices.Contains(state.Kinds, a.Kind):
		return fmt.Errorf("kind is %q; send feature, bug or refactor", a.Kind)
	}
	return nil
}

func (e *Engine) finishTool() agent.Tool {
	const description = "Close the interview, once you and the user agree on what is wanted. " +
		"The size sets how many explorers and designers the program starts."
	return agent.NewTool(string(interviewDuty), description, func(ctx context.Context, a finishArguments) (string, error) {
		if err := a.validate(); err != nil {
			return "", err
		}
		return e.call(ctx, func() (string, error) {
			if e.state.Phase() != state.Interview {
				return "", errors.New("the interview is already closed; do what your last instruction asks")
			}
			brief := state.Brief{
				Summary: a.Summary, Kind: a.Kind, Missions: withoutBlanks(a.Missions),
				Constraints: a.Constraints, Assumptions: a.Assumptions, SuccessCriteria: a.SuccessCriteria,
			}
			staff := e.staffFor(cmp.Or(e.state.FixedSize, a.Size), brief.Kind, brief.Missions)
			if err := e.record(state.Briefed{Brief: brief, Staff: staff}); err != nil {
				return "", err
			}
			e.discharge()
			left := ""
			if len(brief.Missions) > len(staff.Missions) {
				left = fmt.Sprintf(" No explorer is left for these missions, so see to them yourself: %q.", brief.Missions[len(staff.Missions):])
			}
			if e.duty() == writeDuty {
				return "The interview is closed, and a task of this size needs no other agent." + left + "\n\n" + e.news(), nil
			}
			agent.EndTurn(ctx)
			return "The interview is closed. The other agents' results come in a message." + left, nil
		})
	})
}

// discharge notes that the lead has called its closing tool.
func (e *Engine) discharge() {
	if e.lead != nil {
		e.lead.duty = noDuty
	}
}

func withoutBlanks(list []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(s string) bool { return strings.TrimSpace(s) == "" })
}
