package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ultraplan/agent/workspace"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/keys"
	"ultraplan/tui/shell"
)

// This file ends a plan that has a worktree: merged, kept as a branch, or discarded.

// finish offers the ways to end the plan at a root.
func (a *App) finish(root string) tea.Cmd {
	board := a.board
	find := func(ctx context.Context) (workspace.Entry, error) {
		for _, entry := range board.Entries(ctx) {
			if entry.Root == root {
				return entry, nil
			}
		}
		return workspace.Entry{}, errors.New("that plan is gone")
	}
	return wait(a, "Finish this plan", "Looking at its branch…", find, func(entry workspace.Entry, err error) tea.Cmd {
		if !a.host.Fail(err) {
			a.offerEndings(entry)
		}
		return nil
	})
}

func (a *App) offerEndings(entry workspace.Entry) {
	branch, base := text.Line(entry.OwnBranch()), "the branch that it came from"
	if entry.Branching != nil {
		base = cmp.Or(text.Line(entry.Branching.Base), base)
	}
	merge, mergeWords := keys.MergeBranch.Do(func() tea.Cmd { return a.merge(entry) }), "Merge it into "+base+", once the merged code passes its verification."
	err := workspace.Unmergeable(entry.State)
	if entry.Missing {
		err = errors.New("its worktree is gone; keep the branch, and merge it yourself")
	}
	if err != nil {
		merge, mergeWords = merge.Unless(true, err.Error()), "It cannot be merged: "+err.Error()+"."
	}
	page := page{theme: a.area.Theme, width: a.host.Width()}
	for _, choice := range [][2]string{
		{keys.MergeBranch.Key(), mergeWords},
		{keys.KeepBranch.Key(), "Keep the branch " + branch + ", unmerged."},
		{keys.DiscardBranch.Key(), "Discard the branch and its commits."},
	} {
		page.item(page.theme.Accent.Render(choice[0]+"  "), plain, choice[1])
	}
	if !entry.Missing {
		page.gap()
		page.say(page.theme.Muted, "Each archives the plan, and removes "+text.Line(entry.Top)+" with the files there that git ignores.")
	}
	actions := []keys.Action{
		merge,
		keys.KeepBranch.Do(func() tea.Cmd { return a.remove(entry, false, "Kept the branch "+branch+".") }),
		keys.DiscardBranch.Do(func() tea.Cmd { return a.remove(entry, true, "") }),
	}
	for i, action := range actions {
		actions[i] = action.Unless(entry.Working || entry.InTurn, "an agent is at work on this plan; pause it first")
	}
	a.host.Show(shell.Dialog{Title: "Finish “" + text.Clip(entry.Plan.Title, 50) + "”", Body: strings.Join(page.rows, "\n"), Actions: actions})
}

// merge gives git the terminal if it signs, since it may then ask for a passphrase.
func (a *App) merge(entry workspace.Entry) tea.Cmd {
	options, err := a.optionsAt(entry.Root)
	if a.host.Fail(err) {
		return nil
	}
	var w *workspace.Workspace
	held := a.options.Held
	work := func(ctx context.Context) (standing string, err error) {
		defer held.Show(options.Repo.Root)()
		if w, err = held.Enter(options, workspace.Opening{TakeOver: entry.PID != 0}); err != nil {
			return "", err
		}
		return w.Merge(ctx)
	}
	base := text.Line(entry.Branching.Base)
	done := func(standing string, err error) tea.Cmd {
		blocked, isBlocked := errors.AsType[*workspace.MergeBlocked](err)
		switch {
		case err == nil:
			return a.remove(entry, true, "Merged into "+base+": "+standing+".")
		case isBlocked:
			a.offerToAgent(w, blocked)
		case errors.Is(err, context.Canceled):
			a.host.Say("Nothing was merged.")
		default:
			a.host.Show(shell.Dialog{Title: "Nothing was merged", Body: text.Safe(sentence(err.Error()))})
		}
		return nil
	}
	if !options.Repo.AsUser().Signs(a.ctx) {
		return wait(a, "Merging into "+base, "The merged code is being verified in the worktree. "+base+" moves only if it passes.", work, done)
	}
	var standing string
	return shell.WithTerminal(func() (err error) {
		standing, err = work(a.ctx)
		return err
	}, func(err error) tea.Cmd { return done(standing, err) })
}

func (a *App) offerToAgent(w *workspace.Workspace, blocked *workspace.MergeBlocked) {
	hand := keys.StepFix.Do(func() tea.Cmd {
		work := func(ctx context.Context) (bool, error) { return true, w.HandMergeToAgent(ctx, blocked) }
		return wait(a, "A merge for the agent", "Merging again in the worktree…", work, func(_ bool, err error) tea.Cmd {
			if a.host.Fail(err) {
				return nil
			}
			a.host.Say("When the agent is done, " + keys.Branch.Key() + " finishes the merge.")
			return a.open(w.Options(), workspace.Opening{})
		})
	}).As("hand it to the agent").Unless(w.Options().Agent == nil, "there is no agent")
	body := fmt.Sprintf("%s.\n\n%s and your checkout are as they were. The agent can mend it in the worktree, or you can merge %[2]s there yourself.",
		text.Line(blocked.Error()), text.Line(blocked.Base))
	a.host.Show(shell.Dialog{Title: "Nothing was merged", Body: body, Actions: []keys.Action{hand}})
}

// remove removes a plan's worktree. It asks first if that would lose work. kept says where the commits are, or is "" if they go too.
func (a *App) remove(entry workspace.Entry, deleteBranch bool, kept string) tea.Cmd {
	options := a.options.Workspace
	look := func(ctx context.Context) (workspace.Removal, error) {
		return options.PlanRemoval(ctx, entry, deleteBranch)
	}
	return wait(a, "Removing the worktree", "Looking for uncommitted work…", look, func(removal workspace.Removal, err error) tea.Cmd {
		if a.host.Fail(err) {
			return nil
		}
		if kept != "" && len(removal.Uncommitted) == 0 {
			return a.removeNow(removal, kept)
		}
		body, outcome := kept, kept
		if kept == "" {
			branch := text.Line(entry.OwnBranch())
			body = fmt.Sprintf("The branch %s is deleted. Its last commit is %.10s.", branch, removal.Tip)
			outcome = fmt.Sprintf("Discarded %s, which was at %.10s.", branch, removal.Tip)
		}
		if len(removal.Uncommitted) > 0 {
			body += "\n\nThis uncommitted work will be lost:"
		}
		for _, file := range removal.Uncommitted {
			body += "\n- " + text.Line(file)
		}
		a.host.Confirm("Remove the worktree?", body, "remove it", func() tea.Cmd { return a.removeNow(removal, outcome) })
		return nil
	})
}

func (a *App) removeNow(removal workspace.Removal, outcome string) tea.Cmd {
	options, held := a.options.Workspace, a.options.Held
	trees := options.Repo.Worktrees()
	if b := a.benches[removal.Root]; b != nil {
		a.forget(b)
	}
	work := func(ctx context.Context) (bool, error) {
		held.Release(removal.Root)
		return true, options.Remove(context.WithoutCancel(ctx), removal)
	}
	return wait(a, "Removing the worktree", outcome, work, func(_ bool, err error) tea.Cmd {
		a.Said = outcome + " The plan is archived."
		if err != nil {
			a.Said = text.Line(fmt.Sprintf("The worktree stays: %v.", err))
		}
		a.host.Say(a.Said)
		a.leaveRemoved(trees)
		return a.offerPlans()
	})
}
