package opencode

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/acp-go-sdk"

	"ultraplan/agent"
	"ultraplan/agent/environ"
	"ultraplan/agent/feed"
	"ultraplan/agent/process"
)

const (
	// maxTempDir leaves room for a folder and a name in the 104 bytes of a socket's path.
	maxTempDir = 60
	// maxNoise is how many lines in a row may be something other than the protocol.
	maxNoise = 1000
)

// server is one opencode process.
type server struct {
	dir   string // private; it holds the lanes' sockets
	proc  *process.Process
	conn  *acp.Connection
	api   api
	noise atomic.Int64

	life    context.Context // its cause is a Failure unless the process was stopped on purpose
	end     context.CancelCauseFunc
	ready   chan struct{}
	version string

	mu       sync.Mutex
	sessions map[acp.SessionId]*session
}

func startServer(path string, env environ.Env) (*server, error) {
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	s := &server{api: api{port: port, password: rand.Text()}, ready: make(chan struct{}), sessions: map[acp.SessionId]*session{}}
	if len(env.Get("TMPDIR")) > maxTempDir {
		env = env.With("TMPDIR=/tmp")
	}
	if s.dir, err = env.TempDir(); err != nil {
		return nil, fmt.Errorf("%w; check TMPDIR", err)
	}
	if err = makeProject(s.dir); err == nil {
		s.proc, err = process.Start(process.Command{
			Argv: []string{path, "acp", "--pure", "--hostname=127.0.0.1", "--port=" + port, "--mdns=false"},
			Dir:  s.dir, Scratch: s.dir,
			Env: env.DirectLoopback().With("OPENCODE_SERVER_PASSWORD="+s.api.password, "OPENCODE_DISABLE_AUTOUPDATE=1",
				"OPENCODE_DISABLE_EXTERNAL_SKILLS=1", "OPENCODE_ENABLE_EXA=1"), // web search, which only discovery is allowed
		})
	}
	if err != nil {
		os.RemoveAll(s.dir)
		return nil, err
	}
	s.life, s.end = context.WithCancelCause(context.Background())
	s.conn = acp.NewConnection(s.handle, s.proc.Stdin, s.proc.Stdout)
	s.conn.SetLogger(slog.New(slog.NewTextHandler(s, nil)))
	go s.watch()
	go s.initialize()
	return s, nil
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), nil
}

// Write counts the connection's log, which has a line for each that it cannot parse.
func (s *server) Write(entry []byte) (int, error) {
	if s.noise.Add(1) == maxNoise {
		go s.stop(program.Flooded())
	}
	return len(entry), nil
}

// watch explains a connection that closes. If the process lives on, it wrote more
// than the connection takes.
func (s *server) watch() {
	<-s.conn.Done()
	select {
	case <-s.proc.Done():
		s.stop(program.Crashed(s.proc.Ending()))
	case <-time.After(5 * time.Second):
		s.stop(program.Flooded())
	}
}

func (s *server) initialize() {
	ctx, cancel := context.WithTimeout(s.life, feed.Startup)
	defer cancel()
	hello, err := acp.SendRequest[acp.InitializeResponse](s.conn, ctx, acp.AgentMethodInitialize, acp.InitializeRequest{ProtocolVersion: acp.ProtocolVersionNumber})
	switch {
	case err == nil && hello.AgentInfo != nil:
		s.version = hello.AgentInfo.Version
		close(s.ready)
	case err == nil:
		s.stop(program.TooOld("it does not tell its version"))
	case ctx.Err() != nil:
		s.stop(program.Silent(feed.Startup))
	default:
		s.stop(s.explain(err))
	}
}

// stop ends the process, for a reason or with nil on purpose. The first reason counts.
func (s *server) stop(reason *agent.Failure) {
	if reason == nil {
		s.end(nil)
	} else {
		s.end(reason)
	}
	s.proc.Stop(0)
}

// failure is why the process ended, or nil.
func (s *server) failure() *agent.Failure {
	failure, _ := errors.AsType[*agent.Failure](context.Cause(s.life))
	return failure
}

// lost reports whether the connection is gone, and then waits until the reason is known.
func (s *server) lost() bool {
	select {
	case <-s.conn.Done():
	case <-s.proc.Done():
	default:
		return s.life.Err() != nil
	}
	<-s.life.Done()
	return true
}

// explain words the error of a request outside a turn.
func (s *server) explain(err error) *agent.Failure {
	if s.lost() && s.failure() != nil {
		return s.failure()
	}
	return program.Crashed(detail(err))
}

// handle takes what opencode sends. It is told to ask for no permission, so any
// request gets an error, which it takes for a refusal.
func (s *server) handle(_ context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
	if method != acp.ClientMethodSessionUpdate {
		return nil, acp.NewMethodNotFound(method)
	}
	s.noise.Store(0)
	var note acp.SessionNotification
	if json.Unmarshal(params, &note) != nil {
		return nil, nil // a kind of update that is newer than the library
	}
	s.mu.Lock()
	session := s.sessions[note.SessionId]
	s.mu.Unlock()
	if session != nil {
		session.feed.Heard(len(params))
		session.update(note.Update)
	}
	return nil, nil
}

// route sends a session's updates to it, or with nil stops that.
func (s *server) route(id acp.SessionId, to *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sessions[id] = to; to == nil {
		delete(s.sessions, id)
	}
}
