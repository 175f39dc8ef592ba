package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"ultraplan/agent/workspace"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
)

// This file ends a plan that has a worktree: merged, kept as a branch, or discarded.

// finish offers the ways to end the plan at a root.
func (a *App) finish(root string) {
	board := a.board
	find := func(ctx context.Context) (workspace.Entry, error) {
		for _, entry := range board.Entries(ctx) {
			if entry.Root == root {
				return board.Compared(ctx, entry), nil
			}
		}
		return workspace.Entry{}, errors.New("that plan is gone")
	}
	wait(a, "Finish this plan", "Looking at its branch…", find, func(entry workspace.Entry, err error) {
		if !a.host.Fail(err) {
			a.offerEndings(entry)
		}
	})
}

func (a *App) offerEndings(entry workspace.Entry) {
	base := "the branch that it came from"
	if entry.Branching != nil {
		base = cmp.Or(text.Line(entry.Branching.Base), base)
	}
	choices := []keys.Action{
		keys.Open.Do(func() { a.merge(entry, false) }).As("Merge it into " + base + ", once the merged code is verified").Barred(entry.Unmergeable()),
		keys.Open.Do(func() { a.merge(entry, true) }).As("Squash: the same, as one commit").Barred(entry.Unmergeable()),
		keys.Open.Do(func() { a.remove(entry, workspace.Kept, "") }).As("Keep the branch, unmerged"),
		keys.Open.Do(func() { a.remove(entry, workspace.Discarded, "") }).As("Discard the branch and its commits"),
	}
	for i, choice := range choices {
		choices[i] = choice.Unless(entry.Active(), "an agent is at work on this plan; pause it first")
	}
	draw := drawing(a.host, func(p *page) {
		if done, steps := entry.Execution.Progress(); steps > 0 {
			p.say(plain, fmt.Sprintf("%s: %d/%d steps, %s.", cmp.Or(text.Line(entry.Branch), "A detached HEAD"), done, steps, cmp.Or(entry.Verdict(), "not verified")))
		}
		if err := entry.Unmergeable(); err != nil {
			p.say(p.theme.Warn, "It cannot be merged: "+err.Error()+".")
		}
		if !entry.Missing {
			p.gap()
			p.say(p.theme.Muted, "Each choice archives the plan, and removes "+text.Line(entry.Top)+". What no commit holds there is kept, but for dependencies and build output.")
		}
	})
	a.host.Show(frame.Dialog{Title: "Finish “" + text.Clip(entry.Plan.Title, 50) + "”", Draw: draw, Choices: choices})
}

// merge gives git the terminal if it signs, since it may then ask for a passphrase.
func (a *App) merge(entry workspace.Entry, squash bool) {
	options, err := a.optionsAt(entry.Root)
	if a.host.Fail(err) {
		return
	}
	var w *workspace.Workspace
	held := a.options.Held
	slow := func(ctx context.Context) (outcome string, err error) {
		defer held.Show(options.Repo.Root)()
		if w, err = held.Enter(options, workspace.Opening{TakeOver: entry.PID != 0}); err != nil {
			return "", err
		}
		return w.Merge(ctx, squash)
	}
	base := text.Line(entry.Branching.Base)
	done := func(outcome string, err error) {
		blocked, isBlocked := errors.AsType[*work.Blocked](err)
		switch {
		case err == nil:
			a.remove(entry, workspace.Merged, outcome)
		case isBlocked:
			a.offerToAgent(w, blocked)
		case errors.Is(err, context.Canceled):
			a.host.Say("Nothing was merged.")
		default:
			a.host.Show(frame.Dialog{Title: "Nothing was merged", Body: text.Safe(sentence(err.Error()))})
		}
	}
	if !options.Repo.AsUser().Signs(a.ctx) {
		wait(a, "Merging into "+base, "The merged code is being verified in the worktree. "+base+" moves only if it passes.", slow, done)
		return
	}
	frame.OffScreen(a.host, func() (string, error) { return slow(a.ctx) }, done)
}

func (a *App) offerToAgent(w *workspace.Workspace, blocked *work.Blocked) {
	hand := keys.Fix.Do(func() {
		slow := func(ctx context.Context) (bool, error) { return true, w.HandMergeToAgent(ctx, blocked) }
		wait(a, "A merge for the agent", "Merging again in the worktree…", slow, func(_ bool, err error) {
			if a.host.Fail(err) {
				return
			}
			a.host.Say("When the agent is done, " + keys.Branch.Key() + " finishes the merge.")
			a.open(w.Options(), workspace.Opening{})
		})
	}).As("hand it to the agent").Unless(w.Options().Agent == nil, "there is no agent")
	body := fmt.Sprintf("%s.\n\n%s and your checkout are as they were. The agent can mend it in the worktree, or you can merge %[2]s there yourself.",
		text.Line(blocked.Error()), text.Line(blocked.Base))
	if lines := strings.Split(strings.TrimSpace(blocked.Output), "\n"); blocked.Output != "" {
		body += "\n\n" + text.Safe(strings.Join(lines[max(0, len(lines)-8):], "\n"))
	}
	a.host.Show(frame.Dialog{Title: "Nothing was merged", Body: body, Actions: []keys.Action{hand}})
}

// remove removes a plan's worktree. It asks first if a branch or uncommitted work goes with it. merged says what came before, if anything.
func (a *App) remove(entry workspace.Entry, ending workspace.Ending, merged string) {
	options := a.options.Workspace
	look := func(ctx context.Context) (workspace.Removal, error) { return options.PlanRemoval(ctx, entry, ending) }
	wait(a, "Removing the worktree", "Looking for uncommitted work…", look, func(removal workspace.Removal, err error) {
		switch {
		case err != nil:
			a.host.Show(frame.Dialog{Title: "The worktree stays", Body: strings.TrimSpace(merged + "\n\n" + text.Safe(sentence(err.Error())))})
		case removal.Warning() == "":
			a.removeNow(removal, merged)
		default:
			body := strings.TrimSpace(merged + "\n\n" + removal.Warning())
			a.host.Confirm("Remove the worktree?", body, "remove it", func() { a.removeNow(removal, merged) })
		}
	})
}

func (a *App) removeNow(removal workspace.Removal, merged string) {
	options, held := a.options.Workspace, a.options.Held
	trees := options.Repo.Worktrees()
	if b := a.benches[removal.Root]; b != nil {
		a.forget(b)
	}
	slow := func(ctx context.Context) (string, error) {
		held.Release(removal.Root)
		return options.Remove(context.WithoutCancel(ctx), removal)
	}
	wait(a, "Removing the worktree", cmp.Or(merged, "Keeping its files…"), slow, func(outcome string, err error) {
		if err != nil {
			outcome = text.Line(fmt.Sprintf("The worktree stays: %v.", err))
		}
		a.Said = strings.TrimSpace(merged + " " + outcome)
		a.leaveRemoved(trees)
		a.offerPlans()
		if fitsARow := len(a.Said) < 78; fitsARow {
			a.host.Say(a.Said)
		} else {
			a.host.Show(frame.Dialog{Title: "The plan is finished", Body: a.Said})
		}
	})
}
