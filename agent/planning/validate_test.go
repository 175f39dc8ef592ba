package planning_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ultraplan/agent/planning"
	"ultraplan/plan/comment"
	"ultraplan/plan/state"
)

var (
	pass = args{"verdict": "PASS"}
	fail = args{"verdict": "FAIL", "issues": []string{"no test"}}
)

func TestReviewReason(t *testing.T) {
	for files, want := range map[string]string{
		"main.go": "", "rapid.go city.go": "", "a.go b.go c.go": "it changes three or more files",
		"db/migrations/1.sql": "it touches an API or infrastructure, in db/migrations/1.sql",
	} {
		markdown := "## Changes\n"
		for file := range strings.FieldsSeq(files) {
			markdown += "- **File**: `" + file + "`\n"
		}
		same(t, files, planning.ReviewReason(markdown), want)
	}
}

func TestAnEditWithdrawsApprovalForGood(t *testing.T) {
	r := planned(t)
	shown := r.Snapshot().Current().Hash
	r.save(variant("wrap it twice"))
	fails(t, r.Approve(shown, false), "changed while you were approving")
	must(t, r.approve(false))
	fails(t, r.BeginExecution(), "review")
	r.judge(pass)
	r.rests(state.Bundle)
	must(t, r.BundleConfirmed("bundle"))
	handoff, err := r.Handoff()
	must(t, err)
	same(t, "plan handed over", handoff.Plan, variant("wrap it twice"))

	r.save(soundPlan)
	same(t, "confirmation", r.rests(state.Validate).Confirmation, "")
	r.save(variant("wrap it twice"))
	fails(t, r.BeginExecution(), "changed since it was approved")
}

func TestAReviewThatComesFirstLeavesOneApproval(t *testing.T) {
	r := newRig(t)
	r.options.ReviewFirst = true
	r.begin()
	r.brief("simple")
	r.present(soundPlan)
	r.judge(fail)
	r.sent("Phase: revise", "no test")
	r.present(variant("test it"))
	r.judge(pass)
	same(t, "approved unasked", r.rests(state.Validate).Approved(), false)
	must(t, r.approve(false))
	same(t, "reviews", len(r.rests(state.Bundle).Reviews), 2)
}

func TestThreeFailsEndWithTheUser(t *testing.T) {
	r := planned(t)
	must(t, r.approve(false))
	for round := range state.MaxRounds - 1 {
		r.judge(fail)
		r.sent("Phase: revise", "no test")
		r.present(variant(fmt.Sprint("attempt ", round)))
	}
	r.judge(fail)
	same(t, "objected", r.rests(state.Validate).Objected(), true)
	fails(t, r.approve(false), "ended in FAIL")
	must(t, r.approve(true))
	r.resume()
	same(t, "overruled", r.rests(state.Bundle).Overruled, true)
}

func TestPartialClearsAndSaysWhatIsOpen(t *testing.T) {
	r := planned(t)
	must(t, r.approve(false))
	reviewer := r.sent("# The plan to review")
	r.refused(reviewer, "report_verdict", args{"verdict": "PARTIAL"}, "unverified")
	r.refused(reviewer, "report_verdict", args{"verdict": "FAIL"}, "needs issues")
	r.refused(reviewer, "report_verdict", args{"verdict": "fine"}, "send PASS")
	r.call(reviewer, "report_verdict", args{"verdict": "PARTIAL", "unverified": []string{"the proxy"}})
	r.refused(reviewer, "report_verdict", pass, "already recorded")
	reviewer.End()
	review, _ := r.rests(state.Bundle).Review()
	same(t, "review", fmt.Sprint(review.Verdict, review.Unverified), "PARTIAL[the proxy]")
}

func TestNoVerdictIsNoPassAndCanBeTriedAgain(t *testing.T) {
	r := planned(t)
	must(t, r.approve(false))
	r.sent("# The plan to review").End()
	r.sent("Reminder", "report_verdict").End()
	review, _ := r.rests(state.Validate).Review()
	same(t, "verdict", review.Verdict, state.NoVerdict)
	fails(t, r.BeginExecution(), "has not cleared")
	must(t, r.approve(false))
	r.judge(pass)
	r.rests(state.Bundle)
}

func TestAnOwedReviewIsNotWaivedByGoingWithoutAnAgent(t *testing.T) {
	r := planned(t)
	must(t, r.approve(false))
	r.Close()
	r.options.Roles = nil
	r.open()
	must(t, r.approve(false))
	fails(t, r.BeginExecution(), "has not cleared")
}

func TestAnEditEndsTheReviewOfTheOldText(t *testing.T) {
	r := planned(t)
	must(t, r.approve(false))
	reviewer := r.sent("# The plan to review")
	r.save(variant("something else"))
	<-reviewer.Life.Done()
	same(t, "reviews", len(r.rests(state.Validate).Reviews), 0)
}

func TestCommentsGoToTheLeadAsOneRequest(t *testing.T) {
	r := planned(t)
	must(t, r.SaveComment(comment.Comment{ID: "a"}))
	must(t, r.SaveComment(comment.Comment{ID: "b"}))
	must(t, r.SendComments([]string{"a"}, "use a bucket"))
	r.resume()
	r.sent("Phase: validate", "use a bucket")
	fails(t, r.SendComments([]string{"a"}, "use a bucket"), "sent already")
	comments := r.Snapshot().Comments
	same(t, "sent", fmt.Sprint(comments[0].Sent, comments[1].Sent), "true false")
}

func TestTheProofNamesChangesButNotThoseOfTheExecution(t *testing.T) {
	r := newRig(t)
	change := func(name string) {
		must(t, os.WriteFile(filepath.Join(r.options.Repo.Root, name), []byte("new"), 0o644))
	}
	r.begin()
	r.brief("simple")
	change("README.md")
	r.present(soundPlan)
	same(t, "changed", fmt.Sprint(r.rests(state.Validate).Proof.Changed), "[README.md]")

	must(t, r.approve(true))
	must(t, r.BeginExecution())
	change("made.txt")
	must(t, r.FinishExecution(true, "verified"))
	r.rests(state.Done)
	r.save(variant("go further"))
	must(t, r.RequestChange("finish my edit"))
	r.lead = r.sent("Phase: revise")
	r.present(variant("go further still"))
	same(t, "changed", len(r.rests(state.Validate).Proof.Changed), 0)
}
