package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/repo"
)

// Commit makes the commits of a proposal with the user's own git, so their identity, signing and hooks apply.
// What they had staged stays staged, and no file is touched. If a hook changes what is committed, the
// proposal's Check is then of the tree that was.
//
// If git or a hook refuses, the error is a *repo.UserGitError, and the commits that were made before are returned with it.
func (w *Work) Commit(ctx context.Context, p *Proposal, verify Verifier) (made []Commit, err error) {
	t := p.tree
	branch, head, err := w.Repo.Head(ctx)
	if err := cmp.Or(err, mayCommit(ctx, w.Repo, p.Branch)); err != nil {
		return nil, err
	}
	if head != t.commit || branch != p.head.Branch || p.edition != w.Edition {
		return nil, errors.New("the branch or the work has changed just now, so nothing was committed; try again")
	}
	if err := w.record(state.CommitBegan{Parent: head}); err != nil {
		return nil, err
	}
	refusal := w.keepingFromHooks(ctx, func() (err error) {
		made, err = p.commitEach(ctx)
		return err
	})
	ctx = context.WithoutCancel(ctx)
	if len(made) == 0 {
		return nil, errors.Join(refusal, w.record(state.CommitEnded{Rest: w.Uncommitted}))
	}
	committed, err := w.Repo.Between(ctx, head, made[len(made)-1].ID)
	if err := cmp.Or(err, t.advanceIndex(ctx, committed, false)); err != nil {
		return made, fmt.Errorf("the commit is made, but git's index still has the files as they were; run 'ultraplan commit' again to mend that: %w", err)
	}
	p.Hooked = t.departures(committed)
	switch {
	case refusal != nil:
		p.Hooked = nil
		p.Check = &Check{Obstacle: "only some of the commits were made"}
	case len(p.Hooked) > 0:
		p.Check, err = w.verifyHead(ctx, false, verify)
		if err != nil {
			p.Check = &Check{Obstacle: "a hook changed what was committed"}
		}
	}
	return made, errors.Join(refusal, w.record(p.ending(made)...))
}

// keepingFromHooks calls commit, and keeps whatever the repository's hooks overwrite or remove meanwhile.
func (w *Work) keepingFromHooks(ctx context.Context, commit func() error) error {
	if !w.Repo.AsUser().HasHooks(ctx) {
		return commit()
	}
	before, err := w.Look(ctx)
	if err != nil {
		return err
	}
	refusal := commit()
	ctx = context.WithoutCancel(ctx)
	after, err := w.Look(ctx)
	if err == nil {
		err = w.Store.Keep(ctx, checkpoint.NewKept("a hook of a commit", w.Repo.Root, checkpoint.Between(before, after)))
	}
	return cmp.Or(refusal, err)
}

// commitEach stops at the first commit that fails. A new branch on which none was made is deleted again.
func (p *Proposal) commitEach(ctx context.Context) (made []Commit, err error) {
	t, user := p.tree, p.tree.repo.AsUser()
	if p.Branch != "" {
		if _, err := user.Run(ctx, "", "checkout", "--quiet", "-b", p.Branch); err != nil {
			return nil, err
		}
	}
	err = t.inIndex(ctx, p.Commits[0].staged, func(git repo.UserGit) error {
		parent := t.commit
		for i, commit := range p.Commits {
			if i > 0 {
				if err := commit.staged.write(ctx, git, t.idLength()); err != nil {
					return err
				}
			}
			_, refusal := git.Run(ctx, commit.Message, "commit", "--quiet", "--cleanup=whitespace", "--file=-")
			var err error
			if _, commit.ID, err = t.repo.Head(context.WithoutCancel(ctx)); err != nil || commit.ID == parent {
				return cmp.Or(refusal, err)
			}
			made, parent = append(made, commit), commit.ID
		}
		return nil
	})
	if p.Branch != "" && len(made) == 0 {
		err = errors.Join(err, leaveBranch(context.WithoutCancel(ctx), user, p.Branch, p.head))
	}
	return made, err
}

func leaveBranch(ctx context.Context, user repo.UserGit, branch string, back checkpoint.Head) error {
	args := []string{"symbolic-ref", "HEAD", "refs/heads/" + back.Branch}
	if back.Branch == "" {
		args = []string{"update-ref", "--no-deref", "HEAD", back.Commit}
	}
	_, err := user.Run(ctx, "", args...)
	if err == nil && back.Commit != "" {
		_, err = user.Run(ctx, "", "update-ref", "-d", "refs/heads/"+branch, back.Commit)
	}
	return err
}

// departures lists the files in which some differences from the tree's commit do not lead to the tree.
func (t *gitTree) departures(committed []repo.Difference) []string {
	other := maps.Clone(t.changed)
	for _, d := range committed {
		other[d.Path] = d.New
		if t.held[d.Path] == d.New {
			delete(other, d.Path)
		}
	}
	return slices.Sorted(maps.Keys(other))
}

// ending gives the events for the commits that were made.
func (p *Proposal) ending(made []Commit) []state.Event {
	ended := state.CommitEnded{Whole: len(made) == len(p.Commits)}
	for _, commit := range made {
		ended.Commits = append(ended.Commits, state.Commit{ID: commit.ID, Subject: commit.Subject(), Branch: p.On()})
	}
	last := &ended.Commits[len(made)-1]
	last.Verified = p.Verification.Verified()
	last.NoNewFailures = p.Passed() && !last.Verified
	end, taken := made[len(made)-1].end, map[string]bool{}
	if ended.Whole {
		end, taken = len(p.pieces), setOf(p.Taken)
	}
	for _, piece := range p.pieces[:end] {
		piece.Own, _ = state.Split(piece.Own, func(c checkpoint.Change) bool { return p.omitted[c.Path] })
		_, piece.Unsure = state.Split(piece.Unsure, func(c checkpoint.Change) bool { return taken[c.Path] })
		if !piece.IsEmpty() {
			ended.Rest = append(ended.Rest, piece)
		}
	}
	ended.Rest = append(ended.Rest, p.pieces[end:]...)
	return []state.Event{state.Claimed{Files: slices.Sorted(maps.Keys(taken))}, ended}
}

// endKilledCommit takes in what git had committed when a kill came. Otherwise the user's index would stage the reverse of the work.
func (w *Work) endKilledCommit(ctx context.Context) error {
	parent, ended := w.Committing.Parent, state.CommitEnded{Rest: w.Uncommitted}
	branch, head, err := w.Repo.Head(ctx)
	follows := parent == "" || w.Repo.Descends(ctx, head, parent)
	if err != nil || head == parent || !follows {
		return w.record(ended)
	}
	t, err := readTree(ctx, w.Repo, w.Store, parent)
	if err != nil {
		return err
	}
	committed, err := w.Repo.Between(ctx, parent, head)
	if err := cmp.Or(err, t.advanceIndex(ctx, committed, true)); err != nil {
		return err
	}
	if _, err := w.Propose(ctx, Request{}, func([]state.Piece, Request) string { return "" }); errors.Is(err, ErrNothingToCommit) {
		subject, _ := w.Repo.AsUser().Run(ctx, "", "log", "-1", "--no-show-signature", "--format=%s", head) // it is only shown
		ended = state.CommitEnded{Commits: []state.Commit{{ID: head, Subject: strings.TrimSpace(subject), Branch: branch}}, Whole: true}
	}
	return w.record(ended)
}
