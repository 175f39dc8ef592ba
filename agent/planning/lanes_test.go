package planning_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/job"
	"ultraplan/agent/planning"
	"ultraplan/plan/decide"
	"ultraplan/plan/state"
)

func mission(name string) string { return "# Your mission\n\n" + name }

func statuses(lanes []state.Lane) (all string) {
	for _, lane := range lanes {
		all += fmt.Sprintf("[%s]", lane.Status)
	}
	return all
}

func (r *rig) explorersAre(want string) {
	r.t.Helper()
	r.until("explorers "+want, func(s planning.Snapshot) bool { return statuses(s.Explorers) == want })
}

func (r *rig) propose(perspective string) {
	r.t.Helper()
	designer := r.sent("# Your perspective\n\n" + perspective)
	approach := args{"name": perspective, "description": "Wrap it.", "pros": []string{"p"}, "cons": []string{"c"}, "critical_files": []string{"main.go", "api/util.go", "api/ghost.go"}}
	r.refused(designer, "propose_approach", approach, "api/ghost.go")
	approach["critical_files"] = []string{"main.go", "api/util.go", "api/limit.go (new)"}
	r.call(designer, "propose_approach", approach)
	designer.End()
}

func choice(designers int) args {
	var scores []args
	for i := range designers {
		scores = append(scores, args{"id": fmt.Sprint("designer-", i+1), "feasibility": 9, "completeness": 8, "coherence": 8, "risk": 2, "rationale": "r", "recommendation": "pursue"})
	}
	return args{"scores": scores, "chosen": "designer-1", "why": "It is the least."}
}

func TestLanesAreStoppedRetriedAndResumedOneByOne(t *testing.T) {
	r := newRig(t)
	r.begin()
	r.brief("major", "alpha", "beta", "gamma")
	alpha, beta := r.sent(mission("alpha")), r.sent(mission("beta"))
	r.sent(mission("gamma"))
	r.find(alpha, "`NewRouter()` is at `api/router.go:6`.")
	must(t, r.StopLane("explorer-2"))
	<-beta.Life.Done()
	r.refused(beta, "record_finding", args{"topic": "Late", "text": "After its end."}, "canceled")
	r.explorersAre("[done][stopped][]")
	holds(t, r.read("plan.md"), "Findings so far", "NewRouter")

	r.resume()
	gamma := r.sent(mission("gamma"), "NewRouter")
	same(t, "agents started", len(r.agent.Started()), 5)
	fails(t, r.RetryLane("explorer-3", ""), "not ended")
	must(t, r.RetryLane("explorer-2", "look at the tests"))
	r.find(r.sent(mission("beta"), "look at the tests"), "Tests use a recorder.")
	r.failsThrice(gamma, mission("gamma"), &agent.Failure{Cause: agent.Crashed, Message: "it crashed"})
	r.explorersAre("[done][done][failed]")
	r.sent("# Your perspective", "NewRouter", "Tests use a recorder.")
}

func TestALimitLeavesALaneUnfinishedAndHopelessLanesHalt(t *testing.T) {
	r := newRig(t)
	r.begin()
	r.brief("medium", "alpha")
	r.sent(mission("alpha")).Finish(agent.TurnEnded{Failure: &agent.Failure{Cause: agent.RateLimited, Message: "until noon", ResetAt: time.Now().Add(time.Hour)}})
	same(t, "lanes", statuses(r.halts(job.Limited, "until noon").Explorers), "[]")
	must(t, r.Retry())
	r.sent(mission("alpha")).End()
	r.sent("Reminder", "record_finding").End()
	r.halts(job.Faulted, "no agent finished")
	must(t, r.Resize("simple"))
	r.sent("Phase: plan")
}

func TestResizingKeepsTheWorkThatStillFits(t *testing.T) {
	r := newRig(t)
	r.begin()
	fails(t, r.SetMissions([]string{"a", "b"}), "end of an interview")
	r.brief("major", "alpha", "beta", "gamma")
	r.find(r.sent(mission("alpha")), "One mux.")
	beta, gamma := r.sent(mission("beta")), r.sent(mission("gamma"))
	r.explorersAre("[done][][]")
	must(t, r.Resize("medium"))
	<-gamma.Life.Done()
	fails(t, r.SetMissions([]string{"a", "b", "c"}), "0 to 2 explorers")
	must(t, r.SetMissions([]string{"alpha", "delta"}))
	<-beta.Life.Done()
	r.find(r.sent(mission("delta")), "Two routes.")
	r.propose("Simplicity")
	r.sent("Phase: plan", "# The chosen approach: ") // a lone approach is not scored
	same(t, "designers", len(r.Snapshot().Designers), 1)
}

