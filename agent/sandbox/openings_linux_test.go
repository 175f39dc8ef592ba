package sandbox_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ultraplan/agent/agenttest"
	"ultraplan/agent/sandbox"
	"ultraplan/agent/sandbox/sandboxtest"
	"ultraplan/plan/sys/repo/repotest"
)

func wantOpenings(t testing.TB, obstacle sandbox.Obstacle, want ...string) {
	t.Helper()
	if !slices.Equal(obstacle.Openings, want) {
		t.Errorf("%v: suggests %q, want %q", obstacle, obstacle.Openings, want)
	}
}

func TestADatabaseIsReachedOnceItsPortIsOpen(t *testing.T) { underEach(t, aDatabaseIsReached) }

func aDatabaseIsReached(t *testing.T) {
	s := newSite(t, repotest.Files{"main.c": ""})
	port, other := sandboxtest.Redis(t), httptest.NewServer(http.NotFoundHandler())
	defer other.Close()
	ping := fmt.Sprintf("redis-cli -p %d ping | grep PONG", port)
	opening := fmt.Sprint("localhost:", port)
	wantOpenings(t, s.open().fails(ping, "a server on this machine"), opening)
	s.reach(opening)
	s.passes(ping + " && ! curl -s " + other.URL + ` && test -z "$HTTP_PROXY"`)
	s.reach()
	s.fails(ping, "a server on this machine")
}

func TestASecretFileIsReadOnceItIsOpen(t *testing.T) { underEach(t, aSecretFileIsRead) }

func aSecretFileIsRead(t *testing.T) {
	s := newSite(t, repotest.Files{"main.c": ""})
	repotest.Write(t, s.tree, repotest.Files{
		".env": "DATABASE_URL=" + planted, ".env.test": "DATABASE_URL=test", ".env.ci": "CI=1", ".env.denied": planted,
	})
	s.deny("Read(./.env.denied)")
	s.spec.Readable = []string{s.tree + "/.env.ci"}
	wantOpenings(t, s.open().fails("echo KeyError: DATABASE_URL; false", "a hidden file"), s.tree+"/.env.test")
	s.reach(s.tree+"/.env.test", s.tree+"/.env.denied")
	s.passes("grep -q test .env.test && grep -q CI .env.ci && ! echo x >> .env.test && ! holds .env.denied")
	wantOpenings(t, s.fails("holds .env", "a hidden file"), s.tree+"/.env")
}

func TestPnpmAddsADependencyFromAnOpenRegistryOnly(t *testing.T) { underEach(t, pnpmAddsADependency) }

func pnpmAddsADependency(t *testing.T) {
	registry := sandboxtest.NewRegistry(t)
	s := newSite(t, repotest.Files{"package.json": `{"name": "shop"}`, ".gitignore": "node_modules\n"})
	// The mock is the user's own proxy too, so that no name is ever looked up.
	s.spec.Env = s.spec.Env.With("HTTP_PROXY="+registry.URL, "PATH="+agenttest.Pnpm(t)+":"+os.Getenv("PATH"))
	repotest.Write(t, s.home, repotest.Files{".npmrc": "registry=http://registry.test/\n//other.test/:_authToken=" + planted + "\n"})
	s.outside("pnpm add cents")
	if address, _ := sandbox.Registry(t.Context(), s.spec.Env, s.tree, "pnpm"); address.String() != "registry.test" {
		t.Errorf("pnpm's registry is %v", address)
	}
	wantOpenings(t, s.open().fails("cat $NPM_CONFIG_USERCONFIG; pnpm add money", "the network"), "registry.test")
	s.reach("registry.test")
	s.passes(`pnpm add money && node -e 'require("money"); require("cents")' && test ! -e .pnpm-store`)
	wantOpenings(t, s.fails("curl -f http://other.test/x || curl -f http://registry.test:81/x", "the network"), "other.test", "registry.test:81")
	if hosts := registry.Hosts(); !slices.Equal(hosts, []string{"registry.test"}) {
		t.Errorf("requests went to %q", hosts)
	}
	s.outside("pnpm remove money")
}

