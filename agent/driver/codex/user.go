package codex

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/pelletier/go-toml/v2"

	"ultraplan/agent"
	"ultraplan/agent/environ"
	"ultraplan/agent/instruct"
	"ultraplan/plan/sys/text"
)

const maxConfig = 4 << 20

// table is a TOML table whose values are passed on unread.
type table = map[string]any

// modelKeys are the settings that choose a model and how it answers. A project may set them too.
var modelKeys = []string{"model", "model_reasoning_effort", "model_reasoning_summary", "model_verbosity", "service_tier"}

// accountKeys are the other settings of the user's that are passed on. The rest of
// their config names tools, servers and hooks.
var accountKeys = []string{
	"model_provider", "model_context_window", "model_auto_compact_token_limit", "model_catalog_json",
	"openai_base_url", "chatgpt_base_url", "forced_login_method", "forced_chatgpt_workspace_id",
}

// configFile is a config.toml of the user's or of a project.
type configFile struct {
	path string
	all  table

	Provider   string              `toml:"model_provider"`
	Providers  map[string]provider `toml:"model_providers"`
	BaseURL    string              `toml:"openai_base_url"`
	LoginStore string              `toml:"cli_auth_credentials_store"`
	Sandbox    string              `toml:"sandbox_mode"`
	Profile    string              `toml:"default_permissions"`
	Profiles   map[string]profile  `toml:"permissions"`
	Rules      struct {
		Prefixes []requiredRule `toml:"prefix_rules"`
	}
	Instructions string   `toml:"developer_instructions"`
	DocNames     []string `toml:"project_doc_fallback_filenames"`
}

type provider struct {
	BaseURL    string            `toml:"base_url"`
	KeyName    string            `toml:"env_key"`
	HeaderVars map[string]string `toml:"env_http_headers"`
	Auth       struct{ Command string }
}

// readConfig gives an empty config for a file that is missing.
func readConfig(path string) (configFile, error) {
	config := configFile{path: path}
	saved, err := text.ReadFile(path, maxConfig)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return config, nil
	}
	if err == nil {
		err = cmp.Or(toml.Unmarshal([]byte(saved.Text), &config.all), toml.Unmarshal([]byte(saved.Text), &config))
	}
	if line, cause := text.TOMLFault(saved.Text, err); line > 0 {
		err = fmt.Errorf("line %d: %s", line, cause)
	}
	if err != nil {
		return config, program.Misconfigured(path, strings.TrimPrefix(err.Error(), path+": "))
	}
	return config, nil
}

// only gives the settings of those names that the file has.
func (c configFile) only(keys ...string) table {
	kept := table{}
	for _, key := range keys {
		if value, set := c.all[key]; set {
			kept[key] = value
		}
	}
	return kept
}

// section is a table at the top of the file, or nil.
func (c configFile) section(name string) table {
	section, _ := c.all[name].(table)
	return section
}

// user is Codex as the user and their project have it set up.
type user struct {
	configFile
	home    string
	project []configFile // the most general first
	company []configFile // the defaults, the settings that override the user's, and the requirements
}

func (a *Agent) loadUser(access agent.Access) (user, error) {
	own, err := readConfig(filepath.Join(a.userHome(), "config.toml"))
	u := user{configFile: own, home: a.userHome()}
	for _, dir := range u.projectFolders(access) {
		config, readErr := readConfig(filepath.Join(dir, "config.toml"))
		u.project = append(u.project, config)
		err = cmp.Or(err, readErr)
	}
	for _, name := range []string{"config.toml", "managed_config.toml", "requirements.toml"} {
		config, readErr := readConfig(filepath.Join(a.system, name))
		u.company = append(u.company, config)
		err = cmp.Or(err, readErr)
	}
	u.Providers = map[string]provider{}
	for _, layer := range slices.Concat(u.company[:1], []configFile{own}, u.company[1:]) {
		u.Provider, u.BaseURL = cmp.Or(layer.Provider, u.Provider), cmp.Or(layer.BaseURL, u.BaseURL)
		maps.Copy(u.Providers, layer.Providers)
	}
	return u, err
}

