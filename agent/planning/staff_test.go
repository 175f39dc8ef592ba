package planning_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"ultraplan/agent"
	"ultraplan/agent/planning"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/repo/repotest"
)

func TestOnlyTheAgentsThatHelpAreStarted(t *testing.T) {
	for _, test := range []struct {
		fixed, size state.Size
		missions    []string
		secondView  bool
		want        string // explorers and designers
	}{
		{"", "simple", []string{"alpha"}, true, "0 0"},
		{"", "medium", nil, false, "0 0"},
		{"", "medium", nil, true, "0 1"},
		{"", "medium", []string{"alpha", "beta", "gamma"}, false, "2 0"},
		{"", "complex", nil, false, "2 2"},
		{"", "major", nil, false, "3 3"},
		{"medium", "simple", nil, false, "1 1"},
		{"simple", "major", []string{"alpha"}, false, "1 0"},
	} {
		t.Run(fmt.Sprint(test), func(t *testing.T) {
			r := newRig(t)
			r.start(planning.Task{Text: task, Size: test.fixed})
			r.call(r.sent("Phase: interview"), "finish_interview",
				args{"summary": "x", "size": test.size, "kind": "bug", "missions": test.missions, "second_view": test.secondView})
			s := r.Snapshot()
			same(t, "staff", fmt.Sprint(len(s.Explorers), len(s.Designers)), test.want)
		})
	}
}

func (r *rig) leadReads(name string, failed bool) {
	r.lead.Emit(agent.ToolStarted{Call: agent.Call{ID: name, Tool: "Read", Path: filepath.Join(r.options.Repo.Root, name)}})
	r.lead.Emit(agent.ToolEnded{ID: name, Failed: failed})
}

func TestALeadWithoutExplorersIsHeldToWhatItHasOpened(t *testing.T) {
	r := newRig(t)
	r.begin()
	r.leadReads("api/router.go", true)
	r.leadReads("api/util.go", false)
	r.until("a read", func(s planning.Snapshot) bool { return len(s.Opened) == 1 })
	r.call(r.lead, "finish_interview", args{"summary": "x", "size": "medium", "kind": "bug"})
	for range state.MaxRounds + 1 {
		r.refused(r.lead, "write_plan", final(soundPlan), "Read these", "- api/router.go")
	}
	r.refused(r.lead, "write_plan", final(strings.ReplaceAll(strings.Replace(soundPlan, "router.go:6", "router.go", 1), "api/router.go", "api/")), "- api/router.go")
	r.leadReads("api/router.go", false)
	r.until("a second read", func(s planning.Snapshot) bool { return len(s.Opened) == 2 })
	r.refused(r.lead, "write_plan", final(strings.ReplaceAll(strings.Replace(soundPlan, "router.go:6", "router.go", 1), "api/router.go", "**/*.go")), "Read these", "- main.go")
	r.present(soundPlan)
	r.rests(state.Validate)
	r.open()
	same(t, "files that are known to be opened after a restart", len(r.Snapshot().Opened), 2)
}

func TestAFindingFollowsItsLinesWhenTheUserEditsAboveThem(t *testing.T) {
	r := newRig(t)
	r.begin()
	r.brief("medium", "alpha")
	explorer := r.sent(mission("alpha"))
	r.call(explorer, "record_finding", args{"topic": "Patterns", "text": "The address comes from `api/util.go:9`."})
	root := r.options.Repo.Root
	repotest.Write(t, root, repotest.Files{"api/util.go": strings.Repeat("// mine\n", 60) + repotest.SampleFiles()["api/util.go"]})
	r.find(explorer, "That is all.")
	r.sent("# Your perspective", "`api/util.go:69`", "69\tfunc clientIP(")
}

func TestEachRoleStartsWithTheCitedCode(t *testing.T) {
	const router, address = "6\tfunc NewRouter(", "9\tfunc clientIP("
	r := newRig(t)
	r.begin()
	r.brief("medium", "alpha")
	r.find(r.sent(mission("alpha")), "`clientIP()` at `api/util.go:9` gives the address.")
	r.sent("# Your perspective", address)
	r.resume()
	r.propose("Simplicity")
	r.lead = r.sent("Phase: plan", address)
	r.present(soundPlan)
	r.rests(state.Validate)
	must(t, r.approve(false))
	r.sent("# The plan to review", router, address)
}
