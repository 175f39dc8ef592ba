package workspace

import (
	"fmt"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// This file words what a plan waits for.

type waitWords struct {
	need    string // what it needs of the user, as the JSON's "waits" has it
	next    string // what going on would do
	command string // how to do that from a shell, if not with --resume
}

const executeIt = "run 'ultraplan execute'"

var wordsFor = map[Awaited]waitWords{
	ForInterview: {next: "go on with the interview"},
	ForAnswers:   {next: "answer the pending questions"},
	ForMissions:  {need: "a look at the missions", next: "go on exploring"},
	ForExplorers: {next: "go on exploring"},
	ForDesigners: {next: "go on with the designs"},
	ForPlan:      {next: "let the lead finish the plan"},
	ForNoChange: {
		need: "no change is needed", next: "accept that no change is needed, or go on",
		command: "run 'ultraplan approve' to accept that no change is needed, or 'ultraplan --resume' in a terminal to go on",
	},
	ForNewTask: {next: "plan another task", command: "plan another task"},
	ForReview:  {next: "run the review", command: "run 'ultraplan approve' for the review"},
	ForVerdict: {
		need: "approval", next: "approve or change the plan",
		command: "run 'ultraplan approve' with an agent to review it again, or with --overrule to go on without a verdict",
	},
	ForOverruling: {
		need: "approval", next: "approve or change the plan",
		command: "change the plan, or run 'ultraplan approve --overrule' to go on in spite of its review",
	},
	ForOutline: {
		need: "approval", next: "finish the outline, or plan with an agent",
		command: "finish the outline in your editor, then run 'ultraplan check' and 'ultraplan approve'",
	},
	ForApproval:     {need: "approval", next: "approve or change the plan", command: "read the plan, then run 'ultraplan approve'"},
	ForConfirmation: {need: "confirmation", next: "confirm the bundle", command: executeIt},
	ForStart:        {need: "a start", next: "execute the plan", command: executeIt},
	ForFix:          {need: "the verification failed", next: "execute the plan", command: executeIt},
	ForCommit:       {next: "read the changes, and commit", command: executeIt},
	ForNothing:      {next: "read the report", command: "read .ultraplan/report.md"},

	ForPlanFile:   {need: "plan.md cannot be read"},
	ForLeave:      {need: "leave to read outside"},
	ForPermission: {need: "permission"},
	ForWeakening:  {need: "permission"},
	ForReplanning: {need: "a start"},
	ForFollowUp:   {need: "a start"},
	ForVerifying:  {need: "a verification"},
	ForSkipped:    {need: "work was left undone"},
}

// Paused reports whether the work has halted.
func (w Wait) Paused() bool { return w.For == ForRetry || w.For == ForGoingOn }

// Need is what the plan needs of the user, such as "approval", or "".
func (w Wait) Need() string {
	switch {
	case !w.NeedsUser:
		return ""
	case w.Paused():
		return "paused: " + w.Cause
	case w.For == ForAnswers, w.For == ForStepAnswers:
		return text.Count(w.Number, "question")
	case w.For == ForUnblocking:
		return fmt.Sprintf("step %d is blocked", w.Number)
	}
	return wordsFor[w.For].need
}

// Words say in a few how a plan is getting on. done means that no work is left.
func (s Standing) Words(done bool) string {
	switch {
	case s.NeedsUser && s.Paused():
		return s.Need()
	case s.NeedsUser:
		return "waits: " + s.Need()
	case s.Working:
		return "working"
	case done:
		return "done"
	case s.PID != 0:
		return "open"
	}
	return "stopped"
}

// NextAction says in a few words what continuing a plan would do.
func NextAction(s state.State) string { return wordsFor[RecordedWait(s).For].next }

// NextCommand is what to do now, with the command that does it.
func (s Snapshot) NextCommand() string {
	words := wordsFor[RecordedWait(s.State).For]
	switch {
	case s.Phase() == state.Done && len(s.Stages.Later) > 0 && s.Stale == "":
		return s.commitFirst() + "run 'ultraplan next' to plan: " + text.Line(s.Stages.Later[0])
	case s.NoChange != nil && words.command != "":
		return words.command
	case words.command == "", s.Problem != nil:
		return "run 'ultraplan --resume' to " + words.next
	case s.Stale != "" && s.Cleared():
		return executeIt + " to verify again"
	}
	return words.command
}

func (s Snapshot) commitFirst() string {
	if s.Execution.AllCommitted() || !s.Execution.HasWork() {
		return ""
	}
	return "commit, then "
}
