package tui

import (
	"errors"
	"slices"
	"strings"

	"ultraplan/agent/job"
	"ultraplan/agent/planning"
	"ultraplan/agent/workspace"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/keys"
)

// This file has the keys that work in every tab.

// Actions lists what is urgent, then the focused pane's keys, then the workbench's own.
func (b *workbench) Actions() []keys.Action {
	if b.workspace == nil {
		return nil
	}
	pane := b.focused().Actions()
	if b.Typing() {
		return pane
	}
	if !b.onPlanTab() {
		return slices.Concat(b.urgent(), pane, b.planning(), b.deciding(), b.navigation())
	}
	swap := keys.SwapPane.Do(func() { b.onNotes = b.onPlan() }).As("plan").Unless(!b.hasTwoPanes(), "there are no notes on this plan")
	if b.onPlan() {
		swap = swap.As(strings.ToLower(b.notes.Title()))
	}
	return slices.Concat(b.urgent(), b.deciding(), []keys.Action{swap}, pane, b.planning(), b.borrowed(), b.navigation())
}

// borrowed are the plan's keys, which work from its notes, and move the focus there.
func (b *workbench) borrowed() []keys.Action {
	if b.onPlan() {
		return nil
	}
	actions := b.plan.Actions()
	for i := range actions {
		actions[i].Quiet = true
	}
	return keys.Around(actions, func(run func()) {
		b.onNotes = false
		b.arrange()
		run()
	})
}

// urgent are the answers to the banner.
func (b *workbench) urgent() []keys.Action {
	now := b.now
	switch {
	case now.Watching:
		return []keys.Action{keys.TakeOver.Do(func() {
			options := b.options
			options.Watch = false
			b.app.open(options, workspace.Opening{TakeOver: true})
		})}
	case errors.Is(now.Problem, planning.ErrPlanMissing):
		return []keys.Action{b.action(keys.Undo.As("put back"), workspace.Planning.PutPlanBack)}
	case now.Leave != nil:
		leave := *now.Leave
		allow := keys.Yes.Do(func() { b.giveLeave(leave) }).As("fetch it")
		if leave.Folder != "" {
			allow = allow.As("open it")
		}
		refuse := b.action(keys.No.As("refuse"), func(p workspace.Planning) error { return p.GiveLeave(leave, false) })
		return b.host.Deliberately([]keys.Action{allow, refuse})
	case !now.LimitedUntil.IsZero():
		return []keys.Action{keys.Pause.Do(b.workspace.StopWaiting).As("stop waiting")}
	case now.Halt != nil:
		retry := b.action(keys.Retry, workspace.Planning.Retry)
		if now.Halt.Kind == job.OverBudget || now.Halt.Kind == job.Interrupted || now.Halt.Kind == job.NoProgress {
			retry = retry.As("go on")
		}
		if !now.CanGoAlone() {
			return []keys.Action{retry}
		}
		return []keys.Action{retry, b.action(keys.GoAlone, workspace.Planning.GoAlone)}
	case nextStageIsDue(now.State) && now.Branching != nil:
		return []keys.Action{b.nextStageAction(), b.branchAction()}
	case nextStageIsDue(now.State):
		return []keys.Action{b.nextStageAction(), b.editStagesAction()}
	case now.Branching != nil && now.Execution.AllCommitted():
		return []keys.Action{b.branchAction()}
	}
	return nil
}

// giveLeave never allows a URL or a folder that the banner had to cut short.
func (b *workbench) giveLeave(leave planning.Leave) {
	allow := func(p workspace.Planning) error { return p.GiveLeave(leave, true) }
	if len(b.bannerText()) < bannerRows {
		b.command(allow)
		return
	}
	b.confirm("Let the agents read this?", text.Line(leave.URL+leave.Folder), "allow it", allow)
}

func (b *workbench) deciding() []keys.Action {
	now := b.now
	if now.NoChange != nil {
		accept := b.action(keys.Approve, workspace.Planning.AcceptNoChange).As("accept").Unless(now.Watching, watchingReason)
		return []keys.Action{accept.Unless(now.NoChange.Accepted, "you have accepted it"), b.withAgent(keys.Message.Do(b.compose)).As("go on")}
	}
	approve := keys.Approve.Do(func() { b.host.Settled(b.approver.ask) }).Unless(now.Watching, watchingReason).
		Unless(b.plan.ShowsOldText(), "the plan pane shows an earlier revision; "+keys.Back.Key()+" there returns to the plan").Barred(now.Unstartable())
	if now.Cleared() {
		approve = approve.As("confirm")
	}
	approve.Quiet = now.ReviewWanted || (now.Cleared() && !b.onPlanTab())
	underConfirmation := now.Run != nil && now.Cleared() && now.Run.Confirmation == now.Confirmation
	if underConfirmation && !now.Run.WorkOnly && now.Run.Begun() {
		return []keys.Action{approve, b.run.MessageAction().Hidden()}
	}
	message := b.withAgent(keys.Message.Do(b.compose))
	if now.Final {
		message = message.As("ask or change")
	}
	if now.Cleared() {
		message = message.Hidden()
	}
	return []keys.Action{approve, message}
}

func (b *workbench) planning() []keys.Action {
	now := b.now
	actions := []keys.Action{
		b.action(keys.Pause, workspace.Planning.Interrupt).Unless(!now.Working(), "no planning agent is at work"),
	}
	review := b.withAgent(b.action(keys.Review, workspace.Planning.RequestReview)).
		Unless(!now.Final || now.Executing, "a review needs a finished plan that is not being executed").Unless(now.ReviewWanted, "a review is under way")
	review.Quiet = !now.Objected()
	if now.Quick {
		actions = append(actions, b.withAgent(keys.Deepen.Do(func() {
			b.confirm("Make it a full run?", "The lead interviews you, and explorers and designers work as the size calls for. The quick plan is their starting point.",
				"full run", workspace.Planning.Deepen)
		})).Unless(now.Executing, "the plan is being executed"))
	}
	return append(actions, review, b.withAgent(keys.Models.Do(b.listModels)).Hidden())
}

func (b *workbench) navigation() []keys.Action {
	tabs := len(b.tabs)
	var actions []keys.Action
	for i, entry := range b.tabs {
		actions = append(actions, keys.Tab.On(keyOf(i)).Do(func() { b.goTo(i) }).As(entry.name+" tab").Hidden())
	}
	return append(
		actions,
		keys.NextTab.Do(func() { b.goTo((b.tab + 1) % tabs) }).Hidden(),
		keys.PreviousTab.Do(func() { b.goTo((b.tab + tabs - 1) % tabs) }).Hidden(),
		keys.Plans.Do(b.app.offerPlans).Hidden(), keys.NewTask.Do(b.app.askForTask).Hidden(),
		b.branchAction().Hidden(), b.nextStageAction().Hidden(), b.editStagesAction().Hidden(),
	)
}
