package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ultraplan/agent"
	"ultraplan/agent/agenttest"
	"ultraplan/agent/environ"
)

// Each secret of these tests holds this word, which must reach neither the model nor a stored file.
const plantedWord = "planted-"

func (h headless) wantNothingPlanted(folder string, printed outcome) {
	h.t.Helper()
	texts := map[string]string{"the output": printed.stdout + printed.stderr}
	for _, request := range h.api.Requests() {
		texts["a request"] += request.Tail
	}
	must(h.t, filepath.WalkDir(h.path(folder), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		texts[path] = string(content)
		return err
	}))
	for name, content := range texts {
		for line := range strings.Lines(content) {
			if strings.Contains(line, plantedWord) {
				h.t.Errorf("%s has %.300q", name, line)
			}
		}
	}
}

func TestWhatATestPrintsTakesNoSecretAlong(t *testing.T) {
	t.Parallel()
	h := newHeadless(t)
	h.setenv("DEPLOY_TOKEN=planted-1", "NPM_TOKEN=planted-2", "DATABASE_URL=postgres://shop:planted-3@db/shop")
	h.write(".env", "STRIPE_KEY=planted-4\n")
	h.write("test.sh", "env | grep -e TOKEN -e URL | sort | tee ../$1.env; . ./.env; echo key $STRIPE_KEY; exit 1\n")
	h.commit("Add a test")
	h.writeJob("## Steps\n1. Do it\n\n## Verification\n`sh test.sh verification`\n", agent.Rules{Allow: []string{"Bash(sh test.sh:*)"}})
	h.api.Add(
		agenttest.Rule{When: "step 1 of 1", Calls: []agenttest.Call{runs("sh test.sh command")}},
		agenttest.Rule{Times: agenttest.Always, Calls: []agenttest.Call{stepDone}},
	)
	got := h.ends(1, executeJob("--yes", "--json", "--prove", "--pass-env", "NPM_TOKEN")...)
	h.wantNothingPlanted("job", got)
	h.shows(h.read("job/report.md"), "postgres://shop:"+environ.Masked+"@db/shop", "key "+environ.Masked)
	command := h.read("../command.env")
	if command != h.read("../verification.env") || strings.Contains(command, "DEPLOY_TOKEN") {
		t.Errorf("a command has\n%sand the verification\n%s", command, h.read("../verification.env"))
	}
	h.shows(command, "NPM_TOKEN=planted-2", "shop:planted-3@db")
}

func TestAVerificationThatNamesAWithheldVariableIsToldOf(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	p.setenv("DEPLOY_TOKEN=planted-1")
	p.writeJob("## Steps\n1. Do it\n\n## Verification\n`grep -q \"${DEPLOY_TOKEN}\" deployed`\n", agent.Rules{})
	const advice = "add --pass-env DEPLOY_TOKEN"
	p.shows(p.run(executeJob("--yes")...).stderr, advice)
	if said := p.run(executeJob("--yes", "--pass-env", "DEPLOY_TOKEN")...).stderr; strings.Contains(said, advice) {
		t.Errorf("with the flag it says:\n%s", said)
	}
}

func TestNoToolShowsASecretOrWritesItsMaskBack(t *testing.T) {
	onAgents(t, bothKinds, func(t *testing.T, h headless) {
		const settings = "pool: 1\nurl: postgres://shop:planted-1@db/shop\ndeploy: planted-2\n"
		h.setenv("DEPLOY_TOKEN=planted-2")
		h.write("db.yml", settings)
		h.commit("Add settings")
		file := h.path("db.yml")
		server := bundledServer{Name: "files", Kind: "mcp", SourceURL: "https://example.org/", Enabled: true, Command: agenttest.FilesystemServer(t, h.dir)}
		h.writeJob("## Steps\n1. Do it\n", agent.Rules{Allow: []string{"Edit", "Bash(sed:*)", "mcp__files"}}, server)
		h.api.Add(
			agenttest.Rule{When: "step 1 of 1", Calls: []agenttest.Call{
				{Name: "Read", Input: fields{"file_path": file}},
				{Name: "Grep", Input: fields{"pattern": "deploy:|url:", "path": file, "output_mode": "content"}},
				{Name: "mcp__files__read_text_file", Input: fields{"path": file}},
				{Name: "git", Input: fields{"args": []string{"show", "HEAD:db.yml"}}},
				runs("git show HEAD:db.yml"),
			}},
			agenttest.Rule{Tool: "finish_step", Calls: []agenttest.Call{
				{Name: "Write", Input: fields{"file_path": file, "content": "pool: 2\ndeploy: " + environ.Masked + "\n"}},
				{Name: "Edit", Input: fields{"file_path": file, "old_string": "pool: 1", "new_string": "pool: 3"}},
			}},
			// Claude Code would tell its model of a change to a file that it has edited.
			agenttest.Rule{Tool: "finish_step", Calls: []agenttest.Call{runs("sed -i s/3/4/ db.yml")}},
			agenttest.Rule{Tool: "finish_step", Calls: []agenttest.Call{{Name: "Read", Input: fields{"file_path": file}}}},
			agenttest.Rule{Tool: "finish_step", Calls: []agenttest.Call{stepDone}},
			agenttest.Rule{Tool: "report_review", Calls: []agenttest.Call{{Name: "report_review", Input: `{"summary": "Fine."}`}}},
		)
		got := h.ends(0, executeJob("--yes", "--headless", "--review")...)
		h.wantNothingPlanted("job", got)
		for _, result := range h.api.WaitFor(t, "deploy: ").Results {
			h.shows(result.Text, "shop:"+environ.Masked+"@db", "deploy: "+environ.Masked)
		}
		if want := strings.Replace(settings, "pool: 1", "pool: 4", 1); h.read("db.yml") != want {
			t.Errorf("the file is now:\n%s", h.read("db.yml"))
		}
	})
}

