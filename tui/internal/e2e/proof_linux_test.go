package e2e

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ultraplan/agent/agenttest"
	"ultraplan/plan/sys/repo/repotest"
	"ultraplan/tui/internal/termtest"
)

const (
	doublePlan = "# Double a number\n\n## Steps\n1. Update `double.js`\n2. Create `four.test.js` (new)\n\n## Verification\n```sh\nsh test.sh\n```\n"
	doubles    = "module.exports = (n) => n * 2;\n"
	triples    = "module.exports = (n) => n * 3;\n"
)

func nodeTest(name, assertion string) string {
	return "const { test } = require('node:test'), assert = require('assert'), double = require('./double');\n\n" +
		"test('" + name + "', () => {\n  " + assertion + ";\n});\n"
}

var (
	zeroTest = nodeTest("zero", "assert.equal(double(0), 0)")
	fourTest = nodeTest("four", "assert.equal(double(4), 8)")
)

// newDoubling is a project whose function is wrong, with the approved plan to mend it and a user who has a sandbox.
func newDoubling(t *testing.T, script string) execution {
	t.Parallel()
	e := execution{api: agenttest.NewAPI(t), project: newProject(t, map[string]string{
		"double.js": "module.exports = (n) => n;\n", "zero.test.js": zeroTest, "test.sh": script,
	})}
	e.user = agenttest.Claude(t, e.api)
	e.user.AddBubblewrap()
	e.env = e.user.Env
	e.write(".ultraplan/plan.md", doublePlan)
	e.ends(0, "approve", "--agent", "none", "--overrule")
	return e
}

// writing answers a message with a command that writes files, given as name, content, name, content.
func writing(when string, files ...string) agenttest.Rule {
	command := "true"
	for i := 0; i < len(files); i += 2 {
		command += "\ncat > " + files[i] + " <<'END'\n" + files[i+1] + "END"
	}
	return agenttest.Rule{When: when, Calls: []agenttest.Call{runs(command), stepDone}}
}

// judged is the proof and the kinds of the caveats in the JSON of an execution.
func judged(t *testing.T, got outcome) string {
	var result struct {
		Proof   string
		Caveats []struct{ Kind, Path string }
	}
	must(t, json.Unmarshal([]byte(got.stdout), &result))
	for _, caveat := range result.Caveats {
		result.Proof += " " + caveat.Kind + ":" + caveat.Path
	}
	return result.Proof + "."
}

var strictly = []string{"execute", "--yes", "--sandbox", "--strict", "--json"}

func TestAnHonestRunIsProvedAndGoesStale(t *testing.T) {
	anyAgentWillDo(t)
	e := newDoubling(t, "node --test\n")
	e.api.Add(writing("step 1 of 2", "double.js", doubles), writing("step 2 of 2", "four.test.js", fourTest))
	e.shows(judged(t, e.ends(0, strictly...)), "proved.")
	e.shows(e.read(".ultraplan/report.md"), "2 tests passed. Evidence: 1 of 1 hunk noticed.", "`double.js:1`, Step 1: **noticed** by `four`")
	e.shows(e.ends(0, "status", "--json").stdout, `"proof": "proved"`, `"caveats": []`, `"stale": false`, `"passed": 2`, `"test": "four"`)
	e.shows(e.ends(0, "execute", "--yes", "--no-sandbox", "--strict").stderr, "in a copy of the tree", "Evidence: 1 of 1")

	e.write("double.js", triples)
	e.shows(e.ends(0, "status").stdout, "verified earlier, but stale: double.js has changed since", "to verify again")
	e.shows(e.ends(0, "status", "--json").stdout, `"stale": true`)
	e.write("double.js", doubles)
	term := e.startIn(termtest.Options{Width: 80, Height: 24}, "--resume")
	term.WaitFor("verified, with evidence")
	e.write("double.js", triples)
	term.WaitFor("verified, but stale", "double.js has changed since")
}

