package toolbox

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"ultraplan/agent"
	"ultraplan/agent/fault"
	"ultraplan/agent/process"
)

// maxName leaves room for the host's prefix within the 64 characters that model services accept.
const maxName = 60

// connect starts or reaches an MCP server, and adds its tools to the box.
func (b *Box) connect(ctx context.Context, server agent.Server) error {
	transport, started, err := b.transport(server)
	if err == nil {
		err = b.adopt(ctx, server.Name, transport)
	}
	switch {
	case err == nil:
		return nil
	case started != nil && ctx.Err() == nil:
		return fault.Server(server.Name, started.Ending())
	}
	return fault.Server(server.Name, err.Error())
}

func (b *Box) transport(server agent.Server) (mcp.Transport, *process.Process, error) {
	switch {
	case len(server.Command) > 0:
	case server.UsesSSE():
		return lasting{&mcp.SSEClientTransport{Endpoint: server.URL}}, nil, nil
	default:
		return &mcp.StreamableClientTransport{Endpoint: server.URL, DisableStandaloneSSE: true}, nil, nil
	}
	command, err := b.serverCommand(server)
	if err != nil {
		return nil, nil, err
	}
	started, err := process.Start(command)
	if err != nil {
		return nil, nil, err
	}
	b.closers = append(b.closers, func() { started.Stop(0) })
	return &mcp.IOTransport{Reader: started.Stdout, Writer: started.Stdin}, started, nil
}

func (b *Box) serverCommand(server agent.Server) (process.Command, error) {
	program := server.Command[0]
	if filepath.Base(program) == program {
		program = b.env.LookPath(program)
	}
	if program == "" {
		return process.Command{}, fmt.Errorf("%s is not on PATH", server.Command[0])
	}
	return process.Command{Argv: append([]string{program}, server.Command[1:]...), Dir: b.spec.Dir, Env: b.env}, nil
}

// lasting is a transport whose stream outlives the context that bounds its start.
type lasting struct{ mcp.Transport }

func (l lasting) Connect(ctx context.Context) (mcp.Connection, error) {
	stream, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, cancel)()
	return l.Transport.Connect(stream)
}

func (b *Box) adopt(ctx context.Context, server string, transport mcp.Transport) error {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "ultraplan", Version: "1"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return err
	}
	b.closers = append(b.closers, func() { session.Close() })
	if capabilities := session.InitializeResult().Capabilities; capabilities == nil || capabilities.Tools == nil {
		return nil
	}
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		b.Tools = append(b.Tools, forwarding(session, agent.ServerTool(server, tool.Name), tool))
	}
	return nil
}

func forwarding(session *mcp.ClientSession, kind string, tool *mcp.Tool) Tool {
	name := kind
	if len(name) > maxName {
		name = fmt.Sprintf("%s_%.4x", name[:maxName-9], sha256.Sum256([]byte(name)))
	}
	var schema jsonschema.Schema
	if data, err := json.Marshal(tool.InputSchema); err != nil || json.Unmarshal(data, &schema) != nil ||
		schema.Type != "object" {
		schema = jsonschema.Schema{Type: "object"}
	}
	run := func(ctx context.Context, arguments json.RawMessage) (string, error) {
		ctx, cancel := context.WithTimeout(ctx, maxTimeout)
		defer cancel()
		result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool.Name, Arguments: arguments})
		switch {
		case err != nil:
			return "", err
		case result.IsError:
			return "", errors.New(cmp.Or(textOf(result), "the tool failed"))
		}
		return textOf(result), nil
	}
	return Tool{Kind: kind, Tool: agent.Tool{Name: name, Description: tool.Description, Schema: &schema, Run: run}}
}

func textOf(result *mcp.CallToolResult) string {
	out := process.NewClip(maxOutput)
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			fmt.Fprintln(out, text.Text)
		} else {
			fmt.Fprintln(out, "[content other than text was left out]")
		}
	}
	if len(result.Content) == 0 && result.StructuredContent != nil {
		_ = json.NewEncoder(out).Encode(result.StructuredContent) // it was read from JSON
	}
	return strings.TrimSpace(out.String())
}
