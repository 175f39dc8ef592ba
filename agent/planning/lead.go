package planning

import (
	"context"
	"errors"
	"slices"
	"strings"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/plan/state"
)

// duty is what the lead owes, named by the tool that discharges it.
type duty string

const (
	noDuty        duty = ""
	interviewDuty duty = "finish_interview"
	chooseDuty    duty = "choose_approach"
	writeDuty     duty = "write_plan"
)

func (e *Engine) duty() duty {
	switch s := e.state; {
	case s.Phase() == state.Interview:
		return interviewDuty
	case s.Phase() == state.Design && state.Open(s.Designers) == 0 && len(s.Approaches) > 0:
		return chooseDuty
	case s.Phase() == state.Plan:
		return writeDuty
	}
	return noDuty
}

// lead is the lead's one conversation, with what it has been told in it.
type lead struct {
	talk    *conversation.Conversation
	duty    duty // given, and not yet discharged
	briefed bool
	told    told
	answers chan struct{} // non-nil while ask_user waits
}

// told is how much of each of the state's lists the lead has been given.
type told struct{ rounds, messages, findings, revision int }

func (e *Engine) leadSpec() agent.Spec {
	var spec agent.Spec
	if e.state.Quick {
		spec = e.spec(e.options.Models.Lead, prompt("quick.md", nil), e.writeTool())
	} else {
		spec = e.spec(e.options.Models.Lead, prompt("lead.md", nil), e.askTool(), e.gitTool(), e.leadFindingTool(),
			e.fetchTool(state.Lead), e.finishTool(), e.chooseTool(), e.writeTool())
	}
	if e.state.Agent == e.options.Agent.Name() {
		spec.Resume = e.state.Conversation
	}
	return spec
}

// warm lets a slow agent start while the survey runs or the user reads.
func (e *Engine) warm() {
	if e.options.Agent != nil && !e.warmed {
		e.warmed = true
		agent.Warm(e.options.Agent, e.leadSpec())
	}
}

func (e *Engine) leadInTurn() bool { return e.jobs[state.Lead] != nil }

// hasUnread reports whether a message waits for the lead.
func (e *Engine) hasUnread() bool {
	count := len(e.state.Messages)
	return e.state.Handled < count && (e.lead == nil || e.lead.told.messages < count)
}

// leadIsDue reports whether the lead has anything to do.
func (e *Engine) leadIsDue() bool {
	return e.state.Asking() == nil && (e.hasUnread() || e.duty() != noDuty)
}

func (e *Engine) advanceLead() error {
	switch {
	case e.leadInTurn():
		if e.lead != nil && e.hasUnread() {
			e.lead.talk.Wake()
		}
	case e.state.Asking() != nil:
		e.warm()
	case !e.leadIsDue():
		if e.state.Cleared() {
			e.dismissLead()
		}
	case e.affordable():
		e.startLeadTurn()
	}
	return nil
}

func (e *Engine) newLead() *lead {
	options := e.conversationOptions(state.Lead, e.leadSpec())
	options.Resumes = true
	options.OnStart = func(id string) error { return e.journal.Record(state.Conversed{Agent: options.Agent.Name(), ID: id}) }
	return &lead{talk: conversation.New(e.ctx, options)}
}

func (e *Engine) startLeadTurn() {
	if e.lead == nil {
		e.lead = e.newLead()
	}
	l := e.lead
	e.job(state.Lead, func(ctx context.Context) func() error {
		// A turn that is cancelled is told no more, and its lead may be gone.
		compose := func(message func() string) string {
			defer e.lock()()
			if ctx.Err() != nil {
				return ""
			}
			return message()
		}
		sent := false
		words, err := l.talk.Run(ctx, conversation.Turn{
			Message: func(fresh bool) (string, error) {
				message := compose(func() string { return e.openingMessage(fresh) })
				sent = message != ""
				return message, nil
			},
			Addition: func() string { return compose(e.furtherMessage) },
			Reminder: func() string { return compose(e.reminder) },
		})
		return func() error {
			if err == nil && !sent {
				return nil
			}
			return e.endLeadTurn(words, err)
		}
	})
}

func (e *Engine) openingMessage(fresh bool) string {
	if fresh {
		e.lead.briefed = false
		e.lead.told.messages = e.state.Handled
	}
	if !e.leadIsDue() {
		return ""
	}
	e.lead.duty = noDuty // so that it is given again
	return e.news()
}

func (e *Engine) furtherMessage() string {
	if e.state.Asking() != nil || !e.hasUnread() {
		return ""
	}
	return e.news()
}

// neglectsDuty reports whether the lead has heard all there is, and still owes the call that it was asked for.
func (e *Engine) neglectsDuty() bool {
	l, s := e.lead, e.state
	return l.duty != noDuty && l.duty == e.duty() && s.Asking() == nil && e.problem == nil &&
		l.told.messages == len(s.Messages) && l.told.rounds == len(s.Rounds)
}

func (e *Engine) reminder() string {
	if e.halt != nil || !e.neglectsDuty() {
		return ""
	}
	return prompt("reminder.md", e.lead.duty)
}

func (e *Engine) endLeadTurn(words string, err error) error {
	if conversation.IsOverBudget(err) {
		// advance halts if the lead has work left.
		e.interruptLead()
		return nil
	}
	if err != nil {
		e.dismissLead()
		if conversation.IsPause(err) {
			// Its conversation led it in circles, so the next is a new one.
			return errors.Join(err, e.record(state.Conversed{Agent: e.state.Agent}))
		}
		return err
	}
	if err := e.record(state.Replied{Text: conversation.Head(words), Handled: e.lead.told.messages}); err != nil {
		return err
	}
	switch {
	case !e.neglectsDuty() || e.halt != nil:
	case e.lead.duty == writeDuty && e.state.Bounces > 0:
		// It has given up on the findings, so the user sees what remains.
		return e.present()
	default:
		e.halt = &Halt{Kind: Stalled, Message: "the lead stopped without calling " + string(e.lead.duty)}
	}
	return nil
}

// interruptLead ends the lead's turn. Its messages have had no answer, so going on repeats them.
func (e *Engine) interruptLead() {
	if cancel := e.jobs[state.Lead]; cancel != nil {
		cancel()
	}
	if e.lead != nil {
		e.lead.told.messages = e.state.Handled
	}
}

// dismissLead ends the lead's process. Its conversation can be resumed.
func (e *Engine) dismissLead() {
	if e.lead != nil {
		e.interruptLead()
		e.wait.Go(e.lead.talk.Close)
		e.lead = nil
	}
}

// Tell sends the lead a message, at any time before execution. It ends a halt.
func (e *Engine) Tell(message string) error {
	return e.toLead(message, func() error { return e.record(state.Told{Text: message}) })
}

func (e *Engine) toLead(message string, record func() error) error {
	return e.command(func() error {
		switch {
		case strings.TrimSpace(message) == "":
			return errors.New("the message is empty; type one, or cancel")
		case e.options.Agent == nil:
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

var errNoAgent = errors.New("there is no agent in this run; edit the plan yourself, or start again with --agent")

// editedSince reports whether the user has changed the plan after a revision.
func (e *Engine) editedSince(revision int) bool {
	return slices.ContainsFunc(e.state.Revisions[revision:], func(r state.Revision) bool { return r.Author == state.ByUser })
}
