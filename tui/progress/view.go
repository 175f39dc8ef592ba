package progress

import (
	"slices"
	"strings"

	"ultraplan/agent/execute"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/keys"
	"ultraplan/tui/widget"
)

// sideBySide is the least width at which the activity stands beside the checklist.
const sideBySide = 130

// steps are the rows of the checklist that the agent works on. The user's own boxes follow them.
func (p *Pane) steps() []execute.Step { return p.now.All() }

func (p *Pane) boxes() []box {
	var boxes []box
	for _, step := range p.steps() {
		b := box{label: boxLabel(step), state: step.State}
		switch {
		case step.State == execute.Blocked || step.State == execute.Skipped || step.State == execute.Interrupted || step.State == execute.Undone:
			b.aside = string(step.State)
		case len(step.Files) > 0:
			b.aside = text.Count(len(step.Files), "file")
		}
		boxes = append(boxes, b)
	}
	for _, item := range p.now.Added {
		boxes = append(boxes, itemBox(item, "Your own, not given to the agent", item.Text))
	}
	return boxes
}

// View implements shell.Pane.
func (p *Pane) View() string {
	t, width := p.area.Theme, p.area.Width
	if p.err != nil {
		return strings.Join(widget.Hang(t.Bad.Render("✗ "), text.Safe(p.err.Error()), width), "\n")
	}
	if p.run == nil {
		return ""
	}
	rows := []string{bar(t, p.now.Done(), len(p.now.Steps), p.standing(), width)}
	return strings.Join(append(rows, p.body(width, p.area.Height-1)...), "\n")
}

// standing is the verification and the cost, in a few words.
func (p *Pane) standing() string {
	t, v := p.area.Theme, p.now.Verification
	words, good := p.now.Verification.Brief(p.now.Stale != "")
	switch {
	case v.Failed():
		words = t.Bad.Render("✗ " + words)
	case good:
		words = t.Good.Render("✓ " + words)
	case v.Passed():
		words = t.Warn.Render("! " + words)
	default:
		words = t.Muted.Render(words)
	}
	if !p.now.Cost.IsZero() {
		words += t.Muted.Render("  " + p.now.Cost.String())
	}
	return words
}

func (p *Pane) body(width, height int) []string {
	t := p.area.Theme
	switch {
	case p.form != nil:
		return append([]string{rule(t, "The agent asks", width)}, p.form.Rows(t, width, height-1)...)
	case p.now.Request != nil:
		return append([]string{rule(t, "Permission", width)}, p.prompt.View(t, p.permission(width), height-1)...)
	case p.zoomed:
		return p.activityRows(width, height)
	case width < sideBySide:
		above := p.checklist.rows(p.area.Theme, width, max(height*2/5, 2))
		return append(above, p.activityRows(width, height-len(above))...)
	}
	left := width * 2 / 5
	rows := make([]string, height)
	copy(rows, append([]string{rule(t, "Steps", left)}, p.checklist.rows(p.area.Theme, left, height-1)...))
	for i, row := range p.activityRows(width-left-2, height) {
		rows[i] = widget.Fit(rows[i], left+2) + row
	}
	return rows
}

func (p *Pane) activityRows(width, height int) []string {
	t := p.area.Theme
	if height < 2 {
		return nil
	}
	head := []string{rule(t, "Activity", width)}
	return append(head, p.activity.view(t, p.preamble(width), p.now, width, height-1)...)
}

// preamble tells, before anything happens, where work will be done and how it will be judged.
func (p *Pane) preamble(width int) []string {
	t, s := p.area.Theme, p.now
	var rows []string
	add := func(label, value string) {
		rows = append(rows, widget.Hang(t.Muted.Render(widget.Fit(label, 10)), value, width)...)
	}
	add("Works in", text.Line(p.job.Dir))
	add("Sandbox", p.sandboxWords())
	for _, command := range s.Checks.Commands {
		add("Verifies", t.Code.Render(text.Command(command)))
	}
	if len(s.Checks.Commands) == 0 {
		add("Verifies", t.Warn.Render("nothing: the plan names no command"))
	}
	for _, check := range s.Checks.Manual {
		add("By hand", text.Line(check))
	}
	if len(s.Feed) == 0 && s.Stage == execute.Stuck {
		add("Blocked", text.Line(s.Steps[s.Next-1].Note))
	}
	if len(s.Feed) == 0 && s.Verification != nil {
		add("Last run", s.Verification.At.Format("Jan 2 15:04")+", "+text.Line(s.Verification.Standing(s.Stale)))
	}
	return rows
}

func (p *Pane) permission(width int) []string {
	t, request := p.area.Theme, p.now.Request
	if request.Weakenings != nil {
		return p.weakeningRows(width)
	}
	var rows []string
	if step := slices.IndexFunc(p.steps(), func(s execute.Step) bool { return s.State == execute.Running }); step >= 0 {
		rows = append(rows, p.checklist.boxes[step].row(t, width, false), "")
	}
	question := "Allow this call?"
	if request.Outside {
		question = "Run this outside the sandbox, with all your files and network?"
	}
	rows = append(rows, widget.Wrap(t.Strong.Render(question), width)...)
	for line := range strings.SplitSeq(text.Safe(request.Call), "\n") {
		rows = append(rows, widget.Hang("  ", t.Code.Render(line), width)...)
	}
	rows = append(rows, widget.Wrap(t.Muted.Render("You are asked because "+text.Line(request.Reason)+"."), width)...)
	rows = append(rows, "")
	choice := func(key, meaning string) {
		rows = append(rows, widget.Hang(t.Accent.Render(key)+"  ", meaning, width)...)
	}
	choice(keys.PermitOnce.Key(), "once")
	if len(request.Suggest) > 0 {
		choice(keys.PermitAlways.Key(), "for the rest of this run: "+t.Code.Render(text.Line(strings.Join(request.Suggest, ", "))))
		choice(keys.PermitForGood.Key(), "the same, always in this repository")
	}
	choice(keys.PermitRefuse.Key(), "no, with a reason for the agent")
	if request.Change != "" {
		rows = append(append(rows, ""), diffRows(t, request.Change, width)...)
	}
	return rows
}
