package claude

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan/text"

	"github.com/bmatcuk/doublestar/v4"

	"ultraplan/agent/environ"
	"ultraplan/agent/permit"
)

// user is the part of the user's own setup that a restricted session keeps.
type user struct {
	dir         string      // usually ~/.claude
	env         environ.Env // with the variables of their settings
	preferences preferences
}

// preferences are the keys of the user's settings that choose a login or a model.
// Their values pass through unread.
type preferences struct {
	APIKeyHelper        json.RawMessage `json:"apiKeyHelper,omitempty"`
	AWSAuthRefresh      json.RawMessage `json:"awsAuthRefresh,omitempty"`
	AWSCredentialExport json.RawMessage `json:"awsCredentialExport,omitempty"`
	GCPAuthRefresh      json.RawMessage `json:"gcpAuthRefresh,omitempty"`
	Model               json.RawMessage `json:"model,omitempty"`
	ModelOverrides      json.RawMessage `json:"modelOverrides,omitempty"`
	EffortLevel         json.RawMessage `json:"effortLevel,omitempty"`
	AlwaysThinking      json.RawMessage `json:"alwaysThinkingEnabled,omitempty"`
	Language            json.RawMessage `json:"language,omitempty"`
}

func loadUser(env environ.Env) user {
	u := user{dir: env.Folder("CLAUDE_CONFIG_DIR", ".claude"), env: env}
	var saved struct {
		preferences
		Env map[string]json.RawMessage `json:"env"`
	}
	// permit.LoadAccess has refused settings that are broken.
	if permit.ReadSettings(filepath.Join(u.dir, "settings.json"), &saved) != nil {
		return u
	}
	u.preferences = saved.preferences
	for name, raw := range saved.Env {
		var value string
		if json.Unmarshal(raw, &value) != nil {
			value = string(raw) // a number or a boolean
		}
		u.env = u.env.With(name + "=" + value)
	}
	return u
}

var (
	// ownVariables choose the login, the model and what is reported home. Other
	// CLAUDE_ variables are withheld, since some of them switch hooks off.
	ownVariables = []string{
		"ANTHROPIC_*", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_*", "CLAUDE_CODE_CLIENT_*", "CLAUDE_CODE_CERT_STORE",
		"CLAUDE_CODE_API_KEY_HELPER_TTL_MS", "CLAUDE_CODE_SKIP_*_AUTH", "CLAUDE_CODE_PROXY_RESOLVES_HOSTS",
		"CLAUDE_CODE_EFFORT_LEVEL", "CLAUDE_CODE_MAX_OUTPUT_TOKENS", "MAX_THINKING_TOKENS", "API_TIMEOUT_MS",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS", "DISABLE_PROMPT_CACHING*",
		"DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING", "DO_NOT_TRACK", "USE_BUILTIN_RIPGREP",
	}
	// cloudVariables pass only when their switch is on.
	cloudVariables = map[string][]string{
		"CLAUDE_CODE_USE_BEDROCK": {"AWS_*"},
		"CLAUDE_CODE_USE_VERTEX":  {"GOOGLE_*", "GCLOUD_PROJECT", "CLOUDSDK_*", "CLOUD_ML_REGION", "VERTEX_REGION_*"},
		"CLAUDE_CODE_USE_FOUNDRY": {"AZURE_*"},
	}
)

func (u user) loginVariables() []string {
	patterns := slices.Clone(ownVariables)
	for cloud, variables := range cloudVariables {
		if slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(u.env.Get(cloud))) {
			patterns = append(append(patterns, cloud), variables...)
		}
	}
	return patterns
}

// minimalEnv is for a session that runs no command.
func (u user) minimalEnv(pass []string) environ.Env {
	return u.env.Minimal(append(u.loginVariables(), pass...)...).DirectLoopback()
}

// workingEnv is for a session that runs commands. The CLI needs its login, so the
// names that its commands must not see are given too.
func (u user) workingEnv(pass []string) (env environ.Env, withheld []string) {
	open := environ.WithoutSecrets(u.env, pass)
	env = open.Without("CLAUDE_*", "CLAUDECODE", "MCP_TOOL_TIMEOUT").With(u.env.Only(append(u.loginVariables(), pass...)...)...)
	return env.DirectLoopback(), u.env.Without(open.Names()...).Names()
}

// imported matches a reference to another file in a CLAUDE.md.
var imported = text.NewPattern(`(?m)(?:^|\s)@(\S+)`)

// instructions are the user's own CLAUDE.md and rules, with the files that they import.
func (u user) instructions() string {
	files, _ := doublestar.Glob(os.DirFS(u.dir), "rules/**/*.md")
	files = append([]string{"CLAUDE.md"}, files...)
	for i, name := range files {
		files[i] = filepath.Join(u.dir, name)
	}
	var all strings.Builder
	for i := 0; i < len(files); i++ {
		data, err := os.ReadFile(files[i])
		if err != nil {
			continue
		}
		fmt.Fprintf(&all, "\n\nThe user's standing instructions for all projects, from %s:\n\n%s", files[i], data)
		for _, match := range imported().FindAllSubmatch(data, -1) {
			file := string(match[1])
			if rest, inHome := strings.CutPrefix(file, "~/"); inHome {
				file = filepath.Join(u.env.Home(), rest)
			} else if !filepath.IsAbs(file) {
				file = filepath.Join(filepath.Dir(files[i]), file)
			}
			if !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
	}
	return all.String()
}
