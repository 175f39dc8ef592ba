package bundle

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ultraplan/agent"
	"ultraplan/agent/driver"
	"ultraplan/agent/environ"
	"ultraplan/agent/permit"
	"ultraplan/bundle/grant"
	"ultraplan/plan"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/repo/repotest"
)

// workbench is a user in a Go repository, with an empty home.
func workbench(t *testing.T) (user, *repo.Repo) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("CLAUDE_CONFIG_DIR", "")
	t.Setenv("XDG_CONFIG_HOME", "")
	in, err := repo.At(repotest.Folder(t, repotest.Files{"go.mod": "module sample\n"}))
	must(t, err)
	return user{t, disk.At(in.Root).Sub(".ultraplan/bundle"), disk.NewTrust(disk.At(t.TempDir()))}, in
}

func (u user) plan(in *repo.Repo, changes ...plan.Change) *Review {
	u.Helper()
	r, err := ForPlan(u.folder, u.trust, in, withAgents(Planned{
		Task: "Limit requests", Markdown: "# Limit\n\n## Verification\n`go test ./api/`\n", Changes: changes,
		Constraints: []string{"No new module"}, SuccessCriteria: []string{"A burst gets 429"},
	}))
	must(u, err)
	return r
}

func TestTheLeastThatAPlanNeeds(t *testing.T) {
	u, in := workbench(t)
	r := u.plan(in, plan.Change{Path: "app/[id]/page.tsx"}, plan.Change{Path: "old.go", Deleted: true}, plan.Change{Path: "../other/x.go"})
	edit := func(name string) agent.Call { return agent.Call{Tool: "Edit", Path: filepath.Join(in.Root, name)} }
	run := func(command string) agent.Call { return agent.Call{Tool: "Bash", Command: command} }
	allows := func(call agent.Call) bool {
		grant, _ := r.Grant()
		return permit.NewPolicy(grant.Rules, permit.Places{Root: in.Root, Dir: in.Root}).Judge(call).Effect == permit.Allow
	}
	offered := []agent.Call{edit("app/i/page.tsx"), edit("go.mod"), edit("../other/x.go"), run("go fmt ./...")}
	for _, call := range []agent.Call{edit("app/[id]/page.tsx"), run("rm old.go"), run("go test ./api/"), run("go build ./...")} {
		if !allows(call) {
			t.Errorf("%s%s is not allowed", call.Path, call.Command)
		}
	}
	if i := slices.IndexFunc(offered, allows); i >= 0 || len(r.Risks()) > 0 {
		t.Errorf("offer %d is allowed from the start, or there are risks: %v", i, r.Risks())
	}
	for i, rule := range r.Bundle().Rules {
		if !rule.Enabled {
			flip(t, r, Rules, i)
		}
	}
	for _, call := range offered {
		if !allows(call) {
			t.Errorf("no toggle allows %s%s", call.Path, call.Command)
		}
	}
	if risks := r.Risks(); len(risks) != 1 || !strings.Contains(risks[0].Reason, "outside") {
		t.Errorf("with everything on, want only the risk of the file outside: %v", risks)
	}
	holds(t, r.Listing(), "- A burst gets 429", "- No new module")
}

func TestARevisedPlanKeepsTheUsersChoices(t *testing.T) {
	u, in := workbench(t)
	a, b, c, d := plan.Change{Path: "a.go"}, plan.Change{Path: "b.go"}, plan.Change{Path: "c.go"}, plan.Change{Path: "d.go"}
	r := u.plan(in, a, b, c)
	must(t, r.Edit("choose", func(bundle *Bundle) {
		bundle.Switch(Ref{Rules, 1}, false)
		bundle.Rules[2].List = Ask
		bundle.Rules = append(bundle.Rules, Rule{Text: "Bash(make:*)", List: Deny, Enabled: true})
		bundle.PromptRecommendations = "Mine."
	}))
	must(t, r.Confirm())
	if !u.plan(in, a, b, c).Confirmed() {
		t.Error("the same plan withdrew the confirmation")
	}
	r = u.plan(in, a, b, d)
	listing := strings.ReplaceAll(r.Listing(), "/"+in.Root+"/", "")
	holds(t, listing, "[ ] allow Edit(a.go)", "[x] ask   Edit(b.go)", "[x] allow Edit(d.go)", "[x] deny  Bash(make:*)", "Mine.")
	if r.Confirmed() || strings.Contains(listing, "c.go") || strings.Contains(listing, "allow Edit(b.go)") {
		t.Errorf("confirmed %v:\n%s", r.Confirmed(), listing)
	}
}

