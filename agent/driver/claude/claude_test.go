package claude_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"ultraplan/agent"
	"ultraplan/agent/agenttest"
	"ultraplan/agent/driver/claude"
	"ultraplan/agent/environ"
)

func TestMain(m *testing.M) { os.Exit(agenttest.Main(m)) }

// oneTurn gives the failure of a session's start or of its first turn.
func oneTurn(t *testing.T, a agent.Agent, spec agent.Spec) *agent.Failure {
	t.Helper()
	spec.Dir = t.TempDir()
	session, err := a.Start(t.Context(), spec)
	if failure, ok := errors.AsType[*agent.Failure](err); ok {
		return failure
	} else if err != nil {
		t.Fatal(err)
	}
	defer agent.Discard(session) //nolint:errcheck // the turn's failure is read below
	if err := session.Send("hello"); err != nil {
		t.Fatal(err)
	}
	for event := range session.Events() {
		if ended, ok := event.(agent.TurnEnded); ok {
			return ended.Failure
		}
	}
	t.Fatal("the turn never ended")
	return nil
}

func TestTheUsersSetupApplies(t *testing.T) {
	t.Parallel()
	api := agenttest.NewAPI(t)
	user := agenttest.Claude(t, api).With("ANTHROPIC_API_KEY=", "ANTHROPIC_BASE_URL=", "NO_PROXY=", "no_proxy=example.com")
	// Saved as UTF-16, which Claude Code reads too.
	settings, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`{"apiKeyHelper": "echo helper-key", "model": "haiku", "env": {"ANTHROPIC_BASE_URL": "` + api.URL + `", "API_TIMEOUT_MS": 90000}}`)
	user.WriteFile(".claude/settings.json", settings)
	user.WriteFile(".claude/CLAUDE.md", "Rule one. See @~/notes/more.md and mail me@example.com")
	user.WriteFile("notes/more.md", "Rule two. @../.claude/CLAUDE.md")
	user.WriteFile(".claude/rules/go/style.md", "Rule three.")
	bundle := t.TempDir()
	for model, spec := range map[string]agent.Spec{"haiku": {}, "sonnet": {Mode: agent.Execute, Model: "sonnet", ConfigDir: bundle}} {
		if failure := oneTurn(t, user.Agent(), spec); failure != nil {
			t.Fatal(failure)
		}
		request := api.Requests()[len(api.Requests())-1]
		if request.Key != "helper-key" || !strings.Contains(request.Model, model) {
			t.Errorf("key %q and model %q, want %s", request.Key, request.Model, model)
		}
		for _, rule := range []string{"Rule one.", "Rule two.", "Rule three."} {
			if strings.Count(request.Body, rule) != 1 {
				t.Errorf("%q was not sent exactly once", rule)
			}
		}
	}
	if record, err := os.ReadFile(filepath.Join(bundle, "settings.json")); err != nil || strings.Contains(string(record), "helper-key") {
		t.Errorf("the record must exist and hold no login: %v %s", err, record)
	}
}

func TestASubscriptionIsMeteredAndNotBilled(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("the stored login is in the Keychain there")
	}
	t.Parallel()
	api := agenttest.NewAPI(t, agenttest.Rule{Times: agenttest.Always, Calls: []agenttest.Call{{Name: "Glob", Input: `{"pattern": "*"}`}}})
	user := agenttest.Claude(t, api).With("ANTHROPIC_API_KEY=")
	user.WriteFile(".claude/.credentials.json", `{"claudeAiOauth": {"accessToken": "dummy", "refreshToken": "dummy",
		"expiresAt": 9999999999999, "scopes": ["user:inference"], "subscriptionType": "max"}}`)
	session, err := user.Agent().Start(t.Context(), agent.Spec{Dir: t.TempDir()})
	if err != nil || session.Send("hello") != nil {
		t.Fatal(err)
	}
	var spent agent.Spent
	for event := range session.Events() {
		switch event := event.(type) {
		case agent.Spent:
			spent = event
			_ = session.Interrupt() // the turn has no other end
		case agent.TurnEnded:
			session.Stop()
		}
	}
	if spent.USD <= 0 || !spent.Subscription || len(api.Requests()) != 1 {
		t.Errorf("got %+v after %d requests", spent, len(api.Requests()))
	}
}

