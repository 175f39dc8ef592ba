package planning_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"ultraplan/agent"
	"ultraplan/agent/job"
	"ultraplan/agent/planning"
	"ultraplan/plan/state"
)

// act plays one move of the model in each open turn. Its calls may be refused.
func (r *rig) act(random *rand.Rand) {
	moves := map[string]args{
		"finish_interview": {"summary": "x", "size": state.Sizes[random.IntN(3)], "kind": "bug"},
		"record_finding":   {"topic": "Patterns", "text": fmt.Sprint("Fact ", random.Int())},
		"propose_approach": {"name": "n", "description": "d", "pros": []string{"p"}, "cons": []string{"c"}, "critical_files": []string{"main.go", "go.mod", "README.md"}},
		"choose_approach":  choice(len(r.Snapshot().Approaches)),
		"write_plan":       final(variant(fmt.Sprint("way ", random.IntN(3)))),
		"report_verdict":   []args{pass, pass, fail}[random.IntN(3)],
	}
	for _, s := range r.agent.Started() {
		if s.Life.Err() != nil {
			continue
		}
		for _, tool := range slices.Backward(s.Spec.Tools) {
			if arguments := moves[tool.Name]; arguments != nil && random.IntN(5) > 0 {
				_, _ = use(s, tool.Name, arguments)
			}
		}
		s.Emit(agent.Spent{USD: 0.25})
		s.End()
	}
}

func TestAnyOrderOfCommandsReplaysAndNeedsApproval(t *testing.T) {
	executions := make(chan int, 8)
	t.Run("seeds", func(t *testing.T) {
		for seed := range uint64(cap(executions)) {
			t.Run(fmt.Sprint(seed), func(t *testing.T) { executions <- playAtRandom(t, seed) })
		}
	})
	total := 0
	for range len(executions) {
		total += <-executions
	}
	if total == 0 {
		t.Error("no order reached execution")
	}
}

// playAtRandom starts from the task, or for an odd seed from an approved plan, since how
// far the agents get between two commands depends on the machine.
func playAtRandom(t *testing.T, seed uint64) (executions int) {
	var r *rig
	random := rand.New(rand.NewPCG(seed, 0))
	approved := "" // the text on disk when an approval was last accepted
	approve := func(overrule bool) {
		if r.approve(overrule) == nil {
			approved = r.read("plan.md")
		}
	}
	if seed%2 == 0 {
		r = newRig(t)
		r.begin()
	} else {
		r = planned(t)
		approve(true)
	}
	act := func() { r.act(random) }
	commands := []func(){
		act, act, act, act, act, r.resume,
		func() { approve(false) }, func() { approve(true) },
		func() { _ = r.Launch() }, func() { _ = r.Retry() }, func() { _ = r.Interrupt() }, func() { _ = r.RequestReview() },
		func() { _ = r.Tell("hello") }, func() { _ = r.RequestChange("change it") }, func() { _ = r.Choose("designer-2") },
		func() { _ = r.Resize(state.Sizes[random.IntN(3)]) }, func() { _ = r.StopLane("explorer-1") },
		func() { r.save(variant(fmt.Sprint("my way ", random.Int()))) }, func() { _ = r.FinishExecution(true, "verified") },
	}
	for range 120 {
		if r.BeginExecution() == nil {
			executions++
			same(r.t, "the text that is executed", r.read("plan.md"), approved)
			if random.IntN(2) == 0 {
				must(r.t, r.Replan("blocked"))
			}
		}
		commands[random.IntN(len(commands))]()
		now := r.until("the end of the program's own work", func(s planning.Snapshot) bool { return s.Idle || s.Working() })
		if halt := now.Halt; halt != nil && halt.Kind == job.Faulted {
			holds(r.t, halt.Message, "no agent finished")
		}
	}
	r.Close()
	replayed, err := r.options.Store.Replay()
	must(r.t, err)
	live, _ := json.Marshal(r.Snapshot().State)
	again, _ := json.Marshal(replayed.State)
	same(r.t, "the replayed state", string(again), string(live))
	return executions
}
