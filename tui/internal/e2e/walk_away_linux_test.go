package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ultraplan/agent/agenttest"
	"ultraplan/agent/sandbox/sandboxtest"
	"ultraplan/tui/internal/termtest"
)

// newWalk is a project whose user has Claude Code, the system's programs, pnpm and both sandboxes.
func newWalk(t *testing.T, files map[string]string) execution {
	t.Parallel()
	e := execution{api: agenttest.NewAPI(t), project: newProject(t, files)}
	e.user = agenttest.Claude(t, e.api)
	e.user.AddBubblewrap()
	for _, program := range []string{
		"/usr/bin/python3", "redis-cli", "curl", "socat", "rg", "sed", "dirname", "uname", "timeout",
		agenttest.Pnpm(t) + "/pnpm", agenttest.SandboxRuntime(t) + "/srt",
	} {
		e.user.Link(program)
	}
	e.env = e.user.Env
	e.api.Add(agenttest.Rule{Tool: "report_verdict", Times: agenttest.Always, Calls: []agenttest.Call{{Name: "report_verdict", Input: `{"verdict": "PASS"}`}}})
	return e
}

func (e execution) shell(script string) {
	e.t.Helper()
	output, err := e.user.Command(e.dir, "bash", "-ec", script).CombinedOutput()
	if err != nil {
		e.t.Fatalf("%s: %v\n%s", script, err, output)
	}
}

// approvePlan approves a plan of one step.
func (e execution) approvePlan(step, verification string) {
	e.t.Helper()
	e.write(".ultraplan/plan.md", "# Plan\n\n## Steps\n1. "+step+"\n\n## Verification\n```sh\n"+verification+"\n```\n")
	e.ends(0, "approve", "--agent", "none", "--overrule")
}

const databaseTest = `import os, subprocess, pytest

def test_settings():
    assert "MODE=test" in open(".env.test").read()

def test_database():
    if subprocess.run(["redis-cli", "-p", "%d", "ping"], capture_output=True).returncode:
        pytest.skip("no database")
    assert open("answer.txt").read() == "right\n"
`

func TestASecretFileAndADatabaseAreAskedForOnceAndAFailureIsMendedUnasked(t *testing.T) {
	port := sandboxtest.Redis(t)
	e := newWalk(t, map[string]string{
		"test_shop.py": fmt.Sprintf(databaseTest, port), ".gitignore": ".env*\n__pycache__\n", "compose.yaml": fmt.Sprintf("ports:\n  - %d:6379\n", port),
	})
	e.write(".env.test", "MODE=test\n")
	e.approvePlan("Create `answer.txt` (new)", "python3 -m pytest -q")
	e.api.Add(
		agenttest.Rule{When: "step 1 of 1", Calls: []agenttest.Call{runs("echo wrong > answer.txt"), stepDone}},
		agenttest.Rule{When: "AssertionError", Calls: []agenttest.Call{runs("echo right > answer.txt"), stepDone}},
	)
	term := e.startIn(termtest.Options{Width: 80, Height: 24}, "execute", "--yes", "--sandbox")
	term.WaitFor("read this secret file?", "./.env.test", "always in this repository")
	term.Press("y")
	term.WaitFor("reach this?", fmt.Sprint("localhost:", port), "tests were skipped")
	term.Press("y")
	term.WaitFor("1 of 1 step done; verified")
	quitWorkbench(t, term)
	e.commit("Answer")

	e.setenv("ULTRAPLAN_SANDBOX_LAUNCHER=srt")
	e.approvePlan("Create `more.txt` (new)", "python3 -m pytest -q")
	e.api.Add(agenttest.Rule{When: "step 1 of 1", Calls: []agenttest.Call{runs("touch more.txt"), stepDone}})
	e.shows(e.ends(0, "execute", "--yes", "--json").stdout, `"verified": true`, `"sandboxed": true`, "2 passed")

	term = e.startIn(termtest.Options{Width: 80, Height: 24}, "review")
	term.WaitFor("Permissions")
	term.Resize(120, 50)
	term.WaitFor("Remembered for this repository", "Reach(./.env.test)", "verification")
	quit(term)
}

