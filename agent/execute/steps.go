package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"ultraplan/agent/conversation"
	"ultraplan/plan/state"
)

// maxRounds bounds the rounds of fixing in a row.
const maxRounds = 3

var errSkipped = errors.New("skipped")

// steps hands the agent a step of the plan, a follow-up or a round of fixing, and records how
// that ends. One activity uses it at a time.
type steps struct {
	*core
	executor  *executor
	prompts   *prompts
	recording *recording
	list      *checklist
	notes     *notebook
	inbox     *inbox
	files     stepFiles
}

// ready comes before anything counts as begun.
func (s *steps) ready() error { return cmp.Or(s.meter.Check(), s.recording.noteTree()) }

// do has the agent do a step of the plan, and reports whether the next may follow.
func (s *steps) do(ctx context.Context, step int) (goOn bool, err error) {
	if err := s.ready(); err != nil {
		return false, err
	}
	earlier := s.execution().Work[step]
	s.log.Add(conversation.Heading, fmt.Sprintf("Step %d of %d: %s", step, len(s.plan.steps), s.plan.steps[step-1]))
	if err := s.record(state.StepStarted{Step: step}); err != nil {
		return false, err
	}
	if err := s.list.addUpdate(fmt.Sprintf("Started step %d", step), false); err != nil {
		return false, err
	}
	end, err := s.executor.assign(ctx, step, func(again bool) (string, error) { return s.prompts.step(ctx, step, again || earlier.Started) })
	if errors.Is(err, errSkipped) {
		s.log.Add(conversation.Warning, s.name(step)+" was skipped.")
		return true, nil
	}
	if err != nil {
		return false, err
	}
	end = s.files.checked(step, end)
	if err := s.recordEnd(step, end); err != nil {
		return false, err
	}
	if !end.done {
		return false, errors.Join(s.list.addUpdate(fmt.Sprintf("Step %d is blocked", step), false), s.notes.addError(s.name(step), "Blocked: "+end.note))
	}
	err = s.close(step, end, earlier)
	return err == nil, err
}

// close ticks a step that is done, and the open ones that its turn has done too, up to one whose files show otherwise.
func (s *steps) close(step int, end ending, earlier state.StepWork) error {
	if wasBlocked := earlier.Note != "" && !earlier.Done; wasBlocked {
		if err := s.notes.addResolution(s.name(step), cmp.Or(end.note, "done at a later attempt")); err != nil {
			return err
		}
	}
	if err := s.list.mark(step, Done, "Completed"); err != nil {
		return err
	}
	for later := step + 1; later <= end.through && len(s.files.unmet(later)) == 0; later++ {
		if !isOpen(s.list.view().boxes[later-1]) {
			continue
		}
		s.log.Add(conversation.Success, fmt.Sprintf("Step %d is done along with it.", later))
		ended := state.StepEnded{Step: later, Done: true, Note: fmt.Sprintf("Done along with step %d.", step), With: step}
		if err := errors.Join(s.record(ended), s.list.mark(later, Done, "Completed")); err != nil {
			return err
		}
	}
	return nil
}

// quoted marks a note as the agent's word, which nothing has verified.
func quoted(note string) string {
	if note == "" {
		return ""
	}
	return " The agent: " + note
}

func (s *steps) recordEnd(step int, end ending) error {
	switch {
	case end.answer: // the activity has the agent's words already
	case end.done:
		s.log.Add(conversation.Success, s.name(step)+" is done."+quoted(end.note))
	default:
		s.log.Add(conversation.Problem, s.name(step)+" is blocked. "+end.note)
	}
	return s.record(state.StepEnded{Step: step, Done: end.done, Note: end.note, Sandboxed: end.sandboxed, Message: end.message})
}

// followUp has the agent deal with an unfinished follow-up, or else with the waiting messages.
func (s *steps) followUp(ctx context.Context) error {
	if err := s.ready(); err != nil {
		return err
	}
	step, begunBefore, err := s.inbox.nextFollowUp()
	if err != nil {
		return err
	}
	s.log.Add(conversation.Heading, s.name(step))
	s.log.Add(conversation.Heard, s.execution().Extra(step).Text)
	end, err := s.executor.assign(ctx, step, func(again bool) (string, error) { return s.prompts.followUp(step, again || begunBefore) })
	if err != nil {
		return err
	}
	if err := s.recordEnd(step, end); err != nil || end.answer {
		return err
	}
	update := s.name(step) + " is blocked"
	if end.done {
		update = s.name(step) + " is done"
	}
	return s.list.addUpdate(update, s.execution().Verification.Passed())
}

// fix hands the agent the failed verification for one round, and gives its note.
func (s *steps) fix(ctx context.Context) (note string, err error) {
	if err := s.ready(); err != nil {
		return "", err
	}
	x := s.execution()
	if x.Verification == nil {
		return "", errors.New("the boxes have changed since the verification; run it again")
	}
	step := x.Count() + 1
	s.log.Add(conversation.Heading, fmt.Sprintf("Fixing, round %d of %d", x.Rounds+1, maxRounds))
	if err := s.record(state.FixStarted{Step: step}); err != nil {
		return "", err
	}
	end, err := s.executor.assign(ctx, step, func(again bool) (string, error) { return s.prompts.fix(step, x.Verification, again) })
	if err != nil {
		return "", err
	}
	return end.note, s.recordEnd(step, end)
}
