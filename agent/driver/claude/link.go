package claude

import (
	"context"
	"encoding/json"
	"errors"
	"io"

	"ultraplan/agent/driver/scaffold"
	"ultraplan/agent/process"
)

// link is the line protocol with one process.
type link struct {
	input    process.LineWriter
	requests scaffold.Requests[response]
}

func (l *link) write(message outgoing) {
	line, _ := json.Marshal(message) // it holds only strings and JSON
	l.input.WriteLine(line)
}

// read hands each line and its size to handle, until the output ends.
func (l *link) read(output io.Reader, handle func(line, int)) error {
	return process.ReadLines(output, func(raw []byte) bool {
		var message line
		_ = json.Unmarshal(raw, &message) // a field of an unexpected type is skipped, and the others are still filled
		switch message.Type {
		case "":
			return false
		case "control_response":
			l.requests.Deliver(message.Response.RequestID, message.Response)
		default:
			handle(message, len(raw))
		}
		return true
	})
}

// order sends an order, and gives the channel of its answer.
func (l *link) order(what order) <-chan response {
	waiter := make(chan response, 1)
	id := l.requests.Expect(func(answer response) { waiter <- answer })
	l.write(outgoing{Type: "control_request", RequestID: id, Request: &what})
	return waiter
}

// ask gives an order and decodes the answer.
func ask[T any](ctx context.Context, l *link, what order) (T, error) {
	return await[T](ctx, l.order(what))
}

func await[T any](ctx context.Context, answered <-chan response) (body T, err error) {
	select {
	case <-ctx.Done():
		return body, ctx.Err()
	case answer := <-answered:
		if answer.Subtype != "success" {
			return body, errors.New(answer.Error)
		}
		return body, json.Unmarshal(answer.Body, &body)
	}
}

// reply answers a request of the CLI.
func reply[T any](l *link, id string, body T) {
	l.write(outgoing{Type: "control_response", Response: &response{Subtype: "success", RequestID: id, Body: encode(body)}})
}
