package status

import (
	"cmp"
	"fmt"
	"slices"

	"ultraplan/agent/execute"
	"ultraplan/agent/workspace"
	"ultraplan/plan/comment"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
)

// The digits of a run's two tabs, which also work where its panes stand alone.
const (
	StepsKey   = "5"
	ChangesKey = "6"
)

// OfRun is the status of the Execute pane.
func OfRun(run workspace.Run) frame.Status {
	status := ofWait(run)
	status.Task = run.Task
	status.Ended = run.Stage == execute.Finished || run.Stage == execute.Failed
	return status
}

func ofWait(run workspace.Run) frame.Status {
	switch run.Wait.For {
	case workspace.ForStepAnswers:
		return waiting("The agent has " + text.Count(run.Wait.Number, "question") + " for you")
	case workspace.ForWeakening:
		return waiting("The fix changes what the verification runs, and waits for your yes")
	case workspace.ForPermission:
		return waiting("The agent waits for your permission")
	case workspace.ForLimit:
		return countdown(run.LimitedUntil)
	case workspace.ForStep:
		return frame.Status{Text: run.Doing, Busy: true}
	case workspace.ForGoingOn:
		return waiting("Paused: " + run.Wait.Cause)
	}
	// The user is called only by work that they have seen begin.
	return frame.Status{Text: atRest(run), NeedsUser: run.Stage != execute.Ready && len(run.Feed) > 0}
}

func atRest(run workspace.Run) string {
	switch run.Wait.For {
	case workspace.ForReplanning:
		return "The remaining steps have gone back to planning"
	case workspace.ForCommit, workspace.ForSkipped:
		return finished(run)
	case workspace.ForFollowUp:
		return "Paused; " + keys.Start.Key() + " goes on with your follow-up"
	case workspace.ForVerifying:
		if run.Stale != "" {
			return cmp.Or(proofHint(run, run.StepsDone()), run.Summary()) + "; " + keys.Verify.Key() + " verifies again"
		}
		return "No step is open; " + keys.Verify.Key() + " runs the verification"
	case workspace.ForFix:
		return failed(run)
	}
	return openStep(run)
}

func finished(run workspace.Run) string {
	switch hint := proofHint(run, run.StepsDone()); {
	case hint != "":
		return hint
	case run.Changed():
		return fmt.Sprintf("%s. %s shows the changes, %s the report", run.Summary(), ChangesKey, keys.Report.Key())
	}
	return run.Summary() + ". " + keys.Report.Key() + " shows the report"
}

func failed(run workspace.Run) string {
	switch fixes := run.Fixes(); {
	case len(fixes) > 0 && fixes[len(fixes)-1].State == execute.Blocked && run.Verification.Obstacle() == "":
		return fmt.Sprintf("The verification failed, and its fix is blocked: “%s”. %s answers, %s goes back to planning",
			text.Clip(text.Line(fixes[len(fixes)-1].Note), 100), keys.Message.Key(), keys.Replan.Key())
	case run.Verification.Obstacle() != "":
		return "The verification failed, perhaps for the sandbox; " + keys.VerifyOutside.Key() + " runs it outside"
	case run.AgentName != "" && run.RoundsLeft > 0:
		return fmt.Sprintf("The verification failed; %s hands its output to the agent (%s left)", keys.Fix.Key(), text.Count(run.RoundsLeft, "round"))
	}
	return "The verification failed; mend it, and " + keys.Verify.Key() + " runs it again"
}

func openStep(run workspace.Run) string {
	switch {
	case run.AgentName == "":
		return fmt.Sprintf("No agent: do step %d yourself, and tick it with %s", run.Next, keys.Toggle.Key())
	case run.Wait.For == workspace.ForUnblocking:
		return fmt.Sprintf("Step %d is blocked; %s retries it, %s skips it, %s goes back to planning", run.Next, keys.Retry.Key(), keys.Drop.Key(), keys.Replan.Key())
	case run.Stopped:
		return fmt.Sprintf("%s. %s commits, %s goes on", run.Summary(), keys.Commit.Key(), keys.Start.Key())
	case run.Untouched():
		return "Ready; " + keys.Start.Key() + " starts"
	}
	return fmt.Sprintf("Paused; %s goes on at step %d", keys.Start.Key(), run.Next)
}

