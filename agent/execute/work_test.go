package execute

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"ultraplan/agent"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
)

var (
	greets  = writes("a.txt", "hello\n")
	creates = writes("b.txt", "b\n")
)

func TestStepsAreFedOneAtATimeAndVerified(t *testing.T) {
	g := newRig(t, writes("a.txt", "hello\n", "poem.txt", "title\n\n"+poem), writes("b.txt", "b", "extra.txt", "x"), done)
	g.job.Answers = "Which world? This one."
	approved := text.Hash(samplePlan)
	g.ok(g.open().journal.Record(state.Revised{Hash: approved}, state.Presented{}, state.Approved{Hash: approved}))
	g.open().save("byhand.txt", "mine")
	s := g.after(g.Start(false))
	g.is(states(s), "done done done: finished")
	g.is(*g.journal.State().Outcome, state.Outcome{Complete: true, Summary: "3 of 3 steps done; verified, with 1 caveat (unplanned-change)"})
	heard := g.actor.Heard()
	g.has(heard[0], "<plan>", "Greet the world", "This one.", "step 1 of 3")
	g.has(heard[2], "The goal: Say hello.", "2. [done]", "Polish `poem.txt:7`\n</step>")
	g.has(heard[2], "- poem.txt:5 is now poem.txt:7")
	g.is(strings.Contains(heard[1], "<plan>") || strings.Contains(heard[1], "has moved"), false)
	g.is(strings.Contains(strings.Join(heard, ""), "interrupted"), false)
	g.has(g.read(listPath), "status: completed", "- [x] Create `b.txt`", ": Completed step 3")
	g.has(g.read(reportPath), "**Complete.**", "| `a.txt` | yes | step 1 |", "| `b.txt` | yes | step 2 |", "| `extra.txt` | **no** | step 2 |",
		"| `byhand.txt` | **no** | by hand, or by another program |", "exited with 0", "hello", "- Read the poem aloud", "$0.75")
	g.has(DiffEntry(g.changes(work.Scope{Step: 1}).Files[0].File), "-bye\n+hello")
	g.is(states(g.open().Snapshot()), "done done done: finished")
}

func TestOneTurnClosesSeveralSteps(t *testing.T) {
	var refusals []string
	g := newRig(t, func(s stage) {
		s.write("a.txt", "hello\n")
		for _, through := range []string{"4", "2"} {
			_, err := s.Host("finish_step", `{"status":"done","through":`+through+`}`)
			refusals = append(refusals, fmt.Sprint(err))
		}
		s.write("b.txt", "b\n")
		_, _ = s.Host("finish_step", `{"status":"done","through":2}`)
	}, done)
	g.job.ReviewNotes = []string{"Keep the poem short."}
	s := g.after(g.open().Start(false))
	g.has(strings.Join(refusals, "\n"), "the plan has 3 steps", "b.txt should have been created")
	g.is(states(s), "done done done: finished")
	g.is(len(g.actor.Heard()), 2)
	g.has(g.actor.Heard()[0], "- Keep the poem short.")
	g.has(g.read(reportPath), "Done along with step 1.", "## Notes of the plan's reviewer\n\n- Keep the poem short.")
	g.is(strings.Contains(g.read(reportPath), "step-not-run"), false)
	g.is(g.undo(work.Target{Step: 2}).What, "step 1, step 2")
	g.is(states(g.Snapshot()), "open open done: ready")
	g.is(g.read("a.txt"), "bye\n")
}

func TestAClaimOfSuccessDoesNotPassAndFixingEndsAfterThreeRounds(t *testing.T) {
	g := newRig(t, done, creates, done, done, done, done, greets)
	g.job.Headless = true
	s := g.after(g.open().Start(true))
	g.is(states(s), "done done done: failed")
	g.is(s.Complete(), false)
	g.is(len(g.actor.Heard()), 6)
	g.has(g.actor.Heard()[3], "exited with 1", "failed too")
	g.has(g.read(listPath), "status: in_progress")
	g.has(g.read(reportPath), "**Not complete.**", "Before the first step")
	g.is(g.open().Fix() == nil, false)
}

func TestAFixThatIsBlockedIsNotPaidForAgain(t *testing.T) {
	blocked := func(s stage) { _, _ = s.Host("finish_step", `{"status":"blocked","note":"It needs a server."}`) }
	g := newRig(t, done, creates, done, blocked, greets)
	s := g.after(g.open().Start(false))
	g.is(s.Stage == Failed && len(s.Fixes()) == 1, true)
	g.is(g.after(g.Fix()).Complete(), true)
}

