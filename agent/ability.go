package agent

import (
	"context"
	"fmt"
	"os/exec"
)

// This file has what an Agent may do besides, and what stands in where it does not.

// Warmer is an agent that is slow to start.
type Warmer interface {
	// Warm hints that a session like spec will be wanted soon. It returns at once.
	Warm(spec Spec)
}

// Warm passes the hint on to an agent that takes it.
func Warm(a Agent, spec Spec) {
	if warmer, ok := a.(Warmer); ok {
		warmer.Warm(spec)
	}
}

// Interactive is an agent with an interface of its own.
type Interactive interface {
	// Native prepares that interface for a spec in the Execute mode, with prompt
	// as its first message. The caller connects the terminal, runs the command and
	// then calls cleanup.
	Native(ctx context.Context, spec Spec, prompt string) (cmd *exec.Cmd, cleanup func(), err error)
}

// Native is Interactive.Native, and an error for any other agent.
func Native(ctx context.Context, a Agent, spec Spec, prompt string) (cmd *exec.Cmd, cleanup func(), err error) {
	if interactive, ok := a.(Interactive); ok {
		spec.Grant.Sandboxed = false // it runs its own commands
		return interactive.Native(ctx, spec, prompt)
	}
	return nil, nil, fmt.Errorf("%s cannot be run in its own interface; leave out --native", a.Name())
}

// Inexact is an agent that holds some rules otherwise than they read.
type Inexact interface {
	// Caveats says where, a sentence each.
	Caveats(rules Rules) []string
}

// Caveats is Inexact.Caveats, and none for any other agent or for nil.
func Caveats(a Agent, rules Rules) []string {
	if inexact, ok := a.(Inexact); ok {
		return inexact.Caveats(rules)
	}
	return nil
}

// Restricted is an agent whose own settings may ask about or deny calls.
type Restricted interface {
	// Restrictions reads only the folders of access.
	Restrictions(access Access) (Restrictions, error)
}

// Restrictions are what an agent's own settings keep from it.
type Restrictions struct {
	Rules                // to ask and to deny
	SandboxDemand string // as in Access
}

// Recorder is an agent that saves the settings that it enforces in Spec.ConfigDir.
type Recorder interface {
	// RecordName is the name of that file in dir, or empty if the mode has none.
	RecordName(mode Mode, dir string) string
}

// Extensible is an agent for which a user installs skills and MCP servers.
type Extensible interface {
	// Extensions says where they are kept. It reads nothing.
	Extensions() Extensions
}
