package opencode

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"sync"

	"ultraplan/agent/driver/acp"
	"ultraplan/agent/environ"
	"ultraplan/agent/process"
)

// maxTempDir leaves room for a folder and a name in the 104 bytes of a socket's path.
const maxTempDir = 60

// server is one opencode process.
type server struct {
	*acp.Process
	dir string // private; it holds the lanes' sockets
	api api
	env environ.Env // what it was given of the user's

	mu        sync.Mutex
	users     int        // sessions
	retired   bool       // it ends with its last session
	providers []provider // the catalogue, once it has been asked for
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
		s.Stop(nil)
	}
}

func (s *server) retire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.retired = true
}

// catalogue is every provider that opencode knows, without its models. It takes megabytes to ask for.
func (s *server) catalogue(ctx context.Context, dir string) ([]provider, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.providers != nil {
		return s.providers, nil
	}
	listed, err := query[struct{ All []provider }](ctx, s.api, http.MethodGet, "/provider", dir)
	for _, p := range listed.All {
		s.providers = append(s.providers, provider{ID: p.ID, Env: p.Env})
	}
	return s.providers, err
}

func startServer(path string, env environ.Env) (*server, error) {
	port, err := reservePort()
	if err != nil {
		return nil, err
	}
	if len(env.Get("TMPDIR")) > maxTempDir {
		env = env.With("TMPDIR=/tmp")
	}
	dir, err := env.TempDir()
	if err != nil {
		return nil, fmt.Errorf("%w; check TMPDIR", err)
	}
	s := &server{dir: dir, env: env, api: api{port: port, password: rand.Text()}}
	env = env.DirectLoopback().With(
		"OPENCODE_SERVER_PASSWORD="+s.api.password, "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_EXTERNAL_SKILLS=1",
		"OPENCODE_ENABLE_EXA=1", // web search, which only discovery is allowed
	)
	argv := []string{path, "acp", "--hostname=127.0.0.1", "--port=" + port, "--mdns=false"}
	err = makeProject(dir)
	if err == nil {
		s.Process, err = acp.Start(program, process.Command{Argv: argv, Dir: dir, Scratch: dir, Env: env})
	}
	if err != nil {
		os.RemoveAll(dir)
		return nil, err
	}
	return s, nil
}