func TestFailuresOfTheRealCLI(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		env, settings string
		cause         agent.Cause
		says          string
	}{
		"logged out":            {env: "ANTHROPIC_API_KEY=", cause: agent.LoggedOut, says: "not logged in"},
		"settings are dropped":  {settings: `{"model": 7}`, cause: agent.Unlocked, says: "model"},
		"a model that it lacks": {cause: agent.Refused, says: "--model"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			user := agenttest.Claude(t, agenttest.NewAPI(t, agenttest.Rule{Status: 404, Times: agenttest.Always})).With(strings.Fields(test.env)...)
			user.WriteFile(".claude/settings.json", test.settings)
			if got := oneTurn(t, user.Agent(), agent.Spec{}); got == nil || got.Cause != test.cause || !strings.Contains(got.Message, test.says) {
				t.Errorf("got %+v", got)
			}
		})
	}
}

// greet plays the CLI's part of the handshake, with a line of noise, and then reads a message.
const greet = `echo "a wrapper's banner"
for order in initialize settings; do
	read -r line; id=${line#*request_id\":\"}
	echo '{"type":"control_response","response":{"subtype":"success","request_id":"'${id%%\"*}'","response":{"sources":[{"settings":{"disableAllHooks":true,"disableBundledSkills":true}}]}}}'
done
read -r message
`

const (
	offerNovelty = `echo '{"type":"system","subtype":"init","tools":["WebSearch","Novelty"]}'
`
	callNovelty = `echo '{"type":"assistant","message":{"content":[{"type":"tool_use","id":"1","name":"Novelty"}]}}'
echo '{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"1"}]}}'
`
)

// An update of the CLI is played by a wrapper that has it offer one more tool.
func TestAnUnknownToolIsRefusedAndMentionedOnce(t *testing.T) {
	t.Parallel()
	api := agenttest.NewAPI(t)
	user, dir := agenttest.Claude(t, api), t.TempDir()
	installed, err := filepath.EvalSymlinks(environ.Env(user.Env).LookPath("claude"))
	if err != nil {
		t.Fatal(err)
	}
	user.Script("claude", `for each; do shift; case $each in --tools=*) each=$each,Bash;; esac; set -- "$@" "$each"; done; exec `+installed+` "$@"`)
	a := user.Agent()
	var notices []string
	for range 2 {
		api.Add(agenttest.Rule{Tool: "Bash", Calls: []agenttest.Call{{Name: "Bash", Input: `{"command": "touch ran"}`}}})
		session, err := a.Start(t.Context(), agent.Spec{Dir: dir})
		if err != nil || session.Send("hello") != nil {
			t.Fatal(err)
		}
		for event := range session.Events() {
			switch event := event.(type) {
			case agent.Notice:
				notices = append(notices, event.Text)
			case agent.TurnEnded:
				session.Stop()
				if event.Failure != nil {
					t.Error(event.Failure)
				}
			}
		}
	}
	_, err = os.Stat(filepath.Join(dir, "ran"))
	if last := api.Requests()[len(api.Requests())-1]; err == nil || len(last.Results) != 1 || !last.Results[0].Failed {
		t.Errorf("the call gave %+v", last.Results)
	}
	if len(notices) != 1 || !strings.Contains(notices[0], "refuses: Bash") {
		t.Errorf("the notices were %q", notices)
	}
}

func TestAProgramThatMisbehaves(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits out a silence")
	}
	t.Parallel()
	for name, test := range map[string]struct {
		script string
		cause  agent.Cause
		says   string
	}{
		"old":               {`echo "error: unknown option '--restricted'" >&2; exit 1`, agent.TooOld, "--restricted"},
		"crash at start":    {`printf 'TypeError: boom\n    at main.js\n' >&2; exit 3`, agent.Crashed, "exit code 3: TypeError: boom)"},
		"crash in a turn":   {greet + `kill -9 $$`, agent.Crashed, "signal 9"},
		"another tool runs": {greet + offerNovelty + callNovelty + `sleep 600`, agent.Unlocked, "Novelty"},
		"silent":            {`sleep 600`, agent.Crashed, "no sign of life"},
		"endless noise":     {`while :; do echo noise; done`, agent.Crashed, "flooded"},
		"endless line":      {greet + `cat /dev/zero`, agent.Crashed, "flooded"},
		"endless text": {
			greet + `while :; do printf '{"type":"stream_event","event":{"delta":{"text":"%09000d"}}}\n' 0; done`, agent.Crashed, "flooded",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			user := agenttest.NoAgent(t)
			user.Script("claude", test.script)
			if got := oneTurn(t, claude.New(user.Env), agent.Spec{Mode: agent.Discover}); got == nil || got.Cause != test.cause || !strings.Contains(got.Message, test.says) {
				t.Errorf("got %+v", got)
			}
			if left, _ := filepath.Glob(filepath.Join(user.Home, "../tmp/*")); len(left) > 0 {
				t.Errorf("left behind: %v", left)
			}
		})
	}
}

