package tui

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ultraplan/agent/planning"
	"ultraplan/plan/state"
	"ultraplan/plan/text"
	"ultraplan/tui/keys"
	"ultraplan/tui/shell"
	"ultraplan/tui/workspace"
)

// This file has the keys that work in every tab.

const messageDraft = "message"

// Actions lists what is urgent, then the focused pane's keys, then the workbench's own.
func (b *workbench) Actions() []keys.Action {
	if b.workspace == nil {
		return nil
	}
	pane := b.focused().Actions()
	swap := keys.SwapPane.Call(func() { b.onPlan = !b.onPlan; b.pinned = b.onPlan })
	if b.onPlan {
		swap = swap.As(strings.ToLower(tabNames[b.tab]))
	}
	if b.Typing() {
		return append(pane, swap)
	}
	deciding, planning := b.deciding(), append(b.planning(), b.borrowed()...)
	if b.now.Phase() == state.Validate && (b.onPlan || b.tab == state.Validate) {
		// The question of this phase comes first in the footer.
		return slices.Concat(b.urgent(), deciding, []keys.Action{swap}, pane, planning, b.navigation())
	}
	lead := min(len(pane), 3)
	return slices.Concat(b.urgent(), pane[:lead], []keys.Action{swap}, pane[lead:], planning, deciding, b.navigation())
}

// borrowed are the plan's keys, which work from the two tabs that are about it, and move the focus there.
func (b *workbench) borrowed() []keys.Action {
	if b.onPlan || b.tab != state.Plan && b.tab != state.Validate {
		return nil
	}
	actions := b.plan.Actions()
	for i, action := range actions {
		actions[i].Quiet = true
		actions[i].Run = func(key string) tea.Cmd {
			b.onPlan = true
			return tea.Batch(b.arrange(), action.Run(key))
		}
	}
	return actions
}

// urgent are the answers to the banner.
func (b *workbench) urgent() []keys.Action {
	now := b.now
	switch {
	case now.Watching:
		return []keys.Action{keys.TakeOver.Do(func() tea.Cmd { return b.app.open(workspace.Opening{TakeOver: true}, false) })}
	case errors.Is(now.Problem, planning.ErrPlanMissing):
		return []keys.Action{keys.PutBack.Call(func() { b.report(b.workspace.PutPlanBack()) })}
	case now.Fetch != nil:
		request := *now.Fetch
		return []keys.Action{
			keys.AllowFetch.Call(func() { b.allowFetch(request) }),
			keys.RefuseFetch.Call(func() { b.report(b.workspace.AnswerFetch(request, false)) }),
		}
	case !now.LimitedUntil.IsZero():
		return []keys.Action{keys.StopWaiting.Call(b.workspace.StopWaiting)}
	case now.Halt != nil:
		retry := keys.Retry.Call(func() { b.report(b.workspace.Retry()) })
		if now.Halt.Kind == planning.OverBudget || now.Halt.Kind == planning.Interrupted || now.Halt.Kind == planning.NoProgress {
			retry = retry.As("go on")
		}
		if !b.canGoAlone() {
			return []keys.Action{retry}
		}
		return []keys.Action{retry, keys.GoAlone.Call(func() { b.report(b.workspace.GoAlone()) })}
	}
	return nil
}

func (b *workbench) canGoAlone() bool {
	return b.now.AgentName != "" && b.now.Halt.Kind != planning.Interrupted && !b.now.Cleared()
}

// allowFetch never approves a URL that the banner had to cut short.
func (b *workbench) allowFetch(request planning.FetchRequest) {
	allow := func() tea.Cmd {
		b.report(b.workspace.AnswerFetch(request, true))
		return nil
	}
	if len(b.bannerText()) < bannerRows {
		allow()
		return
	}
	b.host.Confirm("Fetch this page?", text.Line(request.URL), "fetch it", allow)
}

