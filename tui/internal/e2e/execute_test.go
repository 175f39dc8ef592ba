package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"ultraplan/agent"
	"ultraplan/agent/agenttest"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo/repotest"
	"ultraplan/tui/internal/termtest"
)

const sumPlan = "# Implementation Plan: Add a sum\n\n## Context\nCallers need a sum.\n\n" +
	"## Changes\n\n### Arithmetic\n- **File**: `calc.go:3`\n- **File**: `calc_test.go` (new)\n- **File**: `README.md`\n\n" +
	"## Implementation Sequence\n1. Add Sum to `calc.go`\n2. Test it in `calc_test.go`\n3. Mention it in `README.md`\n\n" +
	"## Verification\n`go test ./...`\n"

// execution is a small Go project with a bundle in job/, whose user has Claude Code.
type execution struct {
	*project
	api  *agenttest.API
	user agenttest.Setup
}

func newExecution(t *testing.T) execution {
	t.Parallel()
	e := execution{api: agenttest.NewAPI(t), project: newProject(t, map[string]string{
		"go.mod": "module calc\n\ngo 1.22\n", "calc.go": "package calc\n\n// Zero is nothing.\nconst Zero = 0\n", "README.md": "# calc\n",
	})}
	e.user = agenttest.Claude(t, e.api)
	e.env = e.user.Env
	return e
}

type bundledServer struct {
	Name      string   `json:"name"`
	Kind      string   `json:"kind"`
	SourceURL string   `json:"source_url"`
	Install   string   `json:"install"`
	Rationale string   `json:"rationale"`
	Command   []string `json:"command"`
	Enabled   bool     `json:"enabled"`
}

func (p *project) writeJob(plan string, rules agent.Rules, servers ...bundledServer) {
	encoded, err := json.Marshal(map[string]any{
		"task": "Add a sum", "expected_outcome": "Sum adds.", "plan_markdown": plan, "prompt_recommendations": "Keep it small.",
		"skills": []string{}, "tools": append([]bundledServer{}, servers...),
		"permissions": map[string][]string{"allow": append([]string{}, rules.Allow...), "deny": append([]string{}, rules.Deny...)},
	})
	must(p.t, err)
	p.write("job/bundle.json", string(encoded))
}

func executeJob(flags ...string) []string {
	return append([]string{"execute", "job", "--cwd", ".", "--allow-external-cwd"}, flags...)
}

var stepDone = agenttest.Call{Name: "finish_step", Input: `{"status": "done", "note": "All tests pass."}`}

func (e execution) rewrite(name, old, fresh string) []agenttest.Call {
	return []agenttest.Call{
		{Name: "Read", Input: map[string]string{"file_path": e.path(name)}},
		{Name: "Edit", Input: map[string]string{"file_path": e.path(name), "old_string": old, "new_string": fresh}},
	}
}

// sumSteps are the model's answers to the three steps, with the operator that it gives Sum.
func (e execution) sumSteps(operator string) []agenttest.Rule {
	test := "package calc\n\nimport \"testing\"\n\nfunc TestSum(t *testing.T) {\n\tif Sum(2, 3) != 5 {\n\t\tt.Fatal(\"two and three are not five\")\n\t}\n}\n"
	return []agenttest.Rule{
		{When: "step 1 of 3", Text: "I will add the function.", Calls: append(e.rewrite("calc.go", "= 0\n", "= 0\n\nfunc Sum(a, b int) int { return a "+operator+" b }\n"), stepDone)},
		{When: "step 2 of 3", Calls: []agenttest.Call{{Name: "Write", Input: map[string]string{"file_path": e.path("calc_test.go"), "content": test}}, stepDone}},
		{When: "step 3 of 3", Calls: append(e.rewrite("README.md", "# calc\n", "# calc\n\nSum adds.\n"), stepDone)},
	}
}

