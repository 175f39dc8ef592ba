package progress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ultraplan/agent/execute"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/keys"
	"ultraplan/tui/markdown"
	"ultraplan/tui/shell"
)

// unwrapped leaves the breaking of rows to a dialog, which knows its own width.
const unwrapped = 1 << 20

// maxDetailed is how many files a step's details draw.
const maxDetailed = 20

func (p *Pane) showStep(step execute.Step) tea.Cmd {
	work := p.run.Work()
	compare := func(ctx context.Context) (execute.Changes, error) {
		return work.Changes(ctx, execute.Scope{Step: step.Number})
	}
	return prepare(p, "Comparing the files", compare, func(changes execute.Changes, err error) tea.Cmd {
		p.showDetails(step, changes.Files)
		p.host.Fail(err)
		return nil
	})
}

func (p *Pane) showDetails(step execute.Step, files []execute.ChangedFile) {
	t := p.area.Theme
	rows := []string{t.Strong.Render(text.Line(step.Text))}
	if step.Message != "" {
		rows = []string{t.Strong.Render(text.Safe(step.Message))}
	}
	if step.Note != "" {
		rows = append(rows, "", t.Muted.Render("The agent: ")+text.Safe(step.Note))
	}
	for _, refusal := range p.now.Refusals {
		if refusal.Step == step.Number {
			rows = append(rows, "", t.Warn.Render("Refused: ")+text.Line(refusal.Call+": "+refusal.Reason))
		}
	}
	for _, file := range files[:min(len(files), maxDetailed)] {
		rows = append(append(rows, ""), fileDiffRows(t, execute.DiffEntry(file.File), unwrapped)...)
	}
	if more := len(files) - maxDetailed; more > 0 {
		rows = append(rows, "", t.Muted.Render(fmt.Sprintf("The Changes tab has these and %s.", text.Count(more, "more file"))))
	}
	title := fmt.Sprintf("Details of %s: %s", strings.ToLower(step.Name), step.State)
	p.host.Show(shell.Dialog{Title: title, Body: strings.Join(rows, "\n")})
}

func (p *Pane) askToUndo(target execute.UndoTarget) tea.Cmd {
	run := p.run
	work := func(ctx context.Context) (execute.UndoPlan, error) { return run.PlanUndo(ctx, target) }
	undo := func() (execute.UndoPlan, error) { return run.Undo(target) }
	return prepare(p, "Comparing the files", work, func(planned execute.UndoPlan, err error) tea.Cmd {
		if p.host.Fail(err) {
			return nil
		}
		verb := keys.StepUndo.Label
		if target.Redo {
			verb = "bring it back"
		}
		p.host.Confirm(planned.Question(target.Redo), p.undoBody(planned), verb, func() tea.Cmd {
			return shell.Go(undo, func(done execute.UndoPlan, err error) tea.Cmd {
				p.report(err)
				if err == nil && !target.Redo {
					p.host.Say("Undid " + done.What + "; " + keys.Redo.Key() + " takes that back.")
				}
				return nil
			})
		})
		return nil
	})
}

// undoBody has the warnings first, since the list of files can be long.
func (p *Pane) undoBody(planned execute.UndoPlan) string {
	t := p.area.Theme
	var warnings, files strings.Builder
	for _, file := range planned.Files {
		name := t.Code.Render(text.Line(file.File))
		fmt.Fprintf(&files, "- %s %s\n", file.Verb(), name)
		if file.KeptAt != "" {
			fmt.Fprintf(&warnings, "%s %s %s A copy will be kept as %s\n\n", t.Warn.Render("!"), name,
				t.Warn.Render("has changed since, in the same lines."), text.Line(file.KeptAt))
		}
	}
	for _, file := range planned.Unrecorded {
		fmt.Fprintf(&warnings, "%s\n\n", t.Warn.Render(fmt.Sprintf("! %s is %s, so it stays as it is.", text.Line(file.Path), file.Reason)))
	}
	return warnings.String() + t.Muted.Render(execute.UndoLimits) + "\n\n" + cmp.Or(files.String(), "No file differs.")
}

// maxRendered is how many items of a report are styled. The rest, which is commands' output, shows plain.
const maxRendered = 400

func (p *Pane) showReport() tea.Cmd {
	folder, width := p.job.Folder(), p.host.Width()
	renderer := markdown.NewRenderer(p.area.Theme)
	var source string
	render := func(context.Context) (rows []string, err error) {
		file, err := folder.ReadText(execute.ReportFile, text.MaxPlan)
		source = file.Text
		doc := markdown.Parse(source)
		renderer.Style(doc[:min(len(doc), maxRendered)])
		for _, item := range doc {
			if item.Gap {
				rows = append(rows, "")
			}
			rows = append(rows, renderer.Rows(item, width, markdown.Marks{})...)
		}
		return rows, err
	}
	return prepare(p, "Reading the report", render, func(rows []string, err error) tea.Cmd {
		if errors.Is(err, fs.ErrNotExist) {
			p.host.Say("there is no report yet; it is written whenever work stops")
		} else if !p.host.Fail(err) {
			copyText := func() tea.Cmd { return p.host.Copy(execute.PullRequestText(source), "the pull request's text") }
			p.host.Show(shell.Dialog{
				Title: folder.Path(execute.ReportFile), Body: strings.Join(rows, "\n"),
				Actions: []keys.Action{keys.CopyReport.Do(copyText)},
			})
		}
		return nil
	})
}

// ask opens a prompt whose half-typed text outlives esc and a crash.
func (p *Pane) ask(prompt shell.Prompt) {
	prompt.ForAgent = true
	p.askKeeping(p.run.Draft(prompt.Title+prompt.Hint), prompt)
}

func (p *Pane) askKeeping(draft disk.Draft, prompt shell.Prompt) {
	submit := prompt.OnSubmit
	prompt.Value = cmp.Or(draft.Text(), prompt.Value)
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
