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

// Committer proposes commits, verifies their trees and makes them.
type Committer struct{ work *Work }

// Committer gives that of the work.
func (w *Work) Committer() Committer { return Committer{w} }

// Commit makes the commits of a proposal with the user's own git, so their identity, signing and hooks apply.
// What they had staged stays staged, and no file is touched. If a hook changes what is committed, the
// proposal's Check is then of the tree that was.
//
// If git or a hook refuses, the error is a *repo.UserGitError, and the commits that were made before are returned with it.
func (cr Committer) Commit(ctx context.Context, p *Proposal, verify Verifier) (made []Commit, err error) {
	t := p.tree
	branch, head, err := cr.work.Repo.Head(ctx)
	if err := cmp.Or(err, mayCommit(ctx, cr.work.Repo, p.Branch)); err != nil {
		return nil, err
	}
	if head != t.commit || branch != p.head.Branch || p.edition != cr.work.Edition {
		return nil, errors.New("the branch or the work has changed just now, so nothing was committed; try again")
	}
	if err := cr.work.record(state.CommitBegan{Parent: head}); err != nil {
		return nil, err
	}
	// The index goes first. Left behind by a kill, it would stage the reverse of the commit.
	advanced, err := t.advanceIndex(ctx, t.differences(), false)
	if err != nil {
		return nil, errors.Join(err, cr.work.record(state.CommitEnded{Rest: cr.work.Uncommitted}))
	}
	refusal := cr.keepingFromHooks(ctx, cr.work.Repo, "a hook of a commit", func(hooks bool) (err error) {
		made, err = p.commitEach(ctx, hooks)
		return err
	})
	ctx = context.WithoutCancel(ctx)
	if len(made) == 0 {
		return nil, errors.Join(refusal, advanced.takeBack(ctx), cr.work.record(state.CommitEnded{Rest: cr.work.Uncommitted}))
	}
	committed, err := cr.work.Repo.History().Between(ctx, head, made[len(made)-1].ID)
	p.Hooked = t.departures(committed)
	p.ReplacedInIndex = advanced.replaced
	if err == nil && len(p.Hooked) > 0 {
		errBack := advanced.takeBack(ctx)
		_, err = t.advanceIndex(ctx, committed, false)
		err = cmp.Or(errBack, err)
	}
	if err != nil {
		return made, fmt.Errorf("the commit is made, but git's index differs from it; run 'ultraplan commit' again to mend that: %w", err)
	}
	switch {
	case refusal != nil:
		p.Hooked = nil
		p.Check = &Check{Obstacle: "only some of the commits were made"}
	case len(p.Hooked) > 0:
		p.Check, err = cr.verifyHead(ctx, false, verify)
		if err != nil {
			p.Check = &Check{Obstacle: "a hook changed what was committed"}
		}
	}
	return made, errors.Join(refusal, cr.work.record(p.ending(made)...))
}

// keepingFromHooks tells act whether a checkout has hooks, and keeps whatever is overwritten or removed anywhere in it meanwhile.
func (cr Committer) keepingFromHooks(ctx context.Context, in *repo.Repo, by string, act func(hooks bool) error) error {
	if !in.AsUser().HasHooks(ctx) {
		return act(false)
	}
	top, err := repo.At(in.Top())
	if err != nil {
		return err
	}
	cr.work.follow()
	store := cr.work.Store.Of(top)
	before, err := store.Look(ctx)
	if err != nil {
		return err
	}
	release, err := store.KeepMeanwhile(checkpoint.NewKept(by+", which did not end", top.Root, checkpoint.OfFiles(before.Uncommitted())))
	if err != nil {
		return err
	}
	refusal := act(true)
	ctx = context.WithoutCancel(ctx)
	after, err := store.Look(ctx)
	if err == nil {
		err = store.Keep(ctx, checkpoint.NewKept(by, top.Root, checkpoint.Between(before, after)))
	}
	if err == nil {
		err = release()
	}
	return cmp.Or(refusal, err)
}

