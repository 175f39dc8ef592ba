package planning

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/plan"
	"ultraplan/plan/check"
	"ultraplan/plan/comment"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// talk owns the user's messages and comments, and the lead's ways to answer without a plan.
type talk struct {
	core     *core
	gate     *gate
	lead     *lead
	crew     *crew
	reach    *reach
	findings *findings
}

// send records the events that carry a message to the lead, and ends any halt.
func (t *talk) send(message string, events ...state.Event) error {
	switch {
	case isBlank(message):
		return errors.New("the message is empty; type one, or cancel")
	case t.crew.absent():
		return errNoAgent
	}
	if err := t.core.record(events...); err != nil {
		return err
	}
	t.crew.log(state.Lead).Add(conversation.Heard, conversation.Head(message))
	t.core.ClearHalt()
	return nil
}

func (t *talk) tell(message string) error {
	if s := t.core.now(); s.Final {
		return t.send(message, state.Looked{Revision: s.Current().Number}, state.Told{Text: message})
	}
	return t.send(message, state.Told{Text: message})
}

func (t *talk) sendComments(ids []string, batch string) error {
	s := t.core.now()
	comments, anyUnsent := slices.Clone(s.Comments), false
	for i, c := range comments {
		if slices.Contains(ids, c.ID) {
			anyUnsent = anyUnsent || !c.Sent
			comments[i].Sent, comments[i].Reply = true, ""
		}
	}
	switch {
	case !anyUnsent:
		return errors.New("those comments have been sent already")
	case s.Executing:
		return t.send(batch, state.ChangeRequested{Text: batch}, state.Commented{Comments: comments})
	}
	return t.send(batch, state.Told{Text: batch, Comments: true}, state.Commented{Comments: comments})
}

// driftRequest asks the lead to follow code that has changed.
func driftRequest(changed []check.Reference) string {
	var request strings.Builder
	request.WriteString("The code has changed at these references since the plan was written. Read each again, and bring the plan up to date:")
	for _, reference := range changed {
		fmt.Fprintf(&request, "\n- %s (line %d of the plan)", reference.Text, reference.PlanLine)
	}
	return request.String()
}

type reply struct {
	ID   string `json:"id" jsonschema:"the comment's id"`
	Text string `json:"text" jsonschema:"a sentence or two: the answer, what you change, or why you disagree"`
}

type replyArguments struct {
	Replies []reply `json:"replies"`
	Last    bool    `json:"last,omitempty" jsonschema:"true if the plan needs no change; it ends your turn"`
}

func (t *talk) replyTool() agent.Tool {
	const description = "Reply to the user's comments on the plan. Each reply is shown under its comment."
	return agent.NewTool("reply_to_comments", description, func(ctx context.Context, a replyArguments) (string, error) {
		return t.gate.call(ctx, func() (string, error) {
			s := t.core.now()
			comments := slices.Clone(s.Comments)
			for _, each := range a.Replies {
				at := slices.IndexFunc(comments, func(c comment.Comment) bool { return c.ID == each.ID })
				switch words := strings.TrimSpace(text.Safe(each.Text)); {
				case at >= 0:
					comments[at].Reply = conversation.Head(words)
				case !s.Says("(id: " + each.ID + ")"): // otherwise the user has deleted it since
					return "", fmt.Errorf("no comment has the id %q; call again with the ids in the comments' headings", each.ID)
				}
			}
			if a.Last && dutyIn(s) == noDuty {
				agent.EndTurn(ctx)
			}
			return "The replies are shown.", t.core.record(state.Commented{Comments: comments})
		})
	})
}

type noChangeArguments struct {
	Evidence string `json:"evidence" jsonschema:"a few sentences that show it, citing code as path:line in backticks"`
}

func (t *talk) noChangeTool() agent.Tool {
	const description = "End the work without a plan, because the code already does what the task asks, or the fault that it " +
		"reports is not there. The user reads your evidence, which is checked, and accepts it or sends you on."
	return agent.NewTool("no_change_needed", description, func(ctx context.Context, a noChangeArguments) (string, error) {
		evidence := strings.TrimSpace(text.Safe(a.Evidence))
		if len(evidence) > conversation.MaxWords || len(plan.Parse(evidence).References) == 0 {
			return "", errors.New("evidence must be a few sentences that cite the code as `path:line`; call again")
		}
		if err := t.reach.grounded(ctx, evidence); err != nil {
			return "", err
		}
		return t.gate.call(ctx, func() (string, error) {
			if s := t.core.now(); dutyIn(s) == noDuty || s.WasFinal {
				return "", errors.New("that cannot be concluded now; say it to the user in words")
			}
			if err := t.findings.keep(state.Finding{Lane: state.Lead, Topic: "No change is needed", Text: evidence}); err != nil {
				return "", err
			}
			t.lead.owe(noDuty)
			agent.EndTurn(ctx)
			return "The user has your conclusion.", t.core.record(state.NoChangeFound{Evidence: evidence})
		})
	})
}
