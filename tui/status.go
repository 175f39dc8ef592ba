package tui

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"ultraplan/agent/conversation"
	"ultraplan/agent/job"
	"ultraplan/agent/planning"
	"ultraplan/agent/workspace"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/keys"
	"ultraplan/tui/progress"
	"ultraplan/tui/shell"
)

// Status is what is happening or what is waited for, whichever tab is on show.
func (b *workbench) Status() shell.Status {
	if b.workspace == nil {
		return shell.Status{Text: "Opening the plan…", Busy: true, Brief: true}
	}
	status := b.workStatus()
	if own := b.plan.Status(); b.onPlan && own.Text != "" {
		status.Text = own.Text
	}
	status.Busy = status.Busy || b.now.Working()
	status.Task = b.headline()
	return status
}

func (b *workbench) workStatus() shell.Status {
	now := b.now
	waiting := func(words string) shell.Status { return shell.Status{Text: words, NeedsUser: true} }
	switch phase := now.Phase(); {
	case now.Watching:
		return shell.Status{Text: "Next: " + now.NextAction() + "."}
	case errors.Is(now.Problem, planning.ErrPlanMissing):
		return waiting("plan.md is missing, so the work waits for it. " + keys.PutBack.Key() + " puts back its last text.")
	case now.Problem != nil:
		return waiting("plan.md cannot be read, so the work waits until it is mended.")
	case now.Leave != nil && now.Leave.Folder != "":
		return waiting("Open that folder to this plan's agents? Secret files stay hidden.")
	case now.Leave != nil:
		return waiting("Fetch that page? The URL leaves this machine.")
	case now.Halt != nil:
		return waiting(b.haltAdvice())
	case now.Asking() != nil:
		return waiting("The lead has " + text.Count(len(now.Asking().Questions), "question") + " for you." + b.directions(state.Interview))
	case !now.LimitedUntil.IsZero():
		return progress.Countdown(now.LimitedUntil)
	case now.NoChange != nil && now.NoChange.Accepted:
		return shell.Status{Text: "Done, with no change. " + keys.Plans.Key() + " starts another plan."}
	case now.NoChange != nil:
		return waiting("The lead finds that no change is needed. Accept that, or go on?" + b.directions(state.Validate))
	case now.Answering:
		return shell.Status{Text: "The lead is reading your message…", Busy: true}
	case phase >= state.Bundle:
		tab := min(phase, state.Execute)
		if b.tab == state.Bundle && !b.execution.busy() {
			tab = state.Bundle
		}
		if b.tab == changesTab && b.tabs[changesTab].Status().Text != "" {
			tab = changesTab
		}
		status := b.tabs[tab].Status()
		status.Text += b.directions(tab)
		return status
	case phase == state.Explore && !now.Launched:
		return waiting("Check the size and the missions, then start with " + keys.LaunchLanes.Key() + "." + b.directions(phase))
	case phase == state.Validate && !now.ReviewWanted && !now.Busy[state.Lead]:
		return waiting(verdictQuestion(now))
	}
	return shell.Status{Text: activityLine(now), Busy: true, Brief: !now.Working()}
}

// directions say how to get to a tab that is not in front.
func (b *workbench) directions(tab state.Phase) string {
	if b.tab == tab && !b.onPlan {
		return ""
	}
	return fmt.Sprintf("  (press %d)", tab+1)
}

func (b *workbench) haltAdvice() string {
	advice := "Nothing is lost: " + keys.Retry.Key() + " tries again"
	switch b.now.Halt.Kind {
	case job.OverBudget:
		advice = "Paused: " + keys.Retry.Key() + " goes on for another " + b.now.Budget.String()
		if conversation.IsExtraUsage(b.now.Halt.Err) {
			advice = "Paused: " + keys.Retry.Key() + " goes on at your expense"
		}
	case job.Interrupted, job.NoProgress:
		return "Paused: " + keys.Retry.Key() + " goes on, and " + keys.Message.Key() + " tells the lead what to do instead."
	case job.Stalled:
		advice = "The lead waits: " + keys.Message.Key() + " replies, " + keys.Retry.Key() + " tells it to go on"
	case job.Limited:
		advice = "Paused: " + keys.Retry.Key() + " goes on once the limit has lifted"
	}
	if b.canGoAlone() {
		advice += ", " + keys.GoAlone.Key() + " goes on without the agent"
	}
	return advice + "."
}

func verdictQuestion(now workspace.Snapshot) string {
	switch {
	case now.Objected():
		return "The review did not clear this plan. Change it, review again, or overrule?"
	case now.Outline:
		return "This outline was made without a model. Finish it with " + keys.EditFile.Key() + "; " + keys.Approve.Key() + " approves it."
	case now.ApprovedAt > 0 && now.ApprovedAt != now.Current().Number:
		return "Changed since you approved it. Execute this plan, or change it?"
	}
	return "Execute this plan, or change it?"
}

func activityLine(now workspace.Snapshot) string {
	switch phase := now.Phase(); {
	case now.Surveying != nil && now.Surveying.Total > 0:
		return fmt.Sprintf("Surveying the repository: %d of %d files…", now.Surveying.Done, now.Surveying.Total)
	case now.Outage:
		return "The model's service does not answer, and is being tried again…"
	case !now.Working():
		return "Reading the repository…"
	case now.Busy[state.Reviewer] && phase == state.Validate:
		return fmt.Sprintf("%s is reading the plan (round %d of at most %d)…",
			cmp.Or(now.ReviewerName, "An adversarial reviewer"), now.FailedReviews+1, state.MaxRounds)
	case phase == state.Explore:
		return fmt.Sprintf("Exploring: %d of %d explorers at work, %s so far…", state.Open(now.Explorers), len(now.Explorers), text.Count(len(now.Findings), "finding"))
	case phase == state.Design && state.Open(now.Designers) > 0:
		return fmt.Sprintf("Designing: %d of %d approaches are in…", len(now.Approaches), len(now.Designers))
	case phase == state.Design:
		return "The lead is scoring the approaches…"
	case phase == state.Plan && now.Bounces > 0:
		return fmt.Sprintf("The check sent the plan back, and the lead is repairing it (round %d of %d)…", now.Bounces, state.MaxRounds)
	case phase == state.Plan && now.ReviewWanted:
		return "The review failed the plan, and the lead is repairing it…"
	case phase == state.Plan && now.WasFinal:
		return "The lead is changing the plan…"
	case phase == state.Plan:
		return "The lead is writing the plan…"
	case len(now.Activity[state.Lead]) == 0:
		return "Starting " + now.AgentName + "…"
	}
	return "The lead is working…"
}

// sentence gives an error's words a capital and a full stop, unless they begin with a name or a path.
func sentence(words string) string {
	first, _, _ := strings.Cut(words, " ")
	if r, size := utf8.DecodeRuneInString(words); size > 0 && !strings.ContainsAny(first, "./:-") {
		words = string(unicode.ToUpper(r)) + words[size:]
	}
	return strings.TrimRight(words, ". ") + "."
}
