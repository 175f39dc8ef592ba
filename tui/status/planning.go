// Package status words what a workspace waits for as the screen's status row, with the keys that answer it.
package status

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"ultraplan/agent/conversation"
	"ultraplan/agent/job"
	"ultraplan/agent/planning"
	"ultraplan/agent/workspace"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
)

func waiting(words string) frame.Status { return frame.Status{Text: words, NeedsUser: true} }

// OfPlanning is the status while planning has the say. Once the bundle or the run has, it reports false.
func OfPlanning(now workspace.Snapshot) (_ frame.Status, ofPlanning bool) {
	if now.Watching {
		return frame.Status{Text: Next(now)}, true
	}
	switch now.Wait.For {
	case workspace.ForPlanFile:
		return waiting(planFileAdvice(now.Problem)), true
	case workspace.ForLeave:
		return waiting(leaveQuestion(*now.Leave)), true
	case workspace.ForRetry:
		return waiting(haltAdvice(now)), true
	case workspace.ForAnswers:
		return waiting("The lead has " + text.Count(now.Wait.Number, "question") + " for you."), true
	case workspace.ForLimit:
		return countdown(now.LimitedUntil), true
	case workspace.ForNewTask:
		return frame.Status{Text: "Done, with no change. " + keys.NewTask.Key() + " starts another."}, true
	case workspace.ForNoChange:
		return waiting("The lead finds that no change is needed. Accept that, or go on?"), true
	case workspace.ForMissions:
		return waiting(keys.Open.Key() + " starts these explorers. " + keys.Resize.Key() + " changes how many agents work."), true
	case workspace.ForVerdict, workspace.ForOverruling, workspace.ForOutline, workspace.ForApproval:
		return waiting(ApprovalQuestion(now)), true
	}
	if now.Answering {
		return frame.Status{Text: "The lead is reading your message…", Busy: true}, true
	}
	return frame.Status{Text: Activity(now), Busy: true, Brief: !now.Working()}, now.Phase() < state.Bundle
}

// Next says in a sentence what going on would do.
func Next(now workspace.Snapshot) string { return "Next: " + workspace.NextAction(now.State) + "." }

func planFileAdvice(problem error) string {
	if errors.Is(problem, planning.ErrPlanMissing) {
		return "plan.md is missing, so the work waits for it. " + keys.Undo.Key() + " puts back its last text."
	}
	return "plan.md cannot be read, so the work waits until it is mended."
}

func leaveQuestion(leave planning.Leave) string {
	if leave.Folder != "" {
		return "Open that folder to this plan's agents? Secret files stay hidden."
	}
	return "Fetch that page? The URL leaves this machine."
}

func haltAdvice(now workspace.Snapshot) string {
	retry := keys.Retry.Key()
	advice := "Nothing is lost: " + retry + " tries again"
	switch now.Halt.Kind {
	case job.OverBudget:
		advice = "Paused: " + retry + " goes on for another " + now.Budget.String()
		if conversation.IsExtraUsage(now.Halt.Err) {
			advice = "Paused: " + retry + " goes on at your expense"
		}
	case job.Interrupted, job.NoProgress:
		return "Paused: " + retry + " goes on, and " + keys.Message.Key() + " tells the lead what to do instead."
	case job.Stalled:
		advice = "The lead waits: " + keys.Message.Key() + " replies, " + retry + " tells it to go on"
	case job.Limited:
		advice = "Paused: " + retry + " goes on once the limit has lifted"
	}
	if now.CanGoAlone() {
		advice += ", " + keys.GoAlone.Key() + " goes on without the agent"
	}
	return advice + "."
}

// ApprovalQuestion is asked of a plan that is before the user.
func ApprovalQuestion(now workspace.Snapshot) string {
	switch {
	case now.Objected():
		return "The review did not clear this plan. Change it, review again, or overrule?"
	case now.Outline:
		return "This outline was made without a model. Finish it with " + keys.Edit.Key() + "; " + keys.Approve.Key() + " approves it."
	case now.ApprovedAt > 0 && now.ApprovedAt != now.Current().Number:
		return "Changed since you approved it. Execute this plan, or change it?"
	}
	return "Execute this plan, or change it?"
}

// NotStarted is the status of an approved plan that waits for a yes to what it grants.
func NotStarted(now workspace.Snapshot) frame.Status {
	if review, _ := now.Review(); review.Verdict == state.Partial {
		return waiting("Approved, and not started: the review is PARTIAL. " + keys.Approve.Key() + " shows it, to start.")
	}
	return waiting("Approved, and not started. " + keys.Approve.Key() + " shows what will run, to start it.")
}

// Activity says what planning is doing.
func Activity(now workspace.Snapshot) string {
	switch phase := now.Phase(); {
	case now.Surveying != nil && now.Surveying.Total > 0:
		return fmt.Sprintf("Surveying the repository: %d of %d files…", now.Surveying.Done, now.Surveying.Total)
	case now.Outage:
		return "The model's service does not answer, and is being tried again…"
	case !now.Working():
		return "Reading the repository…"
	case now.Busy[state.Reviewer] && phase == state.Validate:
		return fmt.Sprintf("%s is reading the plan (round %d of at most %d)…",
			cmp.Or(now.ReviewerName, "A reviewer"), now.FailedReviews+1, state.MaxRounds)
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
		return "Waiting for " + now.AgentName + "…"
	}
	return "The lead is working…"
}

// countdown is the status while a usage limit is waited out.
func countdown(until time.Time) frame.Status {
	left := int(max(time.Until(until), 0).Round(time.Second).Seconds())
	words := fmt.Sprintf("Usage limit: going on at %s, in %d:%02d:%02d; %s stops waiting",
		conversation.Clock(until), left/3600, left/60%60, left%60, keys.Pause.Key())
	return frame.Status{Text: words, Busy: true}
}
