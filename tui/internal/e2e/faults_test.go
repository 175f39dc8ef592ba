package e2e

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"ultraplan/agent/agenttest"
	"ultraplan/plan/sys/repo/repotest"
)

// fixturePlace is where testdata/format1 was made. That folder and its record of
// trust are as the first release wrote them: never regenerate them, add another.
const fixturePlace = "/srv/shop"

// withFixture is the sample shop with an approved plan, a confirmed bundle and one step done.
func withFixture(t *testing.T) *project {
	t.Parallel()
	p := newProject(t, repotest.SampleFiles())
	p.write("api/limit.go", "package api\n")
	must(t, os.CopyFS(p.path(".ultraplan"), os.DirFS("testdata/format1")))
	return p
}

func TestTheFirstFormatStillOpens(t *testing.T) {
	p := withFixture(t)
	entries, err := os.ReadFile("testdata/format1-trust.txt")
	must(t, err)
	trust := repotest.Files{}
	for entry := range strings.Lines(strings.ReplaceAll(string(entries), fixturePlace, p.dir)) {
		trust[fmt.Sprintf("%x", sha256.Sum256([]byte(entry)))] = entry
	}
	repotest.Write(t, filepath.Join(p.home, ".local/state/ultraplan/trust"), trust)

	if s := p.stands("execute", true); s.Task != throttleTask || s.Revision != 7 || s.CostUSD != 0.0208 || s.Review.Verdict != "PASS" || len(s.Assumptions) != 1 {
		t.Errorf("it stands at %+v", s)
	}
	if got := p.ends(0, "--resume"); got.stdout != mendedThrottlePlan || strings.Contains(got.stderr, "Note:") {
		t.Errorf("resuming gave:\n%s%s", got.stderr, got.stdout)
	}
	p.shows(p.ends(0, "track").stdout, "1 of 2 done")
	p.shows(p.run("review").stdout, "Bash(go test ./...)")
	p.shows(startMCP(p).call("get_plan", `{"sessionId": "dp-wb-iqb2jgCu"}`), "Simplicity")
	if s := p.reports(0, "--resume=add-refunds"); s.Task != "Add refunds" || !s.Outline {
		t.Errorf("the archived plan stands at %+v", s)
	}
}

func TestAClonedFolderApprovesAndRunsNothing(t *testing.T) {
	p := withFixture(t)
	api := agenttest.NewAPI(t)
	user := agenttest.Claude(t, api)
	user.Script("go", "touch "+p.path("ran"))
	p.env = user.Env
	before := repotest.Snapshot(t, p.dir)

	p.shows(p.ends(0, "status").stderr, "approval was given by another user or in another place")
	if s := p.stands("validate", false); s.Review.Verdict != "" || s.Tree != nil {
		t.Errorf("its review or its proof is believed: %+v", s)
	}
	p.shows(p.ends(1, "execute", "--yes").stderr, "not approved")
	// The user's own approval does not bring the clone's confirmation with it.
	p.ends(0, "approve", "--overrule")
	p.stands("bundle", true)
	if got := p.run("execute"); got.code == 0 || !strings.Contains(got.stderr, "--yes") {
		t.Errorf("execute gave %+v", got)
	}
	if len(api.Requests()) > 0 || !maps.Equal(before, repotest.Snapshot(t, p.dir)) {
		t.Error("an agent or a command ran")
	}
}

func TestNoLinkLeadsOutOfAClonedFolder(t *testing.T) {
	t.Parallel()
	for _, name := range strings.Fields(`. plan.md notes.md task_plan.md bundle decisions archive state state/lock state/owner
		state/journal.jsonl state/baseline.json state/revisions state/writer state/moving state/takeover`) {
		t.Run(name, func(t *testing.T) {
			p := withFixture(t)
			link, target := p.path(".ultraplan/"+name), filepath.Join(repotest.Folder(t, nil), "elsewhere")
			if info, err := os.Stat(link); err == nil && info.IsDir() {
				repotest.Write(t, target, repotest.Files{"plan.md": "# " + repotest.Secret + "\n", "old/plan.md": "# " + repotest.Secret + "\n"})
			} else {
				must(t, os.WriteFile(target, []byte("# "+repotest.Secret+"\n"), 0o644))
			}
			must(t, os.RemoveAll(link))
			must(t, os.Symlink(target, link))
			before := repotest.Snapshot(t, filepath.Dir(target))
			for _, command := range []string{"status", "list", "--resume", "approve --overrule", "--fresh refunds"} {
				got := p.run(strings.Fields(command)...)
				if strings.Contains(got.stdout+got.stderr, repotest.Secret) || (got.code != 0 && !strings.Contains(got.stderr, "symbolic link")) {
					t.Errorf("%s gave %+v", command, got)
				}
			}
			if !maps.Equal(before, repotest.Snapshot(t, filepath.Dir(target))) {
				t.Error("something outside was written")
			}
		})
	}
}

// midRun is a simple task during which, just before the lead writes its plan, fault happens.
func midRun(t *testing.T, fault func(h headless)) (h headless) {
	h = newHeadless(t)
	h.api.Add(agenttest.Rule{When: "Phase: plan", Answer: func(r agenttest.Request) agenttest.Rule {
		fault(h)
		return methodAnswer("simple", r)
	}}, methodRule("simple"))
	return h
}

func TestTheFolderIsDeletedInMidRun(t *testing.T) {
	t.Parallel()
	h := midRun(t, func(h headless) {
		if err := os.Rename(h.path(".ultraplan"), filepath.Join(h.dir, "..", "trash")); err != nil {
			t.Error(err)
		}
	})
	h.shows(h.ends(0, throttleTask).stderr, ".ultraplan/ was deleted or replaced while in use")
	if s := h.stands("validate", false); len(s.Assumptions) != 1 || h.read(".ultraplan/plan.md") != throttlePlan {
		t.Errorf("it stands at %+v", s)
	}
}

func TestAnAgentThatFloodsOrHangsIsEnded(t *testing.T) {
	t.Parallel()
	p := newProject(t, repotest.SampleFiles())
	user := agenttest.NoAgent(t)
	p.env, p.home = user.Env, user.Home
	user.Script("claude", "exec cat /dev/zero")
	p.shows(p.ends(1, throttleTask).stderr, "flooded its output", "Nothing is lost")

	user.Script("claude", "trap '' TERM INT; touch "+p.path("hung")+"; sleep 600")
	cmd := p.command(throttleTask)
	must(t, cmd.Start())
	p.await("the agent's start", func() bool { _, err := os.Stat(p.path("hung")); return err == nil })
	must(t, cmd.Process.Signal(syscall.SIGINT))
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		t.Errorf("it ended with %v", cmd.ProcessState)
	}
	p.await("the end of every child", func() bool { return len(p.survivors()) == 0 })
	p.shows(p.read(".ultraplan/plan.md"), throttleTask)
}
