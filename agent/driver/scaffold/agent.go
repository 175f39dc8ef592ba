// Package scaffold is what every driver does alike: finding its program, asking for
// the version, starting a session and matching answers to requests.
package scaffold

import (
	"context"
	"fmt"
	"os/exec"
	"sync"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/environ"
	"ultraplan/agent/fault"
	"ultraplan/agent/process"
)

// Agent is embedded in a driver. It has the methods of agent.Agent that are the same for
// all, and those with which a driver that lacks an ability gets by.
type Agent struct {
	Command    string // its name on PATH, and for --agent
	Program    fault.Program
	Protection string // as in agent.Health
	// HomeVariable names its folder, if it writes there even to tell its version.
	HomeVariable string
	Env          environ.Env // the user's

	sessions sync.Map // of each open agent.Session
}

// Name implements agent.Agent.
func (a *Agent) Name() string { return a.Command }

// Path is that of the program, or empty if it is not installed.
func (a *Agent) Path() string { return a.Env.LookPath(a.Command) }

// Installed implements agent.Agent.
func (a *Agent) Installed() bool { return a.Path() != "" }

// Close implements agent.Agent.
func (a *Agent) Close() { a.stop(func(agent.Session) bool { return true }) }

// Enrol has Close stop a session, until leave is called.
func (a *Agent) Enrol(session agent.Session) (leave func()) {
	a.sessions.Store(session, true)
	return func() { a.sessions.Delete(session) }
}

// stop stops the chosen sessions side by side.
func (a *Agent) stop(chosen func(agent.Session) bool) {
	var stopping sync.WaitGroup
	for key := range a.sessions.Range {
		if session, _ := key.(agent.Session); chosen(session) {
			stopping.Go(session.Stop)
		}
	}
	stopping.Wait()
}

// Version asks the program for its version. It is empty if the program tells none.
func (a *Agent) Version(ctx context.Context) string {
	if !a.Installed() {
		return ""
	}
	command := process.Command{Argv: []string{a.Path(), "--version"}, Dir: "/", Env: a.Env.Minimal()}
	if a.HomeVariable != "" {
		scratch, err := a.Env.TempDir()
		if err != nil {
			return ""
		}
		command.Dir, command.Scratch, command.Env = scratch, scratch, a.Env.Minimal().With(a.HomeVariable+"="+scratch)
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	printed, _ := process.Output(ctx, command)
	return fault.Version(printed)
}

// Health is the result of a probe that found an account, or met a problem.
func (a *Agent) Health(version string, account agent.Account, problem error) agent.Health {
	health := agent.Health{Path: a.Path(), Version: version, Account: account, Protection: a.Protection}
	if problem != nil {
		health.Problem = problem.Error()
	} else {
		health.Untested = a.Program.Untested(version)
	}
	return health
}

// Warm implements agent.Agent for a program that starts quickly.
func (*Agent) Warm(agent.Spec) {}

// KeyVariables implements agent.Agent for a program whose keys are all named like secrets.
func (*Agent) KeyVariables() []string { return nil }

// Caveats implements agent.Agent for a program that holds every rule as it reads.
func (*Agent) Caveats(agent.Rules) []string { return nil }

// Restrictions implements agent.Agent for a program with none but those of Claude Code's settings, which hold for all.
func (*Agent) Restrictions(agent.Access) (agent.Restrictions, error) {
	return agent.Restrictions{}, nil
}

// Native implements agent.Agent for a program whose own interface cannot be held to the rules.
func (a *Agent) Native(context.Context, agent.Spec, string) (*exec.Cmd, func(), error) {
	return nil, nil, fmt.Errorf("%s cannot be run in its own interface; leave out --native", a.Command)
}
