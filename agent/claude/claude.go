// Package claude drives the Claude Code CLI over its stream-json protocol.
//
// Each session is one process, started with --restricted, so that no settings,
// hooks or servers of the repository or the user are loaded. What the user would
// miss (login, model, instructions) is handed back explicitly.
package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/agent"
	"ultraplan/agent/environ"
	"ultraplan/agent/fault"
	"ultraplan/agent/process"
)

var program = fault.Program{
	Name:    "Claude Code",
	Login:   "claude auth login",
	Install: "npm install -g @anthropic-ai/claude-code",
}

// Agent is Claude Code.
type Agent struct {
	env      environ.Env
	sessions agent.Roster
}

// New is Claude Code as a user with that environment has it.
func New(env []string) *Agent { return &Agent{env: env} }

// Name implements agent.Agent.
func (*Agent) Name() string { return "claude" }

// Installed implements agent.Agent.
func (a *Agent) Installed() bool { return a.path() != "" }

func (a *Agent) path() string { return a.env.LookPath("claude") }

// RecordName implements agent.Recorder.
func (*Agent) RecordName(mode agent.Mode, _ string) string { return recordNames[mode] }

var recordNames = map[agent.Mode]string{agent.Discover: "preflight-settings.json", agent.Execute: "settings.json"}

// Extensions implements agent.Extensible.
func (a *Agent) Extensions() agent.Extensions {
	return agent.Extensions{
		ProjectSkills:  []string{".claude/skills"},
		ProjectServers: []string{".mcp.json"},
		UserSkills:     []string{filepath.Join(a.env.Folder("CLAUDE_CONFIG_DIR", ".claude"), "skills")},
		UserServers:    []string{filepath.Join(a.env.Folder("CLAUDE_CONFIG_DIR", ""), ".claude.json")},
	}
}

// Close implements agent.Agent.
func (a *Agent) Close() { a.sessions.StopAll() }

// Probe opens a session and sends nothing, which tries the lock and costs nothing.
func (a *Agent) Probe(ctx context.Context) agent.Health {
	health := agent.Health{Path: a.path(), Protection: "read tools only; no hooks or repository settings"}
	session, err := a.Start(ctx, agent.Spec{Mode: agent.Discover})
	if err == nil {
		_ = agent.Discard(session)
	} else {
		health.Problem = err.Error()
	}
	if health.Path == "" {
		return health
	}
	health.Version, _, _ = strings.Cut(a.output(ctx, "--version"), " ")
	var status struct {
		LoggedIn   bool
		AuthMethod string
	}
	if json.Unmarshal([]byte(a.output(ctx, "auth", "status")), &status) == nil && status.LoggedIn {
		health.LoggedIn, health.Login = true, strings.ReplaceAll(status.AuthMethod, "_", " ")
	} else {
		health.Problem, health.Login = cmp.Or(health.Problem, program.LoggedOut().Message), "run `"+program.Login+"`"
	}
	return health
}

// output is what the CLI prints, run away from any repository, or empty if it fails.
func (a *Agent) output(ctx context.Context, arguments ...string) string {
	ctx, cancel := context.WithTimeout(ctx, greeting)
	defer cancel()
	printed, _ := process.Output(ctx, process.Command{Argv: append([]string{a.path()}, arguments...), Dir: "/", Env: loadUser(a.env).minimalEnv(nil)})
	return printed
}

// Caveats implements agent.Inexact.
func (*Agent) Caveats(rules agent.Rules) (caveats []string) {
	has := func(list []string, prefix string) bool {
		return slices.ContainsFunc(list, func(rule string) bool { return strings.HasPrefix(rule, prefix) })
	}
	if has(rules.Deny, "Read(") {
		caveats = append(caveats, "A Read deny also forbids editing those files, and does not stop an allowed program from printing them.")
	}
	if has(rules.Allow, "mcp__") {
		caveats = append(caveats, "While an MCP server is on, Claude Code reads and edits no file outside the working folder, whatever the rules allow.")
	}
	return caveats
}
