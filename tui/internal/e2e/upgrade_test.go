//go:build unix

package e2e

import (
	"encoding/json"
	"flag"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ultraplan/agent/agenttest"
	"ultraplan/plan/sys/repo/repotest"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/internal/termtest"
)

// This file goes on from folders that the first release left. They are made by that
// release where the history has it, and are also kept in testdata/release1.

var keepFolders = flag.Bool("keep-folders", false, "write the missing files of testdata/release1")

// stages are where a folder was left, in the order of a run.
var stages = []string{"interview", "approved", "executing", "finished"}

func newUpgrade(t *testing.T) headless {
	t.Parallel()
	h := newHeadless(t)
	writes := useTool("write_plan", fields{"markdown": limitPlan, "final": true})
	writes.When = "Phase: plan"
	h.api.Add(writes)
	return h
}

// planningRule answers the lead, with the one question that it asks answered by anything.
var planningRule = agenttest.Rule{Tool: "write_plan", Times: agenttest.Always, Answer: func(r agenttest.Request) agenttest.Rule {
	r.Tail = strings.ReplaceAll(r.Tail, "A: Address", "A: not asked")
	return methodAnswer("simple", r)
}}

// leaveAt runs the first release up to a stage.
func (h headless) leaveAt(stage, release string) {
	h.program = release
	defer func() { h.program = binary }()
	h.api.Add(planningRule)
	if stage == "interview" {
		term := h.start(throttleTask)
		term.WaitFor("Limit by what?")
		term.Kill()
		return
	}
	h.ends(0, throttleTask)
	h.ends(0, "approve", "--overrule")
	switch steps := h.limitSteps(nil); stage {
	case "executing":
		h.api.Add(steps[0], steps[1], steps[2], agenttest.Rule{Body: "// limited", Hold: make(chan struct{})})
		term := h.start("execute", "--yes")
		term.WaitFor("+package api // limited")
		h.api.WaitFor(h.t, "// limited")
		term.Kill()
	case "finished":
		h.api.Add(steps...)
		h.ends(0, "execute", "--yes")
	}
}

// goOnFrom takes a folder from a stage to the end, and then undoes its steps.
func (h headless) goOnFrom(stage string, confirm ...string) {
	h.await("the end of every child", func() bool { return len(h.survivors()) == 0 })
	phases := map[string]string{"interview": "interview", "approved": "bundle", "executing": "execute", "finished": "done"}
	before := h.stands(phases[stage], stage != "interview")
	if before.CostUSD <= 0 {
		h.t.Errorf("the cost is lost: %+v", before)
	}
	steps, earlier := h.limitSteps(nil), len(h.api.Requests())
	switch stage {
	case "interview":
		h.shows(h.ends(0, "--resume").stderr, "Assumed: Limit by what?")
		h.ends(0, "approve", "--overrule")
		fallthrough
	case "approved":
		h.api.Add(steps...)
		confirm = []string{"--yes"}
	case "executing":
		h.shows(h.ends(0, "track").stdout, "1 of 2 done")
		h.api.Replace(agenttest.Rule{When: "already edited api/router.go", Calls: []agenttest.Call{stepDone}})
	}
	got := h.ends(0, append([]string{"execute"}, confirm...)...)
	h.shows(got.stdout, "2 of 2 steps done; verified")
	if copies, _ := filepath.Glob(h.path(".ultraplan/*.*.md")); strings.Contains(got.stderr, "not made by you") || copies != nil {
		h.t.Errorf("the earlier run is not believed: %v\n%s", copies, got.stderr)
	}
	// Every answer of the scripted model costs the same.
	const price = 0.0008
	after, requests := h.stands("done", true), len(h.api.Requests())-earlier
	if math.Abs(after.CostUSD-before.CostUSD-price*float64(requests)) > price/2 {
		h.t.Errorf("$%v became $%v in %d requests", before.CostUSD, after.CostUSD, requests)
	}
	h.undoBothSteps()
}

