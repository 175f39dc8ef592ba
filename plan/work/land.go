package work

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"ultraplan/plan/sys/repo"
)

// This file moves the base branch to a merge that is verified.

// advance moves the base branch to the verified tree. Where it is checked out, git updates the files,
// and refuses rather than touch uncommitted work.
func (m *Merge) advance(ctx context.Context, head string) error {
	in := m.Work.Repo
	old, err := in.History().Tip(ctx, m.Base)
	if err != nil {
		return err
	}
	if !in.History().Descends(ctx, head, old) {
		return fmt.Errorf("%s has moved on meanwhile; merge again", m.Base)
	}
	if m.Squash {
		head, err = m.squash(ctx, old, head)
	} else if head == m.made { // any other commit is the user's
		head, err = m.baseFirst(ctx, old)
	}
	if err != nil {
		return err
	}
	there, err := checkoutOf(in, m.Base)
	if err != nil {
		return err
	}
	if there == nil {
		_, err = in.AsUser().Run(ctx, "", "update-ref", "-m", "merge a plan", "refs/heads/"+m.Base, head, old)
		return err
	}
	if err := m.keepUntracked(ctx, there, head); err != nil {
		return err
	}
	return m.Work.Committer().keepingFromHooks(ctx, there, "a merge and its hooks", func(bool) error {
		_, err := there.AsUser().Run(ctx, "", "merge", "--ff-only", "--no-autostash", "--no-squash", head)
		return err
	})
}

// afterHooks is how the base branch stands once it has moved. A hook may have committed on top, or amended.
func (m *Merge) afterHooks(ctx context.Context, verified *Check) *Check {
	differences, err := m.Work.Repo.History().Between(ctx, verified.tree.commit, "refs/heads/"+m.Base)
	if err == nil && len(differences) == 0 {
		return verified
	}
	return &Check{Obstacle: "a hook has committed other files to " + m.Base + " than were verified"}
}

// squash gives one commit with the tree of head on top of base, or base itself if that has the tree already.
func (m *Merge) squash(ctx context.Context, base, head string) (string, error) {
	differences, err := m.Work.Repo.History().Between(ctx, base, head)
	if err != nil || len(differences) == 0 {
		return base, err
	}
	git := m.Work.Repo.AsUser()
	log, err := git.Run(ctx, "", "log", "-z", "--reverse", "--no-merges", "--no-show-signature", "--format=%B", base+".."+head, "--")
	if err != nil {
		return base, err
	}
	return commitTree(ctx, git, squashMessage(repo.Records(log)), head, "-p", base)
}

// squashMessage is the first of some messages, with the subjects of the others.
func squashMessage(messages []string) string {
	if len(messages) == 0 {
		return "Squash a branch\n"
	}
	squashed := strings.TrimSpace(messages[0]) + "\n\n"
	for _, later := range messages[1:] {
		squashed += "- " + Commit{Message: later}.Subject() + "\n"
	}
	return strings.TrimSpace(squashed) + "\n"
}

// baseFirst turns the merge that was made in the worktree round, so that the first parents of base stay its own history.
func (m *Merge) baseFirst(ctx context.Context, base string) (string, error) {
	git, head := m.Work.Repo.AsUser(), m.made
	out, err := git.Run(ctx, "", "rev-parse", head+"^@")
	parents := strings.Fields(out)
	if err != nil || len(parents) != 2 || parents[1] != base {
		return head, err
	}
	branch, _, err := m.Work.Repo.Head(ctx)
	if err != nil {
		return head, err
	}
	message := fmt.Sprintf("Merge branch '%s'\n", cmp.Or(branch, "HEAD"))
	turned, err := commitTree(ctx, git, message, head, "-p", base, "-p", parents[0])
	if err == nil {
		_, err = git.Run(ctx, "", "update-ref", "-m", "merge a plan", "HEAD", turned, head)
	}
	if err == nil {
		m.made = turned
	}
	return turned, err
}

// commitTree makes a commit with a tree, or with that of another commit, and moves no ref.
func commitTree(ctx context.Context, git repo.UserGit, message, other string, flags ...string) (string, error) {
	if git.Signs(ctx) {
		flags = append(flags, "--gpg-sign")
	}
	id, err := git.Run(ctx, message, slices.Concat([]string{"commit-tree"}, flags, []string{other + "^{tree}"})...)
	return strings.TrimSpace(id), err
}
