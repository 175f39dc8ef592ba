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
	"ultraplan/plan/comment"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// This file has the user's messages and comments, and the lead's ways to answer without a plan.

var errNoAgent = errors.New("there is no agent in this run; edit the plan yourself, or start again with --agent")

// Tell sends the lead a message, at any time before execution. It ends a halt. An
// approval stands unless the lead then changes the plan.
func (e *Engine) Tell(message string) error {
	return e.toLead(message, func() error {
		if e.state.Final {
			return e.record(state.Looked{Revision: e.state.Current().Number}, state.Told{Text: message})
		}
		return e.record(state.Told{Text: message})
	})
}

// SendComments gives the lead a batch of comments, and marks them as sent.
func (e *Engine) SendComments(ids []string, batch string) error {
	return e.toLead(batch, func() error {
		if !slices.ContainsFunc(e.state.Comments, func(c comment.Comment) bool { return !c.Sent && slices.Contains(ids, c.ID) }) {
			return errors.New("those comments have been sent already")
		}
		comments := slices.Clone(e.state.Comments)
		for i, c := range comments {
			if slices.Contains(ids, c.ID) {
				comments[i].Sent, comments[i].Reply = true, ""
			}
		}
		if e.state.Executing {
			return e.record(state.ChangeRequested{Text: batch}, state.Commented{Comments: comments})
		}
		return e.record(state.Told{Text: batch, Comments: true}, state.Commented{Comments: comments})
	})
}

func (e *Engine) toLead(message string, record func() error) error {
	return e.command(func() error {
		switch {
		case strings.TrimSpace(message) == "":
			return errors.New("the message is empty; type one, or cancel")
		case e.options.Roles == nil:
			return errNoAgent
		}
		if err := record(); err != nil {
			return err
		}
		e.log(state.Lead).Add(conversation.Heard, conversation.Head(message))
		e.halt = nil
		return nil
	})
}

// answering reports whether the lead is at work on a message that came after the plan that is before the user.
func (e *Engine) answering() bool {
	s := e.state
	return s.Final && s.Handled < len(s.Messages) && e.leadInTurn() && e.lead != nil && e.lead.presentedFor < len(s.Messages)
}

type reply struct {
	ID   string `json:"id" jsonschema:"the comment's id"`
	Text string `json:"text" jsonschema:"a sentence or two: the answer, what you change, or why you disagree"`
}

type replyArguments struct {
	Replies []reply `json:"replies"`
	Last    bool    `json:"last,omitempty" jsonschema:"true if the plan needs no change; it ends your turn"`
}

func (e *Engine) replyTool() agent.Tool {
	const description = "Reply to the user's comments on the plan. Each reply is shown under its comment."
	return agent.NewTool("reply_to_comments", description, func(ctx context.Context, a replyArguments) (string, error) {
		return e.call(ctx, func() (string, error) {
			comments := slices.Clone(e.state.Comments)
			for _, each := range a.Replies {
				at := slices.IndexFunc(comments, func(c comment.Comment) bool { return c.ID == each.ID })
				switch words := strings.TrimSpace(text.Safe(each.Text)); {
				case at >= 0:
					comments[at].Reply = conversation.Head(words)
				case !e.state.Says("(id: " + each.ID + ")"): // otherwise the user has deleted it since
					return "", fmt.Errorf("no comment has the id %q; call again with the ids in the comments' headings", each.ID)
				}
			}
			if a.Last && e.duty() == noDuty {
				agent.EndTurn(ctx)
			}
			return "The replies are shown.", e.record(state.Commented{Comments: comments})
		})
	})
}

type noChangeArguments struct {
	Evidence string `json:"evidence" jsonschema:"a few sentences that show it, citing code as path:line in backticks"`
}

func (e *Engine) noChangeTool() agent.Tool {
	const description = "End the work without a plan, because the code already does what the task asks, or the fault that it " +
		"reports is not there. The user reads your evidence, which is checked, and accepts it or sends you on."
	return agent.NewTool("no_change_needed", description, func(ctx context.Context, a noChangeArguments) (string, error) {
		evidence := strings.TrimSpace(text.Safe(a.Evidence))
		if len(evidence) > conversation.MaxWords || len(plan.Parse(evidence).References) == 0 {
			return "", errors.New("evidence must be a few sentences that cite the code as `path:line`; call again")
		}
		if err := e.grounded(ctx, evidence); err != nil {
			return "", err
		}
		return e.call(ctx, func() (string, error) {
			if e.duty() == noDuty || e.state.WasFinal {
				return "", errors.New("that cannot be concluded now; say it to the user in words")
			}
			if err := e.keep(state.Finding{Lane: state.Lead, Topic: "No change is needed", Text: evidence}); err != nil {
				return "", err
			}
			e.discharge()
			agent.EndTurn(ctx)
			return "The user has your conclusion.", e.record(state.NoChangeFound{Evidence: evidence})
		})
	})
}

// AcceptNoChange ends the work on the lead's conclusion that no change is needed.
func (e *Engine) AcceptNoChange() error {
	return e.command(func() error {
		if e.state.NoChange == nil {
			return errors.New("the lead is at work again")
		}
		return e.record(state.NoChangeAccepted{})
	})
}
