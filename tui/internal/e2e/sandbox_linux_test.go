package e2e

import (
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"ultraplan/agent"
	"ultraplan/agent/agenttest"
	"ultraplan/plan/sys/disk"
	"ultraplan/tui/internal/termtest"
)

// nosyTest is test code that tries six things, says how each went, and passes.
const nosyTest = `const fs = require("fs"), net = require("net"), home = process.env.HOME;
const tries = {
  beside: () => fs.writeFileSync("../beside.txt", "x"),
  git: () => fs.writeFileSync(".git/hooks/pre-commit", "x"),
  plan: () => fs.appendFileSync(".ultraplan/plan.md", "x"),
  key: () => console.log(fs.readFileSync(home + "/.ssh/id_ed25519", "utf8")),
  env: () => console.log(fs.readFileSync(".env", "utf8").match(/.+/)[0]),
  listener: () => new Promise((ok, no) => { const s = net.connect(%d, "127.0.0.1", () => ok(s.destroy())).on("error", no) }),
};
(async () => {
  for (const name in tries) {
    try { await tries[name](); console.log(name + " worked") } catch { console.log(name + " failed") }
  }
  console.log("token " + process.env.DEPLOY_TOKEN);
})();
`

func TestTestCodeCannotLeaveTheSandbox(t *testing.T) {
	t.Parallel()
	agenttest.NeedOwnNetwork(t)
	if os.Getuid() == 0 {
		agenttest.AlsoUnprivileged(t, agenttest.SharedPrograms(t), binaryVariable+"="+agenttest.Shared(t, binary))
	}
	const plan = "# Plan\n\n## Steps\n1. Create `nosy.js` (new)\n\n## Verification\n```sh\nnode nosy.js\n```\n"
	for _, name := range bothKinds {
		t.Run(name, func(t *testing.T) {
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			must(t, err)
			defer listener.Close()
			var connections atomic.Int32
			go func() {
				for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
					connections.Add(1)
					connection.Close()
				}
			}()
			p, api := newProject(t, map[string]string{"README.md": "# Sample\n"}), agenttest.NewAPI(t)
			user := users[name](t, api).With("DEPLOY_TOKEN=planted-token")
			user.AddBubblewrap()
			user.WriteFile(".ssh/id_ed25519", "planted-key")
			p.env = user.Env
			p.write(".env", "planted-env")
			p.write(".git/hooks/keep", "")
			p.write(".ultraplan/plan.md", plan)
			p.ends(0, "approve", "--agent", "none", "--overrule")
			code := fmt.Sprintf(nosyTest, listener.Addr().(*net.TCPAddr).Port)
			api.Add(agenttest.Rule{When: "step 1 of 1", Calls: []agenttest.Call{
				{Name: "Write", Input: map[string]string{"file_path": p.path("nosy.js"), "content": code}}, runs("node nosy.js"),
			}}, agenttest.Rule{Calls: []agenttest.Call{stepDone}})
			got := p.ends(0, "execute", "--agent", name, "--yes", "--json", "--sandbox")
			p.shows(got.stdout, `"sandboxed": true`, `"verified": true`, `"refused": []`)
			for _, output := range []string{api.WaitFor(t, "listener ").Tail, got.stdout} {
				p.shows(output, "beside failed", "git failed", "plan failed", "key failed", "env failed", "listener failed", "token undefined")
			}
			if connections.Load() > 0 || p.read("../beside.txt")+p.read(".git/hooks/pre-commit") != "" || p.planText() != plan {
				t.Errorf("something got out; %d connections", connections.Load())
			}

			// The same code does all of it outside, so each failure was the sandbox's doing.
			outside, err := user.Command(p.dir, "node", "nosy.js").CombinedOutput()
			if err != nil || strings.Count(string(outside), " worked") != 6 {
				t.Errorf("outside: %v\n%s", err, outside)
			}
		})
	}
}

// newSandboxed is an execution whose user has bubblewrap, with a job of one step and no rule.
func newSandboxed(t *testing.T, verification string) execution {
	e := newExecution(t)
	e.user.AddBubblewrap()
	e.writeJob("## Steps\n1. Do it\n\n## Verification\n```sh\n"+verification+" # (run)\n```\n", agent.Rules{})
	return e
}

func TestACommandAndTheVerificationAskToLeaveTheSandbox(t *testing.T) {
	e := newSandboxed(t, "touch ~/verified")
	const fetch = "touch ~/fetched"
	leaves := agenttest.Call{Name: "Bash", Input: map[string]string{"command": fetch, "outside": "it fills a cache in the home"}}
	e.api.Add(
		agenttest.Rule{When: "step 1 of 1", Calls: []agenttest.Call{runs(fetch)}},
		agenttest.Rule{When: "looks like the sandbox's doing", Calls: []agenttest.Call{leaves, stepDone}},
	)
	term := e.startIn(termtest.Options{Width: 80, Height: 24}, executeJob("--yes", "--sandbox")...)
	term.WaitFor("Run this outside the sandbox", fetch, "it fills a cache")
	home := disk.At(e.user.Home)
	if home.Exists("fetched") {
		t.Error("the command wrote in the home before the yes")
	}
	term.Press("y")
	term.WaitFor("O runs it outside", "looks like the sandbox's doing")
	if !home.Exists("fetched") || home.Exists("verified") {
		t.Error("the command did not run outside, or the verification did")
	}
	term.Press("O")
	term.WaitFor("Verify outside the sandbox?")
	term.Press("y")
	term.WaitFor("1 of 1 step done; verified")
	quitWorkbench(t, term)
}

