package agent

import (
	"cmp"
	"context"
	"io"

	"ultraplan/bundle/grant"
	"ultraplan/plan/sys/text"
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

var notInToolName = text.NewPattern(`[^A-Za-z0-9_-]`)

// ServerTool is the name of an MCP server's tool in calls and rules.
func ServerTool(server, tool string) string {
	return notInToolName().ReplaceAllString("mcp__"+server+"__"+tool, "_")
}

// ShellCommand is a call of the Bash tool that the judge has allowed.
type ShellCommand struct {
	Text    string
	Outside bool     // it has leave to run outside the sandbox
	Server  bool     // it is to run until the step ends, beside later commands
	Env     []string // the user's, less the secrets
}

// Shell runs a command with no input until it exits or ctx ends, and gives its exit code.
// The model reads the output and the error.
type Shell func(ctx context.Context, command ShellCommand, output io.Writer) (exitCode int, err error)
