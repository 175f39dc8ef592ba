package permit

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"ultraplan/agent"
	"ultraplan/agent/environ"
	"ultraplan/bundle/grant"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

const maxSettings = 64 << 20 // Claude Code keeps history in one of its files

// LoadAccess reads the restrictions in the Claude Code settings of an organisation, a
// user, a repository and its launch folder. They bind every agent. To them it adds
// the own restrictions of the agents, of which any may be nil. The user's home is the HOME of env,
// and nothing is taken from this process's own environment or working folder.
//
// An error names each file that cannot be understood, and no agent may start on
// it. The result then holds the rules of the other files, for work without an agent.
func LoadAccess(env environ.Env, r *repo.Repo, agents ...agent.Agent) (agent.Access, error) {
	access := agent.Access{Home: env.Home(), Root: r.Root, Launch: filepath.Join(r.Root, r.Here)}
	faults := map[string]error{}
	for _, source := range settingsSources(env, access) {
		var saved struct {
			Permissions struct{ Deny, Ask []string }
			Sandbox     struct{ Enabled bool }
		}
		faults[source.file] = ReadSettings(source.file, &saved)
		at := Places{Root: tidy(source.slash), Dir: tidy(source.dir), Home: tidy(access.Home)}
		access.Deny = inherit(at, access.Deny, saved.Permissions.Deny)
		access.Ask = inherit(at, access.Ask, saved.Permissions.Ask)
		if saved.Sandbox.Enabled {
			access.SandboxDemand = source.file
		}
	}
	for _, a := range agents {
		own, err := a.Restrictions(access)
		faults[a.Name()] = err
		at := Places{Root: tidy(r.Root), Dir: tidy(r.Root), Home: tidy(access.Home)}
		access.Deny = inherit(at, access.Deny, own.Deny)
		access.Ask = inherit(at, access.Ask, own.Ask)
		access.SandboxDemand = cmp.Or(access.SandboxDemand, own.SandboxDemand)
	}
	for _, written := range slices.Concat(access.Deny, access.Ask) {
		if rule, ok := inForce(written, Deny); ok && rule.Tool == grant.Read && rule.IsPath() {
			access.Unreadable = append(access.Unreadable, path.Clean(rule.Spec))
		}
	}
	return access, errors.Join(slices.Collect(maps.Values(faults))...)
}

// ManagedDir is where an organisation keeps its settings for Claude Code.
func ManagedDir() string {
	switch runtime.GOOS {
	case "darwin":
		return "/Library/Application Support/ClaudeCode"
	case "windows":
		return `C:\Program Files\ClaudeCode`
	}
	return "/etc/claude-code"
}

// settingsSource is a file, with the folders from which its rules' /x and x start.
type settingsSource struct{ file, slash, dir string }

func settingsSources(env environ.Env, access agent.Access) (sources []settingsSource) {
	user := env.Folder("CLAUDE_CONFIG_DIR", ".claude")
	managed, _ := filepath.Glob(filepath.Join(ManagedDir(), "managed-settings.d", "*.json"))
	managed = append(managed, filepath.Join(ManagedDir(), "managed-settings.json"), filepath.Join(user, "remote-settings.json"))
	// The plain program would start relative rules in the launch folder. Here they hold from the root too.
	for _, dir := range access.ProjectDirs() {
		sources = append(sources,
			settingsSource{filepath.Join(user, "settings.json"), user, dir},
			settingsSource{filepath.Join(dir, ".claude", "settings.json"), dir, dir},
			settingsSource{filepath.Join(dir, ".claude", "settings.local.json"), dir, dir})
		for _, file := range managed {
			sources = append(sources, settingsSource{file, dir, dir})
		}
	}
	return sources
}

// inherit appends the rules that are new, with their paths made absolute.
func inherit(at Places, rules, written []string) []string {
	for _, each := range written {
		if rule, ok := inForce(each, Deny); ok && !slices.Contains(rules, at.Anchored(rule)) {
			rules = append(rules, at.Anchored(rule))
		}
	}
	return rules
}

// ReadSettings decodes a JSON settings file. One that is missing or empty leaves
// into as it is. An error names the file, the fault and the next step.
func ReadSettings[T any](file string, into *T) error {
	if err := decodeSettings(file, into); err != nil {
		return fmt.Errorf("%w; mend the file or move it away", err)
	}
	return nil
}

func decodeSettings[T any](file string, into *T) error {
	switch info, err := os.Stat(file); {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return nil
	case err == nil && !info.Mode().IsRegular():
		return fmt.Errorf("%s: it is not a regular file", file)
	}
	saved, err := text.ReadFile(file, maxSettings)
	if err != nil || strings.TrimSpace(saved.Text) == "" {
		return err
	}
	err = json.Unmarshal([]byte(saved.Text), into)
	if broken, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("%s: line %d is not JSON: %w", file, 1+strings.Count(saved.Text[:broken.Offset], "\n"), err)
	}
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mistyped.Field != "" {
		return fmt.Errorf("%s: %s cannot be a JSON %s", file, strings.ToLower(mistyped.Field), mistyped.Value)
	}
	if err != nil {
		return fmt.Errorf("%s: it is not a JSON object", file)
	}
	return nil
}
