package e2e

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"ultraplan/agent/agenttest"
)

// catalogue stands in for opencode's list of providers, so that all of them,
// its own free one too, lead to the scripted service.
func catalogue() string {
	var providers []string
	for _, p := range [][]string{
		{"opencode", "OPENCODE_API_KEY", "big-pickle"}, {"acme", "ACME_API_KEY", "small", "large"}, {"alibaba", "DASHSCOPE_API_KEY", "qwen"},
	} {
		var models []string
		for _, id := range p[2:] {
			price := map[bool]int{false: 1}[p[0] == "opencode"]
			models = append(models, fmt.Sprintf(`%q: {"id": %[1]q, "name": %[1]q, "release_date": "2026-01-01", "attachment": false,
				"reasoning": false, "temperature": true, "tool_call": true, "cost": {"input": %d, "output": %[2]d},
				"limit": {"context": 200000, "output": 8000}}`, id, price))
		}
		providers = append(providers, fmt.Sprintf(`%q: {"id": %[1]q, "name": %[1]q, "env": [%q], "npm": "@ai-sdk/anthropic",
			"api": "API/%[1]s/v1", "models": {%[3]s}}`, p[0], p[1], strings.Join(models, ",")))
	}
	return "{" + strings.Join(providers, ",") + "}"
}

const opencodeConfig = ".config/opencode/opencode.json"

// opencodeSetups mean the same to both major versions. A file auth that holds login stores a key for acme.
func opencodeSetups(auth, login string) map[string]setup {
	const config = opencodeConfig
	return map[string]setup{
		"a login and a last choice": {
			home: files{auth: login, ".local/state/opencode/model.json": `{"recent": [
				{"providerID": "gone", "modelID": "x"}, {"providerID": "acme", "modelID": "large"}]}`},
			want: []string{"path=/acme/", "model=large", "key=stored"}, says: "acme/large (api key)",
		},
		"a login, and instructions of every kind": {
			home: files{auth: login, ".config/opencode/AGENTS.md": "MARK-user", config: `{"instructions": ["CONTRIBUTING.md"]}`},
			project: files{
				"AGENTS.md": "MARK-root", "CLAUDE.md": "MARK-shadowed", "cart/CLAUDE.md": "MARK-cart", "packages/AGENTS.md": "MARK-elsewhere",
				"CONTRIBUTING.md": "MARK-contributing", "opencode.json": `{"instructions": ["docs/*.md"]}`, "docs/a.md": "MARK-docs",
			},
			want: []string{"path=/acme/", "key=stored", "[cart contributing docs root user]"},
		},
		"a provider and a model of the project, from a subfolder": {
			env: []string{"TEAM_KEY=team"}, flags: useProjectSettings, launch: "cart",
			project: files{"AGENTS.md": "MARK-root", "cart/AGENTS.md": "MARK-cart", "opencode.jsonc": `{"model": "acme/large", // the team's
				"provider": {"acme": {"options": {"baseURL": "API/gateway/v1", "apiKey": "{env:TEAM_KEY}"}}}}`},
			want: []string{"path=/gateway/", "model=large", "key=team", "[cart root]"},
		},
		"a key that is not named after its provider": {
			env: []string{"DASHSCOPE_API_KEY=scope"}, home: files{config: `{"model": "alibaba/qwen"}`},
			want: []string{"path=/alibaba/", "=scope "},
		},
		"a config file that a variable names": {
			env: []string{"OPENCODE_CONFIG=HOME_DIR/work/opencode.json"}, want: []string{"model=large", "key=filed"},
			home: files{"work/key": "filed", "work/opencode.json": `{"model": "acme/large", "provider": {"acme": {"options": {"apiKey": "{file:key}"}}}}`},
		},
	}
}

func TestOpencodeAsItIsSetUp(t *testing.T) {
	const config, auth, login = opencodeConfig, ".local/share/opencode/auth.json", `{"acme": {"type": "api", "key": "stored"}}`
	compareOpencode(t, agenttest.Opencode, []string{"opencode", "run"}, opencodeSetups(auth, login), map[string]setup{
		"a login from a plugin": {
			home: files{auth: login, config: `{"model": "acme/large"}`, ".config/opencode/plugin/login.js": `export const Login = async () => ({
				auth: {provider: "acme", methods: [], loader: async () => ({apiKey: "plugin"})}})`},
			want: []string{"key=plugin"},
		},
	})
}

func TestOpencode2AsItIsSetUp(t *testing.T) {
	// It keeps logins in its database, so the first start imports one.
	const config, auth, login = opencodeConfig, "bin/opencode", `test -d "$HOME/.local/share/opencode" ||
		echo '[{"id": "cred_1", "integrationID": "acme", "label": "a", "active": true, "value": {"type": "key", "key": "stored"}}]' |
		INSTALLED auth import --standalone
		exec INSTALLED "$@"`
	common := opencodeSetups(auth, login)
	// With no model named, `opencode run` takes the free one. It reads no CLAUDE.md.
	for _, name := range []string{"a login and a last choice", "a login, and instructions of every kind"} {
		row := common[name]
		row.want, row.differs = []string{"model=big-pickle"}, row.want
		common[name] = row
	}
	compareOpencode(t, agenttest.Opencode2, []string{"opencode", "run", "--standalone"}, common, map[string]setup{
		"a login from a plugin": {
			home: files{auth: login, config: `{"model": "acme/large"}`, ".config/opencode/plugins/login.js": `export default {id: "login",
				setup: (o) => void o.session.hook("http.request", ({request}) => request.headers.set("x-api-key", "plugin"))}`},
			want: []string{"key=plugin"},
		},
		"its own spellings, in a folder above the project": {
			home: files{auth: login}, flags: useProjectSettings,
			project: files{"../opencode.json": `{"model": {"providerID": "acme", "model": "large"},
				"providers": {"acme": {"settings": {"baseURL": "API/gateway/v1"}}}}`},
			want: []string{"path=/gateway/", "model=large"},
		},
	})
}

// compareOpencode runs a table, with the rows of one version added or put in place.
func compareOpencode(t *testing.T, newUser func(testing.TB, *agenttest.API) agenttest.Setup, run []string, table, own map[string]setup) {
	maps.Copy(table, own)
	for name, row := range table {
		home := files{"models.json": catalogue(), opencodeConfig: "{}"}
		maps.Copy(home, row.home)
		row.home, row.env = home, append(row.env, "OPENCODE_MODELS_PATH=HOME_DIR/models.json")
		table[name] = row
	}
	compareSetups(t, newUser, append(run, "--title=t", "Total the cart"), table)
}

func TestOpencodeAsksForALoginAndLeavesItsFreeModelAlone(t *testing.T) {
	t.Parallel()
	for _, newUser := range []func(testing.TB, *agenttest.API) agenttest.Setup{agenttest.Opencode, agenttest.Opencode2} {
		api := agenttest.NewAPI(t)
		p := setup{
			env: []string{"OPENCODE_MODELS_PATH=HOME_DIR/models.json"}, home: files{"models.json": catalogue(), opencodeConfig: "{}"},
		}.build(t, newUser(t, api), api)
		got := p.run(planAfresh...)
		if got.code == 0 || len(api.Requests()) > 0 {
			t.Errorf("exit code %d after %d requests", got.code, len(api.Requests()))
		}
		p.shows(got.stderr, "opencode is not logged in; run `opencode auth login`")
	}
}
