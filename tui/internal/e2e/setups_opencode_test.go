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

func TestOpencodeAsItIsSetUp(t *testing.T) {
	const (
		config = ".config/opencode/opencode.json"
		auth   = ".local/share/opencode/auth.json"
		login  = `{"acme": {"type": "api", "key": "stored"}}`
	)
	table := map[string]setup{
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
			env: []string{"TEAM_KEY=team"}, home: files{auth: login}, flags: useProjectSettings, launch: "cart",
			project: files{"AGENTS.md": "MARK-root", "cart/AGENTS.md": "MARK-cart", "opencode.jsonc": `{"model": "acme/large", // the team's
				"provider": {"acme": {"options": {"baseURL": "API/gateway/v1", "apiKey": "{env:TEAM_KEY}"}}}}`},
			want: []string{"path=/gateway/", "model=large", "key=team", "[cart root]"},
		},
		"a key that is not named after its provider": {
			env: []string{"DASHSCOPE_API_KEY=scope"}, home: files{config: `{"model": "alibaba/qwen"}`},
			want: []string{"path=/alibaba/", "key=scope"},
		},
		"a login from a plugin": {
			home: files{auth: login, config: `{"model": "acme/large"}`, ".config/opencode/plugin/login.js": `export const Login = async () => ({
				auth: {provider: "acme", methods: [], loader: async () => ({apiKey: "plugin"})}})`},
			want: []string{"key=plugin"},
		},
		"no login": {want: []string{"path=/opencode/", "model=big-pickle"}, says: "opencode/big-pickle (no login)"},
	}
	for name, row := range table {
		home := files{"models.json": catalogue(), config: "{}"}
		maps.Copy(home, row.home)
		row.home, row.env = home, append(row.env, "OPENCODE_MODELS_PATH=HOME_DIR/models.json")
		table[name] = row
	}
	compareSetups(t, agenttest.Opencode, []string{"opencode", "run", "--title=t", "Total the cart"}, table)
}
