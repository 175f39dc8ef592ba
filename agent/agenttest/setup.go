package agenttest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"ultraplan/agent"
	"ultraplan/agent/driver/claude"
	"ultraplan/agent/driver/codex"
	"ultraplan/agent/driver/opencode"
	"ultraplan/agent/environ"
)

// Setup is a scratch user, who has one agent or none.
type Setup struct {
	Name string // the value for --agent
	// Release is the agent's package and version, such as codex-0.177.3.
	Release string
	Home    string
	Env     []string // the whole environment

	t     testing.TB
	bin   string
	build func(env []string) agent.Agent
}

// programs are those on a Setup's PATH, as far as this machine has them.
var programs = strings.Fields(`git go gofmt node rg make cc gcc as ld sh bash env
	cat cp mv rm ls ln mkdir rmdir touch chmod head tail wc sort uniq cut tr tee sed awk grep find xargs diff cmp
	echo printf test true false pwd sleep date dirname basename readlink uname id which printenv mktemp stty kill ps nohup timeout flock setsid`)

// goCache is the real build cache, which makes `go test` in a sample repository quick.
var goCache = sync.OnceValue(func() string {
	output, _ := exec.Command("go", "env", "GOCACHE").Output()
	return strings.TrimSpace(string(output))
})

// NoAgent is a user with the common programs and no agent, behind a proxy that
// refuses everything.
func NoAgent(t testing.TB) Setup {
	t.Helper()
	// t.TempDir is too long for a socket's path.
	root, err := os.MkdirTemp("", "upt")
	if err == nil {
		t.Cleanup(func() { os.RemoveAll(root) })
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		t.Fatal(err)
	}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "tests have no network", http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)
	s := Setup{Name: "none", Home: filepath.Join(root, "home"), t: t, bin: filepath.Join(root, "bin")}
	temp := filepath.Join(root, "tmp")
	for _, dir := range []string{s.Home, s.bin, temp} {
		s.must(os.Mkdir(dir, 0o755))
	}
	for _, name := range programs {
		if path, err := exec.LookPath(name); err == nil {
			s.link(name, path)
		}
	}
	s.WriteFile(".gitconfig", "[user]\n\tname = Test\n\temail = test@example.com\n[init]\n\tdefaultBranch = main\n")
	s.WriteFile(".config/go/telemetry/mode", "off")
	s.Env = []string{
		"HOME=" + s.Home, "PATH=" + s.bin, "TMPDIR=" + temp, "SHELL=/bin/bash", "LANG=C.UTF-8", "TERM=xterm-256color",
		"HTTP_PROXY=" + proxy.URL, "HTTPS_PROXY=" + proxy.URL, "NO_PROXY=127.0.0.1", "no_proxy=127.0.0.1",
		"GOCACHE=" + goCache(), "GOFLAGS=-buildvcs=false -vet=off -ldflags=-s", "GOPROXY=off", "GOTOOLCHAIN=local",
		"GIT_CONFIG_NOSYSTEM=1", "GORACE=atexit_sleep_ms=0",
	}
	if _, isTest := t.(*testing.T); isTest { // a benchmark or the demo runs the program as users do
		s.Env = append(s.Env, "GOGC=400")
	}
	return s
}

