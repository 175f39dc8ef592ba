package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"charm.land/lipgloss/v2"

	"ultraplan/agent/workspace"
	"ultraplan/plan/earlier"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/keys"
	"ultraplan/tui/widget"
)

var kindNames = map[earlier.Kind]string{
	earlier.Current: "current", earlier.InWorktree: "worktree", earlier.Archived: "archived", earlier.TaskPlan: "task list",
	earlier.Claude: "Claude Code", earlier.Decision: "decision",
}

func (l *launcher) View() string {
	t, width := l.Area.Theme, l.Area.Width
	options := l.app.options
	agent := "no agent: you get an outline"
	if options.Workspace.Agent != nil {
		agent = options.Workspace.Agent.Name()
	}
	rows := []string{widget.Spread(" "+t.Accent.Render("ultraplan")+"  "+text.Line(l.Title()), label(t, options.Label)+t.Muted.Render(agent)+" ", width)}
	rows = append(rows, l.taskBox()...)
	if l.count() == 0 {
		return strings.Join(append(rows, l.welcome()...), "\n")
	}
	room := l.Area.Height - len(rows)
	room = room/2 - widget.BoxHeight
	if l.several() {
		const preview = 7
		room = l.Area.Height - len(rows) - widget.BoxHeight - preview
	}
	listed := l.list(max(room, 2))
	rows = append(rows, widget.Box(t, l.listTitle(), strings.Join(listed, "\n"), width, len(listed)+widget.BoxHeight, !l.typing)...)
	plan := l.selected()
	preview := widget.Wrap(t.Warn.Render(l.facts(plan)), width-widget.BoxWidth)
	preview = append(preview, "")
	for line := range strings.SplitSeq(plan.Preview, "\n") {
		preview = append(preview, t.Muted.Render(strings.ReplaceAll(line, "\t", "    ")))
	}
	rows = append(rows, widget.Box(t, plan.Title, strings.Join(preview, "\n"), width, l.Area.Height-len(rows), false)...)
	return strings.Join(rows, "\n")
}

func (l *launcher) taskBox() []string {
	t, title := l.Area.Theme, "What do you want to change?"
	rows := l.task.Rows(t, l.Area.Width-widget.BoxWidth, l.Area.Height*2/5)
	if !l.typing {
		title = "New task"
		rows = []string{cmp.Or(text.Line(l.task.Value()), t.Muted.Render("Press "+keys.Add.Key()+" to plan something new."))}
	}
	if l.reference != nil {
		title += "  (with “" + l.reference.Title + "” as context)"
	}
	return widget.Box(t, title, strings.Join(rows, "\n"), l.Area.Width, len(rows)+widget.BoxHeight, l.typing)
}

func (l *launcher) welcome() []string {
	t := l.Area.Theme
	rows := []string{""}
	for _, step := range [][2]string{
		{"Plan     ", "An agent asks you what it cannot read, explores the code and weighs designs."},
		{"Check    ", "Every file, line and symbol in its plan is checked against the repository."},
		{"Approve  ", "You comment, edit and approve, and confirm what the agent may do."},
		{"Execute  ", "The plan is carried out step by step, and its verification is run."},
	} {
		rows = append(rows, widget.Hang("  "+t.Strong.Render(step[0]), t.Muted.Render(step[1]), l.Area.Width-2)...)
	}
	return rows
}

// several reports whether there is more to the board than this checkout's plan.
func (l *launcher) several() bool {
	return slices.ContainsFunc(l.entries, func(e workspace.Entry) bool { return e.Plan.Kind != earlier.Current || e.Branching != nil })
}

func (l *launcher) listTitle() string {
	waiting := 0
	for _, entry := range l.entries {
		if entry.NeedsUser {
			waiting++
		}
	}
	switch {
	case !l.several():
		return "Plans"
	case waiting == 0:
		return text.Count(len(l.entries), "plan")
	}
	return fmt.Sprintf("%s, %d waiting for you", text.Count(len(l.entries), "plan"), waiting)
}

// list gives the rows around the cursor. On a board of several, each entry has two.
func (l *launcher) list(height int) (rows []string) {
	tall := 0
	if l.several() {
		tall = len(l.entries)
	}
	total, first := l.count()+tall, l.cursor.Index+min(l.cursor.Index, tall)
	if l.cursor.Index < tall {
		l.window.Index = first + 1
		l.window.Window(total, height)
	}
	l.window.Index = first
	for row, end := l.window.Window(total, height); row < end; row++ {
		switch {
		case row >= 2*tall:
			rows = append(rows, l.planRow(row-tall))
		case row%2 == 0:
			rows = append(rows, l.entryRow(row/2))
		default:
			rows = append(rows, l.detailRow(l.entries[row/2]))
		}
	}
	return rows
}

