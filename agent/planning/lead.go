package planning

import (
	"context"
	"errors"
	"slices"
	"strings"

	"ultraplan/agent"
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

// lead is the lead's one conversation, while its process lives.
type lead struct {
	cancel   context.CancelFunc
	session  agent.Session // nil while it starts
	outbox   chan string   // sent in order, outside the mutex
	inTurn   bool
	duty     duty // given, and not yet discharged
	reminded bool
	briefed  bool
	told     told
	answers  chan struct{} // non-nil while ask_user waits
}

// told is how much of each of the state's lists the lead has been given.
type told struct{ rounds, messages, findings, revision int }

func (l *lead) interrupt() {
	if session := l.session; session != nil {
		go func() { _ = session.Interrupt() }() // a session that cannot be interrupted has died, and says so
	} else {
		l.inTurn = false
	}
}

func (e *Engine) leadSpec() agent.Spec {
	var spec agent.Spec
	if e.state.Quick {
		spec = e.spec(e.options.Models.Lead, prompt("quick.md", nil), e.writeTool())
	} else {
		spec = e.spec(e.options.Models.Lead, prompt("lead.md", nil), e.askTool(), e.gitTool(), e.findingTool(state.Lead),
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

func (e *Engine) advanceLead() error {
	s, l := e.state, e.lead
	unread := s.Handled < len(s.Messages) && (l == nil || l.told.messages < len(s.Messages))
	switch {
	case l != nil && l.session == nil:
	case l != nil && l.inTurn:
		if unread && s.Asking() == nil {
			e.send(e.news())
		}
	case s.Asking() != nil:
		e.warm()
	case !unread && e.duty() == noDuty:
		if s.Cleared() {
			e.dismissLead()
		}
	case !e.affordable():
	case l == nil:
		e.startLead()
	default:
		l.reminded = false
		e.send(e.news())
	}
	return nil
}

func (e *Engine) send(message string) {
	e.lead.inTurn = true
	select {
	case e.lead.outbox <- message:
	default:
		e.dismissLead()
		e.haltOn(errors.New("the agent has stopped reading its input; retry to start it again"))
	}
}

func (e *Engine) dismissLead() {
	if e.lead != nil {
		e.lead.cancel()
		e.lead = nil
		e.closeEntries(state.Lead)
	}
}

func (e *Engine) startLead() {
	ctx, cancel := context.WithCancel(e.ctx)
	l := &lead{cancel: cancel, inTurn: true, outbox: make(chan string, 64)}
	e.lead = l
	program, spec := e.options.Agent, e.leadSpec()
	e.spawn(func() {
		session, err := program.Start(ctx, spec)
		if err != nil {
			e.asLead(l, func() error { e.dismissLead(); return err })
			return
		}
		defer session.Stop()
		e.spawn(func() { deliver(ctx, l.outbox, session) })
		e.asLead(l, func() error {
			l.session, l.inTurn = session, false
			return e.record(state.Conversed{Agent: program.Name(), ID: session.ID()})
		})
		between := false
		for event := range session.Events() {
			switch event := event.(type) {
			case agent.TurnEnded:
				between = true
				e.asLead(l, func() error { return e.endLeadTurn(event) })
			case agent.Text, agent.ToolStarted:
				if between {
					// A message that crossed the end of a turn has begun another.
					between = false
					e.asLead(l, func() error { l.inTurn = true; return nil })
				}
			}
			e.observe(state.Lead, event)
		}
		e.asLead(l, func() error {
			e.dismissLead()
			return errors.New("the agent has exited; retry to go on where it was")
		})
	})
}

// asLead is update, unless that lead has been dismissed.
func (e *Engine) asLead(l *lead, do func() error) {
	e.update(func() error {
		if e.lead != l {
			return nil
		}
		return do()
	})
}

func deliver(ctx context.Context, outbox <-chan string, session agent.Session) {
	for {
		select {
		case message := <-outbox:
			_ = session.Send(message) // a session that cannot be written to has died, and says so
		case <-ctx.Done():
			return
		}
	}
}

func (e *Engine) endLeadTurn(ended agent.TurnEnded) error {
	l := e.lead
	l.inTurn = false
	e.closeEntries(state.Lead)
	if ended.Failure != nil {
		e.dismissLead()
		return ended.Failure
	}
	if ended.Interrupted {
		l.told.messages = e.state.Handled // they have had no answer, so going on repeats them
		return nil
	}
	if err := e.record(state.Replied{Text: head(ended.Text), Handled: l.told.messages}); err != nil {
		return err
	}
	switch {
	case l.duty == noDuty || l.duty != e.duty() || e.state.Asking() != nil || e.problem != nil:
	case l.told.messages < len(e.state.Messages) || l.told.rounds < len(e.state.Rounds):
		// It has yet to hear something, which comes with its next instruction.
	case !l.reminded:
		if e.affordable() {
			l.reminded = true
			e.send(prompt("reminder.md", l.duty))
		}
	case l.duty == writeDuty && e.state.Bounces > 0:
		// It has given up on the findings, so the user sees what remains.
		return e.present()
	case e.halt == nil:
		e.halt = &Halt{Kind: Stalled, Message: "the lead stopped without calling " + string(l.duty)}
	}
	return nil
}

// Tell sends the lead a message, at any time before execution. It ends a halt.
func (e *Engine) Tell(message string) error {
	return e.toLead(message, func() error { return e.record(state.Told{Text: message}) })
}

func (e *Engine) toLead(message string, record func() error) error {
	return e.command(func() error {
		switch {
		case strings.TrimSpace(message) == "":
			return errors.New("the message is empty; type one, or press esc")
		case e.options.Agent == nil:
			return errNoAgent
		}
		if err := record(); err != nil {
			return err
		}
		e.log(state.Lead, Entry{Kind: Heard, Text: message})
		e.halt = nil
		return nil
	})
}

var errNoAgent = errors.New("there is no agent in this run; edit the plan yourself, or start again with --agent")

// editedSince reports whether the user has changed the plan after a revision.
func (e *Engine) editedSince(revision int) bool {
	return slices.ContainsFunc(e.state.Revisions[revision:], func(r state.Revision) bool { return r.Author == state.ByUser })
}
