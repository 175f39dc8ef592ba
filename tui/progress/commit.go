package progress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ultraplan/agent/execute"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
	"ultraplan/tui/keys"
	"ultraplan/tui/shell"
)

// askToCommit works out what a request would commit, verifies that if it is not what has been, and shows it.
func (p *Pane) askToCommit(request work.Request) tea.Cmd {
	run := p.run
	propose := func(ctx context.Context) (execute.Proposal, error) {
		proposal, err := run.Propose(ctx, request)
		if err == nil && proposal.NeedsVerifying() {
			err = run.VerifyProposal(proposal)
		}
		return proposal, err
	}
	return prepare(p, "Looking at what would be committed", propose, func(proposal execute.Proposal, err error) tea.Cmd {
		if entangled, is := errors.AsType[*work.Entangled](err); is {
			p.offerWholeFiles(request, entangled)
		} else if errors.Is(err, context.Canceled) {
			p.host.Say("Nothing was committed.")
		} else if !p.host.Fail(err) {
			p.showCommit(proposal)
		}
		return nil
	})
}

func (p *Pane) offerWholeFiles(request work.Request, entangled *work.Entangled) {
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

func (p *Pane) showCommit(proposal execute.Proposal) {
	confirm := keys.CommitNow.Do(func() tea.Cmd { return p.commit(proposal) })
	if proposal.Warning() != "" {
		confirm = keys.Yes.Do(func() tea.Cmd { return p.commit(proposal) }).As("commit anyway")
	}
	wider, other := proposal.Request, proposal.Request
	wider.With = slices.Concat(wider.With, proposal.Offer())
	other.PerStep, other.Message = !other.PerStep, ""
	perStep := keys.CommitPerStep.Do(func() tea.Cmd { return p.askToCommit(other) })
	if proposal.PerStep {
		perStep = perStep.As("one commit")
	}
	where := "on " + cmp.Or(proposal.On(), "the detached HEAD")
	if proposal.Branch != "" {
		where = "on the new branch " + proposal.Branch
	}
	p.host.Show(shell.Dialog{Title: "Make " + text.Count(len(proposal.Commits), "commit") + " " + where + "?", Body: p.commitBody(proposal), Actions: []keys.Action{
		confirm,
		keys.CommitWith.Do(func() tea.Cmd { return p.askToCommit(wider) }).Unless(len(proposal.Offer()) == 0, "no file seems to be needed; tick any in Changes"),
		p.caveatAction(),
		keys.CommitMessage.Call(func() { p.editMessage(proposal) }).
			Unless(proposal.PerStep, "each commit has its step's words; reword them with git afterwards"),
		perStep,
		keys.CommitBranch.Call(func() { p.nameBranch(proposal) }),
	}})
}

func (p *Pane) commitBody(proposal execute.Proposal) string {
	t := p.area.Theme
	var body strings.Builder
	if warning := proposal.Warning(); warning != "" {
		body.WriteString(t.Warn.Render("! "+warning) + "\n")
	} else if len(proposal.Differs) > 0 {
		body.WriteString(t.Good.Render("✓ ") + "Verified by itself" + proposal.Apart() + ".\n")
	}
	for _, note := range proposal.Notes() {
		body.WriteString(t.Warn.Render("! "+note) + "\n")
	}
	if offer := proposal.Offer(); len(offer) > 0 {
		body.WriteString(t.Accent.Render(keys.CommitWith.Key()) + " takes in " + text.Few(offer) + ".\n")
	}
	if body.Len() > 0 {
		body.WriteString("\n")
	}
	body.WriteString(p.caveatRows(proposal))
	for _, commit := range proposal.Commits {
		subject, rest, _ := strings.Cut(text.Safe(strings.TrimSpace(commit.Message)), "\n")
		body.WriteString(t.Strong.Render(subject) + "\n")
		if !proposal.PerStep && rest != "" {
			body.WriteString(rest + "\n\n")
		}
		const named = 12
		files := text.Count(len(commit.Paths), "file") + ": " + strings.Join(commit.Paths[:min(len(commit.Paths), named)], ", ")
		if len(commit.Paths) > named {
			files += ", …"
		}
		body.WriteString(t.Muted.Render(text.Line(files)) + "\n\n")
	}
	if len(proposal.Taken) > 0 {
		body.WriteString("Taken whole, with any changes of yours: " + text.Few(proposal.Taken) + ". ")
	}
	body.WriteString("Your other changes stay out, staged or not. Nothing is pushed.")
	if v := proposal.Verification; v.Failed() {
		body.WriteString("\n\n" + strings.ReplaceAll(text.Safe(v.Last().Output), "\t", "    "))
	}
	return body.String()
}

func (p *Pane) editMessage(proposal execute.Proposal) {
	p.askKeeping(p.run.Draft("commit message"), shell.Prompt{
		Title: "The commit's message", Value: strings.TrimSpace(proposal.Commits[0].Message),
		OnSubmit: func(edited string) (tea.Cmd, error) {
			if edited == "" {
				return nil, errors.New("the message is empty; type at least a subject")
			}
			p.commitMessage, proposal.Message = edited, edited
			proposal.Commits[0].Message = edited
			return shell.Do(func() {}, func() tea.Cmd { p.showCommit(proposal); return nil }), nil
		},
	})
}

func (p *Pane) nameBranch(proposal execute.Proposal) {
	request := proposal.Request
	p.host.Ask(shell.Prompt{
		Title: "The new branch", Hint: "With no name, the commit is made where you are.", Value: cmp.Or(request.Branch, text.Slug(proposal.Commits[0].Subject())),
		OnSubmit: func(name string) (tea.Cmd, error) {
			request.Branch = name
			return p.askToCommit(request), nil
		},
	})
}

// commit gives git the terminal if it signs, since it may then ask for a passphrase.
func (p *Pane) commit(proposal execute.Proposal) tea.Cmd {
	run := p.run
	var made []work.Commit
	var err error
	commit := func() error {
		made, err = run.Commit(proposal)
		return err
	}
	if proposal.Signs {
		return shell.WithTerminal(commit, func(err error) tea.Cmd {
			p.showCommitted(proposal, made, err)
			return nil
		})
	}
	return shell.Do(func() { _ = commit() }, func() tea.Cmd {
		p.showCommitted(proposal, made, err)
		return nil
	})
}

func (p *Pane) showCommitted(proposal execute.Proposal, made []work.Commit, err error) {
	p.refresh()
	if refusal, is := errors.AsType[*repo.Refusal](err); is {
		p.showRefusal(refusal, len(made))
	} else if !p.host.Fail(err) {
		p.commitMessage = ""
		words, _ := proposal.Verification.Brief(false)
		if len(proposal.Hooked) > 0 {
			words += "; a hook changed " + text.Few(proposal.Hooked)
		}
		p.host.Say(fmt.Sprintf("Made %s on %s, up to %.7s: %s. %s shows the report.",
			text.Count(len(made), "commit"), cmp.Or(proposal.On(), "HEAD"), made[len(made)-1].ID, words, keys.StepReport.Key()))
	}
}

func (p *Pane) showRefusal(refusal *repo.Refusal, made int) {
	outcome := "Nothing was committed."
	if made > 0 {
		outcome = "This came after " + text.Count(made, "commit") + "."
	}
	send := keys.StepFix.Call(func() { p.report(p.run.Tell(execute.RefusalMessage(p.job.Mask().Text(refusal.Output)))) }).As("hand it to the agent")
	p.host.Show(shell.Dialog{
		Title: "git or one of its hooks refused", Body: outcome + "\n\n" + refusal.Output,
		Actions: []keys.Action{send.Unless(p.job.Agent == nil, "there is no agent")},
	})
}
