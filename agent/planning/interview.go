package planning

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ultraplan/agent"
	"ultraplan/agent/job"
	"ultraplan/plan/ask"
	"ultraplan/plan/state"
)

// interview owns the lead's questions to the user, and the brief that closes them.
type interview struct {
	core        *core
	gate        *gate
	lead        *lead
	crew        *crew
	exploration *exploration

	answered chan struct{} // non-nil while a call of ask_user waits
}

func (i *interview) askTool() agent.Tool {
	return agent.AskTool(func(ctx context.Context, questions []ask.Question) ([]ask.Answer, error) {
		return i.core.now().Stages.AskAnew(questions, func(unasked []ask.Question) ([]ask.Answer, error) { return i.ask(ctx, unasked) })
	})
}

// ask puts questions to the user, and waits. It takes the lock.
func (i *interview) ask(ctx context.Context, questions []ask.Question) ([]ask.Answer, error) {
	answered, round := make(chan struct{}), 0
	defer i.core.Read(func() {
		if i.answered == answered {
			i.answered = nil
		}
	})
	_, err := i.gate.call(ctx, func() (string, error) {
		s := i.core.now()
		if s.Pending != nil || i.lead.dismissed() {
			return "", errors.New("a batch of questions is waiting already; ask again once it is answered")
		}
		i.answered, round = answered, len(s.Rounds)
		return "", i.core.record(state.Asked{Questions: questions})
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
	_, err = i.gate.call(ctx, func() (string, error) {
		answers = i.core.now().Rounds[round].Answers
		i.lead.learnsRound(round)
		return "", nil
	})
	return answers, err
}

func (i *interview) answer(answers []ask.Answer) error {
	if round := i.core.now().Asking(); round == nil || len(answers) != len(round.Questions) {
		return errors.New("those questions no longer wait for an answer")
	}
	if err := i.core.record(state.Answered{Answers: answers}); err != nil {
		return err
	}
	if i.core.Halt().Is(job.Interrupted) {
		i.core.ClearHalt()
	}
	if i.answered != nil && i.lead.inTurn() && !i.lead.dismissed() {
		close(i.answered)
		i.answered = nil
		return nil
	}
	if i.core.now().Final && !i.crew.headless && !i.crew.absent() {
		return i.core.record(state.ChangeRequested{Text: "I have answered your questions. Work the answers into the plan, and take those questions out of it."})
	}
	return nil
}

// advance stands in for a user who is not there.
func (i *interview) advance() error {
	if round := i.core.now().Asking(); round != nil && i.crew.headless {
		return i.answer(ask.Assume(round.Questions))
	}
	return nil
}

type finishArguments struct {
	Summary         string     `json:"summary" jsonschema:"what is to be built and why, with all that the user decided; other agents get this in place of your conversation"`
	Size            state.Size `json:"size" jsonschema:"simple, medium, complex or major"`
	Kind            state.Kind `json:"kind" jsonschema:"feature, bug or refactor"`
	Missions        []string   `json:"missions,omitempty" jsonschema:"up to three, one for each explorer: a focused question about the code, with where to start"`
	SecondView      bool       `json:"second_view,omitempty" jsonschema:"true to have a designer for a medium task"`
	Constraints     []string   `json:"constraints,omitempty" jsonschema:"what the change must respect"`
	Assumptions     []string   `json:"assumptions,omitempty" jsonschema:"what you decided without the user; they see these before approving"`
	SuccessCriteria []string   `json:"success_criteria,omitempty" jsonschema:"observable results that mean it is done"`
	LaterStages     []string   `json:"later_stages,omitempty" jsonschema:"only for a task that takes several plans: a line for each stage after this one"`
}

func (a finishArguments) validate() error {
	switch {
	case isBlank(a.Summary):
		return errors.New("summary is empty; say what is to be built and why")
	case !slices.Contains(state.Sizes, a.Size):
		return fmt.Errorf("size is %q; send simple, medium, complex or major", a.Size)
	case !slices.Contains(state.Kinds, a.Kind):
		return fmt.Errorf("kind is %q; send feature, bug or refactor", a.Kind)
	}
	return nil
}

func (i *interview) finishTool() agent.Tool {
	const description = "Close the interview, once you and the user agree on what is wanted. " +
		"The size sets how many explorers and designers the program starts."
	return agent.NewTool(string(interviewDuty), description, func(ctx context.Context, a finishArguments) (string, error) {
		if err := a.validate(); err != nil {
			return "", err
		}
		return i.gate.call(ctx, func() (string, error) { return i.finish(ctx, a) })
	})
}

func (i *interview) finish(ctx context.Context, a finishArguments) (string, error) {
	if i.core.now().Phase() != state.Interview {
		return "", errors.New("the interview is already closed; do what your last instruction asks")
	}
	brief := state.Brief{
		Summary: a.Summary, Kind: a.Kind, Missions: withoutBlanks(a.Missions),
		Constraints: a.Constraints, Assumptions: a.Assumptions, SuccessCriteria: a.SuccessCriteria,
	}
	staff := i.exploration.staffAsNeeded(a.Size, brief, a.SecondView)
	if err := i.core.record(withStages(a.LaterStages, state.Briefed{Brief: brief, Staff: staff})...); err != nil {
		return "", err
	}
	i.lead.owe(noDuty)
	left := ""
	if len(brief.Missions) > len(staff.Missions) {
		left = fmt.Sprintf(" No explorer is left for these missions, so see to them yourself: %q.", brief.Missions[len(staff.Missions):])
	}
	if dutyIn(i.core.now()) == writeDuty {
		return "The interview is closed, and no other agent is needed." + left + "\n\n" + i.lead.news(), nil
	}
	agent.EndTurn(ctx)
	return "The interview is closed. The other agents' results come in a message." + left, nil
}

// withStages gives some events, after the one that lists any stages that follow the present.
func withStages(titles []string, events ...state.Event) []state.Event {
	if len(titles) == 0 {
		return events
	}
	return append([]state.Event{state.StagesAdded{Titles: titles, Next: true}}, events...)
}