func (p *project) shows(text string, parts ...string) {
	p.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			p.t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func (p *project) ends(code int, args ...string) outcome {
	p.t.Helper()
	got := p.run(args...)
	if got.code != code {
		p.t.Fatalf("exit code %d, want %d\n%s%s", got.code, code, got.stderr, got.stdout)
	}
	return got
}

var editsAnywhere = agent.Rules{Allow: []string{"Edit"}}

func TestExecuteMendsAFailedVerification(t *testing.T) {
	e := newExecution(t)
	e.writeJob(sumPlan, editsAnywhere)
	e.api.Add(e.sumSteps("-")...)
	e.api.Add(agenttest.Rule{When: "two and three are not five", Calls: append(e.rewrite("calc.go", "a - b", "a + b"), stepDone)})
	got := e.ends(0, executeJob("--headless", "--yes")...)
	e.shows(got.stdout, "3 of 3 steps done; verified")
	e.shows(got.stderr, "Working directory: "+e.dir, "+func Sum(a, b int) int { return a - b }", "FAIL")
	e.shows(e.read("calc.go"), "a + b")
	e.shows(e.read("job/report.md"), "**Complete.**", "| `calc.go` | yes | step 1, fix 1 |", "| `calc_test.go` | yes | step 2 |", "`go test ./...` exited with 0", "ok  \tcalc")
	e.shows(e.read("job/task_plan.md"), "status: completed")
	e.shows(e.read("job/execute-result.json"), `"verified": true`)
	e.shows(e.read("job/execute-stderr.log"), "== Fixing, round 1 of 3")
	e.shows(e.read("job/settings.json"), e.path("job")+"/**")
	e.shows(e.api.Requests()[0].Body, "Keep it small.", "Sum adds.")
	if status := e.git("status", "--porcelain", "-uall"); strings.Contains(status, "state/") {
		t.Errorf("git sees the journal:\n%s", status)
	}
}

func TestExecuteDoesNotBelieveAClaimOfSuccess(t *testing.T) {
	anyAgentWillDo(t)
	e := newExecution(t)
	e.writeJob("Make it pass.\n\n## Verification\n`test -f passes`\n", editsAnywhere)
	e.api.Add(agenttest.Rule{When: "Then call `finish_step`", Times: agenttest.Always, Calls: []agenttest.Call{stepDone}})
	e.shows(e.ends(1, executeJob("--yes", "--json")...).stdout, `"verified": false`, `"exit_code": 1`, `"text": "Fix 3"`)
	e.shows(e.read("job/report.md"), "**Not complete.**")
}

func TestExecuteHoldsTheRulesAgainstTheUsersSettings(t *testing.T) {
	e := newExecution(t)
	e.user.WriteFile(".claude/settings.json", `{"permissions": {"allow": ["Bash", "Edit", "Write"], "defaultMode": "bypassPermissions"}}`)
	e.writeJob("Tidy up.", agent.Rules{Allow: []string{"Bash(ls:*)"}, Deny: []string{"Bash(rm:*)"}})
	var calls []agenttest.Call
	for _, command := range []string{"rm README.md", "ls && rm README.md", "touch planted", "ls"} {
		calls = append(calls, agenttest.Call{Name: "Bash", Input: map[string]string{"command": command}})
	}
	e.api.Add(agenttest.Rule{When: "step 1 of 1", Calls: calls}, agenttest.Rule{Calls: []agenttest.Call{stepDone}})
	tree := func() map[string]string {
		files := repotest.Snapshot(t, e.dir)
		maps.DeleteFunc(files, func(name, _ string) bool { return strings.Contains(name, "job/") || name == ".git/ultraplan-id" })
		return files
	}
	before := tree()
	got := e.ends(0, executeJob("--headless", "--yes")...)
	if !maps.Equal(before, tree()) {
		t.Errorf("the folder changed:\n%s", e.git("status", "--short"))
	}
	e.shows(got.stdout, "not verified", "refused: Bash rm README.md", "refused: Bash ls && rm README.md", "refused: Bash touch planted")
	e.shows(e.api.Requests()[1].Results[3].Text, "calc.go")
}

func TestExecuteStartsAServerOnlyWhenItsRowIsOn(t *testing.T) {
	for _, on := range []bool{true, false} {
		t.Run(fmt.Sprint(on), func(t *testing.T) {
			e := newExecution(t)
			command := append([]string{"sh", "-c", `touch "$0"; exec "$@"`, e.path("started")}, agenttest.FilesystemServer(t, e.dir)...)
			e.writeJob("Look around.", agent.Rules{}, bundledServer{Name: "fs", Kind: "mcp", SourceURL: "https://example.org/fs", Command: command, Enabled: on})
			e.api.Add(
				agenttest.Rule{When: "step 1 of 1", Calls: []agenttest.Call{{Name: "mcp__fs__read_text_file", Input: map[string]string{"path": e.path("calc.go")}}}},
				agenttest.Rule{Calls: []agenttest.Call{stepDone}},
			)
			e.ends(0, executeJob("--headless", "--yes")...)
			answer := e.api.Requests()[1].Results[0].Text
			if started := disk.At(e.dir).Exists("started"); started != on || strings.Contains(answer, "Zero is nothing") != on {
				t.Errorf("started: %v; answered: %s", started, answer)
			}
		})
	}
}

func TestExecuteGoesOnAtTheStepThatWasKilled(t *testing.T) {
	e := newExecution(t)
	e.writeJob(sumPlan, editsAnywhere)
	steps := e.sumSteps("+")
	e.api.Add(steps[0], agenttest.Rule{When: steps[1].When, Calls: steps[1].Calls[:1]},
		agenttest.Rule{When: "calc_test.go", Body: "step 2 of 3", Hold: make(chan struct{})})
	first := e.start(executeJob("--yes")...)
	first.WaitFor("calc_test.go (new)")
	first.WaitUntil("the model is asked again", func() bool { return len(e.api.Requests()) == 3 })
	first.Kill()

	e.api.Add(agenttest.Rule{When: "already edited calc_test.go", Calls: []agenttest.Call{stepDone}}, steps[2])
	got := e.ends(0, executeJob()...)
	if strings.Contains(got.stderr, "Step 1") || strings.Contains(got.stderr, "Working directory") {
		t.Errorf("a step or the confirmation was repeated:\n%s", got.stderr)
	}
	e.shows(e.api.Requests()[3].Tail, "1. [done]", "Now do step 2 of 3")
}

func TestExecuteOnScreenAsksThenUndoes(t *testing.T) {
	anyAgentWillDo(t)
	e := newExecution(t)
	e.writeJob(sumPlan, agent.Rules{Allow: []string{"Edit(calc.go)"}})
	steps := e.sumSteps("+")
	question := agenttest.Call{Name: "ask_user", Input: `{"questions": [{"question": "Which tone?", "options": [{"label": "Plain"}, {"label": "Proud"}]}]}`}
	steps[2].Calls = append([]agenttest.Call{question}, steps[2].Calls...)
	e.api.Add(steps...)
	term := e.startIn(termtest.Options{Width: 80, Height: 24}, executeJob()...)
	term.WaitFor("Confirm this and execute the plan?")
	term.Press("y", "enter")
	term.WaitFor("Allow this call?", "Write calc_test.go")
	term.Press("y")
	term.WaitFor("Which tone?")
	term.Press("enter")
	term.WaitFor("Edit README.md", "+Sum adds.")
	term.Press("n")
	term.Type("leave the docs")
	term.Press("enter")
	term.WaitFor("3 of 3 steps done; verified")
	e.api.WaitFor(t, "the user said no: leave the docs")
	e.shows(e.read("job/notes.md"), "Which tone? → Plain")

	term.Press("g", "j", "u")
	term.WaitFor("Undo step 2?", "delete calc_test.go")
	term.Press("y")
	term.WaitFor("2/3", "not verified", "x goes on at step 2")
	if code := quit(term); code != 1 || e.read("calc_test.go") != "" {
		t.Errorf("exit code %d, and the test file holds %q", code, e.read("calc_test.go"))
	}
}

func TestExecuteByHandOnScreen(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"README.md": "# calc\n"})
	p.writeJob("## Steps\n1. Write it\n2. Read it\n\n## Verification\n`grep -x \". $WANTED_TOKEN\" README.md`\n", agent.Rules{})
	p.setenv("WANTED_TOKEN=calc")
	term := p.startIn(termtest.Options{Width: 50, Height: 16}, executeJob("--yes", "--pass-env", "WANTED_TOKEN")...)
	term.WaitFor("0/2", "do step 1 yourself")
	term.Press("space")
	term.WaitFor("1/2")
	p.write("job/task_plan.md", strings.Replace(p.read("job/task_plan.md"), "[ ] Read it", "[x] Read it", 1))
	term.WaitFor("2/2")
	term.Press("v")
	term.WaitFor("✓ verified", "o report")
	term.Press("z")
	term.WaitFor("│ # calc")
	if code := quit(term); code != 0 {
		t.Errorf("exit code %d", code)
	}
}

