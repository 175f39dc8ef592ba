package opencode_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"ultraplan/agent"
	"ultraplan/agent/agenttest"
	"ultraplan/agent/driver/opencode"
)

// converse sends one message to a new session, and gives the turn's events.
func converse(t *testing.T, a agent.Agent, spec agent.Spec, message string) (events []agent.Event) {
	t.Helper()
	session, err := a.Start(t.Context(), spec)
	if err == nil {
		err = session.Send(message)
	}
	if err != nil {
		t.Fatal(err)
	}
	defer agent.Discard(session) //nolint:errcheck // the turn has told how it went
	for event := range session.Events() {
		events = append(events, event)
		if _, over := event.(agent.TurnEnded); over {
			break
		}
	}
	return events
}

// Each program here starts well, and tells its version at the path of its major one.
func TestAnUnsupportedVersionIsRefusedThoughItStarts(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ version, path, says string }{
		{"1.17.10", "/global/health", "1.17.11 or later"},
		{"2.0.32", "/api/info", "2.1.2 or later"},
		{"3.0.0", "/api/info", "opencode 3.0.0 is too new; 2.2.5 works, so run `npm install -g @opencode/cli@2.2.5`"},
	} {
		user := agenttest.NoAgent(t)
		user.Script("opencode", fmt.Sprintf(`test "$1" = serve || exec echo %[1]s
			exec node -e 'require("http").createServer((q, r) => r.writeHead(q.url == %[2]q ? %[3]d : %[4]d).end(JSON.stringify({version: %[1]q})))
				.listen(process.argv[1], "127.0.0.1", () => console.log("listening on loopback"))' "${3#--port=}"`,
			test.version, test.path, http.StatusOK, http.StatusNotFound))
		a := opencode.New(user.Env)
		_, err := a.Start(t.Context(), agent.Spec{Dir: t.TempDir()})
		wantFailure(t, err, agent.TooOld, test.says)
		a.Close()
	}
}

func TestWhatOnlyVersion2Does(t *testing.T) {
	t.Parallel()
	api := agenttest.NewAPI(t)
	user := agenttest.Opencode2(t, api)
	// A stand-in takes the place of the providers of web search, and breaks one turn off.
	user.WriteFile(".config/opencode/plugins/search.js", `export default {id: "search", async setup(opencode) {
		await opencode.websearch.transform((search) => search.add({id: "exa", name: "Stand-in",
			execute: async ({query}) => [{url: "about:blank", title: "found " + query, content: "", time: {}}]}))
		await opencode.session.hook("context", ({sessionID, messages}) => {
			if (JSON.stringify(messages).includes("break off")) opencode.session.interrupt({sessionID})
		})
	}}`)
	user.WriteFile(".config/opencode/opencode.json", `{"plugins": ["-opencode.websearch.*"], "providers": {"gateway": {
		"package": "aisdk:@ai-sdk/anthropic", "settings": {"baseURL": "`+api.URL+`/v1", "apiKey": "{env:GATEWAY_KEY}"}, "models": {"unpriced": {}}}},
		"model": "gateway/unpriced", "enabled_providers": ["gateway"]}`)
	a := user.With("GATEWAY_KEY=theirs").Agent()

	t.Run("search asks for no provider", func(t *testing.T) {
		api.Add(agenttest.Rule{When: "look it up", Calls: []agenttest.Call{{Name: "WebSearch", Input: `{"query": "walruses"}`}}})
		converse(t, a, agent.Spec{Mode: agent.Discover}, "look it up")
		requests := api.Requests()
		if last := requests[len(requests)-1]; !strings.Contains(last.Tail, "found walruses") {
			t.Errorf("the model read: %s", last.Tail)
		}
	})
	t.Run("a turn that it breaks off is no success", func(t *testing.T) {
		api.Add(agenttest.Rule{When: "break off", Hold: make(chan struct{})})
		events := converse(t, a, agent.Spec{Mode: agent.Discover}, "break off")
		if ended, _ := events[len(events)-1].(agent.TurnEnded); ended.Failure == nil || ended.Failure.Cause != agent.Crashed {
			t.Errorf("it ended with %+v", ended)
		}
	})
	t.Run("a provider in its own spelling, with no price, counts tokens", func(t *testing.T) {
		var spent []agent.Spent
		for _, event := range converse(t, a, agent.Spec{Mode: agent.Discover}, "count this") {
			if each, isSpent := event.(agent.Spent); isSpent {
				spent = append(spent, each)
			}
		}
		if key := api.WaitFor(t, "count this").Key; key != "theirs" || len(spent) != 1 || spent[0] != (agent.Spent{Tokens: 120}) {
			t.Errorf("the key was %q, and it spent %+v", key, spent)
		}
	})
}
