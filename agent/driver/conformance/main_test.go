// Package conformance holds every agent to the same promises, with the real
// programs and a scripted model. opencode is slow to start, so the subtests of a
// test share one agent.
package conformance

import (
	"context"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/agenttest"
	"ultraplan/agent/permit"
	"ultraplan/plan/sys/repo"
)

type (
	rule = agenttest.Rule
	call = agenttest.Call
	args = map[string]any
)

func TestMain(m *testing.M) {
	if name := os.Getenv(victimVariable); name != "" {
		victim(name)
	}
	_ = flag.Set("test.parallel", "3") // one is taken by the test that sits out a minute
	os.Exit(agenttest.Main(m))
}

// bench is a user, with the script of their model.
type bench struct {
	agenttest.Setup
	api *agenttest.API
}

// eachAgent runs a test for every agent, side by side. They mostly wait, so they
// share one of the places that -parallel allows.
func eachAgent(t *testing.T, test func(*testing.T, bench)) {
	t.Parallel()
	var running sync.WaitGroup
	defer running.Wait()
	for name, setup := range map[string]func(testing.TB, *agenttest.API) agenttest.Setup{
		"claude": agenttest.Claude, "opencode": agenttest.Opencode, "opencode2": agenttest.Opencode2, "codex": agenttest.Codex,
	} {
		running.Go(func() {
			t.Run(name, func(t *testing.T) {
				api := agenttest.NewAPI(t)
				test(t, bench{setup(t, api), api})
			})
		})
	}
}

// TestSessions holds the tests that need no user of their own, and so share one running agent.
func TestSessions(t *testing.T) {
	eachAgent(t, func(t *testing.T, b bench) {
		a := b.Agent()
		for _, each := range []struct {
			name string
			test func(*testing.T, bench, agent.Agent)
		}{
			{"conversation", testConversation},
			{"requests", testRequests},
			{"search", testSearch},
			{"cited code is handed on once", testExcerpts},
			{"cited code can be edited unread", testEditingExcerpts},
			{"a folder outside is read only with leave", testOutside},
			{"a closing tool ends the turn", testClosing},
			{"the brief outlasts a compaction", testCompaction},
		} {
			b.api.Reset()
			t.Run(each.name, func(t *testing.T) { each.test(t, b, a) })
		}
	})
}

// talk is a session in a test.
type talk struct {
	agent.Session
	t   *testing.T
	api *agenttest.API
}

func (b bench) start(t *testing.T, a agent.Agent, spec agent.Spec) talk {
	t.Helper()
	session, err := a.Start(t.Context(), spec)
	must(t, err)
	t.Cleanup(func() { _ = agent.Discard(session) })
	return talk{session, t, b.api}
}

// turn is all that happened up to a TurnEnded.
type turn struct {
	agent.TurnEnded
	said    string
	started []agent.Call
	ended   map[string]agent.ToolEnded
	spent   float64
	cached  int64
	answers []agent.Responded
}

// price lets one sum serve for agents that report dollars and for those that report tokens.
func price(usd float64, tokens int64) float64 { return usd + float64(tokens)*3e-6 }

func (s talk) send(text string) talk {
	s.t.Helper()
	must(s.t, s.Send(text))
	return s
}

func (s talk) turn() turn {
	s.t.Helper()
	return s.watch(func(turn) {})
}

// later reads a turn in the background, since no call is served to a session whose events wait.
func (s talk) later() <-chan turn {
	ended := make(chan turn, 1)
	go func() { ended <- s.turn() }()
	return ended
}

// watch reads a turn, and shows it to each after every event but the last.
func (s talk) watch(each func(sofar turn)) turn {
	s.t.Helper()
	got := turn{ended: map[string]agent.ToolEnded{}}
	for {
		switch event := receive(s.t, s.Events()).(type) {
		case nil:
			s.t.Fatal("the session ended in mid-turn")
		case agent.Text:
			got.said += event.Delta
		case agent.ToolStarted:
			got.started = append(got.started, event.Call)
		case agent.ToolEnded:
			got.ended[event.ID] = event
		case agent.Spent:
			got.cached += event.CachedTokens
			got.spent += price(event.USD, event.Tokens)
		case agent.TurnEnded:
			got.TurnEnded = event
			return got
		case agent.Responded:
			got.answers = append(got.answers, event)
		}
		each(got)
	}
}

// try has the model make calls in a turn of their own, and gives the request that
// holds their results.
func (s talk) try(calls ...call) (agenttest.Request, turn) {
	s.t.Helper()
	s.api.Add(rule{When: "make the calls", Calls: calls})
	got := s.send("make the calls").turn()
	requests := s.api.Requests()
	last := requests[len(requests)-1]
	if got.Failure != nil || len(last.Results) != len(calls) {
		s.t.Fatalf("%d results of %d calls; failure: %v", len(last.Results), len(calls), got.Failure)
	}
	return last, got
}

type question struct {
	Question string   `json:"question"`
	Options  []string `json:"options,omitempty"`
}

func askUser(run func(context.Context, question) (string, error)) []agent.Tool {
	return []agent.Tool{agent.NewTool("ask_user", "Ask the user.", run)}
}

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(agenttest.Patience):
		t.Fatal("nothing came")
	}
	return value
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(agenttest.Patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never happened: " + what)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from: %.1500s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if at := strings.Index(text, part); at >= 0 {
			t.Errorf("%q should be absent: %.300s", part, text[max(0, at-150):])
		}
	}
}

// folder makes a temporary folder of files.
func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return dir
}

// contents maps each path in dir to what it holds.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(data)
		return err
	}))
	return files
}

func (b bench) git(t *testing.T, dir string, arguments ...string) {
	t.Helper()
	if output, err := b.Command(dir, "git", arguments...).CombinedOutput(); err != nil {
		t.Fatalf("git %v: %v %s", arguments, err, output)
	}
}

func use(tool string, input any) call { return call{Name: tool, Input: input} }

// access is what the user's and the project's settings keep from agents in dir.
func (b bench) access(t *testing.T, dir string) agent.Access {
	t.Helper()
	r, err := repo.Open(dir)
	must(t, err)
	access, err := permit.LoadAccess(b.Env, r)
	must(t, err)
	return access
}
