package sandboxtest

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"ultraplan/agent/agenttest"
)

// Redis starts a real server for a test, and gives its port on the loopback.
func Redis(t testing.TB) int {
	t.Helper()
	agenttest.NeedOwnNetwork(t)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	port := free.Addr().(*net.TCPAddr).Port
	free.Close()
	server := exec.CommandContext(t.Context(), "redis-server", "--bind", "127.0.0.1", "--port", strconv.Itoa(port), "--save", "")
	log, _ := server.StdoutPipe() // Start fails too
	if err := server.Start(); err != nil {
		agenttest.Lacks(t, err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // the context has killed it
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if strings.Contains(lines.Text(), "Ready to accept") {
			return port
		}
	}
	t.Fatal("redis did not start")
	return 0
}

// Registry is an npm registry on the loopback that has version 1.0.0 of every package.
// It answers as a proxy too, for whatever host is asked of it.
type Registry struct {
	URL   string
	mu    sync.Mutex
	hosts []string
}

// NewRegistry starts one for a test.
func NewRegistry(t testing.TB) *Registry {
	t.Helper()
	agenttest.NeedOwnNetwork(t)
	r := &Registry{}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

// Hosts lists those that it was asked for.
func (r *Registry) Hosts() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(r.hosts)))
}

func (r *Registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	r.hosts = append(r.hosts, request.Host)
	r.mu.Unlock()
	name, packed := strings.CutSuffix(path.Base(request.URL.Path), "-1.0.0.tgz")
	if !packed {
		fmt.Fprintf(w, `{"name": %q, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {"name": %[1]q, "version": "1.0.0",
			"dist": {"tarball": "http://%[2]s/%[1]s/-/%[1]s-1.0.0.tgz"}}}}`, name, request.Host)
		return
	}
	zipped := gzip.NewWriter(w)
	defer zipped.Close()
	archive := tar.NewWriter(zipped)
	defer archive.Close()
	for _, file := range [][2]string{
		{"package.json", fmt.Sprintf(`{"name": %q, "version": "1.0.0"}`, name)},
		{"index.js", "exports.cents = (euros) => 100 * euros;\n"},
	} {
		_ = archive.WriteHeader(&tar.Header{Name: "package/" + file[0], Mode: 0o644, Size: int64(len(file[1]))}) // the client will complain
		_, _ = io.WriteString(archive, file[1])
	}
}
