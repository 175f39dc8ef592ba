package execute

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/agent/environ"
	"ultraplan/plan/ask"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// hostTools are the tools by which the executing agent speaks to the program.
type hostTools struct {
	*core
	turn     *atomic.Pointer[turn]
	files    stepFiles
	notes    *notebook
	mask     func() environ.Mask // for what the agent says, since that is stored
	headless bool
}

// finish is the arguments of finish_step.
type finish struct {
	Status string `json:"status" jsonschema:"done, or blocked if the step cannot be completed as planned"`
	Note   string `json:"note,omitempty" jsonschema:"a sentence or two: what you changed, or what stands in the way"`

	Through  int      `json:"through,omitempty" jsonschema:"only if you have also done the steps that follow: the number of the last that is wholly done"`
	OwnFiles []string `json:"own_files,omitempty" jsonschema:"of the files that a result listed as changed during a command, those that the command changed"`
	Message  string   `json:"commit_message,omitempty" jsonschema:"with the last step or a follow-up: a subject, a blank line and a body"`
}

// statusIsDone has the spellings of a status that models know from other tools. One that says
// neither, such as "in_progress" or "partial", is refused.
var statusIsDone = map[string]bool{
	"done": true, "complete": true, "completed": true, "finished": true, "success": true, "successful": true, "succeeded": true, "ok": true,
	"blocked": false, "stuck": false, "failed": false, "failure": false, "error": false,
}

type finding struct {
	Topic string `json:"topic" jsonschema:"a short heading to file it under"`
	Text  string `json:"text" jsonschema:"the fact, with path:line where there is one"`
	Later bool   `json:"later_stage,omitempty" jsonschema:"true for a fault beside the task, to list it for a later plan"`
}

// all gives the tools. Git shows none of the unreadable files.
func (h hostTools) all(unreadable []string) []agent.Tool {
	return []agent.Tool{
		agent.NewTool("finish_step", "Close the current step. Call it once, after the step's last change. It ends your turn.", h.finishStep),
		agent.NewTool("record_finding", "Save a fact in notes.md, where the user and any later agent will read it.", h.recordFinding),
		agent.AskTool(h.askAnew),
		h.printed.Tool(),
		agent.GitTool(h.repo.Hiding(unreadable)),
	}
}

func (h hostTools) finishStep(ctx context.Context, f finish) (string, error) {
	done, known := statusIsDone[strings.ToLower(strings.TrimSpace(f.Status))]
	mask := h.mask()
	f.Note, f.Message = mask.Text(f.Note), mask.Text(f.Message)
	end := ending{done: done, note: strings.TrimSpace(f.Note), through: f.Through, ownFiles: f.OwnFiles, message: strings.TrimSpace(f.Message)}
	t, steps := h.turn.Load(), len(h.plan.steps)
	switch {
	case end.through > steps:
		return "", fmt.Errorf("through is %d, and the plan has %s; call finish_step again", end.through, text.Count(steps, "step"))
	case !known:
		return "", fmt.Errorf("status is %q; call finish_step again with done or blocked", f.Status)
	case !end.done && end.note == "":
		return "", errors.New("a blocked step needs a note on what stands in the way; call finish_step again with one")
	case t == nil:
		return "", errNoStep
	}
	if err := h.sendBackOnce(t, end); err != nil {
		return "", err
	}
	t.ending.Store(&end)
	agent.EndTurn(ctx)
	return "Recorded.", nil
}

// sendBackOnce refuses the first claim of a turn that its step is done, if the files say otherwise.
func (h hostTools) sendBackOnce(t *turn, end ending) error {
	if !end.done || t.sentBack.Load() {
		return nil
	}
	faults := strings.Join(h.files.faults(t.step, end), "; ")
	if faults == "" {
		return nil
	}
	t.sentBack.Store(true)
	h.log.Add(conversation.Warning, h.name(t.step)+" was sent back: "+faults+".")
	return errors.New("the step is not done: " + faults + ". Do that and call finish_step again, or finish as blocked")
}

func (h hostTools) recordFinding(_ context.Context, f finding) (string, error) {
	if strings.TrimSpace(f.Text) == "" {
		return "", errors.New("text is empty; call record_finding again with the fact")
	}
	f.Text = h.mask().Text(f.Text)
	h.log.Add(conversation.Called, "Noted: "+f.Text)
	if f.Later {
		if err := h.record(state.StagesAdded{Titles: []string{f.Text}}); err != nil {
			return "", err
		}
	}
	return "Saved in notes.md.", h.notes.addFinding(f.Topic, f.Text)
}

func (h hostTools) askAnew(ctx context.Context, questions []ask.Question) ([]ask.Answer, error) {
	return h.journal.State().Stages.AskAnew(questions, func(unasked []ask.Question) ([]ask.Answer, error) { return h.ask(ctx, unasked) })
}

// ask keeps the answers in notes.md, so that a fresh agent need not ask again.
func (h hostTools) ask(ctx context.Context, questions []ask.Question) ([]ask.Answer, error) {
	answers, topic := ask.Assume(questions), "Assumed during execution"
	if !h.headless {
		t := h.turn.Load()
		if t == nil {
			return nil, errNoStep
		}
		ctx, cancel := endingWith(ctx, t.ctx)
		defer cancel()
		reply, err := h.askUser(ctx, &Request{Questions: questions})
		if err != nil {
			return nil, err
		}
		answers, topic = reply.Answers, "The user's answers during execution"
	}
	for i, question := range questions {
		line := question.Question + " → " + answers[i].String()
		h.log.Add(conversation.Called, "Asked: "+line)
		if err := h.notes.addFinding(topic, line); err != nil {
			return nil, err
		}
	}
	return answers, nil
}
