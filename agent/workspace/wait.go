package workspace

import (
	"ultraplan/agent/execute"
	"ultraplan/plan/state"
)

// This file works out what a plan waits for.

// Awaited is a thing that a plan can wait for.
type Awaited string

// What the journal alone tells.
const (
	ForInterview    Awaited = "interview"
	ForAnswers      Awaited = "answers" // to the lead's questions
	ForMissions     Awaited = "missions"
	ForExplorers    Awaited = "explorers"
	ForDesigners    Awaited = "designers"
	ForPlan         Awaited = "plan"
	ForNoChange     Awaited = "no change" // the user's word on the lead's finding that none is needed
	ForNewTask      Awaited = "new task"  // after they have accepted that finding
	ForReview       Awaited = "review"
	ForVerdict      Awaited = "verdict" // after a review that gave none
	ForOverruling   Awaited = "overruling"
	ForOutline      Awaited = "outline"
	ForApproval     Awaited = "approval"
	ForConfirmation Awaited = "confirmation"
	ForStart        Awaited = "start"
	ForFix          Awaited = "fix" // of a failed verification
	ForCommit       Awaited = "commit"
	ForNothing      Awaited = "nothing"
)

// What only the process that has the plan open can tell.
const (
	ForPlanFile    Awaited = "plan file"
	ForLeave       Awaited = "leave"
	ForRetry       Awaited = "retry" // of planning, after a halt
	ForLimit       Awaited = "limit"
	ForLead        Awaited = "lead" // to deal with a message
	ForStep        Awaited = "step" // or for other work of the run that is under way
	ForStepAnswers Awaited = "step answers"
	ForPermission  Awaited = "permission"
	ForWeakening   Awaited = "weakening"
	ForGoingOn     Awaited = "going on" // with the run, after a halt
	ForReplanning  Awaited = "replanning"
	ForFollowUp    Awaited = "follow-up"
	ForVerifying   Awaited = "verifying"
	ForUnblocking  Awaited = "unblocking"
	ForSkipped     Awaited = "skipped"
)

// Wait is what a plan waits for.
type Wait struct {
	For    Awaited
	Number int    // of the questions, or of the step
	Cause  string // of a halt
	// Working means that the program or an agent is getting on without the user.
	Working bool
	// NeedsUser means that nothing happens until the user acts, and the work is not over.
	NeedsUser bool
	// InTurn means that an agent waits for the user in the middle of its turn.
	InTurn bool
}

func needs(what Awaited) Wait { return Wait{For: what, NeedsUser: true} }

// RecordedWait is what a plan waits for, as far as its journal tells.
func RecordedWait(s state.State) Wait {
	if round := s.Asking(); round != nil {
		return Wait{For: ForAnswers, Number: len(round.Questions), NeedsUser: true}
	}
	switch s.Phase() {
	case state.Interview:
		return Wait{For: ForInterview}
	case state.Explore:
		if !s.Launched {
			return needs(ForMissions)
		}
		return Wait{For: ForExplorers}
	case state.Design:
		return Wait{For: ForDesigners}
	case state.Plan:
		return Wait{For: ForPlan}
	case state.Validate:
		return validationWait(s)
	case state.Bundle:
		return needs(ForConfirmation)
	case state.Execute:
		return executionWait(s.Execution.Verification)
	}
	if s.NoChange != nil {
		return Wait{For: ForNewTask}
	}
	return Wait{For: ForNothing}
}

func validationWait(s state.State) Wait {
	review, _ := s.Review()
	switch {
	case s.NoChange != nil:
		return needs(ForNoChange)
	case s.ReviewWanted:
		return Wait{For: ForReview}
	case review.Verdict == state.NoVerdict:
		return needs(ForVerdict)
	case s.Objected():
		return needs(ForOverruling)
	case s.Outline:
		return needs(ForOutline)
	}
	return needs(ForApproval)
}

func executionWait(last *state.Verification) Wait {
	switch {
	case last.Failed():
		return needs(ForFix)
	case last.Passed():
		return Wait{For: ForCommit}
	}
	return Wait{For: ForStart}
}

// LiveWait is what an open plan waits for. It reads all of the snapshot but its Wait.
func LiveWait(s Snapshot) Wait {
	wait := awaited(s)
	asked := s.Leave != nil || s.Asking() != nil
	planningGoesOn := s.Planned && !s.Idle && !s.WindingDown
	if asked {
		wait.InTurn = true
	} else if s.Problem == nil && (planningGoesOn || s.Starting) {
		wait.Working, wait.NeedsUser = true, false
	}
	return wait
}

func awaited(s Snapshot) Wait {
	recorded := RecordedWait(s.State)
	executing := !s.Planned || s.Phase() >= state.Execute
	switch {
	case s.Problem != nil:
		return needs(ForPlanFile)
	case s.Leave != nil:
		return needs(ForLeave)
	case s.Halt != nil:
		return Wait{For: ForRetry, Cause: s.Halt.Message, NeedsUser: true}
	case s.Asking() != nil:
		return recorded
	case !s.LimitedUntil.IsZero():
		return Wait{For: ForLimit, Working: true}
	case s.NoChange != nil:
		return recorded
	case s.Answering, s.Phase() == state.Validate && !s.ReviewWanted && s.Busy[state.Lead]:
		return Wait{For: ForLead, Working: true}
	case executing && s.Run != nil && !s.Run.WorkOnly:
		return s.Run.Wait
	case recorded.For == ForStart, recorded.For == ForCommit:
		return needs(ForStart)
	}
	return recorded
}

// RunWait is what a run waits for, whatever has become of its plan.
func RunWait(s execute.Snapshot) Wait {
	switch {
	case s.Request != nil:
		return requestWait(s.Request)
	case !s.LimitedUntil.IsZero():
		return Wait{For: ForLimit, Working: true}
	case s.Busy():
		return Wait{For: ForStep, Working: true}
	case s.Halt != nil:
		return Wait{For: ForGoingOn, Cause: s.Halt.Message, NeedsUser: true}
	case s.Replanning:
		return needs(ForReplanning)
	case s.Complete():
		return Wait{For: ForCommit}
	case s.Stage == execute.Finished:
		return needs(ForSkipped)
	case s.Next == 0 && s.Owed:
		return needs(ForFollowUp)
	case s.Stage == execute.Due:
		return needs(ForVerifying)
	case s.Stage == execute.Failed:
		return needs(ForFix)
	case s.Stage == execute.Stuck:
		return Wait{For: ForUnblocking, Number: s.Next, NeedsUser: true}
	}
	return Wait{For: ForStart, Number: s.Next, NeedsUser: true}
}

func requestWait(request *execute.Request) Wait {
	wait := Wait{For: ForPermission, NeedsUser: true, InTurn: true}
	switch {
	case request.Questions != nil:
		wait.For, wait.Number = ForStepAnswers, len(request.Questions)
	case request.Weakenings != nil:
		wait.For = ForWeakening
	}
	return wait
}
