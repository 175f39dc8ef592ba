package opencode

import (
	"context"
	"crypto/rand"
	"net"
	"net/http"
)

// openGate serves an empty page for as long as the session lasts, and gives its address.
// opencode fetches the instructions that its config names by URL before each request, and
// waits five seconds for them. That is the one place to stop it once a call has its result.
func (s *session) openGate() (url string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	path := "/" + rand.Text()
	routes := http.NewServeMux()
	routes.HandleFunc(path, func(_ http.ResponseWriter, request *http.Request) { s.BeforeRequest(request.Context()) })
	gate := &http.Server{Handler: routes, ReadHeaderTimeout: queryTimeout}
	gate.SetKeepAlivesEnabled(false)
	context.AfterFunc(s.Feed.Life(), func() { gate.Close() })
	go gate.Serve(listener) //nolint:errcheck // it ends when it is closed
	return "http://" + listener.Addr().String() + path, nil
}