// commitEach stops at the first commit that fails. A new branch on which none was made is deleted again.
func (p *Proposal) commitEach(ctx context.Context, hooks bool) (made []Commit, err error) {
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
			refusal := commitIndex(ctx, git, commit, parent, hooks)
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

// commitIndex commits what an index holds. Only hooks need git commit, which first looks at every file once more.
func commitIndex(ctx context.Context, git repo.UserGit, commit Commit, parent string, hooks bool) error {
	message, err := git.Run(ctx, commit.Message, "stripspace")
	if err != nil {
		return err
	}
	if hooks || parent == "" || message == "" {
		_, err := git.Run(ctx, message, "commit", "--quiet", "--cleanup=whitespace", "--file=-")
		return err
	}
	tree, err := git.Run(ctx, "", "write-tree")
	if err != nil {
		return err
	}
	id, err := commitTree(ctx, git, message, strings.TrimSpace(tree), "-p", parent)
	if err != nil {
		return err
	}
	_, err = git.Run(ctx, "", "update-ref", "-m", "commit: "+commit.Subject(), "HEAD", id, parent)
	return err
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
	other := entries{}
	for _, d := range t.differences() {
		other[d.Path] = d.New
	}
	for _, d := range committed {
		other[d.Path] = d.New
		if t.at(d.Path) == d.New {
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
	var committed []string
	for _, commit := range made {
		committed = append(committed, commit.Paths...)
	}
	isCommitted := setOf(committed)
	for _, piece := range p.pieces[:end] {
		// What is in neither the commits nor the files may come back, as from a stash.
		var wanted []checkpoint.Change
		piece.Own, wanted = state.Split(piece.Own, func(c checkpoint.Change) bool { return p.omitted[c.Path] })
		_, piece.Absent = state.Split(slices.Concat(piece.Absent, checkpoint.OfFiles(wanted)), func(c checkpoint.Change) bool { return isCommitted[c.Path] })
		_, piece.Unsure = state.Split(piece.Unsure, func(c checkpoint.Change) bool { return taken[c.Path] })
		if !piece.IsEmpty() {
			ended.Rest = append(ended.Rest, piece)
		}
	}
	ended.Rest = append(ended.Rest, p.pieces[end:]...)
	return []state.Event{state.Claimed{Files: slices.Sorted(maps.Keys(taken))}, ended}
}

// endKilled takes in what git had committed when a kill came. A hook may have made that differ from the index.
// It says how things stand, in a sentence.
func (cr Committer) endKilled(ctx context.Context) (note string, err error) {
	parent, ended := cr.work.Committing.Parent, state.CommitEnded{Rest: cr.work.Uncommitted}
	branch, head, err := cr.work.Repo.Head(ctx)
	follows := parent == "" || cr.work.Repo.History().Descends(ctx, head, parent)
	if err != nil || head == parent || !follows {
		return "A commit was cut short before git had made it, and its files may still be staged.", cr.work.record(ended)
	}
	t, err := readTree(ctx, cr.work.Repo, cr.work.Store, parent)
	if err != nil {
		return "", err
	}
	committed, err := cr.work.Repo.History().Between(ctx, parent, head)
	if err != nil {
		return "", err
	}
	if _, err := t.advanceIndex(ctx, committed, true); err != nil {
		return "", err
	}
	if _, err := cr.Propose(ctx, Request{}, func([]state.Piece, Request) string { return "" }); errors.Is(err, ErrNothingToCommit) {
		subject, _ := cr.work.Repo.AsUser().Run(ctx, "", "log", "-1", "--no-show-signature", "--format=%s", head) // it is only shown
		ended = state.CommitEnded{Commits: []state.Commit{{ID: head, Subject: strings.TrimSpace(subject), Branch: branch}}, Whole: true}
	}
	return fmt.Sprintf("A commit was cut short, and git has gone on to %.7s since.", head), cr.work.record(ended)
}
