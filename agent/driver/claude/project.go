package claude

import (
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"ultraplan/agent"
	"ultraplan/agent/environ"
)

// projectFile is a settings file of the repository.
type projectFile struct {
	whole   settingsFile
	account settingsFile // the part that chooses a gateway, a login or a model
	setting agent.ProjectSetting
}

// modelVariables choose a model, and nothing else.
var modelVariables = []string{"ANTHROPIC_MODEL", "ANTHROPIC_DEFAULT_*MODEL", "ANTHROPIC_SMALL_FAST_MODEL"}

// ProjectSettings implements agent.Agent.
func (a *Agent) ProjectSettings(access agent.Access) (settings []agent.ProjectSetting, err error) {
	files, err := a.projectFiles(access)
	for _, file := range files {
		if len(file.setting.Lines) > 0 {
			settings = append(settings, file.setting)
		}
	}
	return settings, err
}

// projectFiles come in the order in which they override each other.
func (a *Agent) projectFiles(access agent.Access) (files []projectFile, err error) {
	for _, dir := range access.ProjectDirs() {
		for _, name := range []string{"settings.json", "settings.local.json"} {
			path := filepath.Join(dir, ".claude", name)
			if path == filepath.Join(a.configDir(), "settings.json") {
				continue // the project is the user's home
			}
			whole, readErr := readSettingsFile(path)
			err = errors.Join(err, readErr)
			files = append(files, newProjectFile(path, whole))
		}
	}
	return files, err
}

func newProjectFile(path string, whole settingsFile) projectFile {
	values, env := maps.Clone(whole.values), maps.Clone(whole.env)
	maps.DeleteFunc(values, func(key string, _ json.RawMessage) bool { return !slices.Contains(accountKeys, key) })
	hasHelper := slices.ContainsFunc(helperKeys, func(key string) bool { return values[key] != nil })
	var variables environ.Env
	for name, value := range env {
		variables = append(variables, name+"="+asText(value))
	}
	chosen := variables.Only(routeVariables...).Without(notClouds...)
	switch {
	case hasHelper:
		chosen = variables // the helper may need any
	case len(chosen.Without(modelVariables...)) > 0:
		chosen = variables.Only(slices.Concat(routeVariables, loginVariables(variables))...)
	}
	maps.DeleteFunc(env, func(name string, _ json.RawMessage) bool { return !slices.Contains(chosen.Names(), name) })
	described := map[string]json.RawMessage{}
	maps.Copy(described, values)
	if len(env) > 0 {
		described["env"] = encode(env)
	}
	setting := agent.NewProjectSetting(path, described)
	setting.ModelOnly = !hasHelper && values["modelOverrides"] == nil && len(chosen.Without(modelVariables...)) == 0
	return projectFile{whole: whole, account: settingsFile{values: values, env: env}, setting: setting}
}