func TestPlanningGetsOnlyItsLogin(t *testing.T) {
	t.Parallel()
	for _, bedrock := range []string{"0", "1"} {
		user := agenttest.NoAgent(t).With("CLAUDE_CODE_USE_BEDROCK="+bedrock, "AWS_PROFILE=p", "ANTHROPIC_API_KEY=k", "GITHUB_TOKEN=t",
			"DATABASE_URL=d", "GOOGLE_APPLICATION_CREDENTIALS=g", "CLAUDE_CODE_SIMPLE=1", "ASKED_FOR=a", "CLAUDE_STREAM_IDLE_TIMEOUT_MS=9")
		user.Script("claude", `[ "$1" = --version ] || env > "$HOME/env"`)
		_, _ = claude.New(user.Env).Start(t.Context(), agent.Spec{Dir: t.TempDir(), PassEnv: []string{"ASKED_FOR"}})
		env, _ := os.ReadFile(filepath.Join(user.Home, "env"))
		for name, want := range map[string]bool{
			"ANTHROPIC_API_KEY": true, "ASKED_FOR": true, "CLAUDE_STREAM_IDLE_TIMEOUT_MS": true, "HTTPS_PROXY": true, "AWS_PROFILE": bedrock == "1",
			"GITHUB_TOKEN": false, "DATABASE_URL": false, "GOOGLE_APPLICATION_CREDENTIALS": false, "CLAUDE_CODE_SIMPLE": false,
		} {
			if strings.Contains(string(env), name+"=") != want {
				t.Errorf("with Bedrock %s, %s should be passed: %v", bedrock, name, want)
			}
		}
	}
}

// The command of the CLI's own interface is run with -p here, which refuses what would prompt.
func TestNative(t *testing.T) {
	t.Parallel()
	touch := func(name string) agenttest.Call {
		return agenttest.Call{Name: "Bash", Input: map[string]string{"command": "touch " + name}}
	}
	api := agenttest.NewAPI(t, agenttest.Rule{Body: "the prompt's end", Calls: []agenttest.Call{
		touch("allowed"), touch("unlisted"), {Name: "Write", Input: json.RawMessage(`{"file_path": "src/planned", "content": ""}`)},
	}})
	user, dir := agenttest.Claude(t, api), t.TempDir()
	user.WriteFile(".claude/settings.json", `{"permissions": {"allow": ["Bash"]}}`)
	spec := agent.Spec{Mode: agent.Execute, Dir: dir, Grant: agent.Grant{Rules: agent.Rules{Allow: []string{"Bash(touch allowed)", "Edit(/src/**)"}}}}
	cmd, cleanup, err := user.Agent().Native(t.Context(), spec, strings.Repeat("a long prompt ", 20_000)+"the prompt's end")
	if err != nil {
		t.Fatal(err)
	}
	defer cleanup()
	cmd.Args = slices.Insert(cmd.Args, 1, "-p")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	for name, want := range map[string]bool{"allowed": true, "src/planned": true, "unlisted": false} {
		if _, err := os.Stat(filepath.Join(dir, name)); (err == nil) != want {
			t.Errorf("%s should exist: %v", name, want)
		}
	}
}

func TestAFailingHelperIsQuoted(t *testing.T) {
	t.Parallel()
	user := agenttest.Claude(t, agenttest.NewAPI(t, agenttest.Rule{Status: 401, Times: agenttest.Always})).With("ANTHROPIC_API_KEY=")
	user.WriteFile(".claude/settings.json", `{"apiKeyHelper": "echo the vault is sealed >&2; false"}`)
	if problem := user.Agent().Probe(t.Context(), agent.Spec{}).Problem; !strings.Contains(problem, "the vault is sealed") ||
		!strings.Contains(problem, "--pass-env") {
		t.Errorf("the probe gave %q", problem)
	}
	got := oneTurn(t, user.Agent(), agent.Spec{})
	if got == nil || got.Cause != agent.LoggedOut || !strings.Contains(got.Message, "--pass-env") || strings.Contains(got.Message, "auth login") {
		t.Errorf("got %+v", got)
	}
}
