// Package driver is the one list of the agents that the program can drive.
package driver

import (
	"os"

	"ultraplan/agent"
	"ultraplan/agent/driver/claude"
	"ultraplan/agent/driver/codex"
	"ultraplan/agent/driver/opencode"
	"ultraplan/agent/environ"
)

// All gives every agent as a user with that environment has it, in order of
// preference. It starts nothing.
func All(env []string) []agent.Agent {
	return []agent.Agent{claude.New(env), opencode.New(env), codex.New(env)}
}

// Own gives every agent as this process's user has it, and makes secrets of their keys.
func Own() []agent.Agent {
	var keys []string
	for _, each := range All(os.Environ()) {
		keys = append(keys, each.KeyVariables()...)
	}
	environ.Withhold(keys)
	return All(os.Environ())
}

// Names are the values of --agent that select an agent.
func Names() (names []string) {
	for _, each := range All(nil) {
		names = append(names, each.Name())
	}
	return names
}

// RecordNames are the files that a session of any agent in one of the modes would
// write in the bundle folder dir.
func RecordNames(dir string, modes ...agent.Mode) (names []string) {
	for _, each := range All(nil) {
		for _, mode := range modes {
			if name := each.RecordName(mode, dir); name != "" {
				names = append(names, name)
			}
		}
	}
	return names
}

// Extensions says where a user with that environment keeps skills and MCP servers, for any agent.
func Extensions(env []string) (all agent.Extensions) {
	for _, each := range All(env) {
		own := each.Extensions()
		all.ProjectSkills = append(all.ProjectSkills, own.ProjectSkills...)
		all.ProjectServers = append(all.ProjectServers, own.ProjectServers...)
		all.UserSkills = append(all.UserSkills, own.UserSkills...)
		all.UserServers = append(all.UserServers, own.UserServers...)
	}
	return all
}
