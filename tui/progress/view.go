package progress

import (
	"slices"
	"strings"

	"ultraplan/agent/execute"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/widget"
)

func (p *Pane) boxes() []box {
	var boxes []box
	for _, step := range p.now.Listed() {
		b := box{label: boxLabel(step), state: step.State}
		_, b.saving = p.ticking[step.Line]
		switch {
		case slices.Contains([]execute.State{execute.Blocked, execute.Skipped, execute.Interrupted, execute.Undone}, step.State):
			b.aside = string(step.State)
		case step.Number == p.now.Until:
			b.aside = "then stop"
		case len(step.Files) > 0:
			b.aside = text.Count(len(step.Files), "file")
		}
		boxes = append(boxes, b)
	}
	for _, item := range p.now.Added {
		b := itemBox(item, "Your own, not given to the agent", item.Text)
		_, b.saving = p.ticking[item.Line]
		boxes = append(boxes, b)
	}
	return boxes
}

// View implements frame.Pane.
func (p *Pane) View() string {
	t, width := p.Area.Theme, p.Area.Width
	if p.problem != nil {
		return strings.Join(widget.Hang(t.Bad.Render("✗ "), text.Safe(p.problem.Error()), width), "\n")
	}
	if !p.ready() {
		return ""
	}
	rows := []string{bar(t, p.now.Done(), len(p.now.Steps), p.standing(), width)}
	return strings.Join(append(rows, p.body(width, p.Area.Height-1)...), "\n")
}

// standing is the verification and the cost, in a few words.
func (p *Pane) standing() string {
	t, v := p.Area.Theme, p.now.Verification
	words, good := p.now.Brief()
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
	switch {
	case p.now.Request != nil:
		return p.request.rows(p.checklist.boxes, width, height)
	case p.zoomed:
		return p.activityRows(width, height)
	}
	above := p.checklist.rows(p.Area.Theme, width, max(height/3, 2))
	return append(above, p.activityRows(width, height-len(above))...)
}

func (p *Pane) activityRows(width, height int) []string {
	t := p.Area.Theme
	if height < 2 {
		return nil
	}
	head := []string{rule(t, "Activity", width)}
	return append(head, p.activity.view(t, p.preamble(width), p.now.Feed, look{width: width, unfolded: p.zoomed}, height-1)...)
}

// preamble tells, before anything happens, where work will be done and how it will be judged.
func (p *Pane) preamble(width int) []string {
	t, s := p.Area.Theme, p.now
	var rows []string
	add := func(label, value string) {
		rows = append(rows, widget.Hang(t.Muted.Render(widget.Fit(label, 10)), value, width)...)
	}
	add("Works in", text.Line(p.now.Dir))
	add("Sandbox", p.sandboxWords())
	for _, command := range s.Checks.Commands {
		add("Verifies", t.Code.Render(text.Command(command)))
	}
	if len(s.Checks.Commands) == 0 {
		add("Verifies", t.Warn.Render("nothing: the plan names no command to run"))
	}
	for _, check := range s.Checks.Manual {
		add("By hand", text.Line(check))
	}
	if len(s.Feed) == 0 && s.Begun() {
		add("Earlier", "'ultraplan log' has any commands that ran before")
	}
	if len(s.Feed) == 0 && s.Stage == execute.Stuck {
		add("Blocked", text.Line(s.Steps[s.Next-1].Note))
	}
	if len(s.Feed) == 0 && s.Verification != nil {
		add("Last run", s.Verification.At.Format("Jan 2 15:04")+", "+text.Line(s.Verification.Standing(s.Stale)))
	}
	return rows
}
