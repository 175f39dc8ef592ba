package opencode

import (
	"context"
	"crypto/rand"
	"net"
	"net/http"
	"time"

	"ultraplan/agent"
)

// costPatience is how long a request is held for the cost of the one before it. Version 1 waits five seconds in all.
const costPatience = 2 * time.Second

// openGate serves an empty page for as long as the session lasts, and gives its address.
// opencode fetches it before each request: version 1 as an instruction, for which it waits five
// seconds, and version 2 from the plugin. That is the one place to stop it once a call has its result.
func (s *session) openGate() (url string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	path := "/" + rand.Text()
	routes := http.NewServeMux()
	routes.HandleFunc(path, func(_ http.ResponseWriter, request *http.Request) { s.beforeRequest(request.Context()) })
	gate := &http.Server{Handler: routes, ReadHeaderTimeout: queryTimeout}
	gate.SetKeepAlivesEnabled(false)
	context.AfterFunc(s.Feed.Life(), func() { gate.Close() })
	go gate.Serve(listener) //nolint:errcheck // it ends when it is closed
	return "http://" + listener.Addr().String() + path, nil
}

// beforeRequest stops opencode unless a turn wants the request. A closing call ends the turn,
// but not if a message has joined it that the model may not have read.
func (s *session) beforeRequest(ctx context.Context) {
	if s.Feed.EndsHere(ctx) {
		s.inTurn(func(t *turn) {
			if t.prompts == 1 && !s.Feed.Interrupted() {
				t.closed = s.Feed.Interrupt()
			}
		})
	}
	s.awaitBounds(ctx)
	switch t := s.openTurn(); {
	case t == nil:
		s.abort(nil)
	case s.stopping():
		s.abort(t)
		select {
		case <-t.done:
		case <-ctx.Done():
		}
	}
}

// awaitBounds lets the reader of the events see what has been spent, which opencode reports only after an answer's calls.
func (s *session) awaitBounds(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, costPatience)
	defer cancel()
	s.mu.Await(ctx, func() bool { return s.turn == nil || !s.turn.unpaid })
	if !s.stopping() {
		s.Feed.Emit(agent.Held{BeforeRequest: true})
		s.Feed.AwaitReader(ctx)
	}
}
