package planning

import (
	"slices"
	"strings"

	"ultraplan/agent"
	"ultraplan/plan/state"
)

// This file keeps account of what the lead has been told and what it owes, and makes its messages from that.

// duty is what the lead owes, named by the tool that discharges it.
type duty string

const (
	noDuty        duty = ""
	interviewDuty duty = "finish_interview"
	chooseDuty    duty = "choose_approach"
	writeDuty     duty = "write_plan"
)

// dutyIn is the duty that a state lays on the lead.
func dutyIn(s state.State) duty {
	switch phase := s.Phase(); {
	case phase == state.Interview:
		return interviewDuty
	case phase == state.Design && state.Open(s.Designers) == 0 && len(s.Approaches) > 0:
		return chooseDuty
	case phase == state.Plan:
		return writeDuty
	}
	return noDuty
}

// memory is what has passed in the lead's present conversation.
type memory struct {
	owed    duty // given, and not yet discharged
	briefed bool
	resumed bool // it may remember an earlier briefing
	told    told
	// presentedFor is how many messages it had been told when it last offered the plan.
	presentedFor int
}

// told is how much of each of the state's lists the lead has been given.
type told struct {
	rounds, messages, findings, revision int
	chosen                               string // the approach that it knows to be the chosen one
}

func (l *lead) owe(d duty) { l.memory.owed = d }

// learnsRound notes that the lead got the answers of a round as its tool's result.
func (l *lead) learnsRound(round int) {
	if l.memory.told.rounds == round {
		l.memory.told.rounds++
	}
}

func (l *lead) learnsChoice(id string) { l.memory.told.chosen = id }

// learnsPlan notes that the lead is shown the plan as it stands.
func (l *lead) learnsPlan() { l.memory.told.revision = len(l.core.now().Revisions) }

// missesEdit reports whether the user has changed the plan since the lead last saw it.
func (l *lead) missesEdit() bool { return editedSince(l.core.now(), l.memory.told.revision) }

// hasUnread reports whether a message waits for the lead.
func (l *lead) hasUnread() bool {
	s := l.core.now()
	if s.Handled >= len(s.Messages) {
		return false
	}
	return l.dismissed() || l.memory.told.messages < len(s.Messages)
}

// isDue reports whether the lead has anything to do.
func (l *lead) isDue() bool {
	s := l.core.now()
	return s.Asking() == nil && (l.hasUnread() || dutyIn(s) != noDuty)
}

// answering reports whether the lead is at work on a message that came after the plan that is before the user.
func (l *lead) answering() bool {
	if !l.inTurn() || l.dismissed() {
		return false
	}
	s := l.core.now()
	return s.Final && s.Handled < len(s.Messages) && l.memory.presentedFor < len(s.Messages)
}

// neglectsDuty reports whether the lead has heard all there is, is free to work, and still owes the call that it was asked for.
func (l *lead) neglectsDuty() bool {
	s, m := l.core.now(), l.memory
	owes := m.owed != noDuty && m.owed == dutyIn(s)
	heardAll := m.told.messages == len(s.Messages) && m.told.rounds == len(s.Rounds)
	free := s.Asking() == nil && l.file.problem == nil && l.core.Halt() == nil
	return owes && heardAll && free
}

func (l *lead) openingMessage(freshSession bool) string {
	if freshSession {
		l.memory.briefed = false
		l.memory.told.messages = l.core.now().Handled
	}
	if !l.isDue() {
		return ""
	}
	l.owe(noDuty) // so that it is given again
	return l.news()
}

func (l *lead) furtherMessage() string {
	if l.core.now().Asking() != nil || !l.hasUnread() {
		return ""
	}
	return l.news()
}

func (l *lead) reminder() string {
	if !l.neglectsDuty() {
		return ""
	}
	return prompt("reminder.md", l.memory.owed)
}

// news is the lead's next message: all that it has not been told, and then its
// duty. A lead that has just started is told everything, whether or not it
// remembers, since a crash can cut off the end of its own record.
func (l *lead) news() string {
	m, b := &l.memory, l.crew.briefing()
	s := b.State
	var parts []string
	if !m.briefed {
		b.Earlier, b.Resumed = s.Messages[:s.Handled], m.resumed
		parts = append(parts, prompt("context.md", b), prompt("standing.md", b))
		m.briefed, m.resumed = true, true
		m.told = told{rounds: len(s.Rounds), messages: s.Handled, findings: len(s.Findings), revision: len(s.Revisions)}
	}
	fresh := b.without(m.told)
	parts = append(parts, prompt("news.md", fresh))
	due := dutyIn(s)
	switch {
	case due != noDuty && due != m.owed:
		parts = append(parts, prompt(string(due)+".md", fresh))
	case due == noDuty && len(fresh.Unread) > 0:
		parts = append(parts, prompt("respond.md", fresh))
	}
	m.owed = due
	m.told = told{rounds: len(s.Rounds), messages: len(s.Messages), findings: len(s.Findings), revision: len(s.Revisions), chosen: s.Chosen}
	return strings.Join(withoutBlanks(parts), "\n\n")
}

// citedForLead is the code that the other agents cite, while the lead has to make a first plan of their work.
func citedForLead(s state.State) []agent.Citation {
	if dutyIn(s) == noDuty || s.WasFinal {
		return nil
	}
	s.Findings = slices.DeleteFunc(slices.Clone(s.Findings), func(f state.Finding) bool { return f.Lane == state.Lead })
	return citedInResearch(s)
}

// without leaves of a briefing what is new to the lead.
func (b briefing) without(known told) briefing {
	b.Rounds = b.Rounds[known.rounds:]
	b.Findings = slices.DeleteFunc(slices.Clone(b.Findings[known.findings:]), func(f state.Finding) bool { return f.Lane == state.Lead })
	b.Unread = b.Messages[known.messages:]
	b.Edited = editedSince(b.State, known.revision)
	if b.Chosen == known.chosen {
		b.Chosen = ""
	}
	return b
}
