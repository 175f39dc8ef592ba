package e2e

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"ultraplan/agent/agenttest"
	"ultraplan/plan/sys/repo/repotest"
	"ultraplan/tui/internal/termtest"
)

// This file tests what other processes, git among them, may do to an open plan.

const limiter = "package api\n\n// Limit is the most requests in a minute.\nconst Limit = 40\n"

// limitSteps answer the steps of limitPlan. between, if it is not nil, runs as the second is asked for.
func (h headless) limitSteps(between func()) []agenttest.Rule {
	first := []agenttest.Call{{Name: "Write", Input: fields{"file_path": h.path("api/limit.go"), "content": limiter}}, stepDone}
	second := []agenttest.Call{
		{Name: "Read", Input: fields{"file_path": h.path("api/router.go")}},
		{Name: "Edit", Input: fields{"file_path": h.path("api/router.go"), "old_string": "package api\n", "new_string": "package api // limited\n"}},
	}
	return []agenttest.Rule{
		{When: "step 1 of 2", Calls: first},
		{When: "step 2 of 2", Answer: func(agenttest.Request) agenttest.Rule {
			if between != nil {
				between()
			}
			return agenttest.Rule{Calls: second[:1]}
		}},
		{Body: "step 2 of 2", Calls: second[1:]},
		{Body: "step 2 of 2", Calls: []agenttest.Call{stepDone}},
	}
}

func TestATakeoverEndsAnExecution(t *testing.T) {
	onAgents(t, bothKinds, func(t *testing.T, h headless) {
		h.approveLimitPlan()
		steps := h.limitSteps(nil)
		h.api.Add(steps[0], agenttest.Rule{When: "step 2 of 2", Hold: make(chan struct{})})
		var said bytes.Buffer
		first := h.command("execute", "--yes")
		first.Stderr = &said
		must(t, first.Start())
		h.api.WaitFor(t, "step 2 of 2")
		used := func(s standing) float64 { return s.Costs["executor"] + float64(s.Tokens) } // an agent reports one or the other
		spent := used(h.reports(0, "status"))

		term := h.start()
		term.WaitFor("Watch it, or take over?")
		term.Press("enter")
		term.WaitFor("x goes on at step 2")
		if _ = first.Wait(); first.ProcessState.ExitCode() != 1 || !strings.Contains(said.String(), "took this plan over") {
			t.Errorf("the first ended with %v:\n%s", first.ProcessState, &said)
		}
		h.api.Add(steps[1:]...)
		term.Press("x")
		term.WaitFor("2 of 2 steps done; verified")
		quitWorkbench(t, term)
		if after := used(h.stands("done", true)); spent == 0 || after <= spent {
			t.Errorf("the execution had used %v, and then %v", spent, after)
		}
	})
}

func TestIgnoredFilesAreCleanedInMidExecution(t *testing.T) {
	anyAgentWillDo(t)
	t.Parallel()
	h := newHeadless(t)
	h.approveLimitPlan()
	h.api.Add(h.limitSteps(func() { h.git("clean", "-fdX") })...)
	h.shows(h.ends(0, "execute", "--yes").stdout, "2 of 2 steps done; verified")
	h.stands("done", true)
	if again := h.ends(0, "execute", "--json"); strings.Contains(again.stderr, "not made by you") || !strings.Contains(again.stdout, `"api/limit.go"`) {
		t.Errorf("its history is lost:\n%s%s", again.stderr, again.stdout)
	}

	h.git("add", "-A")
	for name := range strings.FieldsSeq(h.git("diff", "--cached", "--name-only")) {
		if strings.Contains(h.read(name), h.dir) {
			t.Errorf("git takes %s, which holds a path of this machine", name)
		}
	}
	h.shows(h.git("ls-files", ".ultraplan"), "plan.md", "notes.md", "report.md")
}

func TestAJournalOfALaterVersionIsLeftAlone(t *testing.T) {
	t.Parallel()
	p := newProject(t, repotest.SampleFiles())
	p.approveLimitPlan()
	const name = ".ultraplan/state/journal.jsonl"
	known := p.read(name)
	later := known + `{"time":"2031-01-01T00:00:00Z","type":"teleported","data":{}}` + "\n"
	p.write(name, later)
	p.shows(p.ends(2, "--resume").stderr, "newer format", "upgrade")
	if p.read(name) != later {
		t.Error("the journal was rewritten")
	}
	p.write(name, known)
	p.ends(1, "execute", "--yes")
	p.shows(p.read(name), `{"format":3}`)
	p.stands("execute", true)
}

func TestGitIsNotObstructedByAnOpenPlan(t *testing.T) {
	t.Parallel()
	p := newProject(t, repotest.SampleFiles())
	p.approveLimitPlan()
	term := p.startIn(termtest.Options{Width: 80, Height: 24}, "--resume")
	const missing = "plan.md is missing"
	term.WaitFor(askedToStart)
	awayAndBack := func(away, back string) {
		t.Helper()
		p.git(strings.Fields(away)...)
		term.WaitFor(missing)
		p.git(strings.Fields(back)...)
		term.WaitGone(missing)
	}
	awayAndBack("stash -u", "stash pop")
	p.git("checkout", "-qb", "planned")
	p.commit("Add the plan")
	awayAndBack("checkout main", "checkout planned")
	p.git("checkout", "-q", "main")
	p.write("other.txt", "other\n")
	p.commit("Go on meanwhile")
	// The rebase stops with the plan away, as it would at a conflict.
	p.setenv("GIT_SEQUENCE_EDITOR=sed -i -e 1ibreak")
	awayAndBack("rebase -i main planned", "rebase --continue")
	p.stands("bundle", true)

	must(t, os.Remove(p.path(".ultraplan/plan.md")))
	term.WaitFor(missing, "u put back")
	term.Press("u")
	term.WaitFor("has been put back")
	if status := p.git("status", "--porcelain"); status != "" {
		t.Errorf("git sees:\n%s", status)
	}
}

func TestTheScreenDoesNotWaitForASave(t *testing.T) {
	t.Parallel()
	p := newProject(t, repotest.SampleFiles())
	p.write(".ultraplan/plan.md", limitPlan)
	term := p.start("--resume")
	term.WaitFor(askedForApproval)
	term.Press("a")
	term.WaitFor("Approve revision")
	must(t, os.Truncate(p.path(".ultraplan/plan.md"), 0))
	term.Press("y")
	// Only an answer that does not wait out the save can say this.
	term.WaitFor("plan.md is being saved")
}