func (l *launcher) row(index int, left, right string, style lipgloss.Style) string {
	t, width, selected := l.Area.Theme, l.Area.Width-widget.BoxWidth-2, index == l.cursor.Index
	if selected && !l.typing {
		return widget.Pointer(t, true) + t.Selected.Render(widget.Spread(left, " "+right, width))
	}
	return widget.Pointer(t, selected) + widget.Spread(left, style.Render(" "+right), width)
}

func (l *launcher) planRow(index int) string {
	var plan earlier.Plan
	if index >= len(l.entries) {
		plan = l.earlier[index-len(l.entries)]
	} else {
		entry := l.entries[index]
		plan = entry.Plan
		unfinished := entry.Task != "" && !entry.Finished()
		if unfinished && (entry.PID != 0 || !entry.NeedsUser) {
			plan.Status += " · " + standingWords(entry)
		}
	}
	left := widget.Fit(kindNames[plan.Kind], 12) + cmp.Or(plan.Title, text.Line(plan.Name))
	return l.row(index, left, strings.TrimSpace(strings.Replace(plan.Status, state.Validate.String(), state.Validate.Word(), 1)+"  "+plan.Age(time.Now())), l.Area.Theme.Muted)
}

func standingWords(entry workspace.Entry) string {
	atRest := !entry.Working && !entry.NeedsUser
	switch {
	case !entry.Read():
		return "…"
	case entry.Missing:
		return "worktree gone"
	case entry.Plan.Problem != "":
		return "cannot be read"
	case entry.Finished() && atRest && entry.Execution.AllCommitted():
		return "committed"
	}
	return text.Clip(text.Line(entry.Words(entry.Finished())), 32)
}

func (l *launcher) entryRow(index int) string {
	entry, t := l.entries[index], l.Area.Theme
	words, style := standingWords(entry), t.Muted
	switch {
	case entry.NeedsUser:
		words, style = "● "+words, t.Warn
	case entry.Working:
		style = t.Accent
	case entry.Finished():
		style = t.Good
	}
	return l.row(index, entry.Plan.Title, words, style)
}

func (l *launcher) detailRow(entry workspace.Entry) string {
	if entry.Task == "" {
		return ""
	}
	t := l.Area.Theme
	facts := []string{entry.Phase().Word()}
	if stage := entry.Stages.Label(); stage != "" {
		facts = []string{stage, facts[0]}
	}
	if done, steps := entry.Execution.Progress(); steps > 0 {
		facts = append(facts, fmt.Sprintf("%d/%d steps", done, steps))
	}
	facts = append(facts, entry.Usage().String())
	if verdict := entry.Verdict(); verdict != "" {
		facts = append(facts, verdict)
	}
	right := t.Muted.Render(strings.Join(facts, " · "))
	if len(entry.Drifted) > 0 {
		right = t.Warn.Render("! drift  ") + right
	}
	if len(entry.Overlaps) > 0 {
		right = t.Warn.Render("! same files  ") + right
	}
	branch := cmp.Or(text.Line(entry.Branch), "detached HEAD")
	if entry.Plan.Kind == earlier.Current {
		branch += " (here)"
	}
	return widget.Spread("    "+t.Muted.Render(branch), " "+right, l.Area.Width-widget.BoxWidth)
}

// facts say how a plan stands: its age, and for a current one the commits since, the next action and any warnings.
func (l *launcher) facts(plan earlier.Plan) string {
	entry, _ := l.entry()
	var facts []string
	if stage := entry.Stages.Label(); stage != "" && plan.Kind == earlier.Current {
		facts = append(facts, stage)
	}
	if !plan.Modified.IsZero() {
		facts = append(facts, plan.Age(time.Now()))
	}
	if plan.Kind == earlier.Current && l.current.Git != nil && l.current.Git.Branch != "" {
		facts = append(facts, text.Count(l.since, "commit")+" since")
	}
	switch {
	case entry.Task == "" || entry.Working:
	case !entry.Finished() || entry.Outcome == nil:
		facts = append(facts, "next: "+workspace.NextAction(entry.State))
	case plan.Kind == earlier.Current && !l.compared:
		facts = append(facts, "…")
	case plan.Kind == earlier.Current && l.current.Outcome != nil && l.current.Updated.Equal(entry.Updated):
		facts = append(facts, text.Line(l.current.OutcomeWith(l.current.Stale)))
	default:
		facts = append(facts, text.Line(entry.OutcomeWith(entry.Stale)))
	}
	facts = slices.Concat(facts, entry.Overlaps, []string{entry.DriftNote(), plan.Why, text.Line(plan.Problem)})
	return strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), " · ")
}