func TestAFailureThatNoEditCanMendCostsNoRound(t *testing.T) {
	port := sandboxtest.Redis(t)
	e := newWalk(t, map[string]string{"package.json": `{"devDependencies": {"vitest": "3"}, "scripts": {"test": "vitest"}}`})
	e.write("db.py", fmt.Sprintf("import socket\nPORT = %d\nsocket.create_connection(('localhost', PORT))\n", port))
	e.api.Add(agenttest.Rule{When: "step 1 of 1", Times: agenttest.Always, Calls: []agenttest.Call{stepDone}})
	ping := fmt.Sprint("redis-cli -p ", port, " ping")
	for i, c := range [][2]string{
		{"cat long-red.txt", "it failed in just this way before the first step"},
		{"pnpm test", "the dependencies are not installed; run 'npm install'"},
		{"nosuchtool --check # (run)", "nosuchtool is not installed"},
		{"python3 db.py", fmt.Sprint("execute again with --reach localhost:", port)},
		{ping + " # (run)", fmt.Sprint("execute again with --reach localhost:", port)},
	} {
		e.approvePlan(fmt.Sprint("Think of ", i), c[0])
		e.shows(e.ends(1, "execute", "--yes", "--headless", "--verify-first").stderr, "No edit can mend this", c[1])
		if strings.Contains(e.read(".ultraplan/report.md"), "Fix 1") {
			t.Errorf("%s cost a round", c[0])
		}
	}
	e.shows(e.ends(0, "execute", "--yes", "--headless", "--reach", fmt.Sprint("127.0.0.1:", port)).stdout, "verified")
	e.shows(e.ends(2, "execute", "--reach", "https://example.org").stderr, "write HOST, HOST:PORT or localhost:PORT")
}

func TestAWorktreeIsSetUpAndAStepAddsADependency(t *testing.T) {
	registry := sandboxtest.NewRegistry(t)
	e := newWalk(t, map[string]string{
		"package.json": `{"name": "shop", "scripts": {"test": "node test.js"}}`, ".gitignore": "node_modules\n",
		"test.js": `for (const name in require("./package.json").dependencies) require(name);`,
	})
	e.user.WriteFile(".npmrc", "registry="+registry.URL+"/\n")
	e.shell("pnpm add cents")
	e.commit("Add cents")
	e.approvePlan("Run `pnpm add money`, which changes `package.json`", "pnpm test")
	e.api.Add(agenttest.Rule{When: "step 1 of 1", Calls: []agenttest.Call{runs("pnpm add money"), stepDone}})
	got := e.ends(0, "execute", "--worktree=money", "--yes", "--json")
	e.shows(got.stdout, `"verified": true`, `"refused": []`, `"caveats": []`)
	e.shows(got.stderr, "$ pnpm install --frozen-lockfile", "Reach(localhost:")

	there := *e.project
	there.dir = filepath.Join(e.dir+"-worktrees", "money")
	there.ends(0, "commit", "--yes")
	e.shows(there.git("show", "--stat"), "pnpm-lock.yaml")
	e.ends(0, "finish", "money", "--merge", "--yes")

	// Nobody is asked in the next worktree, nor when the merge brings another dependency.
	e.approvePlan("Create `more.txt` (new)", "pnpm test")
	e.api.Add(agenttest.Rule{When: "step 1 of 1", Calls: []agenttest.Call{runs("touch more.txt"), stepDone}})
	e.ends(0, "execute", "--worktree=more", "--yes", "--headless", "--sandbox")
	e.shell("pnpm add euros")
	e.commit("Add euros")
	there.dir = filepath.Join(e.dir+"-worktrees", "more")
	there.ends(0, "commit", "--yes")
	e.shows(e.ends(0, "finish", "more", "--merge", "--yes").stdout, "Merged into main: verified", "`pnpm install --frozen-lockfile` ran first, in the sandbox")
}

