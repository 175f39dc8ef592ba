package planning_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"ultraplan/agent/planning"
	"ultraplan/plan/decide"
	"ultraplan/plan/earlier"
	"ultraplan/plan/state"
	"ultraplan/plan/store"
	"ultraplan/plan/survey"
)

const journal = "state/journal.jsonl"

func TestResumingAFinishedPlanWritesAndStartsNothing(t *testing.T) {
	r := planned(t)
	r.Close()
	before := r.read(journal)
	r.resume()
	r.rests(state.Validate)
	r.Close()
	same(t, "journal", r.read(journal), before)
	same(t, "agents started", len(r.agent.started()), 1)
}

func TestASecondProcessWatchesAndTakesOver(t *testing.T) {
	r := planned(t)
	_, err := planning.Enter(t.Context(), r.options, planning.Opening{Task: &planning.Task{Text: "another"}})
	if busy, ok := errors.AsType[*store.Busy](err); !ok || busy.PID != os.Getpid() {
		t.Fatalf("got %v", err)
	}
	watching := r.options
	watching.Watch = true
	watcher, err := planning.Enter(t.Context(), watching, planning.Opening{})
	must(t, err)
	defer watcher.Close()
	fails(t, watcher.Tell("hello"), "only watching")
	must(t, r.approve(true))
	r.poll("the approval, from outside", func() bool { return watcher.Snapshot().Cleared() })

	first := r.Engine
	r.enter(planning.Opening{TakeOver: true})
	same(t, "taken over", first.Snapshot().TakenOver, true)
	fails(t, first.Tell("hello"), "closed")
	r.rests(state.Bundle)
}

func TestAnArchivedPlanComesBackWhole(t *testing.T) {
	r := planned(t)
	must(t, r.approve(true))
	must(t, r.options.Store.Bundle().Write("bundle.json", []byte("{}")))
	r.enter(planning.Opening{Task: &planning.Task{Text: "Add refunds"}})
	same(t, "the new plan's bundle", r.read("bundle/bundle.json"), "")
	name, err := r.options.Store.FindArchived("rate-limit")
	must(t, err)

	r.enter(planning.Opening{Archived: name})
	same(t, "plan", r.rests(state.Bundle).Text, soundPlan)
	same(t, "bundle", r.read("bundle/bundle.json"), "{}")
	names, err := r.options.Store.Archived()
	if err != nil || len(names) != 1 || !strings.HasSuffix(names[0], "-add-refunds") {
		t.Errorf("the archive holds %v, %v", names, err)
	}
}

func TestAnOutlineBecomesAnInterviewOnceThereIsAnAgent(t *testing.T) {
	r := newRig(t)
	r.options.Agent = nil
	r.enter(planning.Opening{Task: &planning.Task{Text: task}})
	holds(t, r.rests(state.Validate).Text, "api/router.go")
	fails(t, r.Tell("hello"), "no agent")
	r.options.Agent = r.agent
	r.resume()
	r.lead = r.sent("Phase: interview", "api/router.go")

	// So does the lead's own draft, which a run without it could only show.
	r.call(r.lead, "write_plan", args{"markdown": "# Thoughts so far"})
	must(t, r.GoAlone())
	same(t, "plan", r.rests(state.Validate).Text, "# Thoughts so far\n")
	r.resume()
	r.sent("Phase: interview", "Thoughts so far")
}

func TestADecisionRecordIsTakenUp(t *testing.T) {
	r := newRig(t)
	record := decide.Session{
		SessionID: decide.NewID(), Problem: task, Phase: decide.Done, SelectedApproach: "a", Constraints: []string{"no new module"},
		Approaches:     []decide.Approach{{BranchID: "a", Name: "Middleware", Description: "Wrap the mux."}},
		Clarifications: []decide.Clarification{{Question: "By what?", Answer: "address"}},
	}
	must(t, decide.NewStore(r.options.Store.Decisions()).Save(record))
	opening, err := planning.Resume(r.options.Store, earlier.Plan{Kind: earlier.Decision, Name: record.SessionID, Markdown: record.PlanMarkdown()})
	must(t, err)
	r.enter(opening)
	r.rests(state.Validate)
	must(t, r.approve(true))
	handoff, err := r.Handoff()
	must(t, err)
	holds(t, fmt.Sprint(handoff.Decision, handoff.Answers, handoff.Constraints), "Middleware: Wrap the mux.", "A: address", "no new module")
	same(t, "agents started", len(r.agent.started()), 0)
}

func TestAWriteThatTheJournalMissedKeepsItsAuthor(t *testing.T) {
	r := newRig(t)
	r.agent.refuse(errors.New("not today"))
	r.enter(planning.Opening{Task: &planning.Task{Text: task}})
	r.halts(planning.Faulted, "not today")
	r.Close()
	whole := r.read(journal)
	cut := strings.LastIndex(whole[:strings.LastIndex(whole, `"revised"`)], "\n") + 1
	must(t, os.WriteFile(r.path(journal), []byte(whole[:cut]), 0o644))

	r.options.Agent = nil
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
	r.lead.end()
	fails(t, r.rests(state.Plan).Problem, "line 1 is not UTF-8")
	same(t, "plan.md", r.read("plan.md"), "caf\xe9")
	r.save("café")
	r.sent("Phase: plan", "café")
}