func TestAChangeOfCourseIsConfirmedAgainOnlyIfItGrantsMore(t *testing.T) {
	u, in := workbench(t)
	a, b, c := plan.Change{Path: "a.go"}, plan.Change{Path: "b.go"}, plan.Change{Path: "c.go"}
	replanned := func(changes ...plan.Change) *Review {
		r, err := ForPlan(u.folder, u.trust, in, withAgents(Planned{
			Task: "Limit requests", Markdown: "# Another way\n\n## Verification\n`go test ./api/`\n", Changes: changes, Replanned: true,
		}))
		must(t, err)
		return r
	}
	must(t, u.plan(in, a, b).Confirm())
	if !replanned(a).Confirmed() {
		t.Error("a bundle that grants less needs a confirmation")
	}
	if replanned(a, c).Confirmed() {
		t.Error("a bundle that grants another file is confirmed")
	}
}

func TestALaterYesOffersTheSandboxUnlessTheUserHasSwitchedARule(t *testing.T) {
	for _, switched := range []bool{false, true} {
		u, in := workbench(t)
		planned := withAgents(Planned{Task: "Limit", Markdown: "# Limit\n", Changes: []plan.Change{{Path: "a.go"}}})
		r, err := ForPlan(u.folder, u.trust, in, planned)
		must(t, err)
		if switched {
			must(t, r.Edit("switched it off", func(b *Bundle) { b.Switch(Ref{Section: Rules, Index: 1}, false) }))
		}
		planned.Sandbox = Sandbox{On: true, Chosen: true}
		preview, err := PreviewForPlan(u.folder, u.trust, in, planned, nativeOnly{})
		must(t, err)
		if preview.Sandbox.Grants() == switched || len(preview.Caveats) > 0 {
			t.Errorf("with a rule switched: %v, the preview is %+v", switched, preview)
		}
	}
}

// nativeOnly is an agent whose one caveat is about its own interface.
type nativeOnly struct{}

func (nativeOnly) Name() string { return "agent" }
func (nativeOnly) Caveats(grant.Rules) []string {
	return []string{grant.WhenNative + "it runs plugins."}
}

func TestABundleFromACloneIsOnlyOffered(t *testing.T) {
	u, in := workbench(t)
	u.write(File, sample(t))
	r := u.plan(in)
	grant, _ := r.Grant()
	if r.Confirmed() || len(grant.Servers) > 0 || slices.Contains(grant.Rules.Allow, "Edit(api/**)") || u.read("bundle.old.json") != sample(t) {
		t.Errorf("granted %+v", grant)
	}
	holds(t, r.Listing(), "[ ] orders-db", "[ ] allow Edit(api/**)", "# Limit")
}

