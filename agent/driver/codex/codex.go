// Package codex drives Codex through `codex app-server`.
//
// Codex starts a trusted repository's MCP servers, and has no switch for its patch
// tool. So it never runs in the repository. Each session is one process in an empty
// folder, with a private home and nowhere to run its own tools, and works through tools
// that this program serves. The user's login, model and instructions are handed to it.
package codex

import (
	"context"
	"path/filepath"

	"ultraplan/agent"
	"ultraplan/agent/driver/scaffold"
	"ultraplan/agent/fault"
)

var program = fault.Program{
	Name: "Codex", Login: "codex login", Install: "npm install -g @openai/codex", Update: "codex update",
	Oldest: "0.177.3", Newest: "0.177.4",
}

// Agent is Codex.
type Agent struct {
	scaffold.Agent
	system   string // the folder of the config and the requirements that a company sets for every user
	catalogs catalogs
}

// New is Codex as a user with that environment has it.
func New(env []string) *Agent {
	return &Agent{system: "/etc/codex", Agent: scaffold.Agent{
		Command: "codex", Program: program, Env: env, HomeVariable: "CODEX_HOME",
		Protection: "kept out of the repository; its shell and patch tools cannot run",
	}}
}

// userHome is the folder of the user's own config and login.
func (a *Agent) userHome() string { return a.Env.Folder("CODEX_HOME", ".codex") }

// RecordName implements agent.Agent.
func (*Agent) RecordName(mode agent.Mode, _ string) string { return recordNames[mode] }

var recordNames = map[agent.Mode]string{agent.Discover: "preflight-codex.toml", agent.Execute: "codex.toml"}

// Extensions implements agent.Agent.
func (a *Agent) Extensions() agent.Extensions {
	return agent.Extensions{ProjectSkills: []string{".codex/skills"}, UserSkills: []string{filepath.Join(a.userHome(), "skills")}}
}

// Identify implements agent.Agent.
func (a *Agent) Identify(ctx context.Context, spec agent.Spec) (agent.Account, error) {
	return a.AccountOf(ctx, spec, a.start)
}

// Probe implements agent.Agent.
func (a *Agent) Probe(ctx context.Context, spec agent.Spec) agent.Health {
	account, err := a.Identify(ctx, spec)
	return a.Health(a.Version(ctx), account, err)
}
