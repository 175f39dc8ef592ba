package opencode_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ultraplan/agent"
	"ultraplan/agent/agenttest"
	"ultraplan/agent/driver/opencode"
	"ultraplan/agent/environ"
)

func TestMain(m *testing.M) { os.Exit(agenttest.Main(m)) }

func wantFailure(t *testing.T, err error, cause agent.Cause, says string) {
	t.Helper()
	if got, ok := errors.AsType[*agent.Failure](err); !ok || got.Cause != cause || !strings.Contains(got.Message, says) {
		t.Errorf("got %v, want %s with %q", err, cause, says)
	}
}

// onBothVersions runs a test with opencode 1 and 2, whose numbers are the subtests' names.
func onBothVersions(t *testing.T, test func(*testing.T, agenttest.Setup, *agenttest.API)) {
	t.Parallel()
	for version, newUser := range map[string]func(testing.TB, *agenttest.API) agenttest.Setup{
		"1.19.5": agenttest.Opencode, "2.2.5": agenttest.Opencode2,
	} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			api := agenttest.NewAPI(t)
			test(t, newUser(t, api), api)
		})
	}
}

func TestModelsCrashesAndConfig(t *testing.T) { onBothVersions(t, testModelsCrashesAndConfig) }

func testModelsCrashesAndConfig(t *testing.T, user agenttest.Setup, api *agenttest.API) {
	user = user.With("NO_PROXY=", "no_proxy=example.com", "OPENCODE_MODELS_PATH=")
	installed, err := filepath.EvalSymlinks(environ.Env(user.Env).LookPath("opencode"))
	if err != nil {
		t.Fatal(err)
	}
	user.Script("opencode", `echo $$ > "$HOME/pid"; exec "`+installed+`" "$@"`)
	api.Add(agenttest.Rule{When: "hello", Hold: make(chan struct{})})
	a, dir := user.Agent(), t.TempDir()
	if health := a.Probe(t.Context(), agent.Spec{}); health.Version != filepath.Base(t.Name()) || health.Account.Model != "mock/m1" || health.Problem != "" {
		t.Errorf("health: %+v", health)
	}

	const system = "Keep {env:SCRIPTED_KEY} and {file:/etc/hostname} as they are."
	session, err := a.Start(t.Context(), agent.Spec{Dir: dir, Model: "mock/m2", System: system})
	if err == nil {
		err = session.Send("hello")
	}
	if err != nil {
		t.Fatal(err)
	}
	if request := api.WaitFor(t, "hello"); request.Model != "m2" || request.Key != "dummy-key" || !strings.Contains(request.System, system) {
		t.Errorf("sent %+v", request)
	}

	// A crash in mid-turn is reported, and the next start brings the conversation back.
	if err := user.Command(user.Home, "sh", "-c", "kill -9 $(cat pid)").Run(); err != nil {
		t.Fatal(err)
	}
	var ended agent.TurnEnded
	for event := range session.Events() {
		ended, _ = event.(agent.TurnEnded)
	}
	if ended.Failure == nil || !strings.Contains(ended.Failure.Message, "stopped unexpectedly (signal 9") {
		t.Errorf("the crash gave %+v", ended)
	}
	session, err = a.Start(t.Context(), agent.Spec{Dir: dir, Resume: session.ID()})
	if err != nil || !session.Resumed() {
		t.Fatalf("not resumed: %v", err)
	}
	_ = agent.Discard(session)

	_, err = a.Start(t.Context(), agent.Spec{Dir: dir, Model: "sonnet"})
	wantFailure(t, err, agent.Refused, "--model")
	if lanes, _ := os.ReadDir(filepath.Join(user.Home, ".cache/ultraplan/opencode")); len(lanes) > 0 {
		t.Errorf("left behind: %v", lanes)
	}

	// Each version reads this file anew for a lane.
	config, broken := ".config/opencode/opencode.jsonc", []string{`{"model": `}
	if strings.HasSuffix(t.Name(), "1.19.5") {
		config = ".opencode/opencode.json"
		broken = append(broken, `{"snapshot": "yes"}`) // version 2 skips such a value
	}
	user.WriteFile(config, `{"model": "openai/gpt-5", "enabled_providers": ["openai"]}`)
	_, err = a.Start(t.Context(), agent.Spec{Dir: dir})
	wantFailure(t, err, agent.LoggedOut, "(openai/gpt-5)")

	for _, content := range broken {
		user.WriteFile(config, content)
		_, err = a.Start(t.Context(), agent.Spec{Dir: dir})
		wantFailure(t, err, agent.Refused, config)
	}
}

func TestAProgramThatMisbehaves(t *testing.T) {
	t.Parallel()
	for script, says := range map[string]string{
		`echo "Error: no such command" >&2; exit 2`: "exit code 2: Error: no such command",
		`while :; do echo noise; done`:              "flooded",
		`cat /dev/zero`:                             "flooded",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			user := agenttest.NoAgent(t)
			user.Script("opencode", script)
			a := opencode.New(user.Env)
			defer a.Close()
			_, err := a.Start(t.Context(), agent.Spec{Dir: t.TempDir()})
			wantFailure(t, err, agent.Crashed, says)
		})
	}
	_, err := opencode.New(agenttest.NoAgent(t).Env).Start(t.Context(), agent.Spec{})
	wantFailure(t, err, agent.NotInstalled, "npm install")
}

