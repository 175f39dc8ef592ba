package agent

import (
	"ultraplan/plan/sys/text"
)

var notInToolName = text.NewPattern(`[^A-Za-z0-9_-]`)

// ServerTool is the name of an MCP server's tool in calls and rules.
func ServerTool(server, tool string) string {
	return notInToolName().ReplaceAllString("mcp__"+server+"__"+tool, "_")
}