func TestAFixComesUnaskedAndItsResolutionNoted(t *testing.T) {
	g := newRig(t, done, creates, done, greets)
	g.is(g.after(g.open().Start(false)).Complete(), true)
	g.has(g.read(notesPath), "### Verification\n- Verification failed: grep hello a.txt", "- Resolution: As planned.")
	g.has(g.read(reportPath), "| `a.txt` | yes | fix 1 |", "| `poem.txt` | yes | **no** |", "- planned-untouched: `poem.txt`")
}

func TestAnOldFailureGoesToTheAgentOnlyAtTheUsersWish(t *testing.T) {
	g := newRig(t, writes("a.txt", "hello\n"), writes("lost.txt", ""))
	g.job.Plan = "## Steps\n1. Update `a.txt`\n\n## Verification\n`cat lost.txt`\n"
	s := g.after(g.open().Start(true))
	g.is(s.Stage == Failed && len(s.Fixes()) == 0, true)
	g.has(g.read(notesPath), "No edit can mend this: it failed in just this way before")
	g.is(g.after(g.Fix()).Complete(), true)
}

func TestABlockedStepIsRetriedWithAdviceOrReplanned(t *testing.T) {
	blocked := func(s stage) { _, _ = s.Host("finish_step", `{"status":"blocked","note":"No room."}`) }
	g := newRig(t, greets, blocked, creates, done)
	g.is(states(g.after(g.open().Start(false))), "done blocked open: blocked")
	g.has(must(g.open().ReplanMessage("Use c.txt")), "Use c.txt", "2. [blocked]", "No room.", "(edited a.txt)")
	g.is(g.after(g.Retry(2, "Make room")).Complete(), true)
	g.has(g.actor.Heard()[2], "<errors>\n### Step 2\n- Blocked: No room.\n</errors>", "<message>\nMake room")
	g.has(g.read(notesPath), "- Resolution: As planned.")
}

func TestASilentAgentIsRemindedOnce(t *testing.T) {
	g := newRig(t)
	s := g.after(g.open().Start(false))
	g.is(states(s), "blocked open open: blocked")
	g.has(s.Steps[0].Note, "My last words.")
	g.is(len(g.actor.Heard()), 2)
}

func TestAnInterruptedStepIsToldWhatItEdited(t *testing.T) {
	g := newRig(t, greets, func(s stage) { s.write("b.txt", "half"); hangs(s) }, done, done)
	g.ok(g.open().Start(false))
	g.until(func(s Snapshot) bool { return len(s.Steps[1].Files) > 0 })
	g.Pause()
	g.is(states(g.after(nil)), "done interrupted open: ready")
	g.is(g.after(g.open().Start(false)).Complete(), true)
	g.has(g.actor.Heard()[2], "<plan>", "already edited b.txt", "step 2 of 3")
}

func TestSkippingTheRunningStepGoesOnAndLeavesItUnfinished(t *testing.T) {
	working := make(chan struct{})
	g := newRig(t, greets, func(s stage) { close(working); hangs(s) }, done)
	g.ok(g.open().Start(false))
	<-working
	s := g.after(g.Skip(2))
	g.is(states(s), "done skipped done: finished")
	g.is(s.Complete(), false)
}

func TestAStepSkippedBetweenTwoTriesIsNotTriedAgain(t *testing.T) {
	var failed atomic.Bool
	g := newRig(t, greets, func(s stage) {
		s.Failure = &agent.Failure{Cause: agent.Unavailable}
		failed.Store(true)
	}, done, done)
	skip := sync.OnceValue(func() error { return g.Skip(2) })
	g.job.Intact = func() error {
		if failed.Load() {
			return skip()
		}
		return nil
	}
	g.is(states(g.after(g.open().Start(false))), "done skipped done: finished")
	g.is(len(g.actor.Heard()), 3)
}

