package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// Part is one commit to be made, of what differs between two checkpoints.
type Part struct {
	From, To Checkpoint
	Message  string
}

// CommitOptions say where and how to commit.
type CommitOptions struct {
	// Branch is a new branch to make and to commit on, or "".
	Branch string
	// WholeFiles takes a file as it is, if its changes cannot be parted from the user's own.
	WholeFiles bool
	// DryRun says what would be committed. It runs no hook, and moves no ref.
	DryRun bool
}

// Commit is a part as it was committed.
type Commit struct {
	ID      string // "" in a dry run
	Message string
	Paths   []string
	Part    int // its index
}

// Committed is the result of Commit.
type Committed struct {
	Commits []Commit
	// Nested are changed files that belong to a submodule or another repository within
	// this one. They are not committed.
	Nested []string
}

// Entangled names the files in which the work changed lines that the user had not committed.
type Entangled struct{ Paths []string }

func (e *Entangled) Error() string {
	return "the run's changes to " + text.Line(strings.Join(e.Paths, ", ")) + " build on changes of yours that are not committed"
}

// Commit commits each part on top of HEAD with the user's own git, so their
// identity, filters, signing and hooks apply. Nothing else goes in, staged or not,
// even from the same file, and what was staged stays staged. A part that HEAD holds
// already is passed over. The working tree is not touched.
//
// If git or a hook refuses, the error is a *repo.Refusal, and the commits that were
// made before are returned with it. An *Entangled comes before any is made.
func (s *Store) Commit(ctx context.Context, parts []Part, options CommitOptions) (Committed, error) {
	if !s.repo.IsGit() {
		return Committed{}, errors.New("this folder is not in a git repository, so there is nothing to commit to; run git init first")
	}
	c, cleanUp, err := s.newCommitter(options)
	if err != nil {
		return Committed{}, err
	}
	defer cleanUp()
	if err := c.check(ctx); err != nil {
		return Committed{}, err
	}
	result, err := c.series(ctx, parts, true)
	if err != nil || options.DryRun || len(result.Commits) == 0 {
		return result, err
	}
	if options.Branch == "" {
		return c.series(ctx, parts, false)
	}
	branch, commit, err := s.repo.Head(ctx)
	if err == nil {
		_, err = c.user.Run(ctx, "", "checkout", "--quiet", "-b", options.Branch)
	}
	if err != nil {
		return Committed{}, err
	}
	result, err = c.series(ctx, parts, false)
	if len(result.Commits) == 0 {
		err = errors.Join(err, c.leaveBranch(context.WithoutCancel(ctx), branch, commit))
	}
	return result, err
}

// CatchUpIndex does for the user's index what Commit would have done, had it not been killed
// after making commits on top of parent. It changes nothing if that is done already.
func (s *Store) CatchUpIndex(ctx context.Context, parent string) error {
	c, cleanUp, err := s.newCommitter(CommitOptions{})
	if err != nil {
		return err
	}
	defer cleanUp()
	if err := c.check(ctx); err != nil {
		return err
	}
	before, err := c.resetIndexTo(ctx, parent)
	if err != nil {
		return err
	}
	after, err := c.resetIndex(ctx)
	if err != nil {
		return err
	}
	return c.advanceUserIndex(ctx, before, after)
}

func (s *Store) newCommitter(options CommitOptions) (_ *committer, cleanUp func(), err error) {
	scratch, err := os.MkdirTemp("", "ultraplan-commit-")
	c := &committer{Store: s, options: options, user: s.repo.AsUser(), private: s.repo.AsUser()}
	c.private.Index = filepath.Join(scratch, "index")
	return c, func() { os.RemoveAll(scratch) }, err
}

type committer struct {
	*Store
	options CommitOptions
	user    repo.UserGit
	private repo.UserGit // with an index of its own
	gitDir  string
}

// check refuses while a commit would mean more than it says, or would be left half made.
func (c *committer) check(ctx context.Context) error {
	dir, err := c.user.Run(ctx, "", "rev-parse", "--absolute-git-dir")
	if err != nil {
		return err
	}
	c.gitDir = strings.TrimSuffix(dir, "\n")
	for _, busy := range [][2]string{
		{"MERGE_HEAD", "a merge"},
		{"rebase-merge", "a rebase"},
		{"rebase-apply", "a rebase"},
		{"CHERRY_PICK_HEAD", "a cherry-pick"},
		{"REVERT_HEAD", "a revert"},
		{"index.lock", "another command"},
	} {
		if _, err := os.Lstat(filepath.Join(c.gitDir, busy[0])); err == nil {
			return fmt.Errorf("git is in the middle of %s (%s is there); finish or abort it, then commit", busy[1], busy[0])
		}
	}
	name := c.options.Branch
	if name == "" {
		return nil
	}
	if _, err := c.user.Run(ctx, "", "check-ref-format", "refs/heads/"+name); err != nil || name[0] == '-' {
		return fmt.Errorf("%q cannot be the name of a branch; use letters, digits, hyphens and slashes", name)
	}
	if _, err := c.user.Run(ctx, "", "show-ref", "--verify", "--quiet", "refs/heads/"+name); err == nil {
		return fmt.Errorf("the branch %s exists already; choose another name", text.Line(name))
	}
	return nil
}

// leaveBranch goes back from a new branch on which nothing was committed, and deletes it.
func (c *committer) leaveBranch(ctx context.Context, branch, commit string) error {
	back := []string{"symbolic-ref", "HEAD", "refs/heads/" + branch}
	if branch == "" {
		back = []string{"update-ref", "--no-deref", "HEAD", commit}
	}
	_, err := c.user.Run(ctx, "", back...)
	if err == nil && commit != "" {
		_, err = c.user.Run(ctx, "", "update-ref", "-d", "refs/heads/"+c.options.Branch, commit)
	}
	return err
}

// series stages each part in the private index, and unless it is a dry run, commits it.
func (c *committer) series(ctx context.Context, parts []Part, dryRun bool) (result Committed, err error) {
	head, err := c.resetIndex(ctx)
	if err != nil {
		return result, err
	}
	for i, part := range parts {
		before := maps.Clone(head)
		paths, nested, err := c.stage(ctx, part, head)
		if err != nil {
			return result, err
		}
		result.Nested = slices.Compact(slices.Sorted(slices.Values(append(result.Nested, nested...))))
		if len(paths) == 0 {
			continue
		}
		made := Commit{Message: part.Message, Paths: paths, Part: i}
		if !dryRun {
			made.ID, head, err = c.commit(ctx, part.Message, before)
		}
		if dryRun || made.ID != "" {
			result.Commits = append(result.Commits, made)
		}
		if err != nil {
			return result, err
		}
	}
	return result, nil
}

// commit commits the private index, and brings the user's up to date with what
// went in, which a hook may have changed.
func (c *committer) commit(ctx context.Context, message string, before index) (id string, after index, err error) {
	_, parent, err := c.repo.Head(ctx)
	if err != nil {
		return "", nil, err
	}
	_, errCommit := c.private.Run(ctx, message, "commit", "--quiet", "--cleanup=whitespace", "--file=-")
	ctx = context.WithoutCancel(ctx)
	if _, id, err = c.repo.Head(ctx); err != nil || id == parent {
		return "", nil, cmp.Or(errCommit, err)
	}
	if after, err = c.resetIndex(ctx); err == nil {
		err = c.advanceUserIndex(ctx, before, after)
	}
	return id, after, err
}