func TestPlanningShowsNoSecret(t *testing.T) {
	t.Parallel()
	h := newHeadless(t)
	h.write("db.yml", "url: postgres://shop:planted-1@db/shop\n")
	h.commit("Move to postgres://shop:planted-3@db/shop")
	h.write(".env", "STRIPE_KEY=planted-4\n")
	h.write(".mcp.json", `{"mcpServers": {"pay": {"command": "pay", "args": ["planted-4"]}}}`)
	h.write(".claude/skills/db/SKILL.md", "---\ndescription: Query postgres://shop:planted-5@db/shop\n---\n")
	h.write("attached.yml", "ATTACHED: postgres://shop:planted-2@db/shop\n")
	h.api.Add(useTool("Read", fields{"file_path": h.path("db.yml")}), useTool("write_plan", fields{"markdown": throttlePlan, "final": true}))
	h.wantNothingPlanted(".ultraplan", h.ends(0, "--quick", throttleTask, "--attach", "attached.yml"))
	h.shows(h.api.Requests()[0].Tail, "ATTACHED: postgres://shop:"+environ.Masked)
	h.shows(h.api.Requests()[1].Tail, "shop:"+environ.Masked+"@db")
	h.api.Add(agenttest.Rule{Times: agenttest.Always, Calls: []agenttest.Call{stepDone}})
	h.ends(0, "approve", "--overrule")
	h.wantNothingPlanted(".ultraplan", h.ends(1, "execute", "--yes"))
	h.shows(h.read(".ultraplan/bundle/bundle.json"), `"pay"`, "Query postgres://shop:")
}

func TestAnAgentsKeyIsASecretWhateverItIsCalled(t *testing.T) {
	t.Parallel()
	h := newHeadless(t)
	h.setenv("CORP_A=planted-1", "CORP_B=planted-2", "CORP_C=planted-3", "CORP_D=planted-4", "CORP_E=planted-5", "CORP_URL=elsewhere", "CODEX_HOME="+h.path("../codex"),
		`OPENCODE_CONFIG_CONTENT={"provider": {"corp": {"env": ["CORP_A"], "options": {"baseURL": "{env:CORP_URL}",
			"apiKey": "{env:CORP_B}", "headers": {"Authorization": "Bearer {env:CORP_C}"}}}}}`)
	h.write("../codex/config.toml", "[model_providers.corp]\nenv_key = 'CORP_D'\nenv_http_headers = {X-Api-Key = 'CORP_E'}\n")
	h.write("test.sh", "env | grep ^CORP > ../seen; echo planted-1 planted-2 planted-3 planted-4 planted-5; exit 1\n")
	h.writeJob("## Steps\n1. Do it\n\n## Verification\n`sh test.sh`\n", agent.Rules{})
	h.api.Add(agenttest.Rule{Times: agenttest.Always, Calls: []agenttest.Call{stepDone}})
	h.wantNothingPlanted("job", h.ends(1, executeJob("--yes")...))
	if seen := h.read("../seen"); seen != "CORP_URL=elsewhere\n" {
		t.Errorf("the verification has:\n%s", seen)
	}
}

func TestAVerificationThatMissesAWithheldVariableNamesTheFlag(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	p.setenv("DEPLOY_TOKEN=planted-1", "NPM_TOKEN=planted-2")
	p.write("test.sh", ": ${DEPLOY_TOKEN:?}\n")
	p.writeJob("## Steps\n1. Do it\n\n## Verification\n`sh test.sh`\n", agent.Rules{})
	p.run(executeJob("--yes")...)
	p.run("track", "job/task_plan.md", "--done", "1")
	p.shows(p.ends(1, executeJob("--yes")...).stderr, "add --pass-env DEPLOY_TOKEN")
	p.ends(0, executeJob("--yes", "--pass-env", "NPM_TOKEN,DEPLOY_TOKEN")...)
}
