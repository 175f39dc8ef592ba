// Package agenttest runs the real agents against a scripted model, on loopback.
//
//	func TestMain(m *testing.M) { os.Exit(agenttest.Main(m)) }
//
//	api := agenttest.NewAPI(t,
//		agenttest.Rule{Calls: []agenttest.Call{{Name: "Read", Input: `{"file_path": "go.mod"}`}}},
//		agenttest.Rule{When: "module", Text: "It is a Go project."})
//	setup := agenttest.Claude(t, api) // setup.Env for the binary, setup.Agent() in-process
package agenttest

import (
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Always is the value of Rule.Times for a rule that is never used up.
const Always = -1

// Patience bounds every wait in tests. Only a failing test waits that long.
const Patience = 3 * time.Minute

// Rule answers requests. The first rule that matches and is not used up answers;
// with none, the answer is the text "ok".
//
// Tools have one name whichever agent asks: a host tool its bare name, and any
// other its name in Claude Code, with Claude Code's arguments.
type Rule struct {
	When  string // text in what followed the model's last answer: messages and tool results
	Body  string // text anywhere in the instructions or the conversation
	Tool  string // a tool that the request offers
	Times int    // how often it answers; zero means once

	Text  string
	Calls []Call
	// Answer, if set, supplies the answering fields from the request.
	Answer func(Request) Rule
	Hold   <-chan struct{} // no answer until this is closed
	Drip   time.Duration   // the pause between the pieces of the stream

	// CutShort ends the answer half way through its last call or its text, at the
	// limit on its length.
	CutShort bool
	// BreakOff ends the stream at the same place with an overloaded_error.
	BreakOff bool
	// HangUp leaves out the error, so that the stream merely ends.
	HangUp bool
	// Stop replaces the reason for which the answer ends, as with "refusal".
	Stop string
	// InputTokens sets the answer's price; zero means 100. A million cost $3 on
	// opencode's mock/m1, and on Claude Code what its default model costs.
	InputTokens int
	// CachedTokens are reported as read from the cache, beside those.
	CachedTokens int

	Status  int // an HTTP error in place of an answer, with Text as its message
	Headers map[string]string
	// Error, if set, is the whole error object of such a refusal, or of the Responses API's BreakOff.
	Error map[string]any
}

// Refusals for good, in the service's own words. Give them a When or a Body.
var (
	TooLong   = Rule{Times: Always, Status: http.StatusBadRequest, Text: "prompt is too long: 250000 tokens > 200000 maximum"}
	BrokenIDs = Rule{
		Times: Always, Status: http.StatusBadRequest,
		Text: "messages.2: `tool_use` ids were found without `tool_result` blocks immediately after: toolu_01",
	}
)

// Call is a use of a tool by the model.
type Call struct {
	Name string
	// Input is marshalled as JSON, except that a string is taken to be JSON already.
	Input any
}

// API is a scripted stand-in for the Anthropic Messages API and the OpenAI Responses API.
type API struct {
	URL string

	server        *httptest.Server
	closed        chan struct{}
	upgradeStatus atomic.Int32

	mu       sync.Mutex
	rules    []Rule
	requests []Request
	arrival  chan struct{} // closed and replaced at each request
}

// NewAPI serves rules until the test ends.
func NewAPI(t testing.TB, rules ...Rule) *API {
	api := Serve(rules...)
	t.Cleanup(api.Close)
	return api
}

// Serve is NewAPI outside a test. The caller closes it.
func Serve(rules ...Rule) *API {
	api := &API{rules: slices.Clone(rules), closed: make(chan struct{}), arrival: make(chan struct{})}
	api.server = httptest.NewServer(http.HandlerFunc(api.handle))
	api.URL = api.server.URL
	return api
}

// Close drops the requests that are held, and stops serving.
func (a *API) Close() {
	close(a.closed)
	a.server.Close()
}

// RefuseWebSockets answers an upgrade with a status, as a proxy that blocks them does. Until
// then the answer is 426, the one status at which Codex turns to HTTP without retries.
func (a *API) RefuseWebSockets(status int32) { a.upgradeStatus.Store(status) }

// Add appends rules.
func (a *API) Add(rules ...Rule) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.rules = append(a.rules, rules...)
}

// Replace drops the rules that are left, and sets these.
func (a *API) Replace(rules ...Rule) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.rules = slices.Clone(rules)
}

// Reset drops the rules and the requests, for the next test of the same user.
func (a *API) Reset() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.rules, a.requests = nil, nil
}

// Requests are those that have come so far, in order.
func (a *API) Requests() []Request {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.requests)
}

// WaitFor gives the first request, past or future, whose Body holds text.
func (a *API) WaitFor(t testing.TB, text string) Request {
	t.Helper()
	deadline := time.After(Patience)
	for {
		a.mu.Lock()
		requests, arrival := a.requests, a.arrival
		a.mu.Unlock()
		if i := slices.IndexFunc(requests, func(r Request) bool { return strings.Contains(r.Body, text) }); i >= 0 {
			return requests[i]
		}
		select {
		case <-arrival:
		case <-deadline:
			for i, request := range requests {
				t.Logf("request %d ended with: %.500s", i+1, request.Tail)
			}
			t.Fatalf("the model was never sent %q", text)
		}
	}
}

func (a *API) handle(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Upgrade") != "" {
		w.WriteHeader(cmp.Or(int(a.upgradeStatus.Load()), http.StatusUpgradeRequired))
		return
	}
	if name := path.Base(r.URL.Path); r.Method != http.MethodPost || (name != "messages" && name != "responses") {
		http.NotFound(w, r)
		return
	}
	raw, _ := io.ReadAll(r.Body) // what is cut off is no JSON
	request, err := parseRequest(r, raw)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	rule := a.match(request)
	if rule.Answer != nil {
		rule = rule.Answer(request)
	}
	if rule.Hold != nil {
		select {
		case <-rule.Hold:
		case <-r.Context().Done():
			return
		case <-a.closed:
			return
		}
	}
	answer(w, request, rule)
}

// match records a request and uses up its rule.
func (a *API) match(request Request) Rule {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.requests = append(a.requests, request)
	close(a.arrival)
	a.arrival = make(chan struct{})
	for i, rule := range a.rules {
		if !strings.Contains(request.Tail, rule.When) || !strings.Contains(request.Body, rule.Body) ||
			(rule.Tool != "" && !slices.Contains(request.Tools, rule.Tool)) {
			continue
		}
		if rule.Times > 1 {
			a.rules[i].Times--
		} else if rule.Times != Always {
			a.rules = slices.Delete(a.rules, i, i+1)
		}
		return rule
	}
	return Rule{Text: "ok"}
}
