// Package host serves this program's tools to an agent over MCP.
package host

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"ultraplan/agent"
	"ultraplan/agent/driver/feed"
)

// Server is how this program names itself as an MCP server.
var Server = &mcp.Implementation{Name: agent.HostServer, Version: "1"}

// Offer describes tools as MCP does.
func Offer(tools []agent.Tool) (offered []*mcp.Tool) {
	for _, tool := range tools {
		offered = append(offered, &mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: SingleTyped(tool.Schema)})
	}
	return offered
}

// Result spells the answer to a call as MCP does.
func Result(answer string, failed bool) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: answer}}, IsError: failed}
}

// NewServer serves tools for the turns of one session. A call's context ends with
// its turn, and the agent's silence does not count while it lasts.
func NewServer(tools []agent.Tool, turns *feed.Feed) *mcp.Server {
	server := mcp.NewServer(Server, nil)
	for i, offered := range Offer(tools) {
		server.AddTool(offered, func(call context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return Result(Call(call, tools[i], request.Params.Arguments, turns)), nil
		})
	}
	return server
}

// Call serves one call of a tool within the open turn, and gives what the model is to read.
func Call(call context.Context, tool agent.Tool, arguments json.RawMessage, turns *feed.Feed) (answer string, failed bool) {
	ctx, done := turns.Serve(call)
	defer done()
	ctx, closes := agent.ForCall(ctx)
	err := ctx.Err()
	if err == nil {
		answer, err = tool.Run(ctx, arguments)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		turns.AwaitEnd(call) // or the agent would take this answer to its model before it heeds the interrupt
		return "The call was interrupted.", true
	case err != nil:
		return err.Error(), true
	case *closes:
		turns.EndAfterCalls()
	}
	return cmp.Or(answer, "(no output)"), false // model services refuse an empty text
}

// SingleTyped is a copy of a schema in which no value has a list of types. opencode
// rewrites such a list into a form that Gemini refuses.
func SingleTyped(schema *jsonschema.Schema) *jsonschema.Schema {
	schema = schema.CloneSchemas()
	narrow(schema)
	return schema
}

func narrow(schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	if i := slices.IndexFunc(schema.Types, func(kind string) bool { return kind != "null" }); i >= 0 {
		schema.Type = schema.Types[i]
		schema.Types = nil
	}
	inner := slices.Concat(slices.Collect(maps.Values(schema.Properties)), slices.Collect(maps.Values(schema.Defs)),
		schema.AnyOf, schema.OneOf, schema.AllOf, []*jsonschema.Schema{schema.Items, schema.AdditionalProperties})
	for _, each := range inner {
		narrow(each)
	}
}