func TestATunnelGoesThroughTheUsersProxy(t *testing.T) {
	t.Parallel()
	agenttest.NeedOwnNetwork(t)
	users := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n")
		_, _ = http.ReadRequest(bufio.NewReader(conn))
		fmt.Fprintf(conn, "HTTP/1.0 200 OK\r\n\r\n%s %s %s", r.Method, r.Host, r.Header.Get("Proxy-Authorization"))
	}))
	defer users.Close()
	s := newSite(t, repotest.Files{"main.c": ""})
	s.spec.Env = s.spec.Env.With("HTTPS_PROXY=http://a:b@" + users.Listener.Addr().String())
	s.reach("*.registry.test", users.Listener.Addr().String())
	const tunnel = "curl -sSf --noproxy '' --proxytunnel "
	if got := s.open().passes(tunnel + "http://eu.registry.test:443/"); got != "CONNECT eu.registry.test:443 Basic YTpi" {
		t.Errorf("the user's proxy saw %q", got)
	}
	wantOpenings(t, s.fails(tunnel+"http://registry.test:443/", "the network"), "registry.test")
	s.fails(tunnel+users.URL, "")
}

func TestAServerIsReachedByLaterCommands(t *testing.T) { underEach(t, aServerIsReached) }

func aServerIsReached(t *testing.T) {
	agenttest.NeedOwnNetwork(t)
	s := newSite(t, repotest.Files{"page": "served"}).open()
	ctx, stop := context.WithCancel(t.Context())
	printed, prints := io.Pipe()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		defer prints.Close()
		argv := strings.Fields("/usr/bin/python3 -um http.server -b 127.0.0.1 8123")
		_, _ = s.box.Run(ctx, sandbox.Command{Argv: argv, Env: s.spec.Env, Server: true}, prints)
	}()
	_, err := bufio.NewReader(printed).ReadString('\n')
	s.must(err)
	go func() { _, _ = io.Copy(io.Discard, printed) }()
	s.passes("timeout 60 sh -c 'until curl -sf localhost:8123/page; do :; done' | grep served")
	if conn, err := net.Dial("tcp", "127.0.0.1:8123"); err == nil {
		conn.Close()
		t.Error("the server is on this machine's loopback")
	}
	stop()
	<-ended
	s.fails("curl localhost:8123/page", "")
}

func TestGradleStartsWithoutOverlays(t *testing.T) {
	if !*slow {
		t.Skip("give -slow")
	}
	underEach(t, func(t *testing.T) {
		gradle, err := exec.LookPath("gradle")
		if err != nil {
			t.Fatal(err)
		}
		s := newSite(t, repotest.Files{
			"settings.gradle": "", "build.gradle": "apply plugin: 'java'", "src/main/java/A.java": "class A {}", ".gitignore": "build\n.gradle\n",
		})
		s.spec.Env = s.spec.Env.With("PATH="+filepath.Dir(gradle)+":/usr/bin:/bin", "GRADLE_USER_HOME="+s.home+"/.gradle")
		s.outside("gradle --offline --no-daemon help")
		if !s.underRuntime() {
			s.bubblewrap(`test "$1" = --version && { echo bubblewrap 0.9.0; exit; }`)
		}
		s.open().passes("gradle --offline --no-daemon build && test -e build/classes/java/main/A.class")
	})
}

func TestPytestCollectsBesideHiddenFiles(t *testing.T) { underEach(t, pytestCollects) }

func pytestCollects(t *testing.T) {
	s := newSite(t, repotest.Files{"tests/test_a.py": "def test_a(): pass\n"})
	repotest.Write(t, s.tree, repotest.Files{".env": planted, "server.pem": planted})
	if !s.open().underRuntime() {
		s.passes(`python3 -m pytest -q && test -z "$(cat .env 2>&1)"`)
		return
	}
	s.passes("python3 -m pytest -q tests")
	result, output := s.run("python3 -m pytest -q")
	if obstacle, _ := s.box.Blame(result, output); result.ExitCode != 0 && (obstacle.Openings != nil || obstacle.Cure == "") {
		t.Errorf("pytest 7's failure is put down to %+v", obstacle)
	}
}
