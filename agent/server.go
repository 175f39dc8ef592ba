package agent

import (
	"strings"

	"ultraplan/plan/sys/text"
)

// Server is an MCP server to start, by Command, or to reach, by URL.
type Server struct {
	Name    string
	Command []string
	URL     string
}

// UsesSSE reports whether the server's URL is, by custom, of the older transport.
func (s Server) UsesSSE() bool { return strings.HasSuffix(s.URL, "/sse") }

var notInToolName = text.NewPattern(`[^A-Za-z0-9_-]`)

// ServerTool is the name of an MCP server's tool in calls and rules.
func ServerTool(server, tool string) string {
	return notInToolName().ReplaceAllString("mcp__"+server+"__"+tool, "_")
}
