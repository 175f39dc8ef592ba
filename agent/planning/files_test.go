package planning_test

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/job"
	"ultraplan/agent/planning"
	"ultraplan/plan/state"
	"ultraplan/plan/survey"
)

const journalFile = "state/journal.jsonl"

func TestResumingAFinishedPlanWritesAndStartsNothing(t *testing.T) {
	r := planned(t)
	r.Close()
	before := r.read(journalFile)
	r.resume()
	r.rests(state.Validate)
	r.Close()
	same(t, "journal", r.read(journalFile), before)
	same(t, "agents started", len(r.agent.Started()), 1)
}

func TestAnOutlineBecomesAnInterviewOnceThereIsAnAgent(t *testing.T) {
	r := newRig(t)
	r.options.Roles = nil
	r.start(planning.Task{Text: task})
	holds(t, r.rests(state.Validate).Text, "api/router.go")
	fails(t, r.Tell("hello"), "no agent")
	r.options.Roles = agent.Alone(r.agent)
	r.resume()
	r.lead = r.sent("Phase: interview", "api/router.go")

	// So does the lead's own draft, which a run without it could only show.
	r.call(r.lead, "write_plan", args{"markdown": "# Thoughts so far"})
	must(t, r.GoAlone())
	same(t, "plan", r.rests(state.Validate).Text, "# Thoughts so far\n")
	r.resume()
	r.sent("Phase: interview", "Thoughts so far")
}

func TestAWriteThatTheJournalMissedKeepsItsAuthor(t *testing.T) {
	r := newRig(t)
	r.agent.Refuse(errors.New("not today"))
	r.start(planning.Task{Text: task})
	r.halts(job.Faulted, "not today")
	r.Close()
	whole := r.read(journalFile)
	cut := strings.LastIndex(whole[:strings.LastIndex(whole, `"revised"`)], "\n") + 1
	must(t, os.WriteFile(r.path(journalFile), []byte(whole[:cut]), 0o644))

	r.options.Roles = nil
	r.resume()
	same(t, "the skeleton gave way to the outline", survey.IsOutline(r.rests(state.Validate).Text), true)
}

func TestTheFolderIsPutBackInMidRun(t *testing.T) {
	r := newRig(t)
	r.begin()
	r.call(r.lead, "record_finding", args{"topic": "Patterns", "text": "One mux."})
	r.brief("simple")
	// A rename takes it in one step, so the engine cannot race with the test.
	must(t, os.Rename(r.path(""), r.path("")+"-gone"))
	r.present(soundPlan)
	holds(t, strings.Join(r.rests(state.Validate).Notices, "\n"), ".ultraplan/ was deleted")
	holds(t, r.read("notes.md"), "One mux.")
	if r.options.Store.Holder() == nil {
		t.Error("the lock was not taken again")
	}
	r.resume()
	same(t, "plan", r.rests(state.Validate).Text, soundPlan)
}

func TestASlowSaveOfTheSameTextKeepsTheApproval(t *testing.T) {
	r := planned(t)
	must(t, r.approve(true))
	must(t, os.Truncate(r.path("plan.md"), 0))
	time.AfterFunc(100*time.Millisecond, func() { _ = os.WriteFile(r.path("plan.md"), []byte(soundPlan), 0o644) })
	must(t, r.BeginExecution())
}

func TestAnUnreadablePlanPausesTheLead(t *testing.T) {
	r := newRig(t)
	r.begin()
	r.brief("simple")
	r.save("caf\xe9")
	r.refused(r.lead, "write_plan", final(soundPlan), "not UTF-8")
	r.lead.End()
	fails(t, r.rests(state.Plan).Problem, "line 1 is not UTF-8")
	same(t, "plan.md", r.read("plan.md"), "caf\xe9")
	r.save("café")
	r.sent("Phase: plan", "café")
}

func TestAMissingPlanHoldsTheLeadUntilItIsBack(t *testing.T) {
	r := newRig(t)
	r.begin()
	draft := r.read("plan.md")
	must(t, os.Remove(r.path("plan.md")))
	noted := make(chan error)
	go func() {
		_, err := use(r.lead, "record_finding", args{"topic": "Patterns", "text": "One mux."})
		noted <- err
	}()
	r.until("the pause", func(s planning.Snapshot) bool { return errors.Is(s.Problem, planning.ErrPlanMissing) })
	same(t, "what was written meanwhile", r.read("plan.md")+r.read("notes.md"), "")
	must(t, r.PutPlanBack())
	must(t, <-noted)
	holds(t, r.read("plan.md"), draft, "One mux.")
}

func TestNoCommandWaitsForASave(t *testing.T) {
	r := planned(t)
	must(t, os.Truncate(r.path("plan.md"), 0))
	fails(t, r.approve(true), "being saved")
	r.until("the empty revision", func(s planning.Snapshot) bool { return s.Text == "" })
}

func TestAPlanThatGitIsBringingBackKeepsTheApproval(t *testing.T) {
	r := planned(t)
	must(t, r.approve(true))
	must(t, os.Remove(r.path("plan.md")))
	r.until("the pause", func(s planning.Snapshot) bool { return errors.Is(s.Problem, planning.ErrPlanMissing) })
	r.save("") // git makes the file before it writes it
	fails(t, r.approve(true), "being saved")
	r.save(soundPlan)
	r.until("the plan", func(s planning.Snapshot) bool { return s.Problem == nil })
	same(t, "approved", r.Snapshot().Approved(), true)
}

func TestAFinishedPlanIsReopenedByABoxThatIsUnticked(t *testing.T) {
	r := planned(t)
	must(t, r.approve(true))
	must(t, r.BeginExecution())
	must(t, r.FinishExecution(true, "verified"))
	for box, phase := range map[string]state.Phase{"x": state.Done, " ": state.Execute} {
		must(t, r.options.Store.Folder.Write("task_plan.md", []byte("- ["+box+"] Wrap the mux\n")))
		seen, err := planning.Look(t.Context(), r.options.Store, r.options.Repo)
		must(t, err)
		same(t, "phase", seen.Phase(), phase)
	}
}
