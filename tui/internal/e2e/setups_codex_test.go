package e2e

import (
	"testing"

	"ultraplan/agent/agenttest"
)

func TestCodexAsItIsSetUp(t *testing.T) {
	const (
		config  = ".codex/config.toml"
		auth    = ".codex/auth.json"
		openai  = "openai_base_url = 'API/openai/v1'\nfeatures.enable_request_compression = false\n"
		stored  = `{"auth_mode": "apikey", "OPENAI_API_KEY": "stored"}`
		gateway = "model_provider = 'team'\nmodel_providers.team = { name = 'Team', base_url = 'API/team/v1', env_key = 'TEAM_KEY' }\n"
	)
	team := []string{"TEAM_KEY=team"}
	compareSetups(t, agenttest.Codex, []string{"codex", "exec", "Total the cart"}, map[string]setup{
		"a stored key, a model and an effort": {
			home: files{auth: stored, config: "model = 'gpt-5.5'\nmodel_reasoning_effort = 'xhigh'\n" + openai},
			want: []string{"path=/openai/", "model=gpt-5.5", "token=stored", "effort=xhigh"}, says: "gpt-5.5 (api key at 127.0.0.1",
		},
		"a key in the shell": {env: []string{"CODEX_API_KEY=shell"}, home: files{auth: stored, config: openai}, want: []string{"token=shell"}},
		"a gateway, from another home with its own variables": {
			env: []string{"CODEX_HOME=HOME_DIR/other"}, home: files{"other/config.toml": gateway, "other/.env": "TEAM_KEY=saved\n"},
			want: []string{"path=/team/", "token=saved"},
		},
		"a model of the project": {
			env: team, home: files{config: gateway + "projects.'PROJECT_DIR'.trust_level = 'trusted'\n"}, flags: useProjectSettings,
			project: files{config: "model = 'gpt-5.5'\nmodel_reasoning_effort = 'low'\n"}, want: []string{"model=gpt-5.5", "effort=low"},
		},
		"instructions of every kind, from a subfolder": {
			env: team, launch: "cart",
			home: files{
				config:             gateway + "developer_instructions = 'MARK-developer'\nproject_doc_fallback_filenames = ['TEAM.md']\n",
				".codex/AGENTS.md": "MARK-user",
			},
			project: files{
				"AGENTS.override.md": "MARK-override", "AGENTS.md": "MARK-shadowed", "CLAUDE.md": "MARK-claude",
				"cart/TEAM.md": "MARK-cart", "packages/AGENTS.md": "MARK-elsewhere",
			},
			want: []string{"[cart developer override user]"},
		},
		"a deeper folder's instructions": {
			env: team, home: files{config: gateway}, project: files{"AGENTS.md": "MARK-root", "cart/AGENTS.md": "MARK-cart"},
			want: []string{"[root]"}, differs: []string{"[cart root]"},
		},
	})
}