func TestTheUserOverrulesTheChoice(t *testing.T) {
	r := newRig(t)
	r.begin()
	r.brief("complex", "alpha", "beta")
	r.find(r.sent(mission("alpha")), "One mux.")
	r.find(r.sent(mission("beta")), "Two routes.")
	r.propose("Simplicity")
	r.propose("Performance")
	r.sent("Phase: design", "One mux.", "Two routes.")
	fails(t, r.Choose("designer-2"), "not scored")
	r.refused(r.lead, "choose_approach", choice(1), "one entry for each")
	holds(t, r.call(r.lead, "choose_approach", choice(2)), "Phase: plan")
	r.present(soundPlan)
	r.rests(state.Validate)
	must(t, r.approve(true))

	must(t, r.Choose("designer-2"))
	same(t, "approved", r.Snapshot().Approved(), false)
	r.lead = r.sent("Phase: revise", `I choose the approach "Performance"`)
	record, err := decide.NewStore(r.options.Store.Decisions()).Load(r.Snapshot().DecisionID)
	must(t, err)
	same(t, "recorded choice", record.SelectedApproach, "designer-2")
	same(t, "recorded score", record.Evaluations[0].WeightedScore, 8.3)
}

func TestAChangeOfCourseGivesUpTheApproach(t *testing.T) {
	r := newRig(t)
	r.begin()
	r.brief("medium", "alpha")
	r.find(r.sent(mission("alpha")), "One mux.")
	r.propose("Simplicity")
	r.sent("Phase: plan")
	r.present(soundPlan)
	r.rests(state.Validate)
	must(t, r.approve(true))
	holds(t, r.Snapshot().Handoff().Decision, "Simplicity")
	must(t, r.BeginExecution())

	must(t, r.Replan("the mux cannot be wrapped"))
	r.lead = r.sent("the mux cannot be wrapped", "To rework one")
	r.call(r.lead, "write_plan", args{"markdown": variant("wrap each route"), "final": true, "later_stages": []string{"Share the counts"}})
	r.lead.End()
	r.rests(state.Validate)
	must(t, r.approve(true))
	same(t, "the executor's approach", r.Snapshot().Handoff().Decision, "")
	same(t, "the stage", r.Snapshot().Stages.Label(), "stage 1 of 2")
}

func TestAFaultBesideTheTaskIsListedForLater(t *testing.T) {
	r := newRig(t)
	r.begin()
	r.brief("medium", "alpha")
	explorer := r.sent(mission("alpha"))
	for range 2 {
		r.call(explorer, "record_finding", args{"topic": "Faults", "text": "The log leaks.", "later_stage": true})
	}
	same(t, "the later stages", strings.Join(r.Snapshot().Stages.Later, "|"), "The log leaks.")
	shown := r.Snapshot().Stages.Later
	r.call(explorer, "record_finding", args{"topic": "Faults", "text": "The cache grows.", "later_stage": true})
	must(t, r.EditStages(shown, "First\r\n\r\n  Second\r\n"))
	r.call(explorer, "record_finding", args{"topic": "Faults", "text": "The log leaks.", "later_stage": true})
	r.resume()
	same(t, "the later stages", strings.Join(r.Snapshot().Stages.Later, "|"), "First|Second|The cache grows.")
}

func TestAnInterruptStopsEveryLane(t *testing.T) {
	r := newRig(t)
	r.begin()
	r.brief("medium", "alpha", "beta")
	r.sent(mission("alpha"))
	r.sent(mission("beta"))
	must(t, r.Interrupt())
	same(t, "lanes", statuses(r.halts(job.Interrupted, "interrupted").Explorers), "[][]")
	must(t, r.Retry())
	r.sent(mission("alpha"))
	r.sent(mission("beta"))
}

func TestTheLeadIsToldOfMissionsThatGetNoExplorer(t *testing.T) {
	r := newRig(t)
	r.begin()
	result, err := r.lead.Host("finish_interview", `{"summary": "Limit.", "size": "simple", "kind": "bug", "missions": ["alpha", "beta"]}`)
	if err != nil || !strings.Contains(result, `yourself: ["alpha" "beta"]`) {
		t.Errorf("got %q, %v", result, err)
	}
}
