package e2e

import (
	"slices"
	"strings"
	"testing"

	"ultraplan/agent"
	"ultraplan/agent/agenttest"
	"ultraplan/plan/sys/repo/repotest"
	"ultraplan/tui/internal/termtest"
)

func TestChangesFromCommentsToACommit(t *testing.T) {
	onAgents(t, bothKinds, func(t *testing.T, h headless) {
		h.git("config", "user.name", "The User")
		h.git("config", "user.email", "user@example.com")
		h.write("README.md", "# Staged by the user\n")
		h.git("add", "README.md")
		h.approveLimitPlan()
		mended := strings.NewReplacer("= 40", "= 60", "a minute", "a minute, per address").Replace(limiter)
		h.api.Add(
			agenttest.Rule{When: "Say for whom", Calls: []agenttest.Call{{Name: "Read", Input: fields{"file_path": h.path("api/limit.go")}}}},
			agenttest.Rule{When: "And per address?", Text: "So that one cannot starve the rest."},
			agenttest.Rule{When: "Why sixty?", Text: "Because you asked for it."},
			agenttest.Rule{Tool: "report_review", Calls: []agenttest.Call{{Name: "report_review", Input: `{"summary": "It fits the plan."}`}}},
			agenttest.Rule{Body: "Say for whom", Calls: []agenttest.Call{
				{Name: "Write", Input: fields{"file_path": h.path("api/limit.go"), "content": mended}}, stepDone,
			}},
		)
		h.api.Add(h.limitSteps(nil)...)
		h.ends(0, "execute", "--yes")

		term := h.startIn(termtest.Options{Width: 80, Height: 24}, "--resume")
		term.WaitFor("Changes · 2 files +5 -1 · verified", "4 + const Limit = 40", "Limiter: count requests by address")
		before := len(h.api.Requests())
		term.Press("j", "j", "c")
		term.Type("Say for whom")
		term.Press("enter", "j", "c")
		term.Type("Make it sixty")
		term.Press("enter")
		term.WaitFor("2 unsent (S)")
		term.Press("S")
		term.WaitFor("Changes since your follow-up · 1 file +2 -2 · verified", "+ const Limit = 60")
		followUp := h.api.Requests()[before:]
		h.shows(followUp[0].Tail, "## Line 3", "Say for whom", "## Line 4", "> const Limit = 40", "Make it sixty")
		if slices.ContainsFunc(followUp, func(r agenttest.Request) bool { return slices.Contains(r.Tools, "write_plan") }) {
			t.Error("the follow-up asked the lead")
		}
		if asked := slices.IndexFunc(followUp, func(r agenttest.Request) bool { return !slices.Contains(r.Tools, "finish_step") }); asked > 3 {
			t.Errorf("the follow-up took %d requests", asked)
		}
		term.WaitFor("The reviewer found no fault")

		term.Press("m")
		term.Type("Why sixty?")
		term.Press("enter")
		term.WaitFor("Because you asked for it.", "2 of 2 steps done; verified")
		term.Press("6", "m")
		term.Type("And per address?")
		term.Press("enter")
		term.WaitFor("So that one cannot starve the rest.", "2 of 2 steps done; verified")
		term.Press("6", "K")
		term.WaitFor("Make 1 commit on main?", "Rate-limit the public API")
		term.Press("enter")
		term.WaitFor("Made 1 commit")
		quitWorkbench(t, term)
		if got := h.git("show", "--name-only", "--format=%an: %s"); got != "The User: Rate-limit the public API\n\napi/limit.go\napi/router.go\n" {
			t.Errorf("the commit is\n%s", got)
		}
		if got := h.git("status", "--porcelain", "--untracked-files=no"); got != "M  README.md\n" {
			t.Errorf("git's status is\n%s", got)
		}
		h.shows(h.git("show", "HEAD:api/limit.go"), "Limit = 60")
		h.shows(h.ends(0, "status", "--json").stdout, `"phase": "done"`, `"revision": 1`)
	})
}

