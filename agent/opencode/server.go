package opencode

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"strconv"

	"ultraplan/agent/acp"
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
}

func startServer(path string, env environ.Env) (*server, error) {
	port, err := freePort()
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
	s := &server{dir: dir, api: api{port: port, password: rand.Text()}}
	env = env.DirectLoopback().With(
		"OPENCODE_SERVER_PASSWORD="+s.api.password, "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_EXTERNAL_SKILLS=1",
		"OPENCODE_ENABLE_EXA=1", // web search, which only discovery is allowed
	)
	argv := []string{path, "acp", "--pure", "--hostname=127.0.0.1", "--port=" + port, "--mdns=false"}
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

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), nil
}
