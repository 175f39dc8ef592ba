package progress

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ultraplan/bundle/execute"
	"ultraplan/plan/text"
	"ultraplan/tui/shell"
)

// unwrapped leaves the breaking of rows to a dialog, which knows its own width.
const unwrapped = 1 << 20

func (p *Pane) name(step execute.Step) string {
	if step.Number > len(p.now.Steps) {
		return strings.ToLower(step.Text)
	}
	return fmt.Sprintf("step %d", step.Number)
}

func (p *Pane) showStep(step execute.Step) {
	t := p.area.Theme
	rows := []string{t.Strong.Render(text.Line(step.Text))}
	if step.Note != "" {
		rows = append(rows, "", t.Muted.Render("The agent: ")+text.Safe(step.Note))
	}
	for _, refusal := range p.now.Refusals {
		if refusal.Step == step.Number {
			rows = append(rows, "", t.Warn.Render("Refused: ")+text.Line(refusal.Call+": "+refusal.Reason))
		}
	}
	for _, diff := range p.run.Diffs(step.Number) {
		rows = append(append(rows, ""), fileDiffRows(t, diff, unwrapped)...)
	}
	p.host.Show(shell.Dialog{Title: fmt.Sprintf("Details of %s: %s", p.name(step), step.State), Body: strings.Join(rows, "\n")})
}

func (p *Pane) askToUndo(step execute.Step) {
	restorations, err := p.run.PlanUndo(step.Number)
	if p.host.Fail(err) {
		return
	}
	var body strings.Builder
	for _, file := range restorations {
		verb := "restore"
		if file.Deletes {
			verb = "delete"
		}
		fmt.Fprintf(&body, "- %s %s\n", verb, p.area.Theme.Code.Render(text.Line(file.File)))
		if file.KeptAt != "" {
			fmt.Fprintf(&body, "  %s A copy will be kept as %s\n", p.area.Theme.Warn.Render("It has changed since, in the same lines."), text.Line(file.KeptAt))
		}
	}
	body.WriteString("\nYour own uncommitted work stays, and git is not touched. What the step's commands did is not undone.")
	p.host.Confirm("Undo "+p.name(step)+"?", body.String(), "undo", func() tea.Cmd {
		return p.slowly(func() error { return p.run.Undo(step.Number) }, nil)
	})
}

func (p *Pane) showReport() {
	file, err := p.job.Folder().ReadText(execute.ReportFile, text.MaxPlan)
	if errors.Is(err, fs.ErrNotExist) {
		p.host.Say("there is no report yet; it is written whenever work stops")
	} else if !p.host.Fail(err) {
		p.host.Show(shell.Dialog{Title: p.job.Folder().Path(execute.ReportFile), Body: text.Safe(file.Text)})
	}
}

// ask opens a prompt whose half-typed text outlives esc and a crash.
func (p *Pane) ask(prompt shell.Prompt) {
	draft, submit := p.run.Draft(prompt.Title+prompt.Hint), prompt.OnSubmit
	prompt.Value = draft.Text()
	prompt.OnChange = func(typed string) { p.host.Fail(draft.Save(typed)) }
	prompt.OnSubmit = func(value string) (tea.Cmd, error) {
		cmd, err := submit(value)
		if err == nil {
			p.host.Fail(draft.Save(""))
		}
		return cmd, err
	}
	p.host.Ask(prompt)
}

func (p *Pane) askToRetry(step execute.Step) {
	p.ask(shell.Prompt{
		Title: fmt.Sprintf("Retry step %d", step.Number), Hint: text.Line(step.Note), Placeholder: "advice for the agent (optional)",
		OnSubmit: func(advice string) (tea.Cmd, error) {
			defer p.refresh()
			return nil, p.run.Retry(step.Number, advice)
		},
	})
}

func (p *Pane) askToReplan() {
	p.ask(shell.Prompt{
		Title:       "Back to planning",
		Hint:        "The work so far stays, and unchanged steps keep their ticks. The new plan needs your approval.",
		Placeholder: "what should change (optional)",
		OnSubmit: func(reason string) (tea.Cmd, error) {
			return p.slowly(func() error { return p.run.Replan(reason) }, p.afterReplan), nil
		},
	})
}
