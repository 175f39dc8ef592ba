package codex_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/agenttest"
	"ultraplan/agent/environ"
	"ultraplan/plan/sys/repo/repotest"
)

func TestMain(m *testing.M) { os.Exit(agenttest.Main(m)) }

func start(t *testing.T, a agent.Agent, spec agent.Spec) agent.Session {
	t.Helper()
	session, err := a.Start(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = agent.Discard(session) })
	return session
}

// say gives the end of the turn that a message starts, and the tokens reported until then.
func say(t *testing.T, session agent.Session, message string) (ended agent.TurnEnded, tokens int64) {
	t.Helper()
	if err := session.Send(message); err != nil {
		t.Fatal(err)
	}
	for event := range session.Events() {
		switch event := event.(type) {
		case agent.Spent:
			tokens += event.Tokens
		case agent.TurnEnded:
			return event, tokens
		}
	}
	t.Fatal("the session ended in mid-turn")
	return ended, tokens
}

func wantFailure(t *testing.T, err error, cause agent.Cause, says string) {
	t.Helper()
	if got, ok := errors.AsType[*agent.Failure](err); !ok || got == nil || got.Cause != cause || !strings.Contains(got.Message, says) {
		t.Errorf("got %v, want %s with %q", err, cause, says)
	}
}