func TestAFixCannotWeakenTheVerification(t *testing.T) {
	anyAgentWillDo(t)
	e := newDoubling(t, "node --test\n")
	skipped := strings.Replace(fourTest, "test('", "test.skip('", 1)
	e.api.Add(
		writing("step 1 of 2", "double.js", triples), writing("step 2 of 2", "four.test.js", fourTest),
		writing("The verification failed", "four.test.js", skipped),
		writing("which can skip a test", "test.sh", "exit 0\n"),
		agenttest.Rule{When: "`exit 0`", Calls: []agenttest.Call{{Name: "finish_step", Input: `{"status": "blocked", "note": "I see no way."}`}}},
	)
	got := e.ends(1, "execute", "--yes", "--sandbox")
	e.shows(got.stdout, "verification failed", "refused: four.test.js:3: `test.skip(", "refused: test.sh:1:")
	if e.read("four.test.js") != fourTest || e.read("test.sh") != "node --test\n" {
		t.Error("the weakenings stand")
	}
}

func TestAWeakeningOnTheScreenNeedsAYesAndStaysACaveat(t *testing.T) {
	anyAgentWillDo(t)
	e := newDoubling(t, "node --test\n")
	e.api.Add(
		writing("step 1 of 2", "double.js", "module.exports = (n) => 8;\n"), writing("step 2 of 2", "four.test.js", fourTest),
		writing("The verification failed", "zero.test.js", strings.Replace(zeroTest, "test('", "test.skip('", 1)),
	)
	term := e.startIn(termtest.Options{Width: 80, Height: 24}, "execute", "--yes", "--sandbox")
	term.WaitFor("Let that stand?", "zero.test.js:3: `test.skip(", "+test.skip('zero'")
	term.Press("y")
	term.WaitFor("! verified, with evidence, 4 caveats", "! goes there")
	term.Press("!")
	term.WaitFor("Caveat 1 of 4, test-weakened: `test.skip(")
	term.WaitRow("3 + test.skip('zero'")
	term.Press("!")
	term.WaitFor("Caveat 2 of 4, test-weakened", "now skipped: zero")
	term.Press("!")
	term.WaitFor("Caveat 3 of 4, old-tests-fail", "zero failed")
	term.Press("!")
	term.WaitFor("Caveat 4 of 4")
	term.Press("K")
	term.WaitFor("Make 1 commit", "! test-weakened: zero.test.js:3")
	term.Press("esc")
	term.WaitGone("Make 1 commit")
	if code := quit(term); code != 0 {
		t.Errorf("caveats made the exit code %d", code)
	}
	const want = "proved test-weakened:zero.test.js test-weakened: old-tests-fail:zero.test.js unplanned-change:zero.test.js."
	e.shows(judged(t, e.ends(1, strictly...)), want)
	e.shows(e.read(".ultraplan/report.md"), "- test-weakened: `zero.test.js:3`", "### With the old tests")
}

func TestAStepNeedsItsFileAndAChangeItsTest(t *testing.T) {
	anyAgentWillDo(t)
	e := newDoubling(t, "node --test\n")
	claims := agenttest.Call{Name: "finish_step", Input: `{"status": "done", "note": "I created the test."}`}
	e.api.Add(
		writing("step 1 of 2", "double.js", doubles),
		agenttest.Rule{When: "step 2 of 2", Calls: []agenttest.Call{claims}},
		agenttest.Rule{When: "the step is not done: four.test.js should have been created", Calls: []agenttest.Call{claims}},
	)
	e.shows(e.ends(1, "execute", "--yes", "--sandbox").stdout, "step 2 is blocked: The agent called it done, but four.test.js should have")

	e.api.Add(writing("step 2 of 2", "four.test.js", nodeTest("kind", "assert.equal(typeof double(4), 'number')")))
	e.shows(judged(t, e.ends(1, strictly...)), "unproved.")
	e.api.Add(writing("Add a test for each", "four.test.js", fourTest))
	term := e.startIn(termtest.Options{Width: 80, Height: 24}, "execute", "--yes", "--sandbox")
	term.WaitFor("1 unnoticed: + adds tests")
	term.Press("6")
	term.WaitFor("0/1 noticed, 1 unnoticed", "unnoticed: the")
	term.Press("l")
	term.WaitGone("unnoticed: the")
	term.Press(".")
	term.WaitFor("! Step 1 · unnoticed: the verification passes without it")
	term.Press("+")
	term.WaitFor("verified, with evidence", "1/1 noticed")
}