func TestChangesWithoutAScreen(t *testing.T) {
	anyAgentWillDo(t)
	e := newExecution(t)
	e.git("config", "user.name", "The User")
	e.git("config", "user.email", "user@example.com")
	e.writeJob(strings.Replace(sumPlan, "go test ./...", "grep -q Sum calc.go", 1), agent.Rules{Allow: []string{"Edit", "Bash(mv:*)"}})
	e.shows(e.ends(1, "diff", "--bundle", "job").stderr, "nothing has been executed")
	e.api.Add(
		agenttest.Rule{When: "Rename the README", Calls: []agenttest.Call{{Name: "Bash", Input: fields{"command": "mv README.md ABOUT.md"}}, stepDone}},
		agenttest.Rule{Tool: "report_review", Calls: []agenttest.Call{{Name: "report_review", Input: `{"summary": "Nearly.",
			"comments": [{"kind": "missing", "path": "calc.go", "line": 6, "text": "Sum has no comment."}]}`}}},
	)
	e.api.Add(e.sumSteps("+")...)
	e.ends(0, executeJob("--yes")...)
	got := e.ends(0, executeJob("--message", "Rename the README", "--review")...)
	e.shows(got.stdout, "3 of 3 steps done; verified", "calc.go:6: Missing: Sum has no comment.")
	e.shows(e.read("job/execute-result.json"), `"message": "Rename the README"`, `"summary": "Nearly."`)

	work := func(code int, args ...string) outcome { return e.ends(code, append(args, "--bundle", "job")...) }
	e.shows(work(0, "diff", "--stat").stdout, "calc_test.go  (step 2)", "ABOUT.md  (follow-up 1; not in the plan)")
	e.shows(work(0, "diff", "--step", "4", "--json").stdout, `"action": "rename"`, `"old_path": "README.md"`)
	e.shows(work(2, "diff", "--step", "5").stderr, "from 1 to 4")
	patch, changed := work(0, "diff").stdout, e.read("ABOUT.md")+e.read("calc.go")+e.read("calc_test.go")

	e.shows(work(1, "undo", "--all").stderr, "add --yes")
	work(0, "undo", "--all", "--yes")
	if status := e.git("status", "--porcelain"); status != "?? job/\n" {
		t.Fatalf("after undoing everything:\n%s", status)
	}
	clone := repotest.New(t, repotest.Files{"README.md": e.read("README.md"), "calc.go": e.read("calc.go"), "change.patch": patch})
	repotest.Git(t, clone, "apply", "change.patch")
	if applied := (&project{t: t, dir: clone}); applied.read("ABOUT.md")+applied.read("calc.go")+applied.read("calc_test.go") != changed {
		t.Errorf("this patch gives other files:\n%s", patch)
	}
	work(0, "undo", "--redo", "--yes")

	repotest.Write(t, e.dir, repotest.Files{".git/hooks/pre-commit": "#!/bin/sh\necho 'lint says no'; exit 1\n"})
	e.shows(work(1, "commit", "--yes").stderr, "lint says no", "execute --message")
	e.write(".git/hooks/pre-commit", "#!/bin/sh\n")
	e.shows(work(0, "commit", "--dry-run", "-m", "Add Sum").stdout, "Would commit on main:\n    Add Sum\n")
	work(0, "commit", "--yes", "--per-step", "--branch", "sum")
	e.shows(e.git("log", "--format=%s%d"), "(HEAD -> sum)\nMention it in README.md\nTest it in calc_test.go\nAdd Sum to calc.go\n")
	e.shows(work(1, "commit").stderr, "nothing to commit")

	for _, task := range []string{"undo the rename", "undo 3 migrations", "diff the two carts", "commit on save"} {
		e.shows(e.ends(0, append(strings.Fields(task), "--fresh", "--agent", "none", "--json")...).stdout, `"task": "`+task+`"`)
	}
}
