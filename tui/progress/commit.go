package progress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ultraplan/agent/execute"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/keys"
	"ultraplan/tui/shell"
)

// askToCommit works out what a request would commit, and shows that.
func (p *Pane) askToCommit(request execute.CommitRequest) tea.Cmd {
	trial := request
	trial.DryRun = true
	run := p.run
	work := func(context.Context) (execute.CommitResult, error) { return run.Commit(trial) }
	return prepare(p, "Looking at what would be committed", work, func(planned execute.CommitResult, err error) tea.Cmd {
		if entangled, is := errors.AsType[*checkpoint.Entangled](err); is {
			p.offerWholeFiles(request, entangled)
		} else if !p.host.Fail(err) {
			p.showCommit(request, planned)
		}
		return nil
	})
}

func (p *Pane) offerWholeFiles(request execute.CommitRequest, entangled *checkpoint.Entangled) {
	body := "In these files the run changed lines that you had not committed, so the two cannot be parted:\n" +
		p.pathList(entangled.Paths) + "\nThey can be committed whole, with your changes in them."
	p.host.Confirm("Commit your changes to these files too?", body, "take them whole", func() tea.Cmd {
		request.WholeFiles = true
		return p.askToCommit(request)
	})
}

func (p *Pane) pathList(paths []string) (rows string) {
	for _, path := range paths {
		rows += "- " + p.area.Theme.Code.Render(text.Line(path)) + "\n"
	}
	return rows
}

func (p *Pane) showCommit(request execute.CommitRequest, planned execute.CommitResult) {
	t := p.area.Theme
	var body strings.Builder
	confirm := keys.CommitNow.Do(func() tea.Cmd { return p.commit(request, planned.Signs) })
	if planned.Doubt != "" {
		body.WriteString(t.Warn.Render("! This work is not verified: "+text.Line(planned.Doubt)+".") + "\n\n")
		confirm = keys.Yes.Do(func() tea.Cmd { return p.commit(request, planned.Signs) }).As("commit anyway")
	}
	body.WriteString(p.caveatRows(planned))
	for _, commit := range planned.Commits {
		subject, rest, _ := strings.Cut(text.Safe(strings.TrimSpace(commit.Message)), "\n")
		body.WriteString(t.Strong.Render(subject) + "\n")
		if !request.PerStep && rest != "" {
			body.WriteString(rest + "\n\n")
		}
		const named = 12
		files := text.Count(len(commit.Paths), "file") + ": " + strings.Join(commit.Paths[:min(len(commit.Paths), named)], ", ")
		if len(commit.Paths) > named {
			files += ", …"
		}
		body.WriteString(t.Muted.Render(text.Line(files)) + "\n\n")
	}
	if len(planned.Nested) > 0 {
		body.WriteString(t.Warn.Render("Left out, since they belong to a submodule; commit them there:") + "\n" + p.pathList(planned.Nested))
	}
	for _, file := range planned.Unrecorded {
		body.WriteString(t.Warn.Render(fmt.Sprintf("Left out, since it is %s: %s", file.Reason, text.Line(file.Path))) + "\n")
	}
	body.WriteString("Your own changes stay out, staged or not. Nothing is pushed.")

	other := request
	other.PerStep, other.Message = !request.PerStep, ""
	perStep := keys.CommitPerStep.Do(func() tea.Cmd { return p.askToCommit(other) })
	if request.PerStep {
		perStep = perStep.As("one commit")
	}
	where := "on " + cmp.Or(planned.Branch, "the detached HEAD")
	if request.Branch != "" {
		where = "on the new branch " + request.Branch
	}
	p.host.Show(shell.Dialog{Title: "Make " + text.Count(len(planned.Commits), "commit") + " " + where + "?", Body: body.String(), Actions: []keys.Action{
		confirm, p.caveatAction(),
		keys.CommitMessage.Call(func() { p.editMessage(request, planned.Commits[0].Message) }).
			Unless(request.PerStep, "each commit has its step's words; reword them with git afterwards"),
		perStep,
		keys.CommitBranch.Call(func() { p.nameBranch(request, planned) }),
	}})
}

func (p *Pane) editMessage(request execute.CommitRequest, message string) {
	p.askKeeping(p.run.Draft("commit message"), shell.Prompt{
		Title: "The commit's message", Value: strings.TrimSpace(message),
		OnSubmit: func(edited string) (tea.Cmd, error) {
			if edited == "" {
				return nil, errors.New("the message is empty; type at least a subject")
			}
			request.Message, p.commitMessage = edited, edited
			return p.askToCommit(request), nil
		},
	})
}

func (p *Pane) nameBranch(request execute.CommitRequest, planned execute.CommitResult) {
	subject, _, _ := strings.Cut(planned.Commits[0].Message, "\n")
	p.host.Ask(shell.Prompt{
		Title: "The new branch", Hint: "With no name, the commit is made where you are.", Value: cmp.Or(request.Branch, text.Slug(subject)),
		OnSubmit: func(name string) (tea.Cmd, error) {
			request.Branch = name
			return p.askToCommit(request), nil
		},
	})
}

// commit gives git the terminal if it signs, since it may then ask for a passphrase.
func (p *Pane) commit(request execute.CommitRequest, signs bool) tea.Cmd {
	run := p.run
	if signs {
		var result execute.CommitResult
		work := func() (err error) {
			result, err = run.Commit(request)
			return err
		}
		return shell.WithTerminal(work, func(err error) tea.Cmd {
			p.showCommitted(result, err)
			return nil
		})
	}
	return shell.Go(func() (execute.CommitResult, error) { return run.Commit(request) }, func(result execute.CommitResult, err error) tea.Cmd {
		p.showCommitted(result, err)
		return nil
	})
}

func (p *Pane) showCommitted(result execute.CommitResult, err error) {
	p.refresh()
	if refusal, is := errors.AsType[*repo.Refusal](err); is {
		p.showRefusal(refusal, len(result.Commits))
	} else if !p.host.Fail(err) {
		p.commitMessage = ""
		p.host.Say(fmt.Sprintf("Made %s on %s, up to %.7s. %s shows the report, with a pull request's text.",
			text.Count(len(result.Commits), "commit"), cmp.Or(result.Branch, "HEAD"), result.Commits[len(result.Commits)-1].ID, keys.StepReport.Key()))
	}
}

func (p *Pane) showRefusal(refusal *repo.Refusal, made int) {
	outcome := "Nothing was committed."
	if made > 0 {
		outcome = "This came after " + text.Count(made, "commit") + "."
	}
	send := keys.StepFix.Call(func() { p.report(p.run.Tell(execute.RefusalMessage(refusal))) }).As("hand it to the agent")
	p.host.Show(shell.Dialog{
		Title: "git or one of its hooks refused", Body: outcome + "\n\n" + refusal.Output,
		Actions: []keys.Action{send.Unless(p.job.Agent == nil, "there is no agent")},
	})
}
