// Package acp is the client's side of the Agent Client Protocol: a process that
// holds several conversations, and each conversation as an agent.Session whose
// tools this program serves. It knows no agent. A driver starts its program,
// restricts it, and supplies a Dialect.
package acp

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"ultraplan/agent"
	"ultraplan/agent/driver/feed"
	"ultraplan/agent/fault"
	"ultraplan/agent/process"
)

const (
	// maxNoise is how many lines in a row may be something other than the protocol.
	maxNoise = 1000
	// exitWait is how long a process may outlive its connection before it is taken to have flooded it.
	exitWait = 5 * time.Second
	// reasonWait is how long a process may take to end after its first fault is seen.
	reasonWait = 2 * time.Second
)

// Process is a running agent. It is safe for concurrent use.
type Process struct {
	program fault.Program
	proc    *process.Process
	conn    *sdk.Connection
	noise   atomic.Int64

	life    context.Context // its cause is a Failure unless the process was stopped on purpose
	end     context.CancelCauseFunc
	ready   chan struct{}
	version string

	mu       sync.Mutex
	sessions map[sdk.SessionId]*Session
}

// Start runs a program that speaks ACP on its standard streams. It returns before
// the program has answered; see AwaitReady.
func Start(program fault.Program, command process.Command) (*Process, error) {
	proc, err := process.Start(command)
	if err != nil {
		return nil, err
	}
	p := &Process{program: program, proc: proc, ready: make(chan struct{}), sessions: map[sdk.SessionId]*Session{}}
	p.life, p.end = context.WithCancelCause(context.Background())
	p.conn = sdk.NewConnection(p.handle, proc.Stdin, proc.Stdout)
	p.conn.SetLogger(slog.New(slog.NewTextHandler(noiseCounter{p}, nil)))
	go p.watch()
	go p.initialize()
	return p, nil
}

// Life ends when the process does.
func (p *Process) Life() context.Context { return p.life }

// Version is the program's own, or empty until it is ready.
func (p *Process) Version() string {
	select {
	case <-p.ready:
		return p.version
	default:
		return ""
	}
}

// AwaitReady returns once the program has answered the greeting, or with the reason why it has not.
func (p *Process) AwaitReady(ctx context.Context) error {
	select {
	case <-p.ready:
		return nil
	case <-p.life.Done():
		return p.Explain(p.life.Err())
	case <-ctx.Done():
		return ctx.Err()
	}
}

// noiseCounter is the connection's log, which has an entry for each line that it cannot parse.
type noiseCounter struct{ *Process }

func (n noiseCounter) Write(entry []byte) (int, error) {
	if n.noise.Add(1) == maxNoise {
		go n.Stop(n.program.Flooded())
	}
	return len(entry), nil
}

// watch explains a connection that closes. If the process lives on, it wrote more
// than the connection takes.
func (p *Process) watch() {
	<-p.conn.Done()
	select {
	case <-p.proc.Done():
		p.Stop(p.program.Crashed(p.proc.Ending()))
	case <-time.After(exitWait):
		p.Stop(p.program.Flooded())
	}
}

func (p *Process) initialize() {
	ctx, cancel := context.WithTimeout(p.life, feed.Startup)
	defer cancel()
	greeting := sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber}
	hello, err := sdk.SendRequest[sdk.InitializeResponse](p.conn, ctx, sdk.AgentMethodInitialize, greeting)
	switch {
	case err == nil && hello.AgentInfo != nil:
		p.version = hello.AgentInfo.Version
		close(p.ready)
	case err == nil:
		p.Stop(p.program.TooOld("it does not tell its version"))
	case ctx.Err() != nil:
		p.Stop(p.program.Silent(feed.Startup))
	default:
		p.Stop(p.Explain(err))
	}
}

// Stop ends the process, for a reason or with nil on purpose. The first reason counts.
func (p *Process) Stop(reason *agent.Failure) {
	if reason == nil {
		p.end(nil)
	} else {
		p.end(reason)
	}
	p.proc.Stop(0)
}

// failure is why the process ended, or nil.
func (p *Process) failure() *agent.Failure {
	failure, _ := errors.AsType[*agent.Failure](context.Cause(p.life))
	return failure
}

// Lost reports whether the connection is gone, and then waits until the reason is known.
func (p *Process) Lost() bool {
	select {
	case <-p.conn.Done():
	case <-p.proc.Done():
	default:
		return p.life.Err() != nil
	}
	<-p.life.Done()
	return true
}

// Explain words the error of a request outside a turn. A process that is ending loses its pipes
// and its folder first, so its own reason gets a moment to arrive.
func (p *Process) Explain(err error) *agent.Failure {
	select {
	case <-p.life.Done():
	case <-time.After(reasonWait):
	}
	if p.Lost() && p.failure() != nil {
		return p.failure()
	}
	return p.program.Crashed(Detail(err))
}

// Detail is the readable part of a request's error.
func Detail(err error) string {
	if refusal, ok := errors.AsType[*sdk.RequestError](err); ok {
		return strings.TrimPrefix(strings.TrimPrefix(refusal.Message, "Internal error: "), "Invalid params: ")
	}
	return err.Error()
}

// NeedsLogin reports whether a request failed because the program has no login.
func NeedsLogin(err error) bool {
	const authRequired = -32000
	refusal, ok := errors.AsType[*sdk.RequestError](err)
	return ok && refusal.Code == authRequired
}

// handle takes what the program sends. Calls are judged where they are served, so
// a request for permission gets an error, which is a refusal.
func (p *Process) handle(_ context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionUpdate {
		return nil, sdk.NewMethodNotFound(method)
	}
	p.noise.Store(0)
	var note sdk.SessionNotification
	if json.Unmarshal(params, &note) != nil {
		return nil, nil // a kind of update that is newer than the library
	}
	p.mu.Lock()
	session := p.sessions[note.SessionId]
	p.mu.Unlock()
	if session != nil {
		session.Feed.Heard(len(params))
		session.update(note.Update)
	}
	return nil, nil
}

// route sends the updates of a conversation to its session, until unroute.
func (p *Process) route(s *Session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sessions[s.id] = s
}

func (p *Process) unroute(s *Session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.sessions, s.id)
}