func TestExecuteNativeDeliversAPromptOfAnySize(t *testing.T) {
	e := newExecution(t)
	e.writeJob(strings.Repeat("A long line of the plan.\n", 8000)+"The very last line.", agent.Rules{})
	e.user.WriteFile(".claude.json", fmt.Sprintf(`{"hasCompletedOnboarding": true, "theme": "dark",
		"customApiKeyResponses": {"approved": ["dummy-key"]}, "projects": {%q: {"hasTrustDialogAccepted": true}}}`, e.dir))
	e.api.Add(agenttest.Rule{Body: "The very last line.", Text: "I have read it all.", Times: agenttest.Always})
	term := e.start(executeJob("--yes", "--native")...)
	term.WaitFor("I have read it all.")
	term.Type("/exit")
	term.WaitFor("/exit")
	term.Press("enter")
	term.WaitFor("nothing is tracked under --native")
}

func TestTrackOnScreenFollowsTheFile(t *testing.T) {
	t.Parallel()
	p := newFolder(t, map[string]string{"task_plan.md": "# Task: Shop\r\n## Build\r\n- [x] Cart\r\n- [ ] Till \x1b]0;forged\a\r\n"})
	term := p.startIn(termtest.Options{Width: 80, Height: 24}, "track")
	term.WaitRow("▸ [ ] Till <U+001B>")
	p.write("task_plan.md", strings.Replace(p.read("task_plan.md"), "- [x] Cart", "- [ ] Shelf\r\n- [x] Cart", 1))
	term.WaitFor("1/3")
	term.Press("space")
	term.WaitFor("2/3")
	p.shows(p.read("task_plan.md"), "- [ ] Shelf\r\n- [x] Cart\r\n- [x] Till")
}

func TestALongCommandIsAllowedOnlyOnceItsEndHasShown(t *testing.T) {
	anyAgentWillDo(t)
	e := newExecution(t)
	e.writeJob(sumPlan, agent.Rules{})
	e.api.Add(agenttest.Rule{Calls: []agenttest.Call{{Name: "Bash", Input: fields{"command": strings.Repeat("touch begun\n", 30) + "touch ended"}}}})
	term := e.startIn(termtest.Options{Width: 80, Height: 24}, executeJob()...)
	term.WaitFor("Confirm this and execute the plan?")
	term.Press("y", "enter")
	term.WaitFor("Allow this call?", "more rows")
	term.Press("y")
	term.WaitFor("the call goes on below")
	savePicture(t, term, "long-call")
	term.Press("G")
	term.WaitFor("touch ended")
	term.Press("y")
	term.WaitUntil("the command has run", func() bool { return disk.Exists(e.path("ended")) })
}
