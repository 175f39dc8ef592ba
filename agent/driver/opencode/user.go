package opencode

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"ultraplan/agent"
	"ultraplan/agent/environ"
	"ultraplan/agent/instruct"
	"ultraplan/agent/permit"
	"ultraplan/plan/sys/text"
)

// user is what matters here of the user's own configuration, which opencode loads
// as usual, and of the project's, which it is kept from loading.
type user struct {
	env          environ.Env
	model        string
	defaultAgent string
	servers      []string                     // their MCP servers
	providers    []string                     // those that their config declares
	variables    []string                     // those that the declarations name
	instructions []string                     // globs of further instruction files
	permissions  []map[string]json.RawMessage // each file's, by tool

	recent []string                         // the models that they last chose, the latest first
	logins map[string]struct{ Type string } // stored, by provider
	// accepted are the project's settings that they have agreed to, by key.
	accepted map[string]json.RawMessage
	// unloaded are the settings in those of their files that version 2 does not load in a lane.
	unloaded map[string]json.RawMessage
	// hasV2 may have to start the program to tell.
	hasV2 func() bool
}

// configFile is as much as is read of an opencode.json. The plurals are version 2's spellings.
type configFile struct {
	Model               modelName
	DefaultAgent        string `json:"default_agent"`
	Agent, Agents       map[string]agentModel
	MCP                 map[string]json.RawMessage
	Provider, Providers map[string]json.RawMessage
	Instructions        []string
	Permission          json.RawMessage
	Permissions         []v2Rule
}

type agentModel struct{ Model modelName }

// modelName is provider/model, with any #variant. Version 2 also spells it as an object.
type modelName string

func (m *modelName) UnmarshalJSON(data []byte) error {
	var parts struct{ ProviderID, Model, ID, Variant string }
	if json.Unmarshal(data, (*string)(m)) != nil && json.Unmarshal(data, &parts) == nil {
		*m = modelName(strings.TrimSuffix(parts.ProviderID+"/"+cmp.Or(parts.Model, parts.ID)+"#"+parts.Variant, "#"))
	}
	return nil
}

// modelFor is the model that the config gives the agent of that name, by default build.
func (c configFile) modelFor(agentName string) string {
	agentName = cmp.Or(agentName, "build")
	return string(cmp.Or(c.Agents[agentName].Model, c.Agent[agentName].Model, c.Model))
}

var configNames = []string{"opencode.json", "opencode.jsonc"}

func (a *Agent) configDir() string {
	return filepath.Join(a.Env.Folder("XDG_CONFIG_HOME", ".config"), "opencode")
}

func (a *Agent) legacyDir() string { return filepath.Join(a.Env.Home(), ".opencode") }

// ownFiles are the places of the user's config, the most general first.
func (a *Agent) ownFiles() (files []string) {
	for _, dir := range []string{a.configDir(), a.legacyDir(), a.Env.Get("OPENCODE_CONFIG_DIR")} {
		for _, name := range append([]string{"config.json"}, configNames...) {
			files = append(files, filepath.Join(dir, name))
		}
	}
	files = append(files, a.Env.Get("OPENCODE_CONFIG"))
	return slices.DeleteFunc(files, func(file string) bool { return !filepath.IsAbs(file) })
}

// settingFromVariable finds a setting's name, and the variable that its value refers to or, in a list of one, names.
var settingFromVariable = text.NewPattern(`"([\w-]+)"\s*:\s*"[^"]*\{env:(\w+)\}|"env"\s*:\s*\[\s*"(\w+)"\s*\]`)

// KeyVariables implements agent.Agent.
func (a *Agent) KeyVariables() (names []string) {
	settings := a.Env.Get("OPENCODE_CONFIG_CONTENT")
	for _, file := range a.ownFiles() {
		content, _ := readConfig(file) // a start reports a broken file
		settings += string(content)
	}
	for _, match := range settingFromVariable().FindAllStringSubmatch(settings, -1) {
		if match[3] != "" || environ.IsSecret(match[1]) {
			names = append(names, match[2]+match[3])
		}
	}
	return names
}

// loadOwn gives what it could read, and an error for a broken file. Version 1 complains of one itself.
func (a *Agent) loadOwn() (u user, err error) {
	u = user{env: a.Env, hasV2: a.hasV2}
	for _, file := range a.ownFiles() {
		content, readErr := readConfig(file)
		switch {
		case errors.Is(readErr, fs.ErrNotExist):
			continue
		case readErr != nil:
			if a.hasV2() {
				err = cmp.Or(err, readErr)
			}
		case file == a.Env.Get("OPENCODE_CONFIG"), filepath.Dir(file) == a.legacyDir() && filepath.Base(file) != "config.json":
			u.unloaded = merged(u.unloaded, settingsIn(file, content))
		}
		u.apply(content)
	}
	if content, err := hujson.Standardize([]byte(a.Env.Get("OPENCODE_CONFIG_CONTENT"))); err == nil {
		u.apply(content)
	}
	var state struct {
		Recent []struct{ ProviderID, ModelID string }
	}
	_ = permit.ReadSettings(filepath.Join(a.Env.Folder("XDG_STATE_HOME", ".local/state"), "opencode", "model.json"), &state)
	for _, each := range state.Recent {
		u.recent = append(u.recent, each.ProviderID+"/"+each.ModelID)
	}
	_ = permit.ReadSettings(filepath.Join(a.Env.Folder("XDG_DATA_HOME", ".local/share"), "opencode", "auth.json"), &u.logins)
	return u, err
}

