package codex

import (
	"context"
	"encoding/json"
	"io"

	"ultraplan/agent/driver/scaffold"
	"ultraplan/agent/process"
)

// envelope is one line of JSON-RPC, in either direction.
type envelope struct {
	ID     json.RawMessage `json:"id,omitempty"`
	Method string          `json:"method,omitempty"`
	Params json.RawMessage `json:"params,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  *rpcError       `json:"error,omitempty"`
}

// rpcError is the error with which a request is answered.
type rpcError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (r *rpcError) Error() string { return r.Message }

// link is the protocol with one process.
type link struct {
	input    process.LineWriter
	requests scaffold.Requests[envelope]
}

func (l *link) write(message envelope) { l.input.WriteLine(encode(message)) }

// request sends a request. answered is called by the reader, in the order of Codex's output.
func (l *link) request(method string, params json.RawMessage, answered func(envelope)) {
	id := l.requests.Expect(answered)
	l.write(envelope{ID: json.RawMessage(id), Method: method, Params: params})
}

// ask sends a request and decodes its answer. The error is a *rpcError, or that of ctx.
func ask[Result, Params any](ctx context.Context, l *link, method string, params Params) (result Result, err error) {
	answered := make(chan envelope, 1)
	l.request(method, encode(params), func(answer envelope) { answered <- answer })
	select {
	case <-ctx.Done():
		return result, ctx.Err()
	case answer := <-answered:
		if answer.Error != nil {
			return result, answer.Error
		}
		return decode[Result](answer.Result), nil
	}
}

// read hands each of Codex's notifications and requests to handle, until the output ends.
func (l *link) read(output io.Reader, handle func(envelope)) error {
	return process.ReadLines(output, func(line []byte) bool {
		message := decode[envelope](line)
		if message.Method != "" {
			handle(message)
			return true
		}
		return l.requests.Deliver(string(message.ID), message)
	})
}

// encode is for values that cannot fail to marshal.
func encode[T any](value T) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}

// decode skips a field of an unexpected type, and fills the others.
func decode[T any](data []byte) (value T) {
	_ = json.Unmarshal(data, &value)
	return value
}
