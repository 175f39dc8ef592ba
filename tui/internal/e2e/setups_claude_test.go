package e2e

import (
	"strings"
	"testing"

	"ultraplan/agent/agenttest"
)

type files = map[string]string

var useProjectSettings = []string{"--project-settings", "use"}

func TestClaudeCodeAsItIsSetUp(t *testing.T) {
	const (
		noKey        = "ANTHROPIC_API_KEY="
		credentials  = ".claude/.credentials.json"
		subscription = `{"claudeAiOauth": {"accessToken": "stored", "refreshToken": "dummy", "expiresAt": 9999999999999,
			"scopes": ["user:inference"], "subscriptionType": "max"}}`
		settings = ".claude/settings.json"
	)
	compareSetups(t, agenttest.Claude, []string{"claude", "-p", "--allowedTools=Read", "--", "Total the cart"}, map[string]setup{
		"a subscription": {
			env: []string{noKey}, home: files{credentials: subscription, settings: `{"model": "haiku"}`},
			want: []string{"token=stored", "haiku"}, says: "(subscription at 127.0.0.1",
		},
		"a key beside a subscription": {home: files{credentials: subscription}, want: []string{"key=dummy-key"}, says: "(api key at"},
		"a key that was declined": {
			home: files{credentials: subscription, ".claude.json": `{"customApiKeyResponses": {"approved": [], "rejected": ["dummy-key"]}}`},
			want: []string{"key=dummy-key"}, differs: []string{"key= token=stored"},
		},
		"a gateway of the project": {
			env: []string{noKey}, home: files{credentials: subscription}, flags: useProjectSettings,
			project: files{".claude/settings.local.json": `{"env": {"ANTHROPIC_BASE_URL": "API/gateway", "ANTHROPIC_AUTH_TOKEN": "project"}}`},
			want:    []string{"path=/gateway/", "token=project"}, says: "(token at",
		},
		"a model of the project": {project: files{settings: `{"model": "haiku"}`}, flags: useProjectSettings, want: []string{"haiku"}},
		"Mantle": {
			env: []string{
				noKey, "CLAUDE_CODE_USE_MANTLE=1", "ANTHROPIC_BEDROCK_MANTLE_BASE_URL=API/mantle", "AWS_REGION=us-east-1", "AWS_BEARER_TOKEN_BEDROCK=cloud",
			},
			home: files{credentials: subscription}, want: []string{"path=/mantle/", "cloud"}, says: "Mantle",
		},
		"Anthropic on AWS": {
			env: []string{
				noKey, "CLAUDE_CODE_USE_ANTHROPIC_AWS=1", "ANTHROPIC_AWS_BASE_URL=API/aws", "AWS_REGION=us-east-1",
				"ANTHROPIC_AWS_API_KEY=cloud", "ANTHROPIC_AWS_WORKSPACE_ID=w",
			},
			home: files{credentials: subscription}, want: []string{"path=/aws/", "cloud"},
		},
		"a helper that needs variables": {
			env: []string{noKey, "VAULT_TOKEN=shell", "VAULT_ADDR=plain"},
			home: files{
				settings:    `{"apiKeyHelper": "sh HOME_DIR/helper.sh", "env": {"TEAM_SECRET": "settings"}}`,
				"helper.sh": `echo "$VAULT_TOKEN-$(printenv VAULT_ADDR)-$(printenv TEAM_SECRET)"`,
			},
			want: []string{"key=shell-plain-settings"}, says: "api key helper",
		},
		"a gateway's own needs": {
			env:  []string{`CLAUDE_CODE_EXTRA_BODY={"team": "MARK-extra-body"}`},
			home: files{settings: `{"env": {"CLAUDE_CODE_DISABLE_THINKING": "1"}}`}, want: []string{"thinks=false", "[extra-body]"},
		},
		"a version manager's shim": {
			env: []string{"MISE_DATA_DIR=m", "ASDF_DATA_DIR=a", "VOLTA_HOME=v"}, want: []string{"key=dummy-key"},
			home: files{"bin/claude": `test "$MISE_DATA_DIR$ASDF_DATA_DIR$VOLTA_HOME" = mav && exec INSTALLED "$@"`},
		},
		"an organisation's servers and hooks": {
			managed: files{
				"managed-mcp.json": `{"mcpServers": {}}`, "managed-settings.json": `{"disableAllHooks": false}`, "CLAUDE.md": "MARK-managed",
			},
			want: []string{"[managed]"},
		},

		"AGENTS.md alone": {
			home: files{".claude/CLAUDE.md": "MARK-user"}, project: files{"AGENTS.md": "MARK-agents", "cart/AGENTS.md": "MARK-cart"},
			want: []string{"[agents cart user]"},
		},
		"every kind of instructions": {
			home: files{
				".claude/CLAUDE.md": "MARK-user @~/notes.md\n```\n@~/fenced.md\n```\n`@~/quoted.md`\n\n<!-- MARK-comment -->\n",
				"notes.md":          "MARK-imported", "fenced.md": "MARK-fenced", "quoted.md": "MARK-quoted",
				".claude/rules/python.md": "---\npaths:\n  - \"**/*.py\"\n---\nMARK-python",
				".claude/rules/go.md":     "---\npaths: **/*.{go,mod}\n---\nMARK-go",
				settings:                  `{"claudeMdExcludes": ["**/excluded.md"]}`,
			},
			project: files{
				"../CLAUDE.md": "MARK-parent", "CLAUDE.md": "MARK-root\n@docs/style.md", "docs/style.md": "MARK-style", "AGENTS.md": "MARK-agents",
				"CLAUDE.local.md": "MARK-local", "packages/CLAUDE.md": "MARK-elsewhere",
				"cart/CLAUDE.md":          strings.Repeat("A long file of rules for the cart.\n", 600) + "MARK-cart",
				".claude/rules/always.md": "MARK-always", ".claude/rules/excluded.md": "MARK-excluded",
				".claude/rules/cart.md": "---\npaths:\n  - cart/**\n---\nMARK-scoped", ".claude/rules/web.md": "---\npaths: web/**, *.css\n---\nMARK-web",
			},
			want: []string{"[always cart go imported local parent root scoped style user]"},
		},
		"a launch in a subfolder": {
			launch: "packages/api",
			project: files{
				"CLAUDE.md": "MARK-root", "packages/api/CLAUDE.md": "MARK-api", "cart/cart.go": "MARK-denied",
				"packages/api/.claude/settings.json": `{"permissions": {"deny": ["Read(//**/cart/cart.go)"]}}`,
			},
			want: []string{"[api root]"},
		},
	})
}