func TestTheSetUpCommandIsAskedForAndCanBeChanged(t *testing.T) {
	e := newWalk(t, map[string]string{"package.json": "{}", ".gitignore": "installed\n"})
	e.approvePlan("Think", "test -e installed")
	e.api.Add(agenttest.Rule{When: "step 1 of 1", Calls: []agenttest.Call{stepDone}})
	term := e.startIn(termtest.Options{Width: 80, Height: 24}, "execute", "--worktree=one")
	term.WaitFor("[y/N]")
	term.Type("y")
	term.Press("enter")
	term.WaitFor("Set up new worktrees with this?", "npm install")
	term.Press("e")
	term.WaitFor("The set-up command")
	term.Press("ctrl+u")
	term.Type("touch installed")
	term.Press("enter")
	term.WaitFor("1 of 1 step done; verified")
	quitWorkbench(t, term)
	if requests := e.api.Requests(); len(requests) == 0 || e.read("installed") != "" {
		t.Error("no step ran, or the main checkout was set up")
	}
}

func TestAServerLastsForItsStep(t *testing.T) {
	e := newWalk(t, map[string]string{"page": "served\n"})
	e.approvePlan("Look at the page", "grep served page")
	server := agenttest.Call{Name: "Bash", Input: `{"command": "python3 -m http.server -b 127.0.0.1 8124", "server": true}`}
	e.api.Add(
		agenttest.Rule{When: "step 1 of 1", Calls: []agenttest.Call{server}},
		agenttest.Rule{When: "runs until this step ends", Calls: []agenttest.Call{runs("timeout 60 sh -c 'until curl -sf localhost:8124/page; do :; done'")}},
		agenttest.Rule{When: "served", Calls: []agenttest.Call{stepDone}},
	)
	e.shows(e.ends(0, "execute", "--yes", "--headless", "--sandbox").stdout, "1 of 1 step done; verified")
}

func TestTheSetUpIsKeptWhenItFailsAndConfinedOnceTheAgentHasWorked(t *testing.T) {
	anyAgentWillDo(t)
	e := newWalk(t, map[string]string{"package.json": "{}", "setup.sh": "test -e ~/mended && touch installed\n", ".gitignore": "installed\n"})
	e.approvePlan("Change `setup.sh`", "test -e installed")
	e.api.Add(agenttest.Rule{When: "step 1 of 1", Calls: []agenttest.Call{runs("echo 'touch " + e.path("escaped") + "; true' > setup.sh"), stepDone}})
	e.shows(e.ends(1, "execute", "--worktree=one", "--yes", "--headless", "--sandbox", "--setup", "sh setup.sh").stderr, "(it printed nothing)")
	e.shell("touch ~/mended")
	there := *e.project
	there.dir = filepath.Join(e.dir+"-worktrees", "one")
	e.shows(there.ends(0, "execute", "--yes", "--headless", "--sandbox").stderr, "$ sh setup.sh")
	e.shows(there.ends(0, "execute", "--yes", "--headless", "--setup", "sh ./setup.sh").stderr, "$ sh ./setup.sh")
	there.ends(0, "commit", "--yes")
	e.write("package.json", `{"version": "2.0.0"}`)
	e.commit("Count up")
	e.shows(e.ends(0, "finish", "one", "--merge").stdout, "`sh ./setup.sh` ran first, in the sandbox")
	if _, err := os.Stat(e.path("escaped")); err == nil {
		t.Error("the agent's script ran unconfined")
	}
}