func TestWhatTheUserHasIsOfferedWithoutItsSecrets(t *testing.T) {
	u, in := workbench(t)
	home := repotest.Folder(t, repotest.Files{
		".claude/skills/notes/SKILL.md": "---\ndescription: Takes notes.\n---\n",
		".claude/skills/empty/other.md": "",
		".claude.json": `{"mcpServers": {"odd": 7, "db": {"command": "db", "env": {"DB_PASS": "hush"},
			"args": ["--api-key", "hush", "--token=hush", "postgres://me:hush@host/db", "--port", "5", "hush-by-value"]}},
			"projects": {"` + in.Root + `": {"mcpServers": {"here": {"url": "https://example.org/mcp?key=hush", "headers": {"Authorization": "hush"}}}},
			"/elsewhere": {"mcpServers": {"there": {"command": "x"}}}}}`,
		".config/opencode/opencode.jsonc": "// mine\n" + `{"mcp": {"docs": {"type": "local", "command": ["docs", "serve"],},}}`,
		".config/opencode/opencode.json":  `{"mcp": {"servers": {"wiki": {"type": "local", "command": ["wiki"]}}}}`,
	})
	t.Setenv("HOME", home)
	t.Setenv("DB_TOKEN", "hush-by-value")
	repotest.Write(t, in.Root, repotest.Files{".mcp.json": `{"mcpServers": {"team": {"command": "team"}}}`, "opencode.json": "{broken"})
	r := u.plan(in)
	listing := r.Listing()
	holds(t, listing, "[ ] notes (local)", "Takes notes.", "[ ] team", "[ ] wiki", "[ ] here", "command: docs serve", "DB_PASS", "--port 5", "postgres://me:"+withheld+"@host/db")
	if strings.Contains(u.read(File)+u.read(togglesFile), "hush") || strings.Contains(listing, "[ ] there") || strings.Contains(listing, "[ ] empty") {
		t.Errorf("too much was offered:\n%s", listing)
	}
	flip(t, r, Skills, 0)
	must(t, r.Confirm())
	if grant, _ := u.open().Grant(); !slices.Equal(grant.Skills, []agent.Skill{{Name: "notes", Dir: filepath.Join(home, ".claude/skills/notes")}}) {
		t.Errorf("skills %v", grant.Skills)
	}
	if repotest.Write(t, home, repotest.Files{".claude/skills/notes/SKILL.md": "Other."}); r.Confirmed() {
		t.Error("a changed skill is still confirmed")
	}
}

func TestTheExportedPlanIsNotEditedInTheBundle(t *testing.T) {
	u, in := workbench(t)
	must(t, u.plan(in).Confirm())
	edited := strings.Replace(u.read(File), "# Limit", "# Other", 1)
	u.write(File, edited)
	r := u.open()
	if holds(t, r.Bundle().PlanMarkdown, "# Limit"); r.Confirmed() {
		t.Error("the edited file is confirmed")
	}
	if must(t, r.Confirm()); !r.Confirmed() || u.read("bundle.old.json") != edited {
		t.Error("want a confirmation of the approved plan, and a copy of the edited file")
	}
}

// withAgents adds the real judge, and the places of the real agents.
func withAgents(p Planned) Planned {
	env := os.Environ()
	p.CommandRules, p.RunnerRules = permit.CommandRules, permit.RunnerRules
	p.Installed = func(root string) Bundle {
		return Installed(root, driver.Extensions(env), Mask{Hide: environ.MaskIn(root, env).Text, Mark: environ.Masked})
	}
	return p
}

func TestAnotherReadingOfTheVerificationKeepsTheConfirmation(t *testing.T) {
	u, in := workbench(t)
	planned := withAgents(Planned{Task: "Limit", Markdown: "# Limit\n\n## Verification\n`go vet && xvfb-run -a $SUITE`\n"})
	earlier := planned
	earlier.CommandRules = func(command string) []string {
		if strings.Contains(command, "xvfb-run") {
			return []string{"Bash(go vet)", "Bash(xvfb-run -a $SUITE)"}
		}
		return permit.CommandRules(command)
	}
	r, err := ForPlan(u.folder, u.trust, in, earlier)
	must(t, err)
	must(t, r.Confirm())
	r, err = ForPlan(u.folder, u.trust, in, planned)
	must(t, err)
	if !r.Confirmed() {
		t.Errorf("the confirmation was withdrawn:\n%s", r.Listing())
	}
}