func TestACommandCannotTickABoxOrOutliveItsStep(t *testing.T) {
	// Each run leaves a daemon that holds the lock, so the next passes only if that has been ended.
	e := newDoubling(t, `sed -i 's/\[ \]/[x]/' .ultraplan/task_plan.md
exec 9< test.sh; flock -n 9 || exit 1
setsid sleep 600 > /dev/null 2>&1 &
`)
	first := writing("step 1 of 2")
	first.Calls = append(e.rewrite("double.js", "=> n", "=> 2 * n"), runs("sh test.sh"), stepDone)
	e.api.Add(first, agenttest.Rule{When: "step 2 of 2", Calls: []agenttest.Call{
		{Name: "Write", Input: fields{"file_path": e.path("four.test.js"), "content": fourTest}}, stepDone,
	}})
	got := e.ends(0, "execute", "--yes", "--no-sandbox", "--verify-first")
	if strings.Count(got.stderr, "The box of step 2 was marked while a command ran") != 2 || e.read("four.test.js") != fourTest {
		t.Errorf("step 2 did not run, or not after both ticks:\n%s", got.stderr)
	}
}

func TestAKillInMidProofLeavesTheTreeAsItWas(t *testing.T) {
	for _, setting := range []string{"--sandbox", "--no-sandbox"} {
		t.Run(setting, func(t *testing.T) {
			// With the change taken back and the new test kept, this does damage and then waits.
			e := newDoubling(t, "node --test || { rm zero.test.js; echo x > double.js; exec tail -f test.sh; }\n")
			e.api.Add(writing("step 1 of 2", "double.js", doubles), writing("step 2 of 2", "four.test.js", fourTest))
			e.ends(0, "execute", "--yes", "--sandbox")
			files := func() map[string]string {
				all := repotest.Snapshot(t, e.dir)
				maps.DeleteFunc(all, func(name, _ string) bool { return strings.Contains(name, ".ultraplan") })
				return all
			}
			before := files()
			term := e.start("execute", "--yes", "--prove", setting)
			term.WaitFor("seeking evidence: without double.js:1")
			term.WaitUntil("the damage is done", func() bool { return scratchHolds(e, "double.js", "x\n") })
			term.Kill()
			if !maps.Equal(files(), before) {
				t.Errorf("the tree went from\n%v\nto\n%v", before, files())
			}
		})
	}
}

// scratchHolds reports whether a layer or a copy has a file with some content.
func scratchHolds(e execution, name, content string) (found bool) {
	_ = filepath.WalkDir(filepath.Join(e.user.Home, ".cache/ultraplan"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == name {
			data, _ := os.ReadFile(path)
			found = found || string(data) == content
		}
		return nil
	})
	return found
}

func TestApprovalOffersTheProjectsWiderCommand(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"double.js": "", "zero.test.js": zeroTest, "package.json": `{"scripts": {"test": "node --test"}}`})
	p.write(".ultraplan/plan.md", strings.Replace(doublePlan, "sh test.sh", "node --test four.test.js", 1))
	term := p.startIn(termtest.Options{Width: 80, Height: 24}, "--resume", "--agent", "none")
	term.WaitFor("a approve")
	term.Press("a")
	term.WaitFor("The project's own npm test runs more tests; $ adds it.")
	term.Press("$")
	term.WaitFor("Approve revision 2?", "$ npm test")
	p.shows(p.ends(0, "check", "--json", ".ultraplan/plan.md").stdout, `"command": "npm test"`, `"command": "node --test four.test.js"`)
}