func TestCrashesAreTriedThreeTimes(t *testing.T) {
	fails := func(cause agent.Cause) func(stage) {
		return func(s stage) { s.Failure = &agent.Failure{Cause: cause, Message: string(cause)} }
	}
	crash := fails(agent.Crashed)
	g := newRig(t, fails(agent.Unavailable), crash, greets, crash, crash, crash, fails(agent.LoggedOut))
	s := g.after(g.open().Start(false))
	g.is(states(s), "done interrupted open: ready")
	g.is(len(g.actor.Heard()), 6)
	g.has(fmt.Sprint(g.after(g.Start(false)).Halt.Cause()), "logged-out")
	g.is(len(g.actor.Heard()), 7)
}

func TestTheTimeLimitStopsTheAgent(t *testing.T) {
	g := newRig(t, hangs)
	g.job.Timeout = time.Millisecond
	g.has(fmt.Sprint(g.after(g.open().Start(false)).Halt.Cause()), "time limit")
}

func TestAChangedPlanPausesTheStep(t *testing.T) {
	g := newRig(t, hangs)
	g.job.Watch = []string{g.place.Folder.Path("plan.md")}
	g.job.Intact = func() error {
		if g.place.Folder.Exists("plan.md") {
			return errors.New("the plan changed")
		}
		return nil
	}
	g.ok(g.open().Start(false))
	g.until(func(s Snapshot) bool { return s.Doing == "Step 1: thinking" })
	g.save(".ultraplan/plan.md", "other")
	g.has(fmt.Sprint(g.after(nil).Halt.Cause()), "the plan changed")
	g.has(fmt.Sprint(g.after(g.Verify()).Halt.Cause()), "the plan changed")
}

func TestTheBudgetPausesBetweenStepsAndIsAllowedOnceMore(t *testing.T) {
	g := newRig(t, greets, creates, done)
	g.budget.USD = 0.4
	s := g.after(g.open().Start(false))
	g.is(states(s), "done done open: ready")
	g.has(fmt.Sprint(s.Halt.Cause()), "the budget of $0.40 is reached, with $0.50 spent")
	g.is(g.after(g.Start(false)).Complete(), true)
}

func TestAPanicPausesTheRun(t *testing.T) {
	g := newRig(t)
	g.job.Intact = func() error { panic("a bug") }
	g.has(fmt.Sprint(g.after(g.open().Start(false)).Halt.Cause()), "a fault in ultraplan itself (a bug)")
}

func TestFinishStepTakesTheSpellingsThatModelsKnow(t *testing.T) {
	statuses := []struct{ status, want string }{
		{"completed", "done"},
		{"Complete", "done"},
		{" DONE ", "done"},
		{"success", "done"},
		{"Blocked", "blocked"},
		{"failed", "blocked"},
		{"in_progress", "refused"},
		{"partial", "refused"},
		{"", "refused"},
	}
	g := newRig(t).open()
	for _, c := range statuses {
		var current atomic.Pointer[turn]
		current.Store(newTurn(t.Context(), 1))
		tools := hostTools{core: g.core, turn: &current, files: stepFiles{g.core}, mask: g.job.Mask}
		_, err := tools.finishStep(t.Context(), finish{Status: c.status, Note: "So it is."})
		got := "blocked"
		if err != nil {
			g.has(err.Error(), "with done or blocked")
			got = "refused"
		} else if current.Load().ending.Load().done {
			got = "done"
		}
		g.is(c.status+" is "+got, c.status+" is "+c.want)
	}
}

func TestAStepThatIsCalledCompletedIsHeldToItsFiles(t *testing.T) {
	var refusal error
	completed := func(s stage) { _, refusal = s.Host("finish_step", `{"status":"completed"}`) }
	g := newRig(t, func(s stage) { s.write("a.txt", "hello\n"); completed(s) }, completed)
	g.is(states(g.after(g.open().Start(false))), "done blocked open: blocked")
	g.has(fmt.Sprint(refusal), "b.txt should have been created")
}

func TestTheStoredOutcomeIsWordedAnewForTheFilesAsTheyAre(t *testing.T) {
	g := newRig(t, greets, creates, done)
	approved := text.Hash(samplePlan)
	g.ok(g.open().record(state.Revised{Hash: approved}, state.Presented{}, state.Approved{Hash: approved}))
	g.ok(g.Skip(3))
	s := g.after(g.Start(false))
	recorded := g.journal.State()
	g.is(recorded.OutcomeWith(""), s.Summary())
	recorded.Outcome = &state.Outcome{Summary: "in the words of another release"}
	g.is(recorded.OutcomeWith("a.txt has changed since"), "2 of 3 steps done; verified earlier, but stale: a.txt has changed since")
}