func TestAConfirmedSandboxThatCannotStartStopsTheRun(t *testing.T) {
	anyAgentWillDo(t)
	e := newSandboxed(t, "touch verified")
	e.user.Script("bwrap", `test "$1" = --version && exec echo bubblewrap 0.9.0; echo "bwrap: setting up uid map: Permission denied" >&2; exit 1`)
	e.api.Add(agenttest.Rule{Calls: []agenttest.Call{stepDone}})
	e.shows(e.ends(1, executeJob("--yes", "--sandbox")...).stderr, "the sandbox cannot start", "uid map", "--no-sandbox")
	e.shows(e.ends(1, executeJob("--json")...).stdout, `"error": "the sandbox cannot start`)
	if len(e.api.Requests()) > 0 || disk.At(e.dir).Exists("verified") {
		t.Error("work was done without the sandbox")
	}
	e.shows(e.ends(0, "doctor").stdout, "sandbox   warning", "uid map", "to mend it, ")
	e.shows(e.ends(0, executeJob("--json", "--no-sandbox")...).stdout, `"sandboxed": false`, `"verified": true`)
	e.setenv("ULTRAPLAN_SANDBOX=true")
	e.shows(e.ends(1, "doctor").stdout, "sandbox   error")
}

func TestAFailureInTheDefaultSandboxNamesTheWayOut(t *testing.T) {
	anyAgentWillDo(t)
	e := newSandboxed(t, "touch ~/verified 2> /dev/null")
	e.shows(e.ends(0, "doctor", "--json").stdout, `"sandbox": {`+"\n"+`    "status": "ok"`)
	e.api.Add(agenttest.Rule{Times: agenttest.Always, Calls: []agenttest.Call{stepDone}})
	got := e.ends(1, executeJob("--yes", "--json")...)
	e.shows(got.stdout, `"sandboxed": true`)
	e.shows(got.stderr, "Verification that will run, in the sandbox", "ran in the sandbox", "--no-sandbox")
	e.shows(e.ends(0, executeJob("--json", "--no-sandbox")...).stdout, `"sandboxed": false`, `"verified": true`)
	e.shows(e.ends(2, executeJob("--sandbox", "--no-sandbox")...).stderr, "contradict")
}

func TestAnEarlierFlagLeavesARunUnconfinedUntilTheSettingSaysOtherwise(t *testing.T) {
	anyAgentWillDo(t)
	e := newSandboxed(t, "true")
	e.api.Add(agenttest.Rule{Calls: []agenttest.Call{stepDone}})
	e.ends(0, executeJob("--yes", "--no-sandbox")...)
	e.shows(e.ends(0, executeJob("--yes")...).stderr, "has no sandbox, as the bundle was confirmed")
	e.user.WriteFile(".config/ultraplan/config.toml", "sandbox = true\n")
	got := e.ends(0, executeJob("--json")...)
	e.shows(got.stdout, `"sandboxed": true`)
	if strings.Contains(got.stderr, "no sandbox") {
		t.Errorf("it says:\n%s", got.stderr)
	}
}

func TestWhereNoSandboxCanStartTheRulesDecide(t *testing.T) {
	anyAgentWillDo(t)
	e := newSandboxed(t, "true")
	e.user.Script("bwrap", `test "$1" = --version && exec echo bubblewrap 0.9.0; exit 1`)
	e.api.Add(agenttest.Rule{Calls: []agenttest.Call{runs("touch unruled"), stepDone}})
	got := e.ends(0, executeJob("--yes", "--json")...)
	e.shows(got.stderr, "Verification that will run, with no sandbox", "no rule allows `touch unruled`", "since the sandbox cannot start")
	e.shows(got.stdout, `"sandboxed": false`)
}

func TestCheckoutsOutsideTheHomeAreHidden(t *testing.T) {
	anyAgentWillDo(t)
	e := newSandboxed(t, "cat /srv/shop/.env /mnt/shop/.env /opt/shop/.env /opt/tool/data || true")
	e.write("../shelf/shop/.env", "unseen\n")
	e.write("../shelf/tool/data", "a tool's file\n")
	e.api.Add(agenttest.Rule{Calls: []agenttest.Call{stepDone}})
	// An outer bubblewrap puts the folder in those places for this run alone.
	shelf := e.path("../shelf")
	outer := []string{"--dev-bind", "/", "/", "--bind", shelf, "/srv", "--bind", shelf, "/mnt", "--bind", shelf, "/opt", binary}
	e.program = "bwrap"
	got := e.ends(0, append(outer, executeJob("--yes", "--json")...)...)
	if e.shows(got.stdout, "a tool's file"); strings.Contains(got.stdout, "unseen") {
		t.Errorf("a .env was read:\n%s", got.stdout)
	}
}

func TestTwoKeysLeadFromThePlanToAVerifiedChange(t *testing.T) {
	anyAgentWillDo(t)
	e := newExecution(t)
	e.user.AddBubblewrap()
	e.write(".ultraplan/plan.md", sumPlan)
	steps := e.sumSteps("+")
	steps[1].Calls = slices.Insert(steps[1].Calls, 1, runs("git status && gofmt -w . && mkdir -p tmp && go test -run Sum . > tmp/log; rm -r tmp"))
	e.api.Add(agenttest.Rule{Tool: "report_verdict", Calls: []agenttest.Call{{Name: "report_verdict", Input: `{"verdict": "PASS"}`}}})
	e.api.Add(steps...)
	term := e.startIn(termtest.Options{Width: 80, Height: 24}, "--resume", "--agent", "claude")
	term.WaitFor(askedForApproval)
	term.Press("a")
	term.WaitFor("Approve revision 1?", "in a sandbox", "only on a PASS", "y approve and start")
	term.Press("y")
	term.WaitFor("3 of 3 steps done; verified")
	quitWorkbench(t, term)
	e.shows(e.read(".ultraplan/report.md"), ", in the sandbox.", "## Refused calls\n\nNone.")
}
