package planning_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"ultraplan/agent"
	"ultraplan/agent/job"
	"ultraplan/agent/planning"
	"ultraplan/plan/comment"
	"ultraplan/plan/state"
)

func edits(from, to string) args { return args{"edits": []args{{"old": from, "new": to}}} }

func TestAQuestionLeavesTheApprovalAloneAndAChangeWithdrawsIt(t *testing.T) {
	r := planned(t)
	must(t, r.approve(true))
	must(t, r.Tell("Why the router?"))
	r.lead = r.sent("Why the router?", "Phase: validate", "who has approved it")
	r.lead.Finish(agent.TurnEnded{Text: "All routes pass it."})
	s := r.rests(state.Bundle)
	same(t, "the exchange", fmt.Sprint(s.Settled[0].Answer, s.Settled[0].Changed, s.Approved()), "All routes pass it.false true")

	must(t, r.Tell("Only the public routes."))
	r.lead = r.sent("Only the public routes.")
	r.call(r.lead, "edit_plan", edits("wrap the mux", "wrap the public routes"))
	same(t, "closing", r.lead.Closing(), true)
	r.lead.End()
	s = r.rests(state.Validate)
	same(t, "the plan", s.Text, variant("wrap the public routes"))
	same(t, "changed and approved", fmt.Sprint(s.Settled[1].Changed, s.Approved()), "true false")
}

func TestNothingIsApprovedWhileTheLeadReadsAMessage(t *testing.T) {
	r := planned(t)
	must(t, r.Tell("Use a bucket."))
	r.sent("Use a bucket.")
	fails(t, r.approve(true), "reading your message")
	must(t, r.Interrupt())
	r.halts(job.Interrupted, "")
	must(t, r.approve(true))
}

func TestAnEditIsHeldToTheSameChecks(t *testing.T) {
	r := newRig(t)
	r.begin()
	r.refused(r.lead, "edit_plan", edits("Draft", "Plan"), "too early")
	r.brief("simple")
	r.refused(r.lead, "edit_plan", edits("Draft", "Plan"), "write_plan")
	r.call(r.lead, "write_plan", final(soundPlan))
	r.refused(r.lead, "edit_plan", edits("api/router.go", "x"), "stands 2 times", soundPlan)
	r.refused(r.lead, "edit_plan", edits("api/util.go:9", "api/ghost.go:9"), "sent the plan back", "api/ghost.go")
	r.call(r.lead, "edit_plan", edits("api/ghost.go:9", "api/util.go:9"))
	r.save(variant("my own words"))
	r.refused(r.lead, "edit_plan", edits("Each address", "Every address"), "the user has edited", "my own words")
	r.call(r.lead, "edit_plan", edits("Each address", "Every address"))
	holds(t, r.read("plan.md"), "my own words", "Every address")
}

func TestAReplyStandsUnderItsComment(t *testing.T) {
	r := planned(t)
	must(t, r.SaveComment(comment.Comment{ID: "a", Body: "Drop this."}))
	must(t, r.SendComments([]string{"a"}, "# Comments on plan.md\n\n## Line 1 (id: a)\n\nDrop this."))
	r.lead = r.sent("Drop this.", "reply_to_comments")
	r.refused(r.lead, "reply_to_comments", args{"replies": []args{{"id": "b", "text": "No."}}}, "no comment has the id")
	r.call(r.lead, "reply_to_comments", args{"replies": []args{{"id": "a", "text": "It is needed."}}, "last": true})
	same(t, "closing", r.lead.Closing(), true)
	r.lead.End()
	r.rests(state.Validate)
	r.open()
	same(t, "the reply", r.Snapshot().Comments[0].Reply, "It is needed.")
}

