package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ultraplan/agent/planning"
	"ultraplan/plan/journal"
	"ultraplan/plan/state"
	"ultraplan/plan/store"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// This file gives a plan a worktree and a branch of its own.

// BranchPrefix starts the name of each such branch.
const BranchPrefix = "ultraplan/"

// Worktree is one that has just been made.
type Worktree struct {
	Options  Options // for work in it
	Branched state.Branched
	// Notes are what the user should know of it, a sentence each.
	Notes []string
}

// worktreeName is the name of a task's worktree and branch.
func worktreeName(task string) string {
	const longest = 32
	name := text.Slug(text.Clip(task, 200))
	if len(name) > longest {
		name = name[:cmp.Or(max(strings.LastIndexByte(name[:longest+1], '-'), 0), longest)]
	}
	return name
}

// localSettings are files, from a project's folders, that hold the user's own rules and that git seldom tracks.
var localSettings = []string{".claude/settings.local.json", "CLAUDE.local.md"}

// checkout is a way of repo.Brancher's to make a worktree.
type checkout func(b repo.Brancher, ctx context.Context, top, branch string) (*repo.Repo, error)

// newWorktree makes the worktree of a name, in a new folder outside the checkout. It is slow.
func (o Options) newWorktree(ctx context.Context, name string, check checkout) (Worktree, error) {
	if name == "" || name != text.Slug(name) {
		return Worktree{}, fmt.Errorf("%q cannot name a worktree; use up to 60 small letters, digits and hyphens", name)
	}
	trees := o.Repo.Worktrees()
	main := trees[max(slices.IndexFunc(trees, func(tree repo.Worktree) bool { return !tree.Linked }), 0)].Top
	shelf := filepath.Join(cmp.Or(o.Worktrees, filepath.Dir(main)), filepath.Base(main)+"-worktrees")
	made := Worktree{Branched: state.Branched{Branch: BranchPrefix + name, Base: trees[0].Branch, Origin: o.Repo.Root}}
	if err := o.Repo.Brancher().Branchable(ctx); err != nil {
		return made, err
	}
	files, err := o.Repo.Brancher().Included(ctx)
	if err != nil {
		return made, err
	}
	added, err := check(o.Repo.Brancher(), ctx, filepath.Join(shelf, name), made.Branched.Branch)
	if err != nil {
		return made, err
	}
	settings, _ := o.ProjectSettings() // a fault in them has stopped the launch
	for _, setting := range settings {
		files = append(files, setting.File)
	}
	for _, dir := range o.Access.ProjectDirs() {
		for _, name := range localSettings {
			files = append(files, filepath.Join(dir, name))
		}
	}
	copied, err := o.Repo.Brancher().CopyTo(added, files)
	if err != nil {
		return made, fmt.Errorf("the worktree %s was made, but a file could not be copied to it: %w", added.Root, err)
	}
	if made.Options, err = o.carryAnswers(added, settings); err != nil {
		return made, err
	}
	made.Notes = o.worktreeNotes(ctx, added, copied)
	return made, nil
}

// carryAnswers gives the options for a new worktree, where the user's answer about a file holds for the same file there.
func (o Options) carryAnswers(added *repo.Repo, answered []ProjectSetting) (Options, error) {
	there, err := o.At(added)
	if err != nil {
		return there, err
	}
	settings, err := there.ProjectSettings()
	for _, setting := range settings {
		copied, _ := os.ReadFile(setting.File) // it has just been read
		for _, earlier := range answered {
			if original, _ := os.ReadFile(earlier.File); earlier.Answer != Unanswered && bytes.Equal(original, copied) {
				err = cmp.Or(err, there.Remember(setting, earlier.Answer))
			}
		}
	}
	if err != nil {
		return there, err
	}
	return there.WithAccepted()
}

func (o Options) worktreeNotes(ctx context.Context, added *repo.Repo, copied int) (notes []string) {
	if changes, _ := o.Repo.Uncommitted(ctx); len(changes) > 0 { // it is only a note
		notes = append(notes, fmt.Sprintf("Your uncommitted work (%s) stays behind.", text.Count(len(changes), "change")))
	}
	if copied > 0 {
		notes = append(notes, fmt.Sprintf("It has a copy of %s that git does not track.", text.Count(copied, "file")))
	}
	if added.Brancher().HasFilters() {
		notes = append(notes, "Files behind a git filter, such as Git LFS, are as git stores them until the work starts.")
	}
	return notes
}

// Unmovable says why a plan cannot be moved to a worktree, or is nil.
func Unmovable(s state.State) error {
	switch {
	case s.Branching != nil:
		return errors.New("this plan has a worktree already")
	case s.Execution.HasWork():
		return errors.New("this plan has changed files here; finish it here, or undo that first")
	}
	return nil
}