// Claude is a user whose Claude Code talks to api.
func Claude(t testing.TB, api *API) Setup {
	t.Helper()
	path := need(t, claudeProgram)
	s := NoAgent(t).With("ANTHROPIC_BASE_URL="+api.URL, "ANTHROPIC_API_KEY=dummy-key",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
	s.Name, s.build = "claude", func(env []string) agent.Agent { return claude.New(env) }
	return s.install(path)
}

// opencodeConfig makes the scripted API a provider with two models.
const opencodeConfig = `{"model": "mock/m1", "enabled_providers": ["mock"], "provider": {"mock": {
	"npm": "@ai-sdk/anthropic", "options": {"baseURL": "%s/v1", "apiKey": "{env:SCRIPTED_KEY}"}, "models": {
		"m1": {"modalities": {"input": ["text", "image"], "output": ["text"]},
			"limit": {"context": 200000, "output": 8000}, "cost": {"input": 3, "output": 15}},
		"m2": {"limit": {"context": 200000, "output": 8000}, "cost": {"input": 1, "output": 5}}}}}}`

// Opencode is a user whose opencode talks to api. Its models are mock/m1, which sees images, and mock/m2.
func Opencode(t testing.TB, api *API) Setup {
	t.Helper()
	return opencodeUser(t, api, need(t, opencodeProgram))
}

// Opencode2 is the same user with opencode 2.
func Opencode2(t testing.TB, api *API) Setup {
	t.Helper()
	return opencodeUser(t, api, need(t, opencode2Program))
}

func opencodeUser(t testing.TB, api *API, path string) Setup {
	t.Helper()
	s := NoAgent(t).With("SCRIPTED_KEY=dummy-key", "OPENCODE_DISABLE_MODELS_FETCH=1", "npm_config_offline=true")
	s.Name, s.build = "opencode", func(env []string) agent.Agent { return opencode.New(env) }
	s = s.install(path)
	// Its built-in catalogue of models takes a third of each start to load.
	s.WriteFile("no-models.json", "{}")
	s = s.With("OPENCODE_MODELS_PATH=" + filepath.Join(s.Home, "no-models.json"))
	s.WriteFile(".config/opencode/opencode.json", fmt.Sprintf(opencodeConfig, api.URL))
	// With these it does not try to install its plugin library at each start.
	s.WriteFile(".config/opencode/node_modules/.keep", "")
	s.WriteFile(".config/opencode/package-lock.json", `{"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}`)
	return s
}

// CodexConfig makes the scripted API at an address Codex's provider.
func CodexConfig(address string) string {
	return fmt.Sprintf(`model_provider = "mock"
model_providers.mock = { name = "mock", base_url = "%s/v1", env_key = "SCRIPTED_KEY", request_max_retries = 0 }
`, address)
}

// Codex is a user whose Codex talks to api.
func Codex(t testing.TB, api *API) Setup {
	t.Helper()
	s := NoAgent(t).AndCodex(api)
	s.Name, s.build = "codex", func(env []string) agent.Agent { return codex.New(env) }
	s.Release = releaseOf(need(t, codexProgram))
	return s
}

// AndCodex is the same user with Codex too, which talks to api.
func (s Setup) AndCodex(api *API) Setup {
	s.t.Helper()
	s.link("codex", need(s.t, codexProgram))
	s.WriteFile(".codex/config.toml", CodexConfig(api.URL))
	return s.With("SCRIPTED_KEY=dummy-key")
}

// AddBubblewrap gives the user the program that the sandbox needs.
func (s Setup) AddBubblewrap() {
	s.t.Helper()
	s.Link("bwrap")
}

// Oldest is the same user with the oldest version of their agent that is supported.
func (s Setup) Oldest() Setup {
	s.t.Helper()
	path := need(s.t, map[string]func() (string, error){"claude": oldestClaude, "opencode": oldestOpencode}[s.Name])
	s.must(os.Remove(filepath.Join(s.bin, s.Name)))
	return s.install(path)
}

// shortLived has opencode's JavaScript engine compile and collect less eagerly, which saves a
// fifth of the CPU time of a process that lives for seconds.
const shortLived = "BUN_JSC_useFTLJIT=0 BUN_JSC_thresholdForJITAfterWarmUp=3000 BUN_JSC_thresholdForOptimizeAfterWarmUp=10000 " +
	"BUN_JSC_gcMaxHeapSize=200000000 BUN_JSC_numberOfGCMarkers=1 BUN_GC_TIMER_DISABLE=1"

// install puts an installed program on PATH as the user's agent.
func (s Setup) install(path string) Setup {
	s.Release = releaseOf(path)
	if s.Name == "opencode" {
		launcher := filepath.Join(filepath.Dir(s.bin), s.Release)
		s.writeScript(launcher, fmt.Sprintf(`%s exec '%s' "$@"`, shortLived, path))
		path = launcher
	}
	s.link(s.Name, path)
	return s
}

func releaseOf(program string) string { return filepath.Base(filepath.Join(program, "../../..")) }

// With is the same user with variables set, from NAME=value entries.
func (s Setup) With(entries ...string) Setup {
	s.Env = environ.Env(s.Env).With(entries...)
	return s
}

// Agent is the user's agent, in this process, until the test ends. NoAgent has nil.
func (s Setup) Agent() agent.Agent {
	if s.build == nil {
		return nil
	}
	a := s.build(s.Env)
	s.t.Cleanup(a.Close)
	return a
}

// Command is a program that the user runs in dir.
func (s Setup) Command(dir, program string, arguments ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), program, arguments...)
	cmd.Dir, cmd.Env = dir, s.Env
	return cmd
}

// WriteFile writes a file in the user's home.
func (s Setup) WriteFile(name, text string) {
	s.t.Helper()
	file := filepath.Join(s.Home, name)
	s.must(os.MkdirAll(filepath.Dir(file), 0o755))
	s.must(os.WriteFile(file, []byte(text), 0o644))
}

// Script puts a shell script on the user's PATH, in place of any program of that name.
func (s Setup) Script(name, script string) {
	s.t.Helper()
	s.writeScript(filepath.Join(s.bin, name), script)
}

func (s Setup) writeScript(file, script string) {
	s.t.Helper()
	os.Remove(file)
	// Written by a child: a file that this process has open while it forks cannot be run.
	write := exec.Command("sh", "-c", `cat > "$0" && chmod +x "$0"`, file)
	write.Stdin = strings.NewReader("#!/bin/sh\n" + script + "\n")
	s.must(write.Run())
}

func (s Setup) link(name, path string) { s.must(os.Symlink(path, filepath.Join(s.bin, name))) }

func (s Setup) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// Link puts a program of this machine on the user's PATH, unless that has one of its name.
func (s Setup) Link(program string) {
	s.t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Lacks(s.t, err)
	}
	if _, err := os.Lstat(filepath.Join(s.bin, filepath.Base(path))); err != nil {
		s.link(filepath.Base(path), path)
	}
}