// proofHint is the status of finished work that needs a look, or "". It may begin with the words of lead.
func proofHint(run workspace.Run, lead string) string {
	caveats, proof := run.Verification.AllCaveats(), run.Verification.Proven()
	words, _ := run.Brief()
	switch {
	case run.Committed && run.Proving != "":
		return "Committed, and not pushed; seeking evidence: " + text.Line(run.Proving)
	case run.Committed, run.InGit:
	case run.Stale != "" && run.Verification.Verified():
		return "Verified earlier, but " + text.Line(run.Stale)
	case run.Stale != "":
		return "No new failures earlier, but " + text.Line(run.Stale)
	case run.Stage != execute.Finished:
	case run.Proving != "":
		return fmt.Sprintf("%s; %s commits now; seeking evidence: %s", words, keys.Commit.Key(), text.Line(run.Proving))
	case len(caveats) > 0:
		return fmt.Sprintf("%s; %s; %s goes there", lead, words, keys.Warning.Key())
	case len(run.Unnoticed()) > 0 && run.AgentName != "":
		return fmt.Sprintf("%s; %s; %d unnoticed: %s adds tests", lead, words, len(run.Unnoticed()), keys.Add.Key())
	case proof.Status == state.NotRun && run.Verification.Proof != nil:
		return lead + "; " + words + ": " + text.Line(proof.Reason)
	}
	return ""
}

// OfChanges is the status of the Changes pane. It has no text while the Execute pane has more to say.
func OfChanges(run workspace.Run) frame.Status {
	switch run.Wait.For {
	case workspace.ForCommit, workspace.ForSkipped, workspace.ForVerifying:
		return frame.Status{Text: aboutChanges(run), NeedsUser: ofWait(run).NeedsUser}
	}
	return frame.Status{}
}

func aboutChanges(run workspace.Run) string {
	unsent := comment.Unsent(run.Comments)
	// The pane's title holds the proof too, but only this line tells of a review that failed.
	reviewFailed := run.ReviewFailure != nil && run.Stale == ""
	lead, approves := run.StepsDone(), len(run.Reviews) > 0 && len(run.Reviews[len(run.Reviews)-1].Comments) == 0
	if approves && run.Unfinished() == "" {
		lead = "The reviewer found no fault"
	}
	if hint := proofHint(run, lead); hint != "" && len(unsent) == 0 && !reviewFailed {
		if run.Stale != "" && !run.Committed && run.Changed() {
			hint += "; " + keys.Commit.Key() + " verifies the commit"
		}
		return hint
	}
	next := fmt.Sprintf("%s comments, %s commits", keys.Comment.Key(), keys.Commit.Key())
	switch {
	case !run.Changed() && len(run.Unsure) == 0 && !run.Committed:
		next = "No file has changed"
	case run.Stage == execute.Due && !run.Committed:
		next = keys.Verify.Key() + " verifies"
	case slices.ContainsFunc(unsent, func(c comment.Comment) bool { return c.Author != "" }):
		next = keys.ListComments.Key() + " lists the review"
	case len(unsent) > 0:
		next = keys.SendComments.Key() + " sends your comments"
	case run.InGit:
		next = "You have committed it; " + keys.NewTask.Key() + " starts another"
	case run.Committed:
		next = "Committed, and not pushed; " + keys.NewTask.Key() + " starts another"
	case run.ReviewFailure != nil:
		next = "The review gave no result; " + keys.Review.Key() + " tries again"
	case approves:
		next = "The reviewer found no fault; " + keys.Commit.Key() + " commits"
	}
	if words, _ := run.Brief(); run.Stage == execute.Finished && !run.Committed {
		return run.StepsDone() + "; " + words + ". " + next // the Execute tab and the report have the rest
	}
	return run.Summary() + ". " + next
}
