package agent

import (
	"context"
	"encoding/json"
)

// Call is one use of a tool, in Claude Code's spelling whichever agent made it.
type Call struct {
	ID string
	// Tool is Read, Glob, Grep, Edit, Write, Bash, Skill, WebSearch, WebFetch,
	// mcp__server__tool or the like. A host tool has its bare name.
	Tool    string
	Host    bool
	Path    string // absolute: the file, or the folder that is searched
	Command string // Bash
	Dir     string // where Command runs, if not in Spec.Dir
	Query   string // a search pattern, a URL or a skill's name
	Input   json.RawMessage
}

// Rules are permission rules in Claude Code's grammar.
type Rules struct {
	Allow []string `json:"allow"`
	Ask   []string `json:"ask"`
	Deny  []string `json:"deny"`
}

// Grant is what an executing agent may do.
type Grant struct {
	Rules   Rules
	Servers []Server
	Skills  []Skill
	// Judge decides every call but those of host tools and the todo list, before
	// it runs. It may wait for a person without limit.
	Judge func(ctx context.Context, call Call) Verdict
}

// Verdict is the answer of Grant.Judge.
type Verdict struct {
	Allow  bool
	Reason string // told to the model when the call is refused
}

// Server is an MCP server to start, by Command, or to reach, by URL.
type Server struct {
	Name    string
	Command []string
	URL     string
}

// Skill is a folder that holds a SKILL.md.
type Skill struct {
	Name string // safe as a file name
	Dir  string // absolute
}
