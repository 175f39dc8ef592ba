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
	"ultraplan/agent/instruct"
	"ultraplan/agent/permit"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/secret"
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
	// Instructions are those of the project's files that come with the code for which they hold.
	Instructions *instruct.Reader
	// Secrets has the mask for all that a model is shown of the user's files and programs.
	*environ.Secrets
	Seen Seen

	spec    agent.Spec
	home    string
	env     environ.Env // for commands and servers
	roots   []string    // Dir and AddDirs, with symlinks resolved
	policy  *permit.Policy
	closers []func()
	shown   sync.Map // of each shownLine and shownPassage
	// commands is held for reading by each running command and relayed server, so that Close can wait for them.
	commands sync.RWMutex
}

// OpenSearch makes a box of Glob and Grep alone, which has nothing to close. Every
// agent searches with these, so that all see the same files.
func OpenSearch(spec agent.Spec, env environ.Env) (*Box, error) {
	b := &Box{spec: spec, home: env.Home(), env: environ.WithoutSecrets(env, spec.PassEnv)}
	b.Secrets = environ.SecretsIn(spec.Dir, env)
	b.Instructions = instruct.New(spec, b.Mask(), instruct.Layout{In: func(string) []string { return nil }})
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
	b.policy = permit.NewPolicy(spec.Rules(), permit.Places{Root: spec.Dir, Dir: spec.Dir, Home: b.home})
	b.Tools = []Tool{b.globTool(), b.grepTool()}
	return b, nil
}

// Open makes all the tools that a spec's mode has, and starts its MCP servers. ctx
// bounds only that start.
func Open(ctx context.Context, spec agent.Spec, env environ.Env) (*Box, error) {
	b, err := OpenSearch(spec, env)
	if err != nil || spec.Mode == agent.Discover {
		return b, err
	}
	b.Tools = append(b.Tools, b.readTool())
	if spec.Mode == agent.Plan {
		return b, nil
	}
	b.Tools = append(b.Tools, b.editTool(), b.writeTool())
	b.AddBash()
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

// Served are the spec's host tools and the box's own.
func (b *Box) Served() []agent.Tool {
	tools := slices.Clone(b.spec.Tools)
	for _, tool := range b.Tools {
		tools = append(tools, b.masked(tool.Tool))
	}
	return tools
}

func (b *Box) masked(tool agent.Tool) agent.Tool {
	run := tool.Run
	tool.Run = func(ctx context.Context, arguments json.RawMessage) (string, error) {
		result, err := run(ctx, arguments)
		if err != nil {
			return "", errors.New(b.Mask().Text(err.Error()))
		}
		return b.Mask().Text(result), nil
	}
	return tool
}

// Describe gives the call of one of the Served tools, by that tool's name.
func (b *Box) Describe(id, name string, input json.RawMessage) agent.Call {
	i := slices.IndexFunc(b.Tools, func(tool Tool) bool { return tool.Name == name })
	if i < 0 {
		return agent.Call{ID: id, Tool: name, Host: true, Input: input}
	}
	if respell := b.Tools[i].Respell; respell != nil {
		input = respell(input)
	}
	return agent.Call{ID: id, Tool: b.Tools[i].Kind, Input: input}.Describe(b.spec.Dir, b.home)
}

// Judged runs a call of one of the Served tools, unless ctx has ended or, in execution, the judge refuses it.
func (b *Box) Judged(ctx context.Context, tool agent.Tool, call agent.Call) (string, error) {
	if b.spec.Mode == agent.Execute && !call.Host && ctx.Err() == nil {
		if verdict := b.spec.Grant.Decide(ctx, call); !verdict.Allow {
			return "", errors.New(verdict.Reason)
		}
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	return tool.Run(ctx, call.Input)
}

// Close ends the MCP servers. It waits for commands, whose contexts must have ended.
func (b *Box) Close() {
	b.commands.Lock()
	defer b.commands.Unlock()
	for _, end := range b.closers {
		end()
	}
}

// newTool hands run the call as it is described, so that the file or the command that is
// used is the one that was judged.
func newTool[A any](b *Box, kind, description string,
	run func(ctx context.Context, call agent.Call, arguments A) (string, error),
) Tool {
	return Tool{Kind: kind, Tool: agent.NewTool(strings.ToLower(kind), description,
		func(ctx context.Context, arguments A) (string, error) {
			input, err := json.Marshal(arguments)
			if err != nil {
				return "", err
			}
			return run(ctx, agent.Call{Tool: kind, Input: input}.Describe(b.spec.Dir, b.home), arguments)
		})}
}

// Admit resolves a path that is to be read. Planning is confined to the roots and to what
// the user opens; in execution the judge has already had its say on where the path leads.
func (b *Box) Admit(ctx context.Context, path string) (resolved string, err error) {
	resolved, err = filepath.EvalSymlinks(path)
	switch {
	case err != nil:
		return "", plain(path, err)
	case b.hidden(path) || b.hidden(resolved) || b.denied(path):
		return "", fmt.Errorf("%s: it is named like a secret or denied by a rule, so it cannot be read", path)
	case b.spec.Mode == agent.Plan && !b.inRoots(resolved):
		if err := b.openOutside(ctx, resolved); err != nil {
			return "", fmt.Errorf("%s: %w", path, err)
		}
	}
	return resolved, nil
}

func (b *Box) inRoots(path string) bool {
	return slices.ContainsFunc(b.roots, func(root string) bool {
		_, inside := disk.Within(root, path)
		return inside
	})
}

// hidden reports whether a file is a secret that the mode keeps from the model, whatever the rules.
func (b *Box) hidden(path string) bool { return b.spec.Mode == agent.Plan && b.secret(path) }

// secret holds for all that lies in a folder named like a secret, too.
func (b *Box) secret(path string) bool {
	for _, root := range append([]string{b.spec.Dir}, b.roots...) {
		if relative, inside := disk.Within(root, path); inside {
			return slices.ContainsFunc(strings.Split(relative, "/"), secret.IsFile)
		}
	}
	return slices.ContainsFunc(strings.Split(filepath.ToSlash(path), "/"), secret.IsFile) || secret.IsPlace(b.home, path)
}

func (b *Box) denied(path string) bool {
	return b.policy.Judge(agent.Call{Tool: "Read", Path: path}).Effect == permit.Deny
}

// searchable reports whether a search of a folder may show a file that git lists. The judge saw only the folder.
func (b *Box) searchable(path string) bool {
	resolved, err := filepath.EvalSymlinks(path)
	return err == nil && resolved == path && !b.hidden(path) && b.unasked(path)
}

// unasked reports whether a file is allowed, or else is no secret and meets no rule.
func (b *Box) unasked(path string) bool {
	decision := b.policy.Judge(agent.Call{Tool: "Read", Path: path})
	byDefault := decision.Effect == permit.Ask && decision.Rule == "" && !secret.IsFile(path)
	return decision.Effect == permit.Allow || byDefault
}

// show spells a resolved path for the model: from the repository's root, if it lies there.
func (b *Box) show(resolved string) string {
	if relative, inside := disk.Within(b.roots[0], resolved); inside {
		return relative
	}
	return resolved
}

// plain names the path once, and not the system call.
func plain(path string, err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}