func TestOnlyTheProvidersVariablesPass(t *testing.T) {
	t.Parallel()
	all := []string{"ANTHROPIC_API_KEY", "OPENAI_API_KEY", "AWS_PROFILE", "GITHUB_TOKEN", "GATEWAY_KEY", "MCP_KEY", "OPENCODE_PERMISSION"}
	for model, want := range map[string][]string{
		"":                 {"ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GATEWAY_KEY"},
		"openai/gpt":       {"OPENAI_API_KEY", "GATEWAY_KEY"},
		"opencode/zen":     {"GATEWAY_KEY"},
		"amazon-bedrock/x": {"AWS_PROFILE", "GATEWAY_KEY"},
	} {
		user := agenttest.NoAgent(t)
		for _, name := range all {
			user = user.With(name + "=x")
		}
		user.WriteFile(".config/opencode/opencode.jsonc", `{"provider": {"own": {"options": {"apiKey": "{env:GATEWAY_KEY}"}}}, // a comment
			"mcp": {"m": {"environment": {"KEY": "{env:MCP_KEY}"}}}}`)
		user.Script("opencode", `test "$1" = serve && env > "$HOME/env"`)
		_, _ = opencode.New(user.Env).Start(t.Context(), agent.Spec{Mode: agent.Discover, Model: model})
		env, _ := os.ReadFile(filepath.Join(user.Home, "env"))
		for _, name := range append(all, "OPENCODE_SERVER_PASSWORD") {
			if strings.Contains(string(env), name+"=") != (slices.Contains(want, name) || name == "OPENCODE_SERVER_PASSWORD") {
				t.Errorf("model %q: %s is wrong in %s", model, name, env)
			}
		}
	}
}

// The command of opencode's own interface is turned into `opencode run` here, which
// refuses what would prompt.
func TestNative(t *testing.T) { onBothVersions(t, testNative) }

func testNative(t *testing.T, user agenttest.Setup, api *agenttest.API) {
	var calls []agenttest.Call
	for _, command := range []string{"touch allowed", "touch unlisted", "echo x > redirected", "echo x && mkdir denied"} {
		calls = append(calls, agenttest.Call{Name: "Bash", Input: map[string]string{"command": command, "description": "x"}})
	}
	for _, file := range []string{"src/deep/planned", "src/locked/no", "app/[id]/page", "docs/deep/no.md"} {
		calls = append(calls, agenttest.Call{Name: "Write", Input: map[string]string{"filePath": file, "content": "x"}})
	}
	for _, call := range calls { // one at a time, since a refusal takes the waiting calls with it
		api.Add(agenttest.Rule{Body: "the prompt's end", Calls: []agenttest.Call{call}})
	}
	dir := t.TempDir()
	const projects = `{"permission": "allow"}`
	if err := errors.Join(os.WriteFile(filepath.Join(dir, "opencode.json"), []byte(projects), 0o644), user.Command(dir, "git", "init").Run()); err != nil {
		t.Fatal(err)
	}
	rules := agent.Rules{
		Allow: []string{"Bash(touch allowed)", "Bash(echo:*)", "Bash(mkdir:*)", "Edit(src/**)", `Edit(/` + dir + `/app/\[id\]/page)`, "Edit(docs/*.md)"},
		Deny:  []string{"Bash(mkdir denied)", "Edit(locked)"},
	}
	a := user.Agent()
	spec := agent.Spec{Mode: agent.Execute, Dir: dir, ConfigDir: dir, Grant: agent.Grant{Rules: rules}}
	cmd, cleanup, err := a.Native(t.Context(), spec, strings.Repeat("a long prompt ", 20_000)+"the prompt's end")
	if err != nil {
		t.Fatal(err)
	}
	defer cleanup()
	last := len(cmd.Args) - 1
	cmd.Args[last] = strings.TrimPrefix(cmd.Args[last], "--prompt=")
	cmd.Args = slices.Insert(cmd.Args, 1, "run")
	if output, err := cmd.CombinedOutput(); err != nil || len(api.Requests()) <= len(calls) {
		t.Fatalf("%v after %d requests: %s", err, len(api.Requests()), output)
	}
	for name, want := range map[string]bool{
		"allowed": true, "src/deep/planned": true, "app/[id]/page": true, "execute-config.json": true,
		"unlisted": false, "redirected": false, "denied": false, "src/locked/no": false, "docs/deep/no.md": false,
	} {
		if _, err := os.Stat(filepath.Join(dir, name)); (err == nil) != want {
			t.Errorf("%s should exist: %v", name, want)
		}
	}
	if own, _ := os.ReadFile(filepath.Join(dir, "opencode.json")); string(own) != projects {
		t.Errorf("the project's own config became %s", own)
	}
	if caveats := strings.Join(a.Caveats(rules), "\n"); strings.Count(caveats, "cannot express") != 1 || !strings.Contains(caveats, "Edit(docs/*.md)") {
		t.Errorf("caveats: %s", caveats)
	}
}
