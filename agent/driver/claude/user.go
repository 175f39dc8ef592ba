package claude

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/environ"
	"ultraplan/agent/permit"
)

// user is the part of the user's own setup that a restricted session keeps, with
// the project's settings that they have accepted.
type user struct {
	dir      string      // usually ~/.claude
	env      environ.Env // with the variables of their settings
	declared []string    // the names of those variables
	excluded []string    // globs of instruction files
	state    state
	// preferences are their values for preferenceKeys, which pass through unread.
	preferences map[string]json.RawMessage
}

var (
	// helperKeys name commands that the CLI runs to get a login.
	helperKeys = []string{"apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "proxyAuthHelper"}
	// accountKeys choose a login or a model.
	accountKeys    = append([]string{"model", "modelOverrides", "fallbackModel"}, helperKeys...)
	preferenceKeys = append([]string{
		"effortLevel", "alwaysThinkingEnabled", "language", "promptCacheTtl", "autoCompactEnabled", "autoCompactWindow",
	}, accountKeys...)
)

// settingsFile is one of Claude Code's settings files.
type settingsFile struct {
	values map[string]json.RawMessage
	env    map[string]json.RawMessage
}

func readSettingsFile(path string) (file settingsFile, err error) {
	err = permit.ReadSettings(path, &file.values)
	_ = json.Unmarshal(file.values["env"], &file.env) // of another shape, it sets nothing
	return file, err
}

// state is what matters here of ~/.claude.json, which the CLI writes itself.
type state struct {
	Env  map[string]json.RawMessage
	Keys struct {
		Rejected []string // the ends of the keys that the user declined
	} `json:"customApiKeyResponses"`
	Projects map[string]struct {
		OutsideImports bool `json:"hasClaudeMdExternalIncludesApproved"`
	}
}

func (a *Agent) configDir() string { return a.Env.Folder("CLAUDE_CONFIG_DIR", ".claude") }

func (a *Agent) stateFile() string {
	return filepath.Join(a.Env.Folder("CLAUDE_CONFIG_DIR", ""), ".claude.json")
}

func (a *Agent) loadUser(access agent.Access) (user, error) {
	u := user{dir: a.configDir(), env: a.Env, preferences: map[string]json.RawMessage{}}
	_ = permit.ReadSettings(a.stateFile(), &u.state) // the CLI mends or reports its own file
	u.apply(settingsFile{env: u.state.Env})
	own, err := readSettingsFile(filepath.Join(u.dir, "settings.json"))
	u.apply(own)
	u.exclude(own)
	projects, projectErr := a.projectFiles(access)
	for _, project := range projects {
		u.exclude(project.whole)
		if slices.Contains(access.Accepted, project.setting.Digest) {
			u.apply(project.account)
		}
	}
	key := u.env.Get("ANTHROPIC_API_KEY")
	if slices.Contains(u.state.Keys.Rejected, key[max(0, len(key)-rememberedKey):]) {
		u.env = u.env.Without("ANTHROPIC_API_KEY")
	}
	return u, errors.Join(err, projectErr)
}

// rememberedKey is how many of a key's last characters the CLI knows it by.
const rememberedKey = 20

func (u *user) apply(file settingsFile) {
	for _, key := range preferenceKeys {
		if value, set := file.values[key]; set {
			u.preferences[key] = value
		}
	}
	for _, name := range slices.Sorted(maps.Keys(file.env)) {
		u.env = u.env.With(name + "=" + asText(file.env[name]))
		u.declared = append(u.declared, name)
	}
}

func (u *user) exclude(file settingsFile) {
	var globs []string
	_ = json.Unmarshal(file.values["claudeMdExcludes"], &globs) // of another shape, it excludes nothing
	u.excluded = append(u.excluded, globs...)
}

// asText is a JSON string's content, or a number or a boolean as it is written.
func asText(raw json.RawMessage) string {
	var value string
	if json.Unmarshal(raw, &value) != nil {
		return string(raw)
	}
	return value
}

// helpers are the commands that give the user their login.
func (u user) helpers() (commands []string) {
	for _, key := range helperKeys {
		if command := strings.TrimSpace(asText(u.preferences[key])); command != "" {
			commands = append(commands, command)
		}
	}
	return commands
}

// renewal is how long the CLI gives the service to renew a login, with time to save the result.
const renewal = 35 * time.Second

// renewsLogin reports whether a CLI is renewing the stored login. Its refresh token works once,
// so to end it before it has saved the next would log the user out. An old lock is a dead process's.
func (u user) renewsLogin() bool {
	lock, err := os.Stat(filepath.Join(cmp.Or(u.env.Get("CLAUDE_SECURESTORAGE_CONFIG_DIR"), u.dir), ".oauth_refresh.lock"))
	return err == nil && time.Since(lock.ModTime()) < renewal
}