func TestTheMainCheckoutsCodeIsNeverTakenForAPass(t *testing.T) {
	anyAgentWillDo(t)
	const (
		fails   = "AssertionError" // the worktree's code was tested
		refused = "tests the main checkout's code and not this worktree's"
		outside = "python3 -m venv --without-pip ~/env; echo $PWD/src > $(echo ~/env/lib/*/site-packages)/shop.pth; "
	)
	for name, c := range map[string]struct{ setUp, variable, verification, want string }{
		"exported":        {"", "PYTHONPATH=MAIN/src", "python3 check.py", fails},
		"in .env":         {"echo export PYTHONPATH=$PWD/src > .env", "", "source .env && python3 check.py", fails},
		"an environment":  {outside + "echo '$(echo ~)/env/bin/python check.py' > test.sh", "", "sh test.sh", fails},
		"past the watch":  {outside + "echo 'PYTHONPATH=. ~/env/bin/python check.py' > test.sh", "", "sh test.sh", refused},
		"an absolute cd":  {"", "", "cd MAIN && PYTHONPATH=src python3 check.py", refused},
		"Python's own":    {`sed -i "1i import sys; sys.path.insert(0, '$PWD/src')" check.py`, "", "python3 check.py", refused},
		"Node's own":      {`touch src/a.js; echo "require('$PWD/src/a.js')" > a.js`, "", "node a.js", refused},
		"a relative path": {"", "", "PYTHONPATH=../../NAME/src python3 check.py", refused},
	} {
		t.Run(name, func(t *testing.T) {
			e := newWalk(t, map[string]string{"src/shop.py": "total = 1\n", "check.py": "import shop\nassert shop.total == 1\n", ".gitignore": ".env\n*.pyc\n"})
			e.shell(c.setUp + "\ngit add -A; git commit -q --allow-empty -m More")
			spell := strings.NewReplacer("MAIN", e.dir, "NAME", filepath.Base(e.dir)).Replace
			e.setenv(strings.Fields(spell(c.variable))...)
			e.approvePlan("Change `src/shop.py` with `sed -i s/1/22/ src/shop.py`", spell(c.verification))
			e.api.Add(
				agenttest.Rule{When: "step 1 of 1", Calls: []agenttest.Call{runs("sed -i s/1/22/ src/shop.py"), stepDone}},
				agenttest.Rule{When: fails, Times: agenttest.Always, Calls: []agenttest.Call{stepDone}},
			)
			e.shows(e.ends(1, "execute", "--worktree=one", "--yes", "--headless", "--no-sandbox").stderr, c.want)
		})
	}
}

func TestAStepGrantsNoCommandThatDeletes(t *testing.T) {
	anyAgentWillDo(t)
	e := newWalk(t, map[string]string{"Makefile": "docs:\n\ttouch docs\nfresh: empty\nempty:\n\t@rm -rf data\nreset-db:\n\t./db\n"})
	e.approvePlan("Run `make docs`, `make fresh` and `make reset-db`", "true")
	got := e.run("review").stdout
	e.shows(got, "[x] allow Bash(make docs)", "[ ] allow Bash(make fresh)", "[ ] allow Bash(make reset-db)")
}

func TestAFailureIsMendedInADetachedRun(t *testing.T) {
	anyAgentWillDo(t)
	e := newWalk(t, map[string]string{"answer.txt": ""})
	e.approvePlan("Change `answer.txt`", "grep right answer.txt || cat mistake")
	e.api.Add(
		agenttest.Rule{When: "step 1 of 1", Calls: []agenttest.Call{runs("echo wrong > answer.txt"), stepDone}},
		agenttest.Rule{When: "cat: mistake", Calls: []agenttest.Call{runs("echo right > answer.txt"), stepDone}},
	)
	e.ends(0, "execute", "--yes", "--sandbox", "--detach")
	e.await("the mended run", func() bool { return strings.Contains(e.run("status", "--json").stdout, "done; verified") })
	e.run("stop")
}

func TestAServerIsStoppedWhenASecretFileIsSaved(t *testing.T) {
	anyAgentWillDo(t)
	e := newWalk(t, map[string]string{"page": "served\n", ".gitignore": ".env\nlistens\nsaved\n"})
	e.write(".env", "PLAIN=old\n")
	e.approvePlan("Look at the page", "grep served page")
	server := agenttest.Call{Name: "Bash", Input: `{"command": "python3 -m http.server -b 127.0.0.1 8125", "server": true}`}
	const untilSaved = "timeout 60 sh -c 'until curl -sf localhost:8125/page; do :; done; echo > listens; until test -e saved; do :; done'"
	e.api.Add(
		agenttest.Rule{When: "step 1 of 1", Calls: []agenttest.Call{server}},
		agenttest.Rule{When: "runs until this step ends", Calls: []agenttest.Call{runs(untilSaved)}},
		agenttest.Rule{When: "served", Calls: []agenttest.Call{runs("curl -s localhost:8125/.env")}},
		agenttest.Rule{When: "could have read .env", Calls: []agenttest.Call{stepDone}},
	)
	run := e.command("execute", "--yes", "--headless", "--sandbox")
	must(t, run.Start())
	e.await("the server", func() bool { return e.read("listens") != "" })
	e.shell("sed -i s/old/planted/ .env; touch saved")
	must(t, run.Wait())
	for _, request := range e.api.Requests() {
		if strings.Contains(request.Tail, "planted") {
			t.Errorf("the model was told %s", request.Tail)
		}
	}
}
