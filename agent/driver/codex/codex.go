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
	"time"

	"ultraplan/agent"
	"ultraplan/agent/environ"
	"ultraplan/agent/fault"
	"ultraplan/agent/process"
)

var program = fault.Program{
	Name: "Codex", Login: "codex login", Install: "npm install -g @openai/codex", Update: "codex update",
	Oldest: "0.177.3", Newest: "0.177.4",
}

// Agent is Codex.
type Agent struct {
	env      environ.Env
	system   string // the folder of the config and the requirements that a company sets for every user
	sessions agent.Roster
}

// New is Codex as a user with that environment has it.
func New(env []string) *Agent { return &Agent{env: env, system: "/etc/codex"} }

// Name implements agent.Agent.
func (*Agent) Name() string { return "codex" }

// Installed implements agent.Agent.
func (a *Agent) Installed() bool { return a.path() != "" }

func (a *Agent) path() string { return a.env.LookPath("codex") }

// userHome is the folder of the user's own config and login.
func (a *Agent) userHome() string { return a.env.Folder("CODEX_HOME", ".codex") }

// RecordName implements agent.Recorder.
func (*Agent) RecordName(mode agent.Mode, _ string) string { return recordNames[mode] }

var recordNames = map[agent.Mode]string{agent.Discover: "preflight-codex.toml", agent.Execute: "codex.toml"}

// Extensions implements agent.Extensible.
func (a *Agent) Extensions() agent.Extensions {
	return agent.Extensions{ProjectSkills: []string{".codex/skills"}, UserSkills: []string{filepath.Join(a.userHome(), "skills")}}
}

// Close implements agent.Agent.
func (a *Agent) Close() { a.sessions.StopAll() }

// Identify implements agent.Identifier. It opens a session and sends nothing, which tries the lock too.
func (a *Agent) Identify(ctx context.Context, spec agent.Spec) (agent.Account, error) {
	spec = agent.Spec{Mode: agent.Discover, Access: spec.Access, Model: spec.Model, PassEnv: spec.PassEnv}
	s, err := a.start(ctx, spec)
	if err != nil {
		return agent.Account{}, program.BlameVersion(err, func() string { return a.version(ctx) })
	}
	_ = agent.Discard(s)
	return s.account, nil
}

// Probe implements agent.Agent.
func (a *Agent) Probe(ctx context.Context, spec agent.Spec) agent.Health {
	account, err := a.Identify(ctx, spec)
	health := agent.Health{
		Path: a.path(), Version: a.version(ctx), Account: account,
		Protection: "kept out of the repository; its shell and patch tools cannot run",
	}
	if err != nil {
		health.Problem = err.Error()
	}
	return health
}

func (a *Agent) version(ctx context.Context) string {
	if !a.Installed() {
		return ""
	}
	scratch, err := a.env.TempDir() // it writes to its home even for this
	if err != nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	printed, _ := process.Output(ctx, process.Command{
		Argv: []string{a.path(), "--version"}, Dir: scratch, Env: a.env.Minimal().With("CODEX_HOME=" + scratch), Scratch: scratch,
	})
	return fault.Version(printed)
}