// KeyVariables implements agent.Agent.
func (a *Agent) KeyVariables() (names []string) {
	u, _ := a.loadUser(agent.Access{}) // a start reports a broken file
	for _, each := range u.Providers {
		if each.KeyName != "" {
			names = append(names, each.KeyName)
		}
		for header, name := range each.HeaderVars {
			if environ.IsSecret(header) {
				names = append(names, name)
			}
		}
	}
	return names
}

// projectFolders are the places of a repository's own settings, from its root down to the launch folder.
func (u user) projectFolders(access agent.Access) (folders []string) {
	if access.Root == "" {
		return nil
	}
	for _, dir := range instruct.Between(access.Root, access.Launch) {
		if folder := filepath.Join(dir, ".codex"); folder != u.home {
			folders = append(folders, folder)
		}
	}
	return folders
}

// ProjectSettings implements agent.Agent. Codex lets no project choose a provider.
func (a *Agent) ProjectSettings(access agent.Access) (settings []agent.ProjectSetting, err error) {
	u, err := a.loadUser(access)
	for _, config := range u.project {
		if setting := config.setting(); len(setting.Lines) > 0 {
			settings = append(settings, setting)
		}
	}
	return settings, err
}

func (c configFile) setting() agent.ProjectSetting {
	values := map[string]json.RawMessage{}
	for key, value := range c.only(modelKeys...) {
		values[key] = encode(value)
	}
	setting := agent.NewProjectSetting(c.path, values)
	setting.ModelOnly = true
	return setting
}

// passedOn are the settings of the user, and those of the project that they accepted.
func (u user) passedOn(access agent.Access) table {
	settings := u.only(slices.Concat(modelKeys, accountKeys)...)
	if file, named := settings["model_catalog_json"].(string); named && !filepath.IsAbs(file) && !strings.HasPrefix(file, "~") {
		settings["model_catalog_json"] = filepath.Join(u.home, file)
	}
	if chosen, defined := u.section("model_providers")[u.Provider]; defined {
		settings["model_providers"] = table{u.Provider: chosen}
	}
	for _, config := range u.project {
		if slices.Contains(access.Accepted, config.setting().Digest) {
			maps.Copy(settings, config.only(modelKeys...))
		}
	}
	return settings
}

// variables are the patterns of those that the user's provider may need.
func (u user) variables() []string {
	chosen := u.Providers[u.Provider]
	names := slices.AppendSeq([]string{
		chosen.KeyName, "OPENAI_BASE_URL", "OPENAI_ORGANIZATION", "OPENAI_PROJECT", "CODEX_ACCESS_TOKEN",
		"CODEX_CA_CERTIFICATE", "CODEX_OSS_*", "CODEX_REFRESH_TOKEN_URL_OVERRIDE",
	}, maps.Values(chosen.HeaderVars))
	if strings.HasPrefix(u.Provider, "amazon-bedrock") {
		names = append(names, "AWS_*")
	}
	return names
}

// instructions finds the files that plain Codex would load where the user started, and
// those of each added folder. It leaves a deeper folder's to the model; here they come with a read.
func (u user) instructions(spec agent.Spec, mask environ.Mask) *instruct.Reader {
	names := []string{"AGENTS.override.md", "AGENTS.md"}
	first := func(dir string, more ...string) []string {
		for _, name := range slices.Concat(names, more) {
			if found := instruct.Existing(filepath.Join(dir, name)); len(found) > 0 {
				return found
			}
		}
		return nil
	}
	layout := instruct.Layout{User: first(u.home), In: func(dir string) []string { return first(dir, u.DocNames...) }}
	for _, dir := range append(instruct.Between(spec.ProjectRoot(), spec.LaunchDir()), spec.AddDirs...) {
		layout.Project = append(layout.Project, layout.In(dir)...)
	}
	return instruct.New(spec, mask, layout)
}
