package opencode

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"ultraplan/agent"
	"ultraplan/agent/instruct"
	"ultraplan/plan/sys/text"
)

// projectFile is a config file of the repository.
type projectFile struct {
	account map[string]json.RawMessage // the part that chooses a provider or a model
	configFile
	setting agent.ProjectSetting
}

var providerKeys = []string{"provider", "providers", "enabled_providers", "disabled_providers", "policies"}

// ProjectSettings implements agent.Agent.
func (a *Agent) ProjectSettings(access agent.Access) (settings []agent.ProjectSetting, err error) {
	u, _ := a.loadOwn() // a start reports the user's broken file
	files, err := u.projectFiles(access)
	for _, file := range files {
		if len(file.setting.Lines) > 0 {
			settings = append(settings, file.setting)
		}
	}
	return settings, err
}

// projectFiles come in the order in which they override each other.
func (u user) projectFiles(access agent.Access) (files []projectFile, err error) {
	if access.Root == "" {
		return nil, nil
	}
	inside := instruct.Between(access.Root, access.Launch)
	for _, folder := range []string{"", ".opencode"} {
		for _, dir := range append(above(access.Root), inside...) {
			for _, name := range configNames {
				path := filepath.Join(dir, folder, name)
				content, readErr := readConfig(path)
				switch {
				case errors.Is(readErr, fs.ErrNotExist), dir == access.Home && folder != "": // that one is the user's own
				case !slices.Contains(inside, dir) && !u.hasV2(): // version 1 stops at the root
				case readErr != nil:
					err = errors.Join(err, readErr)
				default:
					files = append(files, u.newProjectFile(path, content))
				}
			}
		}
	}
	return files, err
}

// above are the folders that hold dir, the outermost first.
func above(dir string) []string {
	parent := filepath.Dir(dir)
	if parent == dir {
		return nil
	}
	return append(above(parent), parent)
}

// relativeFile starts a reference to a file beside the config that holds it.
var relativeFile = text.NewPattern(`\{file:([^/~])`)

// settingsIn gives a config file's values by key, in a form that means the same in another folder.
func settingsIn(path string, content []byte) (all map[string]json.RawMessage) {
	dir := encode(filepath.Dir(path) + "/")
	content = relativeFile().ReplaceAllFunc(content, func(start []byte) []byte {
		return slices.Concat([]byte("{file:"), dir[1:len(dir)-1], start[len("{file:"):])
	})
	_ = json.Unmarshal(content, &all) // what is no object sets nothing
	return all
}

func (u user) newProjectFile(path string, content []byte) projectFile {
	var saved configFile
	_ = json.Unmarshal(content, &saved) // a value of the wrong type is skipped, and the others are filled
	account := settingsIn(path, content)
	maps.DeleteFunc(account, func(key string, _ json.RawMessage) bool { return !slices.Contains(providerKeys, key) })
	namesProvider := len(account) > 0
	model := saved.modelFor(saved.DefaultAgent)
	if model != "" && model != u.model {
		account = merged(account, map[string]json.RawMessage{"model": encode(model)})
	}
	own := u.likelyProviders("")
	if own == nil {
		own = slices.AppendSeq(slices.Clone(u.providers), maps.Keys(u.logins))
	}
	setting := agent.NewProjectSetting(path, account)
	setting.ModelOnly = !namesProvider && slices.Contains(own, providerOf(model)) && !substitution().MatchString(model)
	return projectFile{account: account, configFile: saved, setting: setting}
}

var substitution = text.NewPattern(`\{(env|file):`)

// merged lays one JSON object over another, as opencode does its configs.
func merged(under, over map[string]json.RawMessage) map[string]json.RawMessage {
	all := map[string]json.RawMessage{}
	maps.Copy(all, under)
	for key, value := range over {
		var below, above map[string]json.RawMessage
		if json.Unmarshal(all[key], &below) == nil && json.Unmarshal(value, &above) == nil && below != nil {
			value = encode(merged(below, above))
		}
		all[key] = value
	}
	return all
}

// encode is for values that cannot fail to marshal.
func encode[T any](value T) []byte {
	data, _ := json.Marshal(value)
	return data
}
