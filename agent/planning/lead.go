package planning

import (
	"context"
	"errors"
	"fmt"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/agent/job"
	"ultraplan/plan"
	"ultraplan/plan/ask"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// maxReply bounds the lead's last words of a turn, which may be the answer to a question.
const maxReply = 16 << 10

// lead owns the one agent that talks with the user and writes the plan: its turns, and what it knows and owes.
type lead struct {
	core    *core
	crew    *crew
	file    *planFile
	checker *checker
	tools   func(quick bool) []agent.Tool

	warmed bool
	talk   *conversation.Conversation // nil while it is dismissed
	memory memory                     // of that conversation
}

func (l *lead) dismissed() bool { return l.talk == nil }

func (l *lead) inTurn() bool { return l.core.Running(state.Lead) }

func (l *lead) spec() agent.Spec {
	s := l.core.now()
	system := "lead.md"
	if s.Quick {
		system = "quick.md"
	}
	spec := l.crew.spec(state.Lead, system, l.tools(s.Quick)...)
	if s.Agent == l.crew.leadAgent() {
		spec.Resume = s.Conversation
	}
	return spec
}

// warm lets a slow agent start while the survey runs or the user reads.
func (l *lead) warm() {
	if !l.crew.absent() && !l.warmed {
		l.warmed = true
		l.crew.roles[state.Lead].Agent.Warm(l.spec())
	}
}

func (l *lead) advance() {
	switch s := l.core.now(); {
	case l.inTurn():
		if !l.dismissed() && l.hasUnread() {
			l.talk.Wake()
		}
	case s.Asking() != nil:
		l.warm()
	case !l.isDue():
		if s.Cleared() || s.Phase() == state.Done {
			l.dismiss()
		}
	case l.crew.affordable():
		l.startTurn()
	}
}

func (l *lead) beginConversation() {
	options := l.crew.conversationOptions(state.Lead, state.Lead, l.spec())
	options.Resumes = true
	options.OnEvent = l.noteReads()
	options.OnStart = func(id string, _ agent.Account) error {
		return l.core.journal.Record(state.Conversed{Agent: options.Agent.Name(), ID: id})
	}
	l.talk = conversation.New(l.core.Context(), options)
	l.memory = memory{resumed: options.Spec.Resume != ""}
}

func (l *lead) startTurn() {
	if l.dismissed() {
		l.beginConversation()
	}
	talk, sent := l.talk, false
	work := func(ctx context.Context) (words string, err error) {
		turn := conversation.Turn{
			Message: func(fresh bool) (string, error) {
				message := l.compose(ctx, func() string { return l.openingMessage(fresh) })
				sent = message != ""
				return message, nil
			},
			Cited: func() (cited []agent.Citation) {
				l.core.Read(func() { cited = citedForLead(l.crew.reach.renumbered(l.core.now())) })
				return cited
			},
			Addition: func() string { return l.compose(ctx, l.furtherMessage) },
			Reminder: func() string { return l.compose(ctx, l.reminder) },
		}
		// After a panic, as after any failure, the conversation must be ended.
		err = conversation.Recover(func() error {
			words, err = talk.Run(ctx, turn)
			return err
		})
		return words, err
	}
	startJob(l.core, state.Lead, work, func(words string, err error) error {
		switch {
		case err != nil:
			return l.endFailedTurn(err)
		case sent:
			return l.endTurn(words)
		}
		return nil
	})
}

// compose takes the lock and makes a message. A turn that is cancelled is told no more.
func (l *lead) compose(turn context.Context, write func() string) (message string) {
	l.core.Read(func() {
		if turn.Err() == nil {
			message = write()
		}
	})
	return message
}

func (l *lead) endFailedTurn(err error) error {
	if conversation.IsOverBudget(err) {
		l.interrupt()
		return nil // advance halts if the lead has work left
	}
	l.dismiss()
	if conversation.IsPause(err) {
		// Its conversation led it in circles, so the next is a new one.
		return errors.Join(err, l.core.record(state.Conversed{Agent: l.core.now().Agent}))
	}
	return err
}

func (l *lead) endTurn(words string) error {
	if err := l.core.record(state.Replied{Text: text.Clip(words, maxReply), Handled: l.memory.told.messages}); err != nil {
		return err
	}
	switch {
	case !l.neglectsDuty():
		return nil
	case l.memory.owed == writeDuty && l.core.now().Bounces > 0:
		// It has given up on the findings, so the user sees what remains.
		return l.present()
	}
	return fmt.Errorf("the lead %w %s", job.ErrStalled, l.memory.owed)
}

// present puts the plan before the user, with a quick plan's open questions first.
func (l *lead) present() error {
	l.owe(noDuty)
	l.memory.presentedFor = l.memory.told.messages
	if err := l.checker.rebaseIfAsked(); err != nil {
		return err
	}
	if questions := openQuestions(l.core.now(), l.file.text()); len(questions) > 0 {
		return l.core.record(state.Presented{}, state.Asked{Questions: questions})
	}
	if l.crew.reviewFirst && !l.core.now().WasFinal && ReviewReason(l.file.text()) != "" {
		return l.core.record(state.Presented{}, state.ReviewRequested{})
	}
	return l.core.record(state.Presented{})
}

// openQuestions are those of a quick plan that the user has not been asked.
func openQuestions(s state.State, markdown string) (questions []ask.Question) {
	if !s.Quick {
		return nil
	}
	asked := map[string]bool{}
	for _, round := range s.Rounds {
		for _, q := range round.Questions {
			asked[q.Question] = true
		}
	}
	for _, question := range plan.Parse(markdown).Questions {
		if !asked[question] && !s.Stages.Settles(ask.Question{Question: question}) {
			questions = append(questions, ask.Question{Question: question})
		}
	}
	return questions
}

// interrupt ends the lead's turn. Its messages have had no answer, so going on repeats them.
func (l *lead) interrupt() {
	l.core.Cancel(state.Lead, nil)
	l.memory.told.messages = l.core.now().Handled
}

// dismiss ends the lead's process in the background. Its conversation can be resumed.
func (l *lead) dismiss() {
	if !l.dismissed() {
		l.interrupt()
		l.core.Go(l.talk.Close)
		l.talk = nil
	}
}

// close waits for the lead's process and its last costs, once the core has closed. It takes the lock.
func (l *lead) close() {
	var talk *conversation.Conversation
	l.core.Read(func() { talk = l.talk })
	if talk != nil {
		talk.Close()
	}
}
