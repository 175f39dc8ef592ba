package tui

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"ultraplan/agent/workspace"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
)

// This file makes worktrees, and opens the plans in them.

// wait shows a dialog while slow work runs. esc ends the work's context.
func wait[T any](a *App, title, body string, work func(context.Context) (T, error), done func(T, error)) {
	ctx, cancel := context.WithCancel(a.ctx)
	shown := a.host.Show(frame.Dialog{Title: title, Body: body, Actions: []keys.Action{keys.Back.Do(cancel).As("stop")}})
	frame.Slow(a.host, func() (T, error) { return work(ctx) }, func(result T, err error) {
		cancel()
		shown.Dismiss()
		done(result, err)
	})
}

// inWorktree opens a plan in a new worktree: a new task, or else the current plan, which moves there.
// An empty name is made from the task.
func (a *App) inWorktree(from workspace.Options, opening workspace.Opening, name string) {
	a.options.Worktree = nil
	held := a.options.Held
	work := func(ctx context.Context) (workspace.Worktree, error) {
		return from.WorktreeFor(ctx, &opening, name, func() { held.Release(from.Repo.Root) })
	}
	if b := a.benches[from.Repo.Root]; opening.Continues() && b != nil {
		a.forget(b)
	}
	wait(a, "A worktree", "Checking it out…", work, func(made workspace.Worktree, err error) {
		if errors.Is(err, repo.ErrBranchTaken) {
			a.notOpened(opening, nil)
			a.host.Ask(frame.Prompt{
				Title: "Another name for the worktree", Hint: sentence(text.Line(err.Error())), Value: strings.TrimPrefix(made.Branched.Branch, workspace.BranchPrefix) + "-2",
				OnSubmit: func(name string) error {
					a.inWorktree(from, opening, name)
					return nil
				},
			})
			return
		}
		if err != nil {
			a.notOpened(opening, err)
			return
		}
		a.host.Say(strings.Join(append([]string{"It has the branch " + made.Branched.Branch + "."}, made.Notes...), " "))
		a.openAsking(made.Options, opening)
	})
}

// optionsAt are those for the plan at a root.
func (a *App) optionsAt(root string) (workspace.Options, error) {
	if w := a.options.Held.At(root); w != nil {
		return w.Options(), nil
	}
	if root == a.options.Workspace.Repo.Root {
		return a.options.Workspace, nil
	}
	there, err := repo.At(root)
	if err != nil {
		return workspace.Options{}, err
	}
	return a.options.Workspace.At(there)
}

// openAsking opens a plan once the user has answered for each of that tree's settings that would choose another account.
func (a *App) openAsking(options workspace.Options, opening workspace.Opening) {
	settings, err := options.ProjectSettings()
	if err == nil {
		options, err = options.WithAccepted()
	}
	if err != nil {
		a.notOpened(opening, err)
		return
	}
	at := slices.IndexFunc(settings, func(s workspace.ProjectSetting) bool { return s.Answer == workspace.Unanswered && !s.ModelOnly })
	if at < 0 || options.Watch {
		a.open(options, opening)
		return
	}
	answer := func(answer workspace.Answer) func() {
		return func() {
			a.host.CommandThen(func() error { return options.Remember(settings[at], answer) }, func(err error) {
				if err != nil {
					a.notOpened(opening, err)
					return
				}
				a.openAsking(options, opening)
			})
		}
	}
	a.host.Show(frame.Dialog{
		Title: "Use this setting?", Body: settings[at].Describe(settings[at].File) + "\n\n" + workspace.SettingWarning,
		Actions: []keys.Action{
			keys.Yes.Do(answer(workspace.Use)).As("use it"), keys.No.Do(answer(workspace.Ignore)).As("ignore it"),
			keys.Back.Do(func() { a.notOpened(opening, nil) }),
		},
	})
}

// branchAction moves the plan to a worktree, or finishes the one that it has.
func (b *workbench) branchAction() keys.Action {
	a, root := b.app, b.options.Repo.Root
	if b.now.Branching != nil {
		return keys.Branch.Do(func() { a.finish(root) }).As("merge").Unless(b.now.Watching, watchingReason)
	}
	return keys.Branch.Do(func() {
		b.host.Confirm("Move this plan to a new worktree?",
			"It gets a branch from the present commit, and is executed there. Your uncommitted work stays behind.", "move it",
			func() { a.inWorktree(b.options, workspace.Opening{}, "") })
	}).Unless(b.now.Watching, watchingReason).Unless(b.now.Working() || b.now.RunIsBusy(), "an agent is at work; move the plan when it rests").
		Unless(a.options.Guest, "this plan runs in another process; take it over on the board first").Barred(workspace.Unmovable(b.now.State))
}

// leaveRemoved makes another of some trees the launcher's, if its own has been removed.
func (a *App) leaveRemoved(trees []repo.Worktree) {
	if _, err := os.Stat(a.options.Workspace.Repo.Root); err == nil {
		return
	}
	for _, tree := range trees {
		if options, err := a.optionsAt(tree.Root); err == nil && tree.Root != a.options.Workspace.Repo.Root {
			a.options.Workspace, a.options.Earlier.Dir = options, tree.Root
			a.board = workspace.NewBoard(options, a.options.Held)
			a.host.Fail(os.Chdir(tree.Root)) // no program can start in a folder that is gone
			return
		}
	}
}
