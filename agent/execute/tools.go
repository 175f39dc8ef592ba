package execute

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/plan/ask"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/track"
)

var errNoStep = errors.New("no step is under way; end your turn and wait for the next message")

// ending is the arguments of finish_step.
type ending struct {
	Status string `json:"status" jsonschema:"done, or blocked if the step cannot be completed as planned"`
	Note   string `json:"note,omitempty" jsonschema:"a sentence or two: what you changed, or what stands in the way"`

	// Through is a later step's number, or 0.
	Through int `json:"through,omitempty" jsonschema:"only if you have also done the steps that follow: the number of the last that is wholly done"`

	OwnFiles []string `json:"own_files,omitempty" jsonschema:"of the files that a result listed as changed during a command, those that the command changed"`

	answer bool // Note is the answer to a question, and finish_step was not called
}

func (e ending) done() bool { return e.Status == "done" }

type finding struct {
	Topic string `json:"topic" jsonschema:"a short heading to file it under"`
	Text  string `json:"text" jsonschema:"the fact, with path:line where there is one"`
}

func (r *Run) tools() []agent.Tool {
	return []agent.Tool{
		agent.NewTool("finish_step", "Close the current step. Call it once, after the step's last change. It ends your turn.", r.finishStep),
		agent.NewTool("record_finding", "Save a fact in notes.md, where the user and any later agent will read it.", r.recordFinding),
		agent.AskTool(r.askUser),
		agent.GitTool(r.repo.Hiding(r.policy.Unreadable())),
	}
}

func (r *Run) finishStep(ctx context.Context, end ending) (string, error) {
	end.Note = strings.TrimSpace(end.Note)
	if end.Through > len(r.steps) {
		return "", fmt.Errorf("through is %d, and the plan has %s; call finish_step again", end.Through, text.Count(len(r.steps), "step"))
	}
	switch fault := r.sendBack(end); {
	case fault != "":
		return "", errors.New("the step is not done: " + fault + ". Do that and call finish_step again, or finish as blocked")
	case !end.done() && end.Status != "blocked":
		return "", fmt.Errorf("status is %q; call finish_step again with done or blocked", end.Status)
	case !end.done() && end.Note == "":
		return "", errors.New("a blocked step needs a note on what stands in the way; call finish_step again with one")
	case r.inTurn(func(t *turn) { t.ending = &end }) == nil:
		return "", errNoStep
	}
	agent.EndTurn(ctx)
	return "Recorded.", nil
}

func (r *Run) recordFinding(_ context.Context, f finding) (string, error) {
	if strings.TrimSpace(f.Text) == "" {
		return "", errors.New("text is empty; call record_finding again with the fact")
	}
	return "Saved in notes.md.", r.try(func() error {
		r.log.Add(conversation.Called, "Noted: "+f.Text)
		return r.note(func(notes string) text.Edit { return track.AddFinding(notes, f.Topic, f.Text) })
	})
}

// askUser keeps the answers in notes.md, so that a fresh agent need not ask again.
func (r *Run) askUser(ctx context.Context, questions []ask.Question) ([]ask.Answer, error) {
	answers, topic := ask.Assume(questions), "Assumed during execution"
	if !r.job.Headless {
		reply, err := r.await(ctx, func() *Request { return &Request{Questions: questions} })
		if err != nil {
			return nil, err
		}
		answers, topic = reply.Answers, "The user's answers during execution"
	}
	return answers, r.try(func() error {
		for i, question := range questions {
			line := question.Question + " → " + answers[i].String()
			r.log.Add(conversation.Called, "Asked: "+line)
			if err := r.note(func(notes string) text.Edit { return track.AddFinding(notes, topic, line) }); err != nil {
				return err
			}
		}
		return nil
	})
}
