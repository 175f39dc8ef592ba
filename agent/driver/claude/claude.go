// Package claude drives the Claude Code CLI over its stream-json protocol.
//
// Each session is one process, started with --restricted, so that no settings,
// hooks or servers of the repository or the user are loaded. What the user would
// miss (login, model, instructions) is handed back explicitly.
package claude

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"ultraplan/agent"
	"ultraplan/agent/driver/scaffold"
	"ultraplan/agent/fault"
)

var program = fault.Program{
	Name:    "Claude Code",
	Login:   "claude auth login",
	Install: "npm install -g @anthropic-ai/claude-code",
	Update:  "claude update",
	Oldest:  "2.1.248",
	Newest:  "2.1.358",
}

// Agent is Claude Code.
type Agent struct {
	scaffold.Agent
	noticed sync.Map // the texts of the notices that have been given
}

// New is Claude Code as a user with that environment has it.
func New(env []string) *Agent {
	return &Agent{Agent: scaffold.Agent{
		Command: "claude", Program: program, Env: env, Protection: "read tools only; no hooks or repository settings",
	}}
}

// RecordName implements agent.Agent.
func (*Agent) RecordName(mode agent.Mode, _ string) string { return recordNames[mode] }

var recordNames = map[agent.Mode]string{agent.Discover: "preflight-settings.json", agent.Execute: "settings.json"}

// Extensions implements agent.Agent.
func (a *Agent) Extensions() agent.Extensions {
	return agent.Extensions{
		ProjectSkills:  []string{".claude/skills"},
		ProjectServers: []string{".mcp.json"},
		UserSkills:     []string{filepath.Join(a.configDir(), "skills")},
		UserServers:    []string{a.stateFile()},
	}
}

// Caveats implements agent.Agent.
func (*Agent) Caveats(rules agent.Rules) (caveats []string) {
	has := func(list []string, prefix string) bool {
		return slices.ContainsFunc(list, func(rule string) bool { return strings.HasPrefix(rule, prefix) })
	}
	if has(rules.Deny, "Read(") {
		caveats = append(caveats,
			"A Read deny also forbids editing those files, and does not stop an allowed program from printing them.")
	}
	if has(rules.Allow, "mcp__") {
		caveats = append(caveats,
			"While an MCP server is on, Claude Code reads and edits no file outside the working folder, whatever the rules allow.")
	}
	return caveats
}