// moveToWorktree makes a worktree, and moves the current plan there with its approval. The plan
// must not be open. A copy stays in the archive. It is slow.
func (o Options) moveToWorktree(ctx context.Context, name string) (Worktree, error) {
	if busy := o.Store().Holder(); busy != nil {
		return Worktree{}, busy
	}
	current, err := Glance(ctx, o)
	if err == nil && current.Task == "" {
		err = planning.ErrNoPlan
	}
	if err := cmp.Or(err, Unmovable(current.State)); err != nil {
		return Worktree{}, err
	}
	made, err := o.newWorktree(ctx, cmp.Or(name, worktreeName(TitleOf(current.State, current.Text))), repo.Brancher.AddWorktree)
	if err != nil {
		return made, err
	}
	// The commit may have brought a plan of its own.
	if err := replaceCurrent(ctx, made.Options, Opening{Task: &planning.Task{}}); err != nil {
		return made, err
	}
	if err := o.Store().CopyTo(made.Options.Store()); err != nil {
		return made, err
	}
	if err := recordIn(ctx, made.Options.Store(), made.Branched); err != nil {
		return made, err
	}
	_, err = o.Store().Archive(current.Task, time.Now())
	return made, err
}

// recordIn adds events to a plan that no process has open.
func recordIn(ctx context.Context, plans store.Store, events ...state.Event) error {
	j, err := plans.Open(ctx)
	if err != nil {
		return err
	}
	defer j.Close()
	return j.Record(events...)
}

// KeptBranch is the branch of the archived plan that an opening names, if that was kept and is not this worktree's. Otherwise it is nil.
func (o Options) KeptBranch(ctx context.Context, opening Opening) *state.Branched {
	if opening.Archived == "" {
		return nil
	}
	archived, _ := journal.Peek(o.Store().InArchive(opening.Archived)) // opening it reports a failure
	branch := archived.Branching
	if branch == nil || !strings.HasPrefix(branch.Branch, BranchPrefix) {
		return nil
	}
	here := o.Repo.Worktrees()[0]
	if tip, _ := o.Repo.History().Tip(ctx, branch.Branch); tip == "" || (here.Linked && here.Branch == branch.Branch) {
		return nil
	}
	return branch
}

// reopenWorktree makes the worktree of a kept branch anew where it was, so that its plan's approval and history hold there.
func (o Options) reopenWorktree(ctx context.Context, archived string, kept state.Branched) (Worktree, error) {
	for _, tree := range o.Repo.Worktrees() {
		if tree.Branch == kept.Branch {
			return Worktree{}, fmt.Errorf("its branch %s is checked out in %s; go on there if that has the plan, or else switch that to another branch", text.Line(kept.Branch), tree.Top)
		}
	}
	made, err := o.newWorktree(ctx, strings.TrimPrefix(kept.Branch, BranchPrefix), repo.Brancher.ReopenWorktree)
	if err != nil {
		return made, err
	}
	// The branch may have brought a plan of its own.
	if err := replaceCurrent(ctx, made.Options, Opening{Task: &planning.Task{}}); err != nil {
		return made, err
	}
	if err := o.Store().RestoreIn(made.Options.Store(), archived); err != nil {
		return made, err
	}
	restored, _ := made.Options.Store().Replay()
	if restored.State.Branching != nil { // only this one is vouched for
		made.Branched.Base = restored.State.Branching.Base
	}
	made.Branched.Reopened = true
	return made, recordIn(ctx, made.Options.Store(), append(reopening(o.Store(), restored.State), made.Branched)...)
}

// WorktreeFor makes the worktree for an opening, which it changes to fit. A new task starts there, and a kept branch goes on there.
// Otherwise the current plan moves there, once release has closed it. An empty name is made from the task.
func (o Options) WorktreeFor(ctx context.Context, opening *Opening, name string, release func()) (made Worktree, err error) {
	if kept := o.KeptBranch(ctx, *opening); kept != nil {
		made, err = o.reopenWorktree(ctx, opening.Archived, *kept)
		opening.Archived, opening.TakeOver = "", false
		return made, err
	}
	if opening.Task == nil {
		release()
		if err := replaceCurrent(ctx, o, *opening); err != nil {
			return made, err
		}
		opening.Archived, opening.TakeOver = "", false
		return o.moveToWorktree(ctx, name)
	}
	if made, err = o.newWorktree(ctx, cmp.Or(name, worktreeName(opening.Task.Text)), repo.Brancher.AddWorktree); err == nil {
		opening.Branched, opening.TakeOver = &made.Branched, false
	}
	return made, err
}
