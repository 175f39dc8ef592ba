package tui

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"ultraplan/agent/workspace"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
	"ultraplan/tui/widget"
)

var watchingReason = "you are only watching; press " + keys.TakeOver.Key() + " to take the plan over"

// tab is the base of the planning tabs: a text that scrolls.
type tab struct {
	*openPlan
	frame.Base
	scroll widget.Scroll
}

func (t *tab) Status() frame.Status   { return frame.Status{} }
func (t *tab) Actions() []keys.Action { return widget.Moves(t.Area.Height, t.scroll.Move) }

func (t *tab) Update(msg tea.Msg) {
	if by := widget.Wheel(msg); by != 0 {
		t.scroll.Move(by)
	}
}

func (t *tab) page() *page { return &page{theme: t.Area.Theme, width: t.Area.Width} }

func (t *tab) show(p *page) string {
	return strings.Join(t.scroll.View(t.Area.Theme, p.rows, t.Area.Height), "\n")
}

// withAgent turns an action off where there is no agent to carry it out.
func (d *openPlan) withAgent(action keys.Action) keys.Action {
	return action.Unless(d.now.Watching, watchingReason).Unless(d.now.AgentName == "", "there is no agent in this run; "+keys.Edit.Key()+" edits the plan")
}

// askText opens a prompt whose text is kept under key until send has taken it.
func (d *openPlan) askText(key string, prompt frame.Prompt, send func(workspace.Planning, string) error) {
	planning := d.workspace.Planning()
	prompt.ForAgent, prompt.Draft = true, d.workspace.Draft(key)
	prompt.Send = func(value string) error { return send(planning, value) }
	d.host.Ask(prompt)
}

// confirm asks before it queues a command.
func (d *openPlan) confirm(title, body, verb string, give func(workspace.Planning) error) {
	d.host.Confirm(title, body, verb, func() { d.command(give) })
}

// placeholder stands in for a tab whose time has not come.
type placeholder struct {
	tab
	title, words string
}

func (p *placeholder) Title() string        { return p.title }
func (p *placeholder) Status() frame.Status { return frame.Status{Text: p.words} }

func (p *placeholder) View() string {
	page := p.page()
	page.say(p.Area.Theme.Muted, p.words)
	return p.show(page)
}
