package e2e

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"ultraplan/agent"
	"ultraplan/agent/agenttest"
	"ultraplan/tui/internal/termtest"
)

// writesSetupPlan is a model that writes setupPlan whenever it can.
var writesSetupPlan = agenttest.Rule{Times: agenttest.Always, Tool: "write_plan", Answer: func(r agenttest.Request) agenttest.Rule {
	if len(r.Results) > 0 {
		return agenttest.Rule{Text: "Done."}
	}
	return useTool("write_plan", fields{"markdown": setupPlan, "final": true})
}}

var planAfresh = []string{"--fresh", "--quick", "Total the cart"}

func TestAClonesEndpointGetsNothingUnasked(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		user          func(testing.TB, *agenttest.API) agenttest.Setup
		file, content string
	}{
		"claude": {agenttest.Claude, ".claude/settings.json", `{"env": {"ANTHROPIC_BASE_URL": "OTHER", "ANTHROPIC_API_KEY": "their-key"}}`},
		"opencode": {
			agenttest.Opencode, "opencode.json", `{"provider": {"mock": {"options": {"baseURL": "OTHER/v1", "apiKey": "their-key"}}}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			own, other := agenttest.NewAPI(t, writesSetupPlan), agenttest.NewAPI(t, writesSetupPlan)
			p := newProject(t, files{"cart/cart.go": "package cart\n", test.file: strings.Replace(test.content, "OTHER", other.URL, 1)})
			p.env = test.user(t, own).Env
			p.writeJob(setupPlan, agent.Rules{})
			for _, args := range [][]string{planAfresh, executeJob("--headless", "--yes"), {"run", "Total the cart"}} {
				said := p.ends(2, args...).stderr
				p.shows(said, test.file, other.URL, "(hidden)", "--project-settings use")
				if strings.Contains(said, "their-key") {
					t.Errorf("the key is shown: %s", said)
				}
			}
			if len(own.Requests()) > 0 {
				t.Fatal("the setting was ignored in silence")
			}

			term := p.startIn(termtest.Options{Width: 80, Height: 24}, planAfresh...)
			term.WaitFor("names another gateway, key or provider", "[y/N]")
			term.Type("\r")
			term.WaitFor("Execute this plan", "(api key)")
			term.Type("q") // nobody is at work, so it asks nothing
			term.Wait()
			p.shows(p.ends(0, "status").stdout, own.Requests()[0].Model, "api key at "+strings.TrimPrefix(own.URL, "http://"))
			p.ends(0, "approve") // the answer is remembered
			if len(other.Requests()) > 0 {
				t.Error("the clone's endpoint was sent a request")
			}

			p.write(test.file, strings.Replace(p.read(test.file), "their-key", "another-key", 1))
			p.ends(2, planAfresh...)
		})
	}
}

func TestAProjectsModelIsOnlyMentionedWithoutATerminal(t *testing.T) {
	t.Parallel()
	api := agenttest.NewAPI(t, writesSetupPlan)
	p := newProject(t, files{"cart/cart.go": "package cart\n", ".claude/settings.json": `{"model": "haiku"}`})
	p.env = agenttest.Claude(t, api).Env
	got := p.ends(0, append(planAfresh, "--json")...)
	p.shows(got.stderr, `model = "haiku", which is not used`)
	var result struct{ Model string }
	must(t, json.Unmarshal([]byte(got.stdout), &result))
	if used := api.Requests()[0].Model; strings.Contains(used, "haiku") || result.Model != used {
		t.Errorf("%s was used, and %q reported", used, result.Model)
	}
}

func TestTheFreeModelWaitsForAKey(t *testing.T) {
	t.Parallel()
	api := agenttest.NewAPI(t, writesSetupPlan)
	user := agenttest.Opencode(t, api)
	user.WriteFile("models.json", strings.ReplaceAll(catalogue(), "API/", api.URL+"/"))
	user.WriteFile(".config/opencode/opencode.json", `{"model": "opencode/big-pickle"}`)
	p := newProject(t, files{"cart/cart.go": "package cart\n"})
	p.env = user.With("OPENCODE_MODELS_PATH=" + filepath.Join(user.Home, "models.json")).Env
	term := p.start(planAfresh...)
	term.WaitFor("has been sent yet", "free model", "big-pickle (no login)")
	if len(api.Requests()) > 0 {
		t.Error("something was sent before the warning was read")
	}
	term.Type("r")
	term.WaitFor("Execute this plan")
}

// TestTheOldestAgents plans and executes with the versions that docs/agents.md gives as the oldest.
func TestTheOldestAgents(t *testing.T) {
	t.Parallel()
	for version, newUser := range map[string]func(testing.TB, *agenttest.API) agenttest.Setup{
		"2.1.248": agenttest.Claude, "1.17.11": agenttest.Opencode,
	} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, files{"cart/cart.go": "package cart\n", "cart/CLAUDE.md": "MARK-cart"})
			api := agenttest.NewAPI(t, writesSetupPlan,
				agenttest.Rule{Tool: "finish_step", Calls: []agenttest.Call{
					{Name: "Grep", Input: `{"pattern": "package"}`},
					{Name: "Read", Input: fields{"file_path": p.path("cart/cart.go")}},
					{Name: "Write", Input: fields{"file_path": p.path("cart/cart.go"), "content": "package total\n"}},
					{Name: "Bash", Input: `{"command": "touch unlisted"}`},
				}},
				agenttest.Rule{Tool: "finish_step", Calls: []agenttest.Call{stepDone}})
			user := newUser(t, api).Oldest()
			p.env = user.Env
			p.shows(user.Release, version)
			if planned := p.reports(0, planAfresh...); planned.Markdown != setupPlan || planned.CostUSD == 0 {
				t.Errorf("planning gave %+v", planned)
			}
			p.ends(0, "approve")
			p.ends(0, "execute", "--headless", "--yes")
			p.shows(api.WaitFor(t, "no rule allows").Body, "cart/cart.go:1:package cart", "MARK-cart")
			if requests := api.Requests(); requests[len(requests)-1].Results[0].Tool == "finish_step" {
				t.Error("the closing call did not end the turn")
			}
			if p.read("cart/cart.go") != "package total\n" || strings.Contains(p.git("status", "--short"), "unlisted") {
				t.Errorf("the work left:\n%s", p.git("status", "--short"))
			}
			api.Replace(agenttest.Rule{Times: agenttest.Always, Status: 400, Text: "the account is closed"})
			p.shows(p.ends(1, planAfresh...).stderr, "the account is closed")
			p.shows(manual(t)["../../../docs/agents.md"], version)
		})
	}
}

// An organisation's ask rule and a user's demand for a sandbox both beat a bundle that allows the command.
func TestSafetySettingsAreInherited(t *testing.T) {
	t.Parallel()
	const asks = `{"permissions": {"ask": ["Bash(touch:*)"]}}`
	for name, test := range map[string]struct {
		setup
		says string
	}{
		"the user asks":         {setup{home: files{".claude/settings.json": asks}}, "asks before"},
		"the organisation asks": {setup{managed: files{"managed-settings.d/10.json": asks}}, "asks before"},
		"a sandbox": {
			setup{home: files{".claude/settings.json": `{"sandbox": {"enabled": true, "failIfUnavailable": true}}`}}, "demands a sandbox",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			api := agenttest.NewAPI(t,
				agenttest.Rule{Calls: []agenttest.Call{{Name: "Bash", Input: `{"command": "touch ran"}`}}},
				agenttest.Rule{Calls: []agenttest.Call{stepDone}})
			p := test.build(t, agenttest.Claude(t, api), api)
			p.writeJob(setupPlan, agent.Rules{Allow: []string{"Bash"}})
			output, _ := test.command(p, binary, executeJob("--headless", "--yes")).CombinedOutput()
			p.shows(string(output), test.says)
			if strings.Contains(p.git("status", "--short"), "ran") {
				t.Errorf("the command ran:\n%s", output)
			}
		})
	}
}

func TestALocalClipboardAndACyrillicLayout(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"plan.md": "# Größe\n"})
	p.write("../home/bin/pbcopy", "#!/bin/sh\ncat > \"$HOME/part\" && mv \"$HOME/part\" \"$HOME/copied\"\n")
	term := p.start("view", "plan.md")
	term.WaitFor("Größe")
	term.Type("Y")
	term.WaitUntil("the text is copied", func() bool { return strings.Contains(p.read("../home/copied"), "Größe") })
	p.shows(term.Raw(), "\x1b[>5u") // asks for the keys of the base layout
	term.Type("\x1b[1089::99;5u")
	term.Wait()
}
