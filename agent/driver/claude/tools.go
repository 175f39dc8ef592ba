package claude

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"ultraplan/agent"
	"ultraplan/agent/host"
)

// toolMessage is a message for the host's MCP server, which the CLI wraps in a request of its own.
type toolMessage struct {
	ID     json.RawMessage
	Method string
	Params struct {
		ProtocolVersion, Name string
		Arguments             json.RawMessage
	}
}

type toolAnswer struct {
	Response struct {
		Version string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id"`
		Result  json.RawMessage `json:"result"`
	} `json:"mcp_response"`
}

// onToolMessage answers even a notification, since the CLI waits for that.
func (s *session) onToolMessage(ctx context.Context, message toolMessage) (answer toolAnswer) {
	tools, result := s.Box.Served(), []byte("{}")
	switch called := slices.IndexFunc(tools, func(tool agent.Tool) bool { return tool.Name == message.Params.Name }); {
	case message.Method == "initialize":
		capabilities := &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}
		result = encode(mcp.InitializeResult{ProtocolVersion: message.Params.ProtocolVersion, Capabilities: capabilities, ServerInfo: host.Server})
	case message.Method == "tools/list":
		result = encode(mcp.ListToolsResult{Tools: host.Offer(tools)})
	case message.Method == "tools/call" && called >= 0:
		result = encode(host.Result(host.Call(ctx, tools[called], message.Params.Arguments, s.Feed)))
	}
	answer.Response.Version, answer.Response.ID, answer.Response.Result = "2.0", message.ID, result
	if message.ID == nil {
		answer.Response.ID = []byte("0")
	}
	return answer
}
