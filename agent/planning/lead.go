package planning

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/agent/job"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// maxReply bounds the lead's last words of a turn, which may be the answer to a question.
const maxReply = 16 << 10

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
	resumed bool // it may remember an earlier briefing
	told    told
	answers chan struct{} // non-nil while ask_user waits
	// presentedFor is how many messages it had been told when it last offered the plan.
	presentedFor int
}

// told is how much of each of the state's lists the lead has been given.
type told struct {
	rounds, messages, findings, revision int
	chosen                               string // the approach that it knows to be the chosen one
}

func (e *Engine) leadSpec() agent.Spec {
	system, tools := "quick.md", []agent.Tool{e.writeTool(), e.editTool(), e.replyTool(), e.noChangeTool()}
	if !e.state.Quick {
		system = "lead.md"
		tools = append(tools, e.askTool(), e.gitTool(), e.leadFindingTool(), e.fetchTool(state.Lead), e.finishTool(), e.chooseTool())
	}
	spec := e.spec(prompt(system, nil), tools...)
	spec.Model = e.options.Roles[state.Lead].Model
	if e.state.Agent == e.options.Roles[state.Lead].Agent.Name() {
		spec.Resume = e.state.Conversation
	}
	return spec
}

// warm lets a slow agent start while the survey runs or the user reads.
func (e *Engine) warm() {
	if e.options.Roles != nil && !e.warmed {
		e.warmed = true
		e.options.Roles[state.Lead].Agent.Warm(e.leadSpec())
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
		if e.state.Cleared() || e.state.Phase() == state.Done {
			e.dismissLead()
		}
	case e.affordable():
		e.startLeadTurn()
	}
	return nil
}

func (e *Engine) newLead() *lead {
	options := e.conversationOptions(state.Lead, state.Lead, e.leadSpec())
	options.Resumes = true
	options.OnStart = func(id string) error { return e.journal.Record(state.Conversed{Agent: options.Agent.Name(), ID: id}) }
	return &lead{talk: conversation.New(e.ctx, options), resumed: options.Spec.Resume != ""}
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
	if err := e.record(state.Replied{Text: text.Clip(words, maxReply), Handled: e.lead.told.messages}); err != nil {
		return err
	}
	switch {
	case !e.neglectsDuty() || e.halt != nil:
	case e.lead.duty == writeDuty && e.state.Bounces > 0:
		// It has given up on the findings, so the user sees what remains.
		return e.present()
	default:
		e.haltOn(fmt.Errorf("the lead %w %s", job.ErrStalled, e.lead.duty))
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

// editedSince reports whether the user has changed the plan after a revision.
func (e *Engine) editedSince(revision int) bool {
	return slices.ContainsFunc(e.state.Revisions[revision:], func(r state.Revision) bool { return r.Author == state.ByUser })
}
