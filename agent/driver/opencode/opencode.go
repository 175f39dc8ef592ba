// Package opencode drives opencode 1 and 2 through the HTTP API of `opencode serve`.
//
// opencode loads a repository's plugins whatever its flags say, and its own tools
// cannot be held to Claude Code's rules. So it never runs in the repository. Each
// session gets an empty folder, its lane, with an agent that is denied every
// built-in tool, and works through tools that this program serves. The lanes
// share one process, which is large and slow to start. The major versions differ only
// in the dialect of that API.
package opencode

import (
	"context"
	"path/filepath"
	"strings"
	"sync"

	"ultraplan/agent"
	"ultraplan/agent/driver/scaffold"
	"ultraplan/agent/fault"
)

var program = fault.Program{
	Name: "opencode", Login: "opencode auth login", Install: "npm install -g @opencode/cli",
	Update: "opencode upgrade", Oldest: "1.17.11", OldestOfNewest: "2.1.2", Newest: "2.2.5",
}

// Agent is opencode.
type Agent struct {
	scaffold.Agent
	hasV2 func() bool // it asks the program, once

	mu      sync.Mutex
	servers map[string]*server // by environment and accepted settings
	// needed are the variables that a provider turned out to read, against the guess from its name.
	needed []string
}

// New is opencode as a user with that environment has it.
func New(env []string) *Agent {
	a := &Agent{servers: map[string]*server{}, Agent: scaffold.Agent{
		Command: "opencode", Program: program, Env: env, Protection: "kept out of the repository; its own tools denied",
	}}
	a.hasV2 = sync.OnceValue(func() bool { return isV2(a.Version(context.Background())) })
	return a
}

// RecordName implements agent.Agent.
func (*Agent) RecordName(mode agent.Mode, dir string) string { return recordName(mode, dir) }

// Extensions implements agent.Agent.
func (a *Agent) Extensions() agent.Extensions {
	own := a.configDir()
	return agent.Extensions{
		ProjectSkills:  []string{".agents/skills", ".opencode/skill", ".opencode/skills"},
		ProjectServers: []string{"opencode.json", "opencode.jsonc"},
		UserSkills: []string{
			filepath.Join(a.Env.Home(), ".agents", "skills"), filepath.Join(own, "skill"), filepath.Join(own, "skills"),
		},
		UserServers: []string{filepath.Join(own, "opencode.json"), filepath.Join(own, "opencode.jsonc")},
	}
}

// Warm implements agent.Agent. It starts the process. If that fails, Start will say why.
func (a *Agent) Warm(spec agent.Spec) {
	if user, err := a.loadUser(spec.Access); err == nil {
		if running, err := a.server(user, spec); err == nil {
			running.release()
		}
	}
}

// loginVariables are the patterns of the variables that the spec's provider needs.
func (a *Agent) loginVariables(user user, spec agent.Spec) []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return append(user.loginVariables(spec), a.needed...)
}

// server gives the living process for a spec, which may still be starting. The caller releases it.
func (a *Agent) server(user user, spec agent.Spec) (*server, error) {
	path := a.Path()
	if path == "" {
		return nil, program.Missing()
	}
	env := user.env.Minimal(a.loginVariables(user, spec)...)
	key := strings.Join(env, "\x00") + string(encode(user.accepted))
	a.mu.Lock()
	defer a.mu.Unlock()
	if running := a.servers[key]; running == nil || running.life.Err() != nil {
		started, err := startServer(path, env, user)
		if err != nil {
			return nil, program.Crashed(err.Error())
		}
		a.servers[key] = started
	}
	a.servers[key].acquire()
	return a.servers[key], nil
}

// replace has later sessions use a process that has these variables too.
func (a *Agent) replace(lacking *server, variables []string) {
	lacking.retire()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.needed = append(a.needed, variables...)
}

// Close implements agent.Agent.
func (a *Agent) Close() {
	a.mu.Lock()
	for key, running := range a.servers {
		running.stop(nil)
		delete(a.servers, key)
	}
	a.mu.Unlock()
	a.Agent.Close()
}

// Identify implements agent.Agent.
func (a *Agent) Identify(ctx context.Context, spec agent.Spec) (agent.Account, error) {
	account, _, err := a.identify(ctx, spec)
	return account, err
}

// identify sets a lane up and begins no conversation. The running process tells the version.
func (a *Agent) identify(ctx context.Context, spec agent.Spec) (account agent.Account, version string, err error) {
	account, err = a.AccountOf(ctx, spec, func(ctx context.Context, spec agent.Spec) (agent.Session, error) {
		return a.enter(ctx, spec, newLaneName(), func(_ context.Context, s *session) error {
			version = s.server.version
			return nil
		})
	})
	return account, version, err
}

// Probe implements agent.Agent.
func (a *Agent) Probe(ctx context.Context, spec agent.Spec) agent.Health {
	account, version, err := a.identify(ctx, spec)
	if err != nil {
		version = a.Version(ctx)
	}
	return a.Health(version, account, err)
}
