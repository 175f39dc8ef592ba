package claude

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// bridge connects the host's MCP server to the CLI, which wraps each JSON-RPC
// message in a control request.
type bridge struct {
	server *mcp.Server
	link   *link
	conn   mcp.Connection

	mu      sync.Mutex
	waiting map[jsonrpc.ID]string // the control request of each open call
}

type bridged struct {
	Response json.RawMessage `json:"mcp_response"`
}

func (b *bridge) forward(ctx context.Context, requestID string, raw json.RawMessage) {
	message, _ := jsonrpc.DecodeMessage(raw)
	call, isRequest := message.(*jsonrpc.Request)
	if isRequest && call.Method == "initialize" {
		b.connect(ctx)
	}
	if !isRequest || !call.IsCall() {
		// The CLI wants an answer even to a notification.
		reply(b.link, requestID, bridged{json.RawMessage(`{"jsonrpc":"2.0","id":0,"result":{}}`)})
	} else {
		if b.conn == nil {
			b.connect(ctx)
		}
		b.mu.Lock()
		b.waiting[call.ID] = requestID
		b.mu.Unlock()
	}
	if isRequest && b.conn != nil {
		_ = b.conn.Write(ctx, call) // it fails only when the session is over
	}
}

// connect starts afresh, since a server refuses to be initialized twice.
func (b *bridge) connect(ctx context.Context) {
	b.close()
	near, far := mcp.NewInMemoryTransports()
	// Connecting in memory cannot fail.
	_, _ = b.server.Connect(ctx, far, nil)
	b.conn, _ = near.Connect(ctx)
	go b.answer(ctx, b.conn)
}

func (b *bridge) answer(ctx context.Context, conn mcp.Connection) {
	for {
		message, err := conn.Read(ctx)
		if err != nil {
			return
		}
		result, isResponse := message.(*jsonrpc.Response)
		if !isResponse {
			continue
		}
		b.mu.Lock()
		requestID := b.waiting[result.ID]
		delete(b.waiting, result.ID)
		b.mu.Unlock()
		if raw, err := jsonrpc.EncodeMessage(result); err == nil {
			reply(b.link, requestID, bridged{raw})
		}
	}
}

func (b *bridge) close() {
	if b.conn != nil {
		b.conn.Close()
	}
}
