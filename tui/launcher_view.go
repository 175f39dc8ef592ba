package tui

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"ultraplan/plan/earlier"
	"ultraplan/plan/state"
	"ultraplan/plan/text"
	"ultraplan/tui/keys"
	"ultraplan/tui/widget"
)

var kindNames = map[earlier.Kind]string{
	earlier.Current: "current", earlier.Archived: "archived", earlier.TaskPlan: "task list",
	earlier.Claude: "Claude Code", earlier.Decision: "decision",
}

func (l *launcher) View() string {
	t, width := l.area.Theme, l.area.Width
	options := l.app.options
	agent := "no agent: you get an outline"
	if options.Workspace.Agent != nil {
		agent = options.Workspace.Agent.Name()
	}
	rows := []string{widget.Spread(" "+t.Accent.Render("ultraplan")+"  "+text.Line(l.Title()), label(t, options.Label)+t.Muted.Render(agent)+" ", width)}
	rows = append(rows, l.taskBox()...)
	if len(l.plans) == 0 {
		return strings.Join(append(rows, l.welcome()...), "\n")
	}
	room := l.area.Height - len(rows)
	listed := min(len(l.plans), max(room/2-widget.BoxHeight, 1))
	rows = append(rows, widget.Box(t, "Plans", strings.Join(l.list(listed), "\n"), width, listed+widget.BoxHeight, !l.typing)...)
	plan := l.selected()
	preview := widget.Wrap(t.Warn.Render(l.facts(plan)), width-widget.BoxWidth)
	preview = append(preview, "")
	for line := range strings.SplitSeq(plan.Preview, "\n") {
		preview = append(preview, t.Muted.Render(strings.ReplaceAll(line, "\t", "    ")))
	}
	rows = append(rows, widget.Box(t, plan.Title, strings.Join(preview, "\n"), width, l.area.Height-len(rows), false)...)
	return strings.Join(rows, "\n")
}

func (l *launcher) taskBox() []string {
	t, title := l.area.Theme, "What do you want to change?"
	rows := l.task.Rows(t, l.area.Width-widget.BoxWidth, l.area.Height*2/5)
	if !l.typing {
		title = "New task"
		rows = []string{cmp.Or(text.Line(l.task.Value()), t.Muted.Render("Press "+keys.StartFresh.Key()+" to plan something new."))}
	}
	if l.reference != nil {
		title += "  (with “" + l.reference.Title + "” as context)"
	}
	return widget.Box(t, title, strings.Join(rows, "\n"), l.area.Width, len(rows)+widget.BoxHeight, l.typing)
}

func (l *launcher) welcome() []string {
	t := l.area.Theme
	rows := []string{""}
	for _, step := range [][2]string{
		{"Plan     ", "An agent asks you what it cannot read, explores the code and weighs designs."},
		{"Check    ", "Every file, line and symbol in its plan is checked against the repository."},
		{"Approve  ", "You comment, edit and approve, and confirm what the agent may do."},
		{"Execute  ", "The plan is carried out step by step, and its verification is run."},
	} {
		rows = append(rows, widget.Hang("  "+t.Strong.Render(step[0]), t.Muted.Render(step[1]), l.area.Width-2)...)
	}
	return rows
}

func (l *launcher) list(height int) (rows []string) {
	t, width := l.area.Theme, l.area.Width-widget.BoxWidth-2
	for i, end := l.cursor.Window(len(l.plans), height); i < end; i++ {
		plan, selected := l.plans[i], i == l.cursor.Index
		left := widget.Fit(kindNames[plan.Kind], 12) + cmp.Or(plan.Title, text.Line(plan.Name))
		right := strings.TrimSpace(plan.Status + "  " + plan.Age(time.Now()))
		row := widget.Spread(left, t.Muted.Render(right), width)
		if selected && !l.typing {
			row = t.Selected.Render(widget.Spread(left, right, width))
		}
		rows = append(rows, widget.Pointer(t, selected)+row)
	}
	return rows
}

// facts say how a plan stands: its age, and for the current one the commits since and the next action.
func (l *launcher) facts(plan earlier.Plan) string {
	facts := []string{plan.Age(time.Now())}
	if plan.Kind == earlier.Current {
		if l.current.Git != nil && l.current.Git.Branch != "" {
			facts = append(facts, text.Count(l.since, "commit")+" since")
		}
		if l.current.Phase() != state.Done || l.current.Outcome == nil {
			facts = append(facts, "next: "+l.current.NextAction())
		} else {
			facts = append(facts, text.Line(l.current.OutcomeNow()))
		}
	}
	facts = append(facts, plan.Why, text.Line(plan.Problem))
	return strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), " · ")
}
