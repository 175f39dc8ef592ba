package claude

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"

	"github.com/google/uuid"
)

const (
	maxLine = 64 << 20
	// maxNoise is how many lines that are not the protocol's may come in a row.
	// Wrapper scripts print a few.
	maxNoise = 1000
)

var errFlood = errors.New("flood")

// link is the line protocol with one process.
type link struct {
	input io.Writer

	mu      sync.Mutex
	written chan struct{} // closed when the latest message is out
	waiting map[string]chan response
}

// write keeps the order of messages, and does not wait for a process that has
// stopped reading. It ignores a broken pipe: the reader sees the end, and knows why.
func (l *link) write(message outgoing) {
	l.mu.Lock()
	defer l.mu.Unlock()
	earlier, written := l.written, make(chan struct{})
	l.written = written
	go func() {
		defer close(written)
		if earlier != nil {
			<-earlier
		}
		_ = json.NewEncoder(l.input).Encode(message)
	}()
}

// read hands each line and its size to handle, until the output ends.
func (l *link) read(output io.Reader, handle func(line, int)) error {
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, maxLine)
	lines.Split(splitLongLines())
	for noise := 0; lines.Scan(); {
		var message line
		// A field of an unexpected type is skipped, and the others are still filled.
		if _ = json.Unmarshal(lines.Bytes(), &message); message.Type == "" {
			noise++
			if noise > maxNoise {
				return errFlood
			}
			continue
		}
		noise = 0
		if message.Type == "control_response" {
			l.deliver(message.Response)
		} else {
			handle(message, len(lines.Bytes()))
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errFlood
	}
	return nil
}

// splitLongLines is bufio.ScanLines without its search from the line's start after
// each read, which takes many seconds on a line that never ends.
func splitLongLines() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	}
}

func (l *link) deliver(answer response) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if waiter, ok := l.waiting[answer.RequestID]; ok {
		delete(l.waiting, answer.RequestID)
		waiter <- answer
	}
}

// order sends an order, and gives the channel of its answer.
func (l *link) order(what order) <-chan response {
	id, waiter := uuid.NewString(), make(chan response, 1)
	l.mu.Lock()
	l.waiting[id] = waiter
	l.mu.Unlock()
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
