package progress

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"ultraplan/agent/execute"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
	"ultraplan/tui/markdown"
)

// maxDetailed is how many files a step's details draw.
const maxDetailed = 20

func (p *Pane) showStep(step execute.Step) {
	done := p.workspace.Work()
	compare := func(context.Context) (work.Changes, error) {
		own, _, err := done.Changes(work.Scope{Step: step.Number})
		return own, err
	}
	prepare(&p.subject, "Comparing the files", compare, func(changes work.Changes, err error) {
		p.showDetails(step, changes.Files)
		p.host.Fail(err)
	})
}

func (p *Pane) showDetails(step execute.Step, files []work.File) {
	t := p.Area.Theme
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
		rows = append(append(rows, ""), fileDiffRows(t, execute.DiffEntry(file.File), p.host.Width())...)
	}
	if more := len(files) - maxDetailed; more > 0 {
		rows = append(rows, "", t.Muted.Render(fmt.Sprintf("The Changes tab has these and %s.", text.Count(more, "more file"))))
	}
	title := fmt.Sprintf("Details of %s: %s", strings.ToLower(step.Name), step.State)
	p.host.Show(frame.Dialog{Title: title, Body: strings.Join(rows, "\n")})
}

// maxRendered is how many items of a report are styled. The rest, which is commands' output, shows plain.
const maxRendered = 400

func (p *Pane) showReport() {
	folder, width := p.now.Folder, p.host.Width()
	renderer := markdown.NewRenderer(p.Area.Theme)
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
	prepare(&p.subject, "Reading the report", render, func(rows []string, err error) {
		if errors.Is(err, fs.ErrNotExist) {
			p.host.Say("there is no report yet; it is written whenever work stops")
		} else if !p.host.Fail(err) {
			copyText := func() { p.host.Copy(execute.PullRequestText(source), "the pull request's text") }
			p.host.Show(frame.Dialog{
				Title: folder.Path(execute.ReportFile), Body: strings.Join(rows, "\n"),
				Actions: []keys.Action{keys.Copy.Do(copyText).As("copy for a pull request")},
			})
		}
	})
}

func (p *Pane) askToRetry(step execute.Step) {
	p.ask(frame.Prompt{
		Title: fmt.Sprintf("Retry step %d", step.Number), Hint: text.Line(step.Note), Placeholder: "advice for the agent (optional)",
		Send: func(advice string) error { return p.workspace.Execution().Retry(step.Number, advice) },
	})
}

func (p *Pane) askToReplan() {
	p.ask(frame.Prompt{
		Title:       "Back to planning",
		Hint:        "The work so far stays, and unchanged steps keep their ticks. The new plan needs your approval.",
		Placeholder: "what should change (optional)",
		Send:        p.workspace.Execution().Replan,
		OnSent:      p.afterReplan,
	})
}
