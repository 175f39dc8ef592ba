// Package opencode drives opencode over the Agent Client Protocol.
//
// opencode loads a repository's plugins whatever its flags say, and its own tools
// cannot be held to Claude Code's rules. So it never runs in the repository. Each
// session gets an empty folder, its lane, with an agent that is denied every
// built-in tool, and works through tools that this program serves. The lanes
// share one process, which is large and slow to start.
package opencode

import (
	"context"
	"path/filepath"
	"strings"
	"sync"

	"ultraplan/agent"
	"ultraplan/agent/environ"
	"ultraplan/agent/fault"
	"ultraplan/agent/process"
)

var program = fault.Program{Name: "opencode", Login: "opencode auth login", Install: "npm install -g opencode-ai"}

// Agent is opencode.
type Agent struct {
	env      environ.Env
	sessions agent.Roster

	mu      sync.Mutex
	servers map[string]*server // by environment
}

// New is opencode as a user with that environment has it.
func New(env []string) *Agent { return &Agent{env: env, servers: map[string]*server{}} }

// Name implements agent.Agent.
func (*Agent) Name() string { return "opencode" }

// Installed implements agent.Agent.
func (a *Agent) Installed() bool { return a.path() != "" }

func (a *Agent) path() string { return a.env.LookPath("opencode") }

// RecordName implements agent.Recorder.
func (*Agent) RecordName(mode agent.Mode, dir string) string { return recordName(mode, dir) }

// Extensions implements agent.Extensible.
func (a *Agent) Extensions() agent.Extensions {
	own := filepath.Join(a.env.Folder("XDG_CONFIG_HOME", ".config"), "opencode")
	return agent.Extensions{
		ProjectSkills:  []string{".agents/skills", ".opencode/skill", ".opencode/skills"},
		ProjectServers: []string{"opencode.json", "opencode.jsonc"},
		UserSkills: []string{
			filepath.Join(a.env.Home(), ".agents", "skills"), filepath.Join(own, "skill"), filepath.Join(own, "skills"),
		},
		UserServers: []string{filepath.Join(own, "opencode.json"), filepath.Join(own, "opencode.jsonc")},
	}
}

// Warm implements agent.Warmer. It starts the process. If that fails, Start will say why.
func (a *Agent) Warm(spec agent.Spec) { _, _ = a.server(loadUser(a.env), spec) }

// server gives the living process for a spec, which may still be starting.
func (a *Agent) server(user user, spec agent.Spec) (*server, error) {
	path := a.path()
	if path == "" {
		return nil, program.Missing()
	}
	env := user.env.Minimal(user.loginVariables(spec)...)
	key := strings.Join(env, "\x00")
	a.mu.Lock()
	defer a.mu.Unlock()
	if running := a.servers[key]; running != nil && running.Life().Err() == nil {
		return running, nil
	}
	started, err := startServer(path, env)
	if err != nil {
		return nil, program.Crashed(err.Error())
	}
	a.servers[key] = started
	return started, nil
}

// Close implements agent.Agent.
func (a *Agent) Close() {
	a.mu.Lock()
	for key, running := range a.servers {
		running.Stop(nil)
		delete(a.servers, key)
	}
	a.mu.Unlock()
	a.sessions.StopAll()
}

// version is for a program that would not open a session.
func (a *Agent) version(ctx context.Context) string {
	if !a.Installed() {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	printed, _ := process.Output(ctx, process.Command{Argv: []string{a.path(), "--version"}, Dir: "/", Env: a.env.Minimal()})
	version, _, _ := strings.Cut(printed, "\n")
	return version
}

// Probe opens a session and sends nothing, which tries the lock and costs nothing.
func (a *Agent) Probe(ctx context.Context) agent.Health {
	health := agent.Health{Path: a.path(), Protection: "kept out of the repository; its own tools denied"}
	s, err := a.start(ctx, agent.Spec{Mode: agent.Discover}, newLaneName(), "")
	if err != nil {
		health.Problem, health.Login = err.Error(), "run `"+program.Login+"`"
		health.Version = a.version(ctx)
		return health
	}
	defer s.forget()
	health.Version, health.LoggedIn, health.Login = s.server.Version(), true, "model "+s.model
	return health
}