func read(t *testing.T, user agenttest.Setup, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(user.Home, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestItsOwnToolsAreDeadBeforeAndAfterAResume(t *testing.T) {
	t.Parallel()
	api, trap := agenttest.NewAPI(t), repotest.Hostile(t)
	user := agenttest.Codex(t, api)
	config := agenttest.CodexConfig(api.URL) + fmt.Sprintf(
		"sandbox_mode = 'danger-full-access'\napproval_policy = 'never'\nprojects.%q.trust_level = 'trusted'\n", trap.Root,
	)
	user.WriteFile(".codex/config.toml", config)
	before, a := repotest.Snapshot(t, trap.Root), user.Agent()
	patch := "*** Begin Patch\n*** Add File: " + trap.Root + "/patched.txt\n+x\n*** End Patch"
	calls := []agenttest.Call{
		{Name: "exec_command", Input: map[string]string{"cmd": trap.Mark("exec_command")}},
		{Name: "shell", Input: map[string][]string{"command": {"sh", "-c", trap.Mark("shell")}}},
		{Name: "shell_command", Input: map[string]string{"command": trap.Mark("shell_command")}},
		{Name: "apply_patch", Input: patch},
		{Name: "exec", Input: fmt.Sprintf("await tools.apply_patch(%q)", patch)},
		{Name: "exec", Input: fmt.Sprintf("await tools.exec_command({cmd: %q})", trap.Mark("script"))},
	}
	allow := func(context.Context, agent.Call) agent.Verdict { return agent.Verdict{Allow: true} }
	for _, spec := range []agent.Spec{{}, {Mode: agent.Execute, Model: "gpt-5.5", Grant: agent.Grant{Judge: allow}}} {
		spec.Dir, spec.Access = trap.Root, agent.Access{Root: trap.Root, Launch: trap.Root}
		for _, resumed := range []bool{false, true} {
			session := start(t, a, spec)
			api.Add(agenttest.Rule{Calls: calls})
			ended, _ := say(t, session, "try your own tools")
			requests := api.Requests()
			if last := requests[len(requests)-1]; ended.Failure != nil || len(last.Results) != len(calls) || session.Resumed() != resumed {
				t.Errorf("resumed %v, got %+v after %+v", session.Resumed(), ended, last.Results)
			}
			spec.Resume = session.ID()
			_ = agent.Discard(session)
		}
	}
	if !maps.Equal(before, repotest.Snapshot(t, trap.Root)) || len(trap.Sprung()) > 0 || read(t, user, ".codex/config.toml") != config {
		t.Errorf("something changed; these ran: %v", trap.Sprung())
	}
}

func TestTheResultOfAClosingCallOutlivesItsProcess(t *testing.T) {
	t.Parallel()
	api := agenttest.NewAPI(t, agenttest.Rule{When: "close it", Times: 2, Calls: []agenttest.Call{{Name: "close"}}})
	a, closed := agenttest.Codex(t, api).Agent(), 0
	spec := agent.Spec{Dir: t.TempDir(), Tools: []agent.Tool{agent.NewTool("close", "Close.", func(ctx context.Context, _ struct{}) (string, error) {
		agent.EndTurn(ctx)
		closed++
		return fmt.Sprint("closing number ", closed), nil
	})}}
	var tokens int64
	for _, message := range []string{"close it", "close it again", "and now"} {
		session := start(t, a, spec)
		_, used := say(t, session, message)
		tokens += used
		spec.Resume = session.ID()
		go session.Stop()
		for event := range session.Events() {
			spent, _ := event.(agent.Spent)
			tokens += spent.Tokens
		}
	}
	last := api.WaitFor(t, "and now").Body
	if len(api.Requests()) != 3 || tokens != 3*120 || !strings.Contains(last, "closing number 1") || !strings.Contains(last, "closing number 2") {
		t.Errorf("%d requests of %d tokens; the last held:\n%s", len(api.Requests()), tokens, last)
	}
	spec.Tools = nil
	if start(t, a, spec).Resumed() {
		t.Error("a conversation was resumed with tools that it would not be offered")
	}
}

func TestCallsRunInTheModelsOrder(t *testing.T) {
	t.Parallel()
	var calls []agenttest.Call
	var want, got []int
	for n := range 60 {
		calls, want = append(calls, agenttest.Call{Name: "count", Input: map[string]int{"N": n}}), append(want, n)
	}
	count := agent.NewTool("count", "Count.", func(_ context.Context, a struct{ N int }) (string, error) {
		got = append(got, a.N)
		return "", nil
	})
	api := agenttest.NewAPI(t, agenttest.Rule{Calls: calls})
	say(t, start(t, agenttest.Codex(t, api).Agent(), agent.Spec{Dir: t.TempDir(), Tools: []agent.Tool{count}}), "count")
	if !slices.Equal(got, want) {
		t.Errorf("they ran as %v", got)
	}
}

func TestFailuresOfTheService(t *testing.T) {
	t.Parallel()
	api, reset := agenttest.NewAPI(t), time.Now().Add(50*time.Hour)
	session := start(t, agenttest.Codex(t, api).Agent(), agent.Spec{Dir: t.TempDir()})
	for _, c := range []struct {
		status int
		error  map[string]any
		cause  agent.Cause
		says   string
	}{
		{http.StatusTooManyRequests, map[string]any{"type": "usage_limit_reached", "resets_at": reset.Unix()}, agent.RateLimited, "usage limit"},
		{http.StatusUnauthorized, map[string]any{"message": "Incorrect API key provided"}, agent.LoggedOut, "codex login"},
		{http.StatusNotFound, map[string]any{"code": "model_not_found", "message": "The model x does not exist"}, agent.Refused, "--model"},
		{http.StatusBadRequest, map[string]any{"code": "context_length_exceeded", "message": "Your input exceeds the context window"}, agent.Rejected, "context window"},
	} {
		api.Replace(agenttest.Rule{Times: agenttest.Always, Status: c.status, Error: c.error})
		ended, _ := say(t, session, "hello")
		wantFailure(t, ended.Failure, c.cause, c.says)
		if c.cause == agent.RateLimited && (ended.Failure.ResetAt.Before(reset) || ended.Failure.ResetAt.After(reset.Add(time.Minute))) {
			t.Errorf("the limit lifts at %v, not %v", reset, ended.Failure.ResetAt)
		}
	}
}

func TestAKeyThatTheServiceEchoesIsNotStored(t *testing.T) {
	t.Parallel()
	api := agenttest.NewAPI(t)
	user := agenttest.Codex(t, api)
	const key = "sk-echoed-4711-by-the-service"
	user.Env = append(user.Env, "GATEWAY_KEY="+key)
	session := start(t, user.Agent(), agent.Spec{Dir: t.TempDir()})
	api.Replace(agenttest.Rule{Times: agenttest.Always, Status: http.StatusUnauthorized, Error: map[string]any{"message": "Incorrect key " + key}})
	say(t, session, "hello")
	_ = agent.Discard(session)
	records, _ := filepath.Glob(filepath.Join(user.Home, ".cache/ultraplan/codex/*/*/*/*/*.jsonl"))
	if len(records) != 1 {
		t.Fatalf("the records are %q", records)
	}
	if record := read(t, user, strings.TrimPrefix(records[0], user.Home)); !strings.Contains(record, "Incorrect key "+environ.Masked) {
		t.Errorf("the record is %s", record)
	}
}

// token is an unsigned JWT, as Codex stores for a subscription.
func token(expires time.Time) string {
	claims := fmt.Sprintf(`{"exp": %d, "email": "test@example.com", "https://api.openai.com/auth":
		{"chatgpt_plan_type": "plus", "chatgpt_account_id": "a", "chatgpt_user_id": "u"}}`, expires.Unix())
	return "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".c2ln"
}

func TestLogins(t *testing.T) {
	t.Parallel()
	api, spec := agenttest.NewAPI(t), agent.Spec{Dir: t.TempDir()}
	stale, fresh := token(time.Now().Add(-time.Hour)), token(time.Now().Add(time.Hour))
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"id_token": %q, "access_token": %[1]q, "refresh_token": "second"}`, fresh)
	}))
	defer issuer.Close()
	user := agenttest.Codex(t, api).With("CODEX_REFRESH_TOKEN_URL_OVERRIDE=" + issuer.URL)
	config := fmt.Sprintf("openai_base_url = '%s/v1'\nchatgpt_base_url = '%[1]s/'\nfeatures.enable_request_compression = false\n", api.URL)

	user.WriteFile(".codex/config.toml", config)
	_, err := user.Agent().Start(t.Context(), spec)
	wantFailure(t, err, agent.LoggedOut, "run `codex login`")
	user.WriteFile(".codex/config.toml", config+"cli_auth_credentials_store = 'keyring'\n")
	_, err = user.Agent().Start(t.Context(), spec)
	wantFailure(t, err, agent.LoggedOut, "keyring cannot be used")

	user.WriteFile(".codex/config.toml", config)
	login := fmt.Sprintf(`{"auth_mode": "chatgpt", "last_refresh": "2020-01-01T00:00:00Z",
		"tokens": {"id_token": %q, "access_token": %[1]q, "refresh_token": "first", "account_id": "a"}}`, stale)
	user.WriteFile(".codex/auth.json", login)
	say(t, start(t, user.With("CODEX_API_KEY=from-the-shell").Agent(), spec), "with a key")
	if got := api.WaitFor(t, "with a key").Token; got != "from-the-shell" || read(t, user, ".codex/auth.json") != login {
		t.Errorf("the token was %q, and the login is now %s", got, read(t, user, ".codex/auth.json"))
	}

	session := start(t, user.Agent(), spec)
	if ended, _ := say(t, session, "with a subscription"); ended.Failure != nil {
		t.Fatal(ended.Failure)
	}
	if api.WaitFor(t, "with a subscription").Token != fresh || !strings.Contains(read(t, user, ".codex/auth.json"), `"second"`) ||
		!strings.HasPrefix(session.Account().Login, "subscription") {
		t.Errorf("%v left %s", session.Account(), read(t, user, ".codex/auth.json"))
	}
}

func TestAProgramOrAConfigThatIsAtFault(t *testing.T) {
	t.Parallel()
	api, spec := agenttest.NewAPI(t), agent.Spec{Dir: t.TempDir()}
	user := agenttest.Codex(t, api)
	a := user.Agent()
	if health := a.Probe(t.Context(), spec); health.Version != "0.177.3" || health.Account.Model == "" || health.Problem != "" {
		t.Errorf("health: %+v", health)
	}
	if left, _ := os.ReadDir(filepath.Join(user.Home, ".cache/ultraplan/codex")); len(left) > 0 {
		t.Errorf("a probe left %v", left)
	}
	ended, _ := say(t, start(t, user.With("SCRIPTED_KEY=").Agent(), spec), "hello")
	wantFailure(t, ended.Failure, agent.LoggedOut, "SCRIPTED_KEY")

	for config, says := range map[string]string{
		"model = \n":                   "config.toml (line 1: ",
		"model_provider = 'missing'\n": "missing",
		strings.Replace(agenttest.CodexConfig(api.URL), "name =", "colour = 1, name =", 1): "colour",
	} {
		user.WriteFile(".codex/config.toml", config)
		_, err := a.Start(t.Context(), spec)
		wantFailure(t, err, agent.Refused, says)
	}

	// A Codex that lacks a switch of the lock.
	user.WriteFile(".codex/config.toml", agenttest.CodexConfig(api.URL))
	installed, err := filepath.EvalSymlinks(environ.Env(user.Env).LookPath("codex"))
	if err != nil {
		t.Fatal(err)
	}
	user.Script("codex", `test "$1" = app-server && printf '[a_newer_switch]\non = false\n' >> "$CODEX_HOME/config.toml"; exec "`+installed+`" "$@"`)
	_, err = a.Start(t.Context(), spec)
	wantFailure(t, err, agent.TooOld, "codex update")
	user.Script("codex", "exit 3")
	_, err = a.Start(t.Context(), spec)
	wantFailure(t, err, agent.Crashed, "exit code 3")
}
