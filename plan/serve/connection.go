package serve

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"ultraplan/plan/sys/text"
)

const (
	maxMessage = 10 << 20
	// maxKept is how much of a line is held, so that one over the limit is still refused under its id.
	maxKept = 64 << 20
)

// connection carries a JSON-RPC message on each line. It differs from the SDK's
// own in three ways. A bad or oversized line gets an error and the session goes
// on. Requests are served in the order sent, since each move builds on the last.
// And the end of the input waits for the last answer.
type connection struct {
	lines  chan line
	closed chan struct{}
	close  func()

	writing  sync.Mutex // guards out and awaited
	out      io.Writer
	awaited  jsonrpc.ID    // the request being served
	answered chan struct{} // closed once it is answered
}

type line struct {
	data []byte
	err  error
}

func newConnection(in io.Reader, out io.Writer) *connection {
	c := &connection{lines: make(chan line), closed: make(chan struct{}), answered: make(chan struct{}), out: out}
	c.close = sync.OnceFunc(func() { close(c.closed) })
	close(c.answered)
	// A read cannot be interrupted, so it is not left to Read.
	go func() {
		for reader := bufio.NewReaderSize(in, 64<<10); ; {
			next := readLine(reader)
			select {
			case c.lines <- next:
			case <-c.closed:
				return
			}
		}
	}()
	return c
}

func readLine(reader *bufio.Reader) (l line) {
	for {
		piece, err := reader.ReadSlice('\n')
		if len(l.data) < maxKept {
			l.data = append(l.data, piece...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			if len(l.data) == 0 {
				l.err = err
			}
			return l
		}
	}
}

func (c *connection) Connect(context.Context) (mcp.Connection, error) { return c, nil }

func (c *connection) SessionID() string { return "" }

func (c *connection) Close() error {
	c.close()
	return nil
}

func (c *connection) Read(ctx context.Context) (jsonrpc.Message, error) {
	if _, err := receive(ctx, c.answered, c.closed); err != nil {
		return nil, err
	}
	for {
		next, err := receive(ctx, c.lines, c.closed)
		if err := errors.Join(err, next.err); err != nil {
			return nil, err
		}
		message, err := c.decode(next)
		if message != nil || err != nil {
			return message, err
		}
	}
}

func receive[T any](ctx context.Context, from <-chan T, closed <-chan struct{}) (value T, err error) {
	select {
	case value = <-from:
	case <-closed:
		err = io.EOF
	case <-ctx.Done():
		err = ctx.Err()
	}
	return value, err
}

// decode gives no message for a line that is blank, or that it has refused.
func (c *connection) decode(l line) (jsonrpc.Message, error) {
	data := bytes.TrimSpace(bytes.TrimPrefix(l.data, []byte("\ufeff")))
	switch {
	case len(data) > maxMessage:
		return nil, c.refuse(data, jsonrpc.CodeInvalidRequest, fmt.Sprintf("the message is over the limit of %d MB; send less", maxMessage>>20))
	case len(data) == 0:
		return nil, nil
	case !json.Valid(data):
		return nil, c.refuse(data, jsonrpc.CodeParseError, "the line is not JSON; send one whole message on each line, in UTF-8")
	}
	message, err := jsonrpc.DecodeMessage(data)
	if err != nil {
		return nil, c.refuse(data, jsonrpc.CodeInvalidRequest, "the line is not one JSON-RPC 2.0 message; send each request by itself")
	}
	// A subscription is answered only when it ends.
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && request.Method != "subscriptions/listen" {
		c.writing.Lock()
		defer c.writing.Unlock()
		c.awaited, c.answered = request.ID, make(chan struct{})
	}
	return message, nil
}

// refuse answers under the message's id if it can, so that the client stops waiting.
func (c *connection) refuse(data []byte, code int, reason string) error {
	refused := struct{ ID json.RawMessage }{json.RawMessage("null")}
	_ = json.Unmarshal(data, &refused) // what is not a JSON object has no id
	c.writing.Lock()
	defer c.writing.Unlock()
	_, err := fmt.Fprintf(c.out, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%q}}`+"\n", text.EscapeJSON(string(refused.ID)), code, reason)
	return err
}

func (c *connection) Write(_ context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	_, err = io.WriteString(c.out, text.EscapeJSON(string(data))+"\n")
	if response, ok := message.(*jsonrpc.Response); ok && c.awaited.IsValid() && response.ID == c.awaited {
		c.awaited = jsonrpc.ID{}
		close(c.answered)
	}
	return err
}
