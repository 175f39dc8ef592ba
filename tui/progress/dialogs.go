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
	"ultraplan/plan/work"
	"ultraplan/tui/keys"
	"ultraplan/tui/markdown"
	"ultraplan/tui/shell"
)

// unwrapped leaves the breaking of rows to a dialog, which knows its own width.
const unwrapped = 1 << 20

// maxDetailed is how many files a step's details draw.
const maxDetailed = 20

func (p *Pane) showStep(step execute.Step) tea.Cmd {
	w := p.run.Work()
	compare := func(ctx context.Context) (work.Changes, error) {
		return w.Changes(ctx, work.Scope{Step: step.Number})
	}
	return prepare(p, "Comparing the files", compare, func(changes work.Changes, err error) tea.Cmd {
		p.showDetails(step, changes.Files)
		p.host.Fail(err)
		return nil
	})
}

func (p *Pane) showDetails(step execute.Step, files []work.File) {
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

func (p *Pane) askToUndo(target work.Target) tea.Cmd {
	return p.planUndo(target, func(undo *work.Undo) tea.Cmd {
		verb := keys.StepUndo.Label
		if target.Redo {
			verb = "bring it back"
		}
		p.host.Confirm(undo.Question(), p.undoBody(undo), verb, func() tea.Cmd { return p.undo(undo) })
		return nil
	})
}

// dropHunk asks only if the hunk is all of a new or a deleted file.
func (p *Pane) dropHunk(hunk work.Hunk) tea.Cmd {
	if f := hunk.File; !f.Old.Exists() || !f.New.Exists() {
		return p.revert(f)
	}
	return p.planUndo(work.Target{Hunk: &hunk}, p.undo)
}

func (p *Pane) revert(file work.File) tea.Cmd {
	target := work.Target{Paths: file.Paths()}
	if file.Owner == work.Unsure {
		target.With = file.Paths()
	}
	return p.askToUndo(target)
}

func (p *Pane) planUndo(target work.Target, then func(*work.Undo) tea.Cmd) tea.Cmd {
	run := p.run
	plan := func(ctx context.Context) (*work.Undo, error) { return run.PlanUndo(ctx, target) }
	return prepare(p, "Comparing the files", plan, func(undo *work.Undo, err error) tea.Cmd {
		if p.host.Fail(err) {
			return nil
		}
		return then(undo)
	})
}

func (p *Pane) undo(undo *work.Undo) tea.Cmd {
	run := p.run
	var err error
	return shell.Do(func() { err = run.Undo(undo) }, func() tea.Cmd {
		p.report(err)
		switch {
		case err != nil:
		case len(undo.Stuck) > 0:
			p.host.Say(text.Few(undo.Stuck) + " could not be restored; see 'ultraplan undo --list'.")
		case !undo.Redo:
			p.host.Say("Undid " + text.Line(undo.What) + "; " + keys.Redo.Key() + " takes that back.")
		}
		return nil
	})
}

// undoBody has the warnings first, since the list of files can be long.
func (p *Pane) undoBody(undo *work.Undo) string {
	t := p.area.Theme
	var warnings, files strings.Builder
	for _, file := range undo.Files {
		fmt.Fprintf(&files, "- %s %s\n", file.Verb(), t.Code.Render(text.Line(file.File)))
	}
	for _, warning := range undo.Warnings() {
		fmt.Fprintf(&warnings, "%s\n\n", t.Warn.Render("! "+warning))
	}
	return warnings.String() + t.Muted.Render(work.UndoLimits) + "\n\n" + cmp.Or(files.String(), "No file differs.")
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
