// Package grant is what a bundle gives an agent: MCP servers, skills, and permission
// rules in Claude Code's grammar. It reads, spells and explains a rule, and judges no call.
package grant

import (
	"strings"
)

// Given is all that a bundle gives.
type Given struct {
	Rules   Rules
	Servers []Server
	Skills  []Skill
}

// Rules are permission rules in Claude Code's grammar.
type Rules struct {
	Allow []string `json:"allow"`
	Ask   []string `json:"ask"`
	Deny  []string `json:"deny"`
}

// Skill is a folder that holds a SKILL.md.
type Skill struct {
	Name string // safe as a file name
	Dir  string // absolute
}

// Server is an MCP server to start, by Command, or to reach, by URL.
type Server struct {
	Name    string
	Command []string
	URL     string
}

// UsesSSE reports whether the server's URL is, by custom, of the older transport.
func (s Server) UsesSSE() bool { return strings.HasSuffix(s.URL, "/sse") }

// HostServer is the MCP server name under which an agent sees the host tools.
const HostServer = "up"

// Extensions are the folders that hold skills, and the JSON files that name MCP servers.
type Extensions struct {
	ProjectSkills, ProjectServers []string // from a repository's root, with slashes
	UserSkills, UserServers       []string // absolute
}

// WhenNative begins an agent's caveat that holds only in its own interface.
const WhenNative = "With --native, "