func (a *Agent) loadUser(access agent.Access) (user, error) {
	u, ownErr := a.loadOwn()
	projects, err := u.projectFiles(access)
	for _, project := range projects {
		u.instructions = append(u.instructions, project.Instructions...)
		u.permissions = append(u.permissions, project.permission())
		if slices.Contains(access.Accepted, project.setting.Digest) {
			u.accepted = merged(u.accepted, project.account)
			u.apply(encode(project.account))
		}
	}
	return u, cmp.Or(err, ownErr)
}

// readConfig gives a config file as plain JSON.
func readConfig(file string) ([]byte, error) {
	if len(instruct.Existing(file)) == 0 {
		return nil, fs.ErrNotExist
	}
	saved, err := text.ReadFile(file, text.MaxPlan)
	if err != nil {
		return nil, err
	}
	content, err := hujson.Standardize([]byte(cmp.Or(strings.TrimSpace(saved.Text), "{}") + "\n"))
	if err != nil {
		return nil, program.Misconfigured(file, strings.TrimPrefix(err.Error(), "hujson: "))
	}
	return content, nil
}

var variableReference = text.NewPattern(`\{env:(\w+)\}`)

func (u *user) apply(content []byte) {
	var saved configFile
	_ = json.Unmarshal(content, &saved) // a value of the wrong type is skipped, and the others are filled
	u.defaultAgent = cmp.Or(saved.DefaultAgent, u.defaultAgent)
	u.model = cmp.Or(saved.modelFor(u.defaultAgent), u.model)
	u.servers = slices.AppendSeq(u.servers, maps.Keys(saved.MCP))
	providers := merged(saved.Provider, saved.Providers)
	u.providers = slices.AppendSeq(u.providers, maps.Keys(providers))
	u.instructions = append(u.instructions, saved.Instructions...)
	u.permissions = append(u.permissions, saved.permission())
	references := u.model
	for _, provider := range providers {
		var declared struct{ Env []string }
		_ = json.Unmarshal(provider, &declared)
		u.variables = append(u.variables, declared.Env...)
		references += string(provider)
	}
	for _, match := range variableReference().FindAllStringSubmatch(references, -1) {
		u.variables = append(u.variables, match[1])
	}
}

func providerOf(model string) string {
	provider, _, _ := strings.Cut(model, "/")
	return provider
}

// likelyProviders are those that a session may use, as far as can be told before opencode runs.
func (u user) likelyProviders(model string) []string {
	model = cmp.Or(model, u.model)
	if strings.Contains(model, "/") {
		return []string{providerOf(model)}
	}
	if len(u.recent) > 0 {
		return []string{providerOf(u.recent[0])}
	}
	return nil
}

var (
	// ownVariables leave out those that would change permissions or which config is loaded.
	ownVariables = []string{
		"OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "OPENCODE_CONFIG_CONTENT", "OPENCODE_API_KEY", "OPENCODE_AUTH_CONTENT",
		"OPENCODE_CONSOLE_TOKEN", "OPENCODE_DB", "OPENCODE_MODELS_*", "OPENCODE_DISABLE_MODELS_FETCH",
		"OPENCODE_DISABLE_FREE_MODELS",
		"OPENCODE_DISABLE_CLAUDE_CODE*", "OPENCODE_DISABLE_DEFAULT_PLUGINS", "OPENCODE_PURE", "OPENCODE_WEBSEARCH_PROVIDER",
		"OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX", "npm_config_offline", "npm_config_registry", "NPM_CONFIG_REGISTRY",
	}
	// cloudVariables are for the providers that read more than their catalogue entry names.
	cloudVariables = map[string][]string{
		"amazon-bedrock":          {"AWS_*"},
		"google":                  {"GOOGLE_*API_KEY", "GEMINI_API_KEY"},
		"google-vertex":           {"GOOGLE_*", "GCLOUD_PROJECT", "VERTEX_*", "CLOUDSDK_*"},
		"google-vertex-anthropic": {"GOOGLE_*", "GCLOUD_PROJECT", "VERTEX_*", "CLOUDSDK_*"},
	}
	// With no model named, opencode picks a provider by the keys that it finds.
	commonProviders = []string{"anthropic", "openai", "google", "openrouter", "xai", "groq", "mistral", "deepseek"}
)

// providerVariables guesses a provider's variables from its name. opencode's
// catalogue, which takes a running process to read, mends a wrong guess.
func providerVariables(provider string) []string {
	if variables, listed := cloudVariables[provider]; listed {
		return variables
	}
	family, _, _ := strings.Cut(provider, "-")
	if family == ownService {
		return nil // its key is among ownVariables, and the rest would change its permissions or its password
	}
	return []string{strings.ToUpper(family) + "_*"}
}

// loginVariables are the patterns of the variables that the spec's provider is likely to need.
func (u user) loginVariables(spec agent.Spec) []string {
	patterns := slices.Concat(ownVariables, u.variables, spec.PassEnv)
	providers := u.likelyProviders(spec.Model)
	if providers == nil {
		providers = commonProviders
	}
	for _, provider := range providers {
		patterns = append(patterns, providerVariables(provider)...)
	}
	return patterns
}
