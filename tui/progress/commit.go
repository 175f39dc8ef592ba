package progress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ultraplan/agent/execute"
	"ultraplan/agent/workspace"
	"ultraplan/plan/comment"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
	"ultraplan/tui/wording"
)

// committer leads from the work to a commit.
type committer struct {
	*subject
	caveatAction func() keys.Action
	message      string // as the user edited it, until it is committed
}

// propose works out what a request would commit, verifies that if it is not what has been, and shows it.
func (c *committer) propose(request work.Request) {
	done := c.workspace.Work()
	workOut := func(ctx context.Context) (execute.Proposal, error) {
		proposal, err := done.Propose(ctx, request)
		if err == nil && proposal.NeedsVerifying() {
			err = done.VerifyProposal(proposal)
		}
		return proposal, err
	}
	prepare(c.subject, "Looking at what would be committed", workOut, func(proposal execute.Proposal, err error) {
		if entangled, is := errors.AsType[*work.Entangled](err); is {
			c.offerWholeFiles(request, entangled)
		} else if errors.Is(err, context.Canceled) {
			c.host.Say("Nothing was committed.")
		} else if !c.host.Fail(err) {
			c.showCommit(proposal)
		}
	})
}

func (c *committer) offerWholeFiles(request work.Request, entangled *work.Entangled) {
	body := "The run's changes to these files build on yours, which are not committed:\n" +
		c.pathList(entangled.Paths) + "\nThey can be committed whole, with your changes in them."
	c.host.Confirm("Commit your changes to these files too?", body, "take them whole", func() {
		request.WholeFiles = true
		c.propose(request)
	})
}

func (c *committer) pathList(paths []string) (rows string) {
	for _, path := range paths {
		rows += "- " + c.Area.Theme.Code.Render(text.Line(path)) + "\n"
	}
	return rows
}

func (c *committer) showCommit(proposal execute.Proposal) {
	confirm := keys.Yes.On("enter", "y").Do(func() { c.commit(proposal) }).As("commit")
	if proposal.Warning() != "" {
		confirm = keys.Yes.Do(func() { c.commit(proposal) }).As("commit anyway")
	}
	wider, other := proposal.Request, proposal.Request
	wider.With = slices.Concat(wider.With, proposal.Offer())
	other.PerStep, other.Message = !other.PerStep, ""
	perStep := keys.Toggle.Do(func() { c.propose(other) }).As("per step")
	if proposal.PerStep {
		perStep = perStep.As("one commit")
	}
	where := wording.Where(proposal)
	if proposal.Branch != "" {
		where = "on the new branch " + proposal.Branch
	}
	c.host.Show(frame.Dialog{Title: "Make " + text.Count(len(proposal.Commits), "commit") + " " + where + "?", Body: c.commitBody(proposal), Actions: []keys.Action{
		confirm,
		keys.TakeIn.Do(func() { c.propose(wider) }).Unless(len(proposal.Offer()) == 0, "no file seems to be needed; the Changes tab can take in any"),
		c.caveatAction(),
		keys.Edit.Do(func() { c.editMessage(proposal) }).As("edit message").
			Unless(proposal.PerStep, "each commit has its step's words; reword them with git afterwards"),
		perStep,
		keys.Branch.Do(func() { c.nameBranch(proposal) }).As("new branch"),
	}})
}

