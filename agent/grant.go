package agent

import (
	"cmp"
	"context"

	"ultraplan/bundle/grant"
)

// What a bundle gives, under the names that the drivers use.
type (
	// Rules are permission rules in Claude Code's grammar.
	Rules = grant.Rules
	// Server is an MCP server.
	Server = grant.Server
	// Skill is a folder that holds a SKILL.md.
	Skill = grant.Skill
	// Extensions are the places where a user keeps skills and servers.
	Extensions = grant.Extensions
)

// HostServer is the MCP server name under which an agent sees the host tools.
const HostServer = grant.HostServer

// Grant is what an executing agent may do.
type Grant struct {
	Rules   Rules
	Servers []Server
	Skills  []Skill
	// Sandboxed means that commands run in a sandbox, as Access.SandboxDemand may require.
	Sandboxed bool
	// Judge decides every call but those of host tools, before
	// it runs. It may wait for a person without limit.
	Judge func(ctx context.Context, call Call) Verdict
	// Shell runs the commands of the Bash tool. If it is nil they run plainly, in Spec.Dir.
	Shell Shell
}

// Verdict is the answer of Grant.Judge.
type Verdict struct {
	Allow  bool
	Reason string // told to the model when the call is refused
}

// Decide asks the Judge. With no Judge, or once ctx has ended, the call is refused.
func (g Grant) Decide(ctx context.Context, call Call) Verdict {
	var verdict Verdict
	if g.Judge != nil {
		verdict = g.Judge(ctx, call)
	}
	if verdict.Allow && ctx.Err() == nil {
		return Verdict{Allow: true}
	}
	return Verdict{Reason: cmp.Or(verdict.Reason, "This call was not permitted.")}
}
