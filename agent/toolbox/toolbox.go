// Package toolbox is a coding agent's working tools, run by this program: for an
// agent whose own cannot be held to the rules. They take the arguments of Claude
// Code's tools, so that one judge serves every agent.
package toolbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"ultraplan/agent"
	"ultraplan/agent/environ"
	"ultraplan/agent/permit"
	"ultraplan/plan/secret"
)

// maxOutput bounds what any tool hands to the model.
const maxOutput = 40 << 10

// Tool is a tool of the box. Judging its calls is the caller's job.
type Tool struct {
	agent.Tool
	// Kind is its name in calls and rules, such as Read.
	Kind string
}

// Box holds the tools of one session.
type Box struct {
	Tools []Tool

	spec    agent.Spec
	home    string
	env     environ.Env // for commands and servers
	roots   []string    // Dir and AddDirs, with symlinks resolved
	policy  *permit.Policy
	closers []func()
	// commands is held for reading by each running command, so that Close can wait for them.
	commands sync.RWMutex
}

// Open makes the tools that a spec's mode has, and starts its MCP servers. ctx
// bounds only that start.
func Open(ctx context.Context, spec agent.Spec, env environ.Env) (*Box, error) {
	b := &Box{spec: spec, home: env.Home(), env: environ.WithoutSecrets(env, spec.PassEnv)}
	if spec.Mode == agent.Discover {
		return b, nil
	}
	for _, dir := range append([]string{spec.Dir}, spec.AddDirs...) {
		root, err := filepath.EvalSymlinks(dir)
		if err != nil {
			return nil, fmt.Errorf("%w; choose a folder that exists", plain(dir, err))
		}
		b.roots = append(b.roots, root)
	}
	rules := spec.Grant.Rules
	if spec.Mode == agent.Plan {
		rules.Deny = slices.Concat(spec.Access.Deny, spec.Access.Ask) // nobody is asked in planning
	}
	b.policy = permit.NewPolicy(rules, permit.Places{Root: spec.Dir, Dir: spec.Dir, Home: b.home})
	b.Tools = []Tool{b.readTool(), b.globTool(), b.grepTool()}
	if spec.Mode == agent.Plan {
		return b, nil
	}
	b.Tools = append(b.Tools, b.editTool(), b.writeTool(), b.bashTool())
	if len(spec.Grant.Skills) > 0 {
		b.Tools = append(b.Tools, b.skillTool())
	}
	for _, server := range spec.Grant.Servers {
		if err := b.connect(ctx, server); err != nil {
			b.Close()
			return nil, err
		}
	}
	return b, nil
}

// Close ends the MCP servers. It waits for commands, whose contexts must have ended.
func (b *Box) Close() {
	b.commands.Lock()
	defer b.commands.Unlock()
	for _, end := range b.closers {
		end()
	}
}

// newTool hands run the path from Call.Describe, so that the file that is used is
// the one that was judged.
func newTool[A any](b *Box, kind, description string, run func(ctx context.Context, path string, arguments A) (string, error)) Tool {
	return Tool{Kind: kind, Tool: agent.NewTool(strings.ToLower(kind), description, func(ctx context.Context, arguments A) (string, error) {
		input, err := json.Marshal(arguments)
		if err != nil {
			return "", err
		}
		return run(ctx, agent.Call{Tool: kind, Input: input}.Describe(b.spec.Dir, b.home).Path, arguments)
	})}
}

// admit resolves a path that is to be read. Planning is confined to the roots;
// in execution the judge has already had its say on where the path leads.
func (b *Box) admit(path string) (resolved string, err error) {
	resolved, err = filepath.EvalSymlinks(path)
	switch {
	case err != nil:
		return "", plain(path, err)
	case b.spec.Mode == agent.Plan && !slices.ContainsFunc(b.roots, func(root string) bool { return within(root, resolved) }):
		return "", fmt.Errorf("%s: it is outside the repository", path)
	case b.secret(path) || b.secret(resolved) || b.denied(path):
		return "", fmt.Errorf("%s: it is named like a secret or denied by a rule, so it cannot be read", path)
	}
	return resolved, nil
}

// secret holds for all that lies in a folder named like a secret, too.
func (b *Box) secret(path string) bool {
	return b.spec.Mode == agent.Plan && slices.ContainsFunc(append([]string{b.spec.Dir}, b.roots...), func(root string) bool {
		relative, _ := filepath.Rel(root, path)
		return within(root, path) && slices.ContainsFunc(strings.Split(relative, string(filepath.Separator)), secret.IsFile)
	})
}

func (b *Box) denied(path string) bool {
	return b.policy.Judge(agent.Call{Tool: "Read", Path: path}).Effect == permit.Deny
}

// withheld reports whether a search of a folder must leave a file's lines out. The
// judge saw only the folder, so a file that it would ask about is left out too.
func (b *Box) withheld(path string) bool {
	decision := b.policy.Judge(agent.Call{Tool: "Read", Path: path})
	return decision.Effect == permit.Deny || decision.Effect == permit.Ask && (decision.Rule != "" || secret.IsFile(path))
}

// show spells a resolved path for the model: from the repository's root, if it lies there.
func (b *Box) show(resolved string) string {
	if relative, _ := filepath.Rel(b.roots[0], resolved); within(b.roots[0], resolved) {
		return relative
	}
	return resolved
}

func within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// plain names the path once, and not the system call.
func plain(path string, err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}
