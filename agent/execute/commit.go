package execute

import (
	"context"
	"errors"
	"fmt"
	"os"

	"ultraplan/agent/conversation"
	"ultraplan/agent/environ"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
)

// committer commits and merges the work. It needs no approval and no agent.
type committer struct {
	*core
	verify     work.Verifier
	preparer   *preparer
	userState  disk.Folder
	superseded bool // the plan has since been revised to other commands
}

func (c committer) propose(ctx context.Context, request work.Request) (Proposal, error) {
	s := c.status.snapshot()
	proposal, err := c.work().Committer().Propose(ctx, request, c.wording(ctx).message)
	return Proposal{proposal, s.Unfinished(), c.superseded, s.Stopped}, err
}

func (c committer) wording(ctx context.Context) wording {
	return wording{c.plan, c.status.snapshot(), styleOf(c.repo.History().Latest(ctx), c.journal.State().Brief)}
}

func (c committer) commit(ctx context.Context, p Proposal) ([]work.Commit, error) {
	made, err := c.work().Committer().Commit(ctx, p.Proposal, c.verify)
	for _, commit := range made {
		c.log.Add(conversation.Success, fmt.Sprintf("Committed %.7s %s", commit.ID, commit.Subject()))
	}
	return made, c.masked(err)
}

// masked takes the secrets out of what git or a hook printed, if an error has that.
func (c committer) masked(err error) error {
	if refusal, is := errors.AsType[*repo.UserGitError](err); is {
		refusal.Output = environ.MaskIn(c.repo.Root, os.Environ()).Text(refusal.Output)
	}
	return err
}

func (c committer) merge(ctx context.Context, base string, squash bool) (merged work.Merged, standing string, err error) {
	s := c.status.snapshot()
	request := work.Merge{Work: c.work(), Base: base, Branching: c.journal.State().Branching, Squash: squash, UserState: c.userState}
	c.preparer.ran = ""
	merged, err = request.Do(ctx, c.verify)
	if err != nil {
		return merged, "", c.masked(err)
	}
	standing = "not verified: " + merged.Doubt()
	if merged.Passed() {
		standing = merged.Verification.Standing("")
	}
	return merged, besideSteps(standing, s.Unfinished()) + c.preparer.ran, nil
}

// RefusalMessage hands the message and the output of a refused commit to the agent.
func RefusalMessage(message, output string) string {
	const limit = 16 << 10
	return "Committing the change failed. Mend the cause if it lies in the code, or give another commit_message if it lies in the message. " +
		"Do not commit, and do not change or bypass a hook.\n" + fence(text.Clip(output, limit)) + "\nThe message was:\n" + fence(message)
}
