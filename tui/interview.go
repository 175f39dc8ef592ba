package tui

import (
	"fmt"

	tea "charm.land/bubbletea/v2"

	"ultraplan/agent/workspace"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/form"
	"ultraplan/tui/keys"
)

// scrollback is about how many rows of an agent's activity a tab draws.
const scrollback = 120

// interviewTab holds the form while there are questions, and otherwise the story so far.
type interviewTab struct {
	tab
	form    *form.Form
	related int // other tools' plans that bear on the task
}

// follow has a form for as long as the lead waits for answers.
func (i *interviewTab) follow(news workspace.News, _ bool) {
	switch round := i.now.Asking(); {
	case round == nil || i.now.Watching:
		i.form = nil
	case news.Asked:
		draft := i.workspace.Draft(fmt.Sprintf("answers-%d", len(i.now.Rounds)+1))
		i.form = form.New(round.Questions, form.Options{Host: i.host, Draft: draft, Send: i.workspace.Planning().Answer})
	}
}

func (i *interviewTab) Title() string {
	if i.form != nil {
		return "Questions"
	}
	return "Interview"
}

func (i *interviewTab) Typing() bool { return i.form != nil && i.form.Typing() }

func (i *interviewTab) Update(msg tea.Msg) {
	if i.form != nil {
		i.form.Update(msg)
	} else {
		i.tab.Update(msg)
	}
}

func (i *interviewTab) Actions() []keys.Action {
	if i.form != nil {
		return i.form.Actions()
	}
	return i.tab.Actions()
}

func (i *interviewTab) View() string {
	p, now := i.page(), i.now
	if i.form != nil {
		p.add(i.form.Rows(p.theme, p.width, i.Area.Height)...)
		i.answers(p, "Earlier answers")
		i.lastWords(p)
		return p.String()
	}
	i.setting(p)
	i.answers(p, "Your answers")
	if round := now.Asking(); round != nil {
		p.heading("Waiting for an answer")
		for _, question := range round.Questions {
			p.item(p.theme.Muted.Render("? "), plain, question.Question)
		}
	}
	if now.Brief != nil {
		p.heading("Agreed")
		p.say(plain, now.Brief.Summary)
		p.brief(now.State)
	}
	i.scroll.Tail = now.Phase() == state.Interview
	if i.scroll.Tail && len(now.Activity[state.Lead]) > 0 {
		p.heading("The lead")
		p.activity(now.Activity[state.Lead], scrollback)
	}
	return i.show(p)
}

// lastWords shows what the lead said before it asked, which often explains the questions.
func (i *interviewTab) lastWords(p *page) {
	if entries := i.now.Activity[state.Lead]; len(entries) > 0 && len(p.rows) < i.Area.Height-3 {
		p.heading("The lead")
		p.activity(entries, i.Area.Height-len(p.rows))
	}
}

func (i *interviewTab) answers(p *page, heading string) {
	if len(i.now.Rounds) > 0 {
		p.heading(heading)
	}
	for _, round := range i.now.Rounds {
		p.add(form.Answered(p.theme, round.Questions, round.Answers, p.width)...)
	}
}

// setting is what the program found by itself: git's state and the survey.
func (i *interviewTab) setting(p *page) {
	now, t := i.now, p.theme
	p.heading("Task")
	p.say(plain, text.Clip(now.Task, 2000))
	for _, attachment := range now.Attachments {
		p.item(t.Muted.Render("Attached: "), t.Code, attachment.Label())
	}
	if i.related > 0 {
		p.item(t.Accent.Render("› "), t.Muted, text.Count(i.related, "earlier plan")+" may bear on it: "+keys.Plans.Key()+" lists them.")
	}
	if git := now.Git; git != nil && git.Branch != "" {
		p.heading(fmt.Sprintf("Git: %s, %s", git.Branch, text.Count(len(git.Status), "uncommitted change")))
		for _, commit := range git.Commits {
			p.add(t.Muted.Render(text.Line(commit)))
		}
	}
	if survey := now.Survey; survey != nil && len(survey.Files) > 0 {
		p.heading("Likely files, of " + fmt.Sprint(survey.Total))
		for _, file := range survey.Files[:min(len(survey.Files), 5)] {
			p.add(t.Code.Render(text.Line(file)))
		}
	}
	if now.AgentName == "" {
		p.gap()
		p.say(t.Muted, "There is no interview without an agent. Install one ('ultraplan doctor' lists them) and continue this plan.")
	}
}