func (h headless) undoBothSteps() {
	term := h.startIn(termtest.Options{}, "--resume")
	term.WaitFor("2 of 2 steps done; verified", "api/limit.go (new)")
	term.Press("5")
	for _, step := range []string{"1", "2"} {
		term.Press("u")
		term.WaitFor("Undo step " + step + "?")
		term.Press("y")
		term.WaitRow("Undid step "+step, "takes that back")
		term.Press("down")
	}
	quitWorkbench(h.t, term)
	h.wantUntouched()
	h.stands("execute", true)
}

func TestTheFirstReleasesFoldersGoOn(t *testing.T) {
	t.Parallel()
	for _, stage := range stages {
		fixture := filepath.Join("testdata", "release1", stage+".json")
		t.Run("made/"+stage, func(t *testing.T) {
			release := builtRelease(t, releases[0])
			h := newUpgrade(t)
			h.leaveAt(stage, release)
			if _, err := os.Stat(fixture); *keepFolders && err != nil {
				encoded, err := json.MarshalIndent(h.keptFolder().moved(h.dir, fixturePlace), "", " ")
				must(t, err)
				must(t, os.WriteFile(fixture, append(encoded, '\n'), 0o644))
			}
			h.goOnFrom(stage)
		})
		t.Run("kept/"+stage, func(t *testing.T) {
			h := newUpgrade(t)
			h.api.Add(planningRule)
			var kept keptFolder
			encoded, err := os.ReadFile(fixture)
			must(t, err)
			must(t, json.Unmarshal(encoded, &kept))
			kept = kept.moved(fixturePlace, h.dir)
			repotest.Write(t, h.dir, kept.Files)
			for _, entry := range kept.Trust {
				h.user.WriteFile(filepath.Join(trustFolder, text.Hash(entry)), entry)
			}
			// A confirmation is of rules with the old place's paths, so it is given again.
			h.goOnFrom(stage, "--yes")
		})
	}
}

const trustFolder = ".local/state/ultraplan/trust"

// keptFolder is what a run has changed in the sample, with its user's record of trust.
type keptFolder struct {
	Files repotest.Files `json:"files"`
	Trust []string       `json:"trust"`
}

func (h headless) keptFolder() keptFolder {
	kept := keptFolder{Files: repotest.Files{}}
	for name := range strings.Lines(h.git("ls-files", "--others", "--modified")) {
		name = strings.TrimSpace(name)
		kept.Files[name] = strings.ReplaceAll(h.read(name), h.home, "/home/user")
	}
	trust := os.DirFS(filepath.Join(h.home, trustFolder))
	names, err := fs.Glob(trust, "*")
	must(h.t, err)
	for _, name := range names {
		entry, err := fs.ReadFile(trust, name)
		must(h.t, err)
		kept.Trust = append(kept.Trust, string(entry))
	}
	return kept
}

// moved is the folder as it would be had it been made in another place, with the hashes that rest on the path.
func (k keptFolder) moved(from, to string) keptFolder {
	moved, changes := keptFolder{Files: repotest.Files{}}, []string{from, to}
	for _, name := range slices.Sorted(maps.Keys(k.Files)) {
		was := k.Files[name]
		moved.Files[name] = strings.ReplaceAll(was, from, to)
		changes = append(changes, text.Hash(was), text.Hash(moved.Files[name]))
		if strings.HasPrefix(name, ".ultraplan/state/execute/") && strings.HasSuffix(name, ".jsonl") {
			changes = append(changes, executionChain(was, from), executionChain(moved.Files[name], to))
		}
	}
	for _, entry := range k.Trust {
		moved.Trust = append(moved.Trust, strings.NewReplacer(changes...).Replace(entry))
	}
	return moved
}

// executionChain is the hash by which the first release vouched for the log of limitPlan's execution in dir.
func executionChain(log, dir string) string {
	chain := text.Hash("execution 1\n" + text.Hash(limitPlan)[:32] + dir)
	for line := range strings.Lines(log) {
		chain = text.Hash(chain + line)
	}
	return chain
}