func (b *workbench) deciding() []keys.Action {
	now := b.now
	approve := keys.Approve.Do(b.askApproval).Unless(now.Watching, watchingReason).
		Unless(b.plan.ShowsOldText(), "the plan pane shows an earlier revision; "+keys.Back.Key()+" there returns to the plan")
	if err := now.Unapprovable(); err != nil {
		approve = approve.Unless(true, err.Error())
	}
	approve.Quiet = now.ReviewWanted
	if b.execution.talksToExecutor() {
		return []keys.Action{approve, b.execution.run.MessageAction().Hidden()}
	}
	message := b.withAgent(keys.Message.Call(b.compose))
	if now.Final {
		message = message.As("change")
	}
	if now.Cleared() {
		message = message.Hidden()
	}
	return []keys.Action{approve, message}
}

func (b *workbench) planning() []keys.Action {
	now := b.now
	actions := []keys.Action{
		keys.StopAgents.Call(func() { b.report(b.workspace.Interrupt()) }).Unless(!now.Working(), "no planning agent is at work"),
	}
	review := b.withAgent(keys.RequestReview.Call(func() { b.report(b.workspace.RequestReview()) })).
		Unless(!now.Final || now.Executing, "a review needs a finished plan that is not being executed").Unless(now.ReviewWanted, "a review is under way")
	if b.tab != state.Validate || b.onPlan {
		review = review.Hidden()
	}
	if now.Quick {
		actions = append(actions, b.withAgent(keys.Deepen.Call(func() {
			b.host.Confirm("Make it a full run?", "The lead interviews you, and explorers and designers work as the size calls for. The quick plan is their starting point.",
				"full run", func() tea.Cmd { b.report(b.workspace.Deepen()); return nil })
		})).Unless(now.Executing, "the plan is being executed"))
	}
	return append(actions, review)
}

func (b *workbench) navigation() []keys.Action {
	tabs := state.Phase(len(b.tabs))
	return []keys.Action{
		keys.GoToTab.DoKey(func(key string) tea.Cmd { b.goTo(state.Phase(key[0] - '1')); return nil }).Hidden(),
		keys.NextTab.Call(func() { b.goTo((b.tab + 1) % tabs) }).Hidden(),
		keys.PreviousTab.Call(func() { b.goTo((b.tab + tabs - 1) % tabs) }).Hidden(),
		keys.Plans.Do(b.app.offerPlans).Hidden(),
		keys.Quit.Do(b.quit).Hidden(),
	}
}

func (b *workbench) quit() tea.Cmd {
	if !b.now.Working() && !b.execution.busy() {
		return tea.Quit
	}
	b.host.Confirm("Quit?", "An agent is at work, and will be stopped. Running ultraplan again goes on from here.", "quit", func() tea.Cmd { return tea.Quit })
	return nil
}

// compose opens the box for a message to the lead, which is kept as it is typed.
func (b *workbench) compose() {
	now := b.now
	prompt := shell.Prompt{Title: "Message to the lead", Placeholder: "Anything it should know or do"}
	send := b.workspace.Tell
	switch {
	case now.Halt != nil && now.Halt.Kind == planning.Stalled:
		prompt.Title = "Reply to the lead"
		prompt.Hint = text.Safe(now.Reply)
		prompt.Placeholder = "Your reply"
	case now.Final:
		prompt.Title = "What should change?"
		prompt.Placeholder = "The lead rewrites the plan"
		send = b.workspace.RequestChange
		if now.Approved() {
			prompt.Hint = fmt.Sprintf("This withdraws your approval of revision %d.", now.Current().Number)
		}
	case now.Asking() != nil:
		prompt.Hint = "The lead reads this once its questions are answered."
	}
	b.askText(messageDraft, prompt, func(message string) error {
		if phase := b.now.Phase(); phase == state.Explore || phase == state.Design {
			b.host.Say("Sent to the lead. Its reply shows in tab 4.")
		} else {
			b.host.Say("Sent to the lead.")
		}
		return send(message)
	})
}
