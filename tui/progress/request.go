package progress

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ultraplan/agent/execute"
	"ultraplan/plan/ask"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/form"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
	"ultraplan/tui/markdown"
	"ultraplan/tui/widget"
)

// request is what the agent waits for: questions in a form, or leave for a call or for a weakening.
type request struct {
	*subject
	form      *form.Form // while it is questions
	scroll    widget.Scroll
	callEnd   int  // how many rows it takes to read the whole call
	prompting bool // the prompt for a reason or a command is open
}

// present takes up the run's request, which may be nil, in place of the one before.
func (r *request) present() {
	if r.prompting {
		r.host.Dismiss()
	}
	*r = request{subject: r.subject}
	asked := r.now.Request
	if asked == nil || asked.Questions == nil {
		return
	}
	send := r.replier()
	r.form = form.New(asked.Questions, form.Options{
		Host: r.host, Draft: r.draft(fmt.Sprint(asked.Questions)),
		Send: func(answers []ask.Answer) error { return send(execute.Reply{Answers: answers}) },
	})
}

// replier gives the command that answers the very request that is on the screen.
func (r *request) replier() func(execute.Reply) error {
	execution, asked := r.workspace.Execution(), r.now.Request
	return func(reply execute.Reply) error {
		execution.Reply(asked, reply)
		return nil
	}
}

func (r *request) update(msg tea.Msg) {
	if r.form != nil {
		r.form.Update(msg)
	} else {
		r.scroll.Move(widget.Wheel(msg))
	}
}

// actions are the answers, then the owner's keys.
func (r *request) actions(owners ...keys.Action) []keys.Action {
	if r.form != nil {
		return append(r.form.Actions(), owners...)
	}
	send := r.replier()
	answer := func(key keys.Binding, reply execute.Reply) keys.Action {
		unread := reply.Allow && !r.scroll.HasShown(r.callEnd)
		return r.host.Action(key, func() error { return send(reply) }).Unless(unread, "the call goes on below; "+keys.PageDown.Key()+" shows the rest")
	}
	hasNoRule := len(r.now.Request.Suggest) == 0
	answers := []keys.Action{
		answer(keys.Yes.As("once"), execute.Reply{Allow: true}),
		answer(keys.Approve.As("for this run"), execute.Reply{Allow: true, Always: true}).Unless(hasNoRule, noRule),
		answer(keys.Always, execute.Reply{Allow: true, Always: true, ForGood: true}).Unless(hasNoRule, noRule),
		keys.No.Do(r.refuse),
	}
	if r.now.Request.Weakenings != nil {
		answers = []keys.Action{answers[0].As("keep it"), answer(keys.No, execute.Reply{}).As("take it back")}
	}
	if r.now.Request.Lasting != "" {
		answers = []keys.Action{answers[0].As("yes"), answer(keys.No, execute.Reply{})}
	}
	if r.now.Request.Editable {
		answers = append(answers, keys.Edit.Do(r.edit))
	}
	return slices.Concat(r.host.Deliberately(answers), owners, widget.Moves(r.Area.Height, r.scroll.Move))
}

func (r *request) refuse() {
	send := r.replier()
	r.prompting = true
	r.ask(frame.Prompt{
		Title: "Refuse the call", Hint: text.Line(r.now.Request.Call), Placeholder: "why, or what to do instead (optional)",
		Send: func(reason string) error { return send(execute.Reply{Reason: reason}) },
	})
}

func (r *request) edit() {
	send := r.replier()
	r.prompting = true
	r.ask(frame.Prompt{
		Title: "The set-up command", Value: r.now.Request.Call,
		Send: func(command string) error { return send(execute.Reply{Allow: true, Edited: command}) },
	})
}

// rows draws the request, under the one of the boxes whose step makes it.
func (r *request) rows(boxes []box, width, height int) []string {
	t := r.Area.Theme
	if r.form != nil {
		return append([]string{rule(t, "The agent asks", width)}, r.form.Rows(t, width, height-1)...)
	}
	return append([]string{rule(t, "Permission", width)}, r.scroll.View(t, r.permission(boxes, width), height-1)...)
}

func (r *request) permission(boxes []box, width int) []string {
	t, asked := r.Area.Theme, r.now.Request
	if asked.Weakenings != nil {
		return r.weakeningRows(width)
	}
	var rows []string
	if step := slices.IndexFunc(boxes, func(b box) bool { return b.state == execute.Running }); step >= 0 {
		rows = append(rows, boxes[step].row(t, width, false), "")
	}
	question := cmp.Or(asked.Lasting, "Allow this call?")
	if asked.Outside {
		question = "Run this outside the sandbox, with all your files and network?"
	}
	rows = append(rows, widget.Wrap(t.Strong.Render(question), width)...)
	for line := range strings.SplitSeq(text.Safe(asked.Call), "\n") {
		rows = append(rows, widget.Hang("  ", t.Code.Render(line), width)...)
	}
	r.callEnd = len(rows)
	rows = append(rows, widget.Wrap(t.Muted.Render("You are asked because "+text.Line(asked.Reason)+"."), width)...)
	rows = append(rows, "")
	choice := func(key, meaning string) {
		rows = append(rows, widget.Hang(t.Accent.Render(key)+"  ", meaning, width)...)
	}
	if asked.Lasting != "" {
		choice(keys.Yes.Key(), "yes, always in this repository")
		choice(keys.No.Key(), "no, and do not ask again here")
		if asked.Editable {
			choice(keys.Edit.Key(), "give another command")
		}
		return append(rows, "", t.Muted.Render("The Bundle tab, or 'ultraplan review', can take the answer back."))
	}
	choice(keys.Yes.Key(), "once")
	if len(asked.Suggest) > 0 {
		choice(keys.Approve.Key(), "for the rest of this run: "+t.Code.Render(text.Line(strings.Join(asked.Suggest, ", "))))
		choice(keys.Always.Key(), "the same, always in this repository")
	}
	choice(keys.No.Key(), "no, with a reason for the agent")
	if asked.Change != "" {
		rows = append(append(rows, ""), markdown.PatchRows(t, asked.Change, width)...)
	}
	return rows
}

func (r *request) weakeningRows(width int) []string {
	t, asked := r.Area.Theme, r.now.Request
	rows := widget.Wrap(t.Strong.Render("This fix changes what the verification runs. Let that stand?"), width)
	for _, caveat := range asked.Weakenings {
		rows = append(rows, widget.Hang(t.Warn.Render("! "), text.Line(caveat.String()), width)...)
	}
	rows = append(rows, "")
	rows = append(rows, widget.Hang(t.Accent.Render(keys.Yes.Key())+"  ", "keep it, as a caveat", width)...)
	rows = append(rows, widget.Hang(t.Accent.Render(keys.No.Key())+"  ", "take back what the fix did to these files", width)...)
	return append(append(rows, ""), markdown.PatchRows(t, asked.Change, width)...)
}
