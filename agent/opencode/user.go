package opencode

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan/text"

	"github.com/tailscale/hujson"

	"ultraplan/agent"
	"ultraplan/agent/environ"
)

// user is what matters here of the user's own configuration, which opencode loads as usual.
type user struct {
	env       environ.Env
	model     string
	servers   []string // their MCP servers
	variables []string // those that their providers name
}

var variableReference = text.NewPattern(`\{env:(\w+)\}`)

func loadUser(env environ.Env) user {
	u := user{env: env}
	for _, dir := range []string{filepath.Join(env.Folder("XDG_CONFIG_HOME", ".config"), "opencode"), filepath.Join(env.Home(), ".opencode"), env.Get("OPENCODE_CONFIG_DIR")} {
		for _, name := range []string{"config.json", "opencode.json", "opencode.jsonc"} {
			u.readFile(filepath.Join(dir, name))
		}
	}
	u.readFile(env.Get("OPENCODE_CONFIG"))
	u.read([]byte(env.Get("OPENCODE_CONFIG_CONTENT")))
	return u
}

func (u *user) readFile(file string) {
	if saved, err := text.ReadFile(file, 10<<20); err == nil && filepath.IsAbs(file) {
		u.read([]byte(saved.Text))
	}
}

// read passes over a broken file, of which opencode will complain itself.
func (u *user) read(data []byte) {
	var saved struct {
		Model    string
		MCP      map[string]json.RawMessage
		Provider map[string]json.RawMessage
	}
	data, err := hujson.Standardize(data)
	if err != nil || json.Unmarshal(data, &saved) != nil {
		return
	}
	u.model = cmp.Or(saved.Model, u.model)
	for name := range saved.MCP {
		u.servers = append(u.servers, name)
	}
	references := saved.Model
	for _, provider := range saved.Provider {
		var declared struct{ Env []string }
		_ = json.Unmarshal(provider, &declared)
		u.variables, references = append(u.variables, declared.Env...), references+string(provider)
	}
	for _, match := range variableReference().FindAllStringSubmatch(references, -1) {
		u.variables = append(u.variables, match[1])
	}
}

var (
	// ownVariables leave out those that would change permissions or which config is loaded.
	ownVariables = []string{
		"OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "OPENCODE_CONFIG_CONTENT", "OPENCODE_API_KEY", "OPENCODE_AUTH_CONTENT",
		"OPENCODE_CONSOLE_TOKEN", "OPENCODE_DB", "OPENCODE_MODELS_*", "OPENCODE_DISABLE_MODELS_FETCH", "OPENCODE_DISABLE_CLAUDE_CODE*",
		"OPENCODE_DISABLE_DEFAULT_PLUGINS", "OPENCODE_WEBSEARCH_PROVIDER", "npm_config_offline", "npm_config_registry", "NPM_CONFIG_REGISTRY",
	}
	// providerVariables are for the providers whose variables do not begin with their name.
	providerVariables = map[string][]string{
		"amazon-bedrock": {"AWS_*"},
		"google":         {"GOOGLE_*API_KEY", "GEMINI_API_KEY"},
		"google-vertex":  {"GOOGLE_*", "GCLOUD_PROJECT", "VERTEX_*", "CLOUDSDK_*"},
		"github":         {"GITHUB_TOKEN"},
		"huggingface":    {"HF_TOKEN"},
		"moonshotai":     {"MOONSHOT_API_KEY"},
		"togetherai":     {"TOGETHER_API_KEY"},
		"vercel":         {"AI_GATEWAY_API_KEY"},
		"zai":            {"ZHIPU_API_KEY"},
	}
	// With no model named, opencode picks a provider by the keys that it finds.
	commonProviders = []string{"anthropic", "openai", "google", "openrouter", "xai", "groq", "mistral", "deepseek"}
)

// loginVariables are the patterns of the variables that the spec's provider needs.
func (u user) loginVariables(spec agent.Spec) []string {
	patterns := slices.Concat(ownVariables, u.variables, spec.PassEnv)
	providers := commonProviders
	if provider, _, named := strings.Cut(cmp.Or(spec.Model, u.model), "/"); named {
		providers = []string{provider}
	}
	for _, provider := range providers {
		family, _, _ := strings.Cut(provider, "-")
		variables := providerVariables[strings.TrimSuffix(provider, "-anthropic")]
		if variables == nil {
			variables = providerVariables[family]
		}
		if variables == nil {
			variables = []string{strings.ToUpper(family) + "_*"}
		}
		patterns = append(patterns, variables...)
	}
	return patterns
}
