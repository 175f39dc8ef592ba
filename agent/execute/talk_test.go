package execute

import (
	"fmt"
	"strings"
	"testing"

	"ultraplan/agent"
	"ultraplan/plan/comment"
	"ultraplan/plan/work"
)

func TestAMessageReachesTheAgentInMidStep(t *testing.T) {
	working := make(chan struct{})
	g := newRig(t, func(s stage) { close(working); <-s.Life.Done() }, greets, creates, done)
	g.ok(g.open().Start(false))
	<-working
	g.ok(g.Tell("Be polite"))
	s := g.after(nil)
	g.is(states(s), "done done done: finished")
	g.is(len(s.FollowUps()), 0)
	g.has(g.actor.Heard()[1], "<message>\nBe polite")
	g.has(g.read(notesPath), "Be polite")
}

func TestCommentsAreOneFollowUpAndAQuestionChangesNothing(t *testing.T) {
	g := newRig(t, greets, writes("b.txt", "one\ntwo\n"), done, writes("b.txt", "one\n2\n"), func(stage) {})
	first := g.after(g.open().Start(false)).Verification
	on := comment.New("one\ntwo\n", 0, 2, 2)
	on.Path, on.Body = "b.txt", "Use a digit"
	g.ok(g.SaveComment(on))
	g.save("b.txt", "mine\none\ntwo\n")
	s := g.after(g.open().SendComments())
	g.has(g.actor.Heard()[3], "<plan>", "(changed b.txt)", "# Comments on b.txt\n\n## Line 3\n\n> two\n\nUse a digit")
	g.is(s.Complete() && s.Comments[0].Sent && s.Verification.At.After(first.At), true)
	g.is(g.listed(work.Scope{Since: true}), "modify b.txt by step 2, follow-up 1")

	asked := g.after(g.Tell("Why a digit?"))
	g.is(asked.Complete() && asked.Verification == s.Verification, true)
	g.is(asked.FollowUps()[1].Note, "My last words.")
	g.is(len(g.actor.Heard()), 5)
	g.is(g.listed(work.Scope{Since: true}), "modify b.txt by step 2, follow-up 1")
	g.has(g.read(reportPath), "Follow-up 1: Comments on b.txt", "Use a digit", "Follow-up 2: Why a digit?")
}

func TestAnInterruptedFollowUpGoesOn(t *testing.T) {
	g := newRig(t, greets, creates, done, func(s stage) { s.write("b.txt", "half"); hangs(s) }, done)
	g.after(g.open().Start(false))
	g.ok(g.Tell("Add b.txt"))
	g.until(func(s Snapshot) bool { return len(s.Extras) > 0 && len(s.Extras[0].Files) > 0 })
	g.is(states(g.open().Snapshot()), "done done done: ready")
	g.is(g.after(g.Start(false)).Complete(), true)
	g.has(g.actor.Heard()[4], "already edited b.txt", "Add b.txt")
}

func TestAReviewerCanOnlyReadAndItsFindingsAreComments(t *testing.T) {
	var phantom error
	g := newShellRig(t, greets, runs("echo PRIVATE > id_rsa; touch b.txt"), done, func(s stage) {
		_, phantom = s.Host("report_review", `{"summary":"x","comments":[{"kind":"wrong","path":"a.txt","line":9,"text":"x"}]}`)
		must(s.Host("report_review", `{"summary":"Half of it.","comments":[
			{"kind":"wrong","path":"a.txt","line":1,"text":"Name the world."},{"kind":"missing","path":"b.txt","text":"Fill it."}]}`))
	}, done)
	g.job.ReviewDue = true
	g.job.Answers = "This world."
	g.job.Outcome = "It greets."
	s := g.after(g.open().Start(false))
	g.is(s.Complete(), true)
	g.is(g.actor.Started()[1].Spec.Mode, agent.Plan)
	g.has(g.actor.Heard()[3], "<plan>", "This world.", "It greets.", "-bye\n+hello", "unchanged: poem.txt")
	g.is(strings.Contains(g.actor.Heard()[3], "PRIVATE"), false)
	g.has(fmt.Sprint(phantom), "a.txt has 1 line, so no line 9")
	g.has(g.read(reportPath), "`a.txt:1`: Wrong: Name the world.")

	g.ok(g.DeleteComment(s.Comments[1].ID))
	g.after(g.SendComments())
	g.has(g.actor.Heard()[4], "> hello\n\nWrong: Name the world.")
	g.is(strings.Contains(g.actor.Heard()[4], "Fill it."), false)
	g.is(len(g.actor.Heard()), 5) // it is not reviewed again unasked
}