func TestTheLeadFindsThatNoChangeIsNeeded(t *testing.T) {
	r := newRig(t)
	r.begin()
	evidence := args{"evidence": "`clientIP()` at `api/util.go:9` does it already."}
	r.refused(r.lead, "no_change_needed", args{"evidence": "Trust me."}, "cite the code")
	r.refused(r.lead, "no_change_needed", args{"evidence": "See `api/ghost.go:3`."}, "api/ghost.go")
	r.call(r.lead, "no_change_needed", evidence)
	r.lead.End()
	holds(t, r.rests(state.Validate).NoChange.Evidence, "does it already")
	fails(t, r.approve(true), "no change is needed")

	must(t, r.Tell("It limits nothing."))
	r.lead = r.sent("It limits nothing.", "Phase: interview")
	r.call(r.lead, "no_change_needed", evidence)
	r.lead.End()
	r.rests(state.Validate)
	must(t, r.AcceptNoChange())
	r.resume()
	r.rests(state.Done)
	same(t, "sessions", len(r.agent.Started()), 1)
}

func TestFindingsGatherIntoOneRevision(t *testing.T) {
	r := newRig(t)
	r.begin()
	for _, fact := range []string{"One mux.", "Two routes.", "No keys."} {
		r.call(r.lead, "record_finding", args{"topic": "Patterns", "text": fact})
	}
	holds(t, r.read("plan.md"), "One mux.", "No keys.")
	r.brief("simple")
	r.present(soundPlan)
	same(t, "the first plan's revision", r.rests(state.Validate).Current().Number, 2)
	r.open()
	draft, err := r.ReadRevision(1)
	must(t, err)
	holds(t, draft, "One mux.", "No keys.")
}

func TestTheReviewerKnowsWhatWasAgreedAndItsNotesAreHandedOn(t *testing.T) {
	r := newRig(t)
	r.options.Headless = true
	r.begin()
	r.call(r.lead, "ask_user", args{"questions": []args{{"question": "Per key?", "options": []args{{"label": "Per address"}}}}})
	r.call(r.lead, "finish_interview", args{
		"summary": "Limit each address.", "size": "simple", "kind": "feature",
		"constraints": []string{"No new module."}, "assumptions": []string{"Sixty a minute."},
	})
	r.present(soundPlan)
	r.rests(state.Validate)
	must(t, r.approve(false))
	reviewer := r.sent("# The plan to review", "Q: Per key?", "Constraint: No new module.", "Assumption: Sixty a minute.")
	r.call(reviewer, "report_verdict", args{"verdict": "PASS", "issues": []string{"Keep /healthz free."}})
	reviewer.End()
	r.rests(state.Bundle)
	handoff, err := r.Handoff()
	must(t, err)
	same(t, "notes", fmt.Sprint(handoff.ReviewNotes), "[Keep /healthz free.]")
}

func TestOneAnswerForAFolderHoldsForEveryAgent(t *testing.T) {
	r := newRig(t)
	r.begin()
	for _, allow := range []bool{true, false} {
		dir, err := filepath.EvalSymlinks(t.TempDir())
		must(t, err)
		answered := make(chan error)
		go func() { answered <- r.lead.Spec.AskFolder(t.Context(), dir) }()
		leave := r.until("the question", func(s planning.Snapshot) bool { return s.Leave != nil }).Leave
		must(t, r.GiveLeave(*leave, allow))
		same(t, "allowed", <-answered == nil, allow)
		same(t, "allowed again, unasked", r.lead.Spec.AskFolder(t.Context(), dir) == nil, allow)
		same(t, "readable", slices.Contains(r.Snapshot().Repo.Added, dir), allow)
	}
}

func TestAnotherModelHoldsFromTheNextTurn(t *testing.T) {
	r := planned(t)
	must(t, r.options.Journal.Record(state.ModelChosen{Role: state.Lead, Agent: "fake", Model: "larger"}))
	must(t, r.Tell("Why?"))
	next := r.sent("Why?", soundPlan)
	same(t, "the session", next.Spec.Model+" "+next.Spec.Resume, "larger "+r.lead.ID())
}
