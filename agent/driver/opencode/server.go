package opencode

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/environ"
	"ultraplan/agent/process"
)

// reasonWait is how long a process may take to end after its first fault is seen.
const reasonWait = 2 * time.Second

// server is one `opencode serve`. It is safe for concurrent use.
type server struct {
	proc *process.Process
	dir  string // private; it holds the lanes' sockets
	api  api
	env  environ.Env // what it was given of the user's

	life    context.Context // its cause is a Failure unless the process was stopped on purpose
	end     context.CancelCauseFunc
	ready   chan struct{}
	version string // once it is ready

	mu        sync.Mutex
	users     int        // sessions
	retired   bool       // it ends with its last session
	providers []provider // the catalogue, once it has been asked for
}

// startServer returns before the process has answered. Both major versions take its
// flags and variables, so it need not be known which one this is.
func startServer(path string, env environ.Env, u user) (*server, error) {
	port, err := reservePort()
	if err != nil {
		return nil, err
	}
	dir, err := env.TempDir()
	if err != nil {
		return nil, fmt.Errorf("%w; check TMPDIR", err)
	}
	s := &server{dir: dir, env: env, api: api{port: port, password: rand.Text(), dir: dir}, ready: make(chan struct{})}
	env = env.DirectLoopback().With(
		"OPENCODE_SERVER_PASSWORD="+s.api.password, "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_EXTERNAL_SKILLS=1",
		"OPENCODE_ENABLE_EXA=1",             // version 1's web search, which only discovery is allowed
		"OPENCODE_CONFIG_PROJECT_DISABLE=1", // or version 2 would load the plugins of every folder above a lane
	)
	if env.Get("OPENCODE_CONFIG") == "" || u.hasV2() {
		env = env.With("OPENCODE_CONFIG=" + filepath.Join(dir, sharedConfig))
	}
	argv := []string{path, "serve", "--hostname=127.0.0.1", "--port=" + port}
	err = makeProject(dir)
	if err == nil {
		s.proc, err = process.Start(process.Command{Argv: argv, Dir: dir, Scratch: dir, Env: env})
	}
	if err != nil {
		os.RemoveAll(dir)
		return nil, err
	}
	s.life, s.end = context.WithCancelCause(context.Background())
	go s.watch(sync.OnceFunc(func() { go s.greet(u) }))
	return s, nil
}

// watch reads what the process prints until it ends.
func (s *server) watch(listening func()) {
	heard := false
	err := process.ReadLines(s.proc.Stdout, func(line []byte) bool {
		if bytes.Contains(line, []byte("listening on")) {
			heard = true
			listening()
		}
		return heard // the user's plugins may log from then on
	})
	if err != nil {
		s.stop(program.Flooded())
		return
	}
	s.stop(program.Crashed(s.proc.Ending()))
}

// greet learns the version, which each major one tells at a path of its own.
func (s *server) greet(u user) {
	type about struct{ Version string }
	told, err := get[about](s.life, s.api, "/global/health")
	if err != nil {
		told, err = get[about](s.life, s.api, "/api/info")
	}
	if isV2(told.Version) {
		err = writeShared(s.dir, u)
	}
	switch unfit := program.CheckVersion(told.Version); {
	case err != nil:
		s.stop(s.explain(err))
	case unfit != nil:
		s.stop(unfit)
	default:
		s.version = told.Version
		close(s.ready)
	}
}

// awaitReady returns once the process has answered, or with the reason why it has not.
func (s *server) awaitReady(ctx context.Context) error {
	select {
	case <-s.ready:
		return nil
	case <-s.life.Done():
		return s.explain(s.life.Err())
	case <-ctx.Done():
		return ctx.Err()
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

// explain words the error of a request. A process that is ending loses its port and its
// folder first, so its own reason gets a moment to arrive.
func (s *server) explain(err error) *agent.Failure {
	if _, answered := errors.AsType[*statusError](err); !answered {
		select {
		case <-s.life.Done():
		case <-time.After(reasonWait):
		}
	}
	if failure := s.failure(); failure != nil {
		return failure
	}
	return program.Crashed(err.Error())
}

func (s *server) acquire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.users++
}

func (s *server) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.users--
	if s.retired && s.users == 0 {
		s.stop(nil)
	}
}

func (s *server) retire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.retired = true
}

// catalogue is every provider that opencode knows, with its variables. It takes megabytes to ask for.
func (s *server) catalogue(ctx context.Context, lane dialect) (providers []provider, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.providers == nil {
		s.providers, err = lane.catalogue(ctx)
	}
	return s.providers, err
}

// reservePort finds a port on loopback for opencode, which takes seconds to bind it. The port is
// left in TIME_WAIT, so for a minute the system gives it only to a listener that names it.
func reservePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	client, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		return "", err
	}
	defer client.Close()
	served, err := listener.Accept()
	if err != nil {
		return "", err
	}
	served.Close() // the end that closes first is the one that waits
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), nil
}
