package costbench

import (
	"slices"
	"strings"

	"ultraplan/agent/agenttest"
)

// playOurs plans, approves and executes with the program. It runs the verification itself, so no role does.
func playOurs(r *run) {
	r.parts, r.laneOf = ourParts(r.work, fileTools{r.dir}), ourLane
	planning := []string{"--headless", "--agent", r.user.Name, task}
	if r.work.staffed {
		planning = append(planning, "--size", "medium")
	}
	execution := []string{"execute", "--headless", "--yes", "--agent", r.user.Name}
	if len(r.work.steps) > 1 {
		execution = append(execution, "--review")
	}
	for _, arguments := range [][]string{planning, {"approve", "--agent", r.user.Name}, execution} {
		r.command(*program, arguments...)
	}
}

func ourLane(r agenttest.Request) string {
	for _, role := range [][2]string{
		{"write_plan", "lead"},
		{"finish_step", "executor"},
		{"propose_approach", "designer"},
		{"report_verdict", "plan reviewer"},
		{"report_review", "code reviewer"},
	} {
		if slices.Contains(r.Tools, role[0]) {
			return role[1]
		}
	}
	if strings.Contains(r.Body, "# Your mission\n\nArea 2") {
		return explorerLane(1)
	}
	return explorerLane(0)
}

func call(name string, input object) agenttest.Call { return agenttest.Call{Name: name, Input: input} }

func ourParts(w work, h hands) map[string]*part {
	parts := map[string]*part{
		"lead":     {role: "lead", beats: ourLead(w, h)},
		"executor": {role: "executor", beats: editing(h, w, call("finish_step", object{"status": "done", "note": "The note is in place."}))},
		"designer": {role: "designer", beats: []beat{reading(h, blocks(w.read...)), calls(call("propose_approach", object{
			"name": "Notes in place", "description": w.approach(), "pros": []string{"No behaviour changes."},
			"cons": []string{"A note can go stale."}, "critical_files": []string{w.read[0].path, w.read[1].path},
		}))}},
		"plan reviewer": {role: "plan reviewer", beats: []beat{
			reading(h, blocks(w.changed()...), blocks(w.reused...)), calls(call("report_verdict", object{"verdict": "PASS"})),
		}},
		"code reviewer": {role: "code reviewer", beats: []beat{
			reading(h, asChanged(w.changed()...)), calls(call("report_review", object{"summary": reviewed})),
		}},
	}
	for explorer := range 2 {
		var found []agenttest.Call
		for i, p := range w.share(explorer) {
			found = append(found, call("record_finding", object{"topic": "Coupling", "text": finding(p), "last": i == len(w.share(explorer))-1}))
		}
		parts[explorerLane(explorer)] = &part{role: "explorer", beats: append(exploring(h, w.share(explorer)), calls(found...))}
	}
	return parts
}

const reviewed = "Each change stands where the plan puts it, and I found no fault."

func ourLead(w work, h hands) []beat {
	brief := object{"summary": task + ", so that it leaves a trace. No behaviour may change.", "size": "medium", "kind": "feature"}
	if len(w.steps) == 1 {
		brief["size"] = "simple"
	}
	beats := exploring(h, w.read)
	if w.staffed {
		brief["missions"] = []string{w.mission(0), w.mission(1)}
		beats = exploring(h, nil)
	}
	finish, write := call("finish_interview", brief), call("write_plan", object{"markdown": w.plan(), "final": true})
	closeInterview := func(r agenttest.Request) []agenttest.Call {
		if !w.staffed && strings.Contains(r.Body, "call `write_plan` in the same answer") {
			return []agenttest.Call{finish, write}
		}
		return []agenttest.Call{finish}
	}
	return append(beats, closeInterview, reading(h, blocks(w.changed()...), blocks(w.reused...)), calls(write))
}