func (c *committer) commitBody(proposal execute.Proposal) string {
	t := c.Area.Theme
	const mostCaveats = 4
	doubts := wording.Doubts(proposal, mostCaveats)
	var body strings.Builder
	if warning := proposal.Warning(); warning != "" {
		body.WriteString(t.Warn.Render("! "+warning) + "\n")
	} else if v := proposal.Verification; !v.Verified() {
		body.WriteString(t.Warn.Render("! This commit has "+text.Line(v.Verdict())+".") + "\n")
	} else if len(proposal.Differs) > 0 {
		body.WriteString(t.Good.Render("✓ ") + "This commit is verified on its own files" + proposal.Apart() + ".\n")
	} else if standing := "This commit is " + text.Line(proposal.Standing()) + ".\n"; len(doubts) > 0 {
		body.WriteString(t.Warn.Render("! ") + standing)
	} else {
		body.WriteString(t.Good.Render("✓ ") + standing)
	}
	for _, note := range proposal.Notes() {
		body.WriteString(t.Warn.Render("! "+note) + "\n")
	}
	if open := comment.Unsent(c.now.Comments); len(open) > 0 {
		first := fmt.Sprintf("%s: %s", open[0].Where(), text.Clip(open[0].Body, 160))
		body.WriteString(t.Warn.Render("! "+text.Count(len(open), "open comment")+" that no agent has had. "+text.Line(first)) + "\n")
	}
	if offer := proposal.Offer(); len(offer) > 0 {
		body.WriteString(t.Accent.Render(keys.TakeIn.Key()) + " takes in " + text.Few(offer) + ".\n")
	}
	if body.Len() > 0 {
		body.WriteString("\n")
	}
	if len(doubts) > 0 {
		for _, doubt := range doubts {
			body.WriteString(t.Warn.Render("! "+doubt) + "\n")
		}
		body.WriteString("\n")
	}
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

func (c *committer) editMessage(proposal execute.Proposal) {
	draft := c.draft("commit message")
	c.host.Ask(frame.Prompt{
		Title: "The commit's message", Value: strings.TrimSpace(proposal.Commits[0].Message), Draft: draft,
		OnSubmit: func(edited string) error {
			if edited == "" {
				return errors.New("the message is empty; type at least a subject")
			}
			c.message, proposal.Message = edited, edited
			proposal.Commits[0].Message = edited
			c.host.SaveDraft(draft, "")
			c.showCommit(proposal)
			return nil
		},
	})
}

func (c *committer) nameBranch(proposal execute.Proposal) {
	request := proposal.Request
	c.host.Ask(frame.Prompt{
		Title: "The new branch", Hint: "With no name, the commit is made where you are.", Value: cmp.Or(request.Branch, text.Slug(proposal.Commits[0].Subject())),
		OnSubmit: func(name string) error {
			request.Branch = name
			c.propose(request)
			return nil
		},
	})
}

// commit gives git the terminal if it signs, since it may then ask for a passphrase.
func (c *committer) commit(proposal execute.Proposal) {
	done := c.workspace.Work()
	commit := func() ([]work.Commit, error) { return done.Commit(proposal) }
	show := func(made []work.Commit, err error) { c.showCommitted(proposal, made, err) }
	if proposal.Signs {
		frame.OffScreen(c.host, commit, show)
	} else {
		frame.Slow(c.host, commit, show)
	}
}

func (c *committer) showCommitted(proposal execute.Proposal, made []work.Commit, err error) {
	if refusal, is := errors.AsType[*repo.UserGitError](err); is {
		c.showRefusal(proposal, refusal, len(made))
	} else if !c.host.Fail(err) {
		c.message = ""
		c.host.Say(fmt.Sprintf("Made %s %s. %s %s %s shows the report.",
			text.Count(len(made), "commit"), wording.Where(proposal), wording.Committed(proposal, made), proposal.Aftermath(), keys.Report.Key()))
	}
}

func (c *committer) showRefusal(proposal execute.Proposal, refusal *repo.UserGitError, made int) {
	outcome := "Nothing was committed."
	if made > 0 {
		outcome = "This came after " + text.Count(made, "commit") + "."
	}
	hand := func(e workspace.Execution) error {
		return e.Tell(execute.RefusalMessage(proposal.Commits[min(made, len(proposal.Commits)-1)].Message, refusal.Output))
	}
	edit := keys.Edit.Do(func() { c.editMessage(proposal) }).As("edit message").Unless(proposal.PerStep, "each commit has its step's words")
	send := keys.Fix.Do(func() {
		c.message = "" // the agent's takes its place
		c.command(hand)
	}).As("hand it to the agent")
	c.host.Show(frame.Dialog{
		Title: "git or one of its hooks refused", Body: outcome + "\n\n" + refusal.Output,
		Actions: []keys.Action{send.Unless(c.byHand(), "there is no agent"), edit},
	})
}
