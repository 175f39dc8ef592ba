package conformance

import (
	"bytes"
	"context"
	"errors"
	"math"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/agenttest"
)

func testConversation(t *testing.T, b bench, a agent.Agent) {
	dir := folder(t, nil)
	asked, released := make(chan string, 9), make(chan error, 9)
	spec := agent.Spec{Dir: dir, System: "Standing order 17.", Tools: askUser(func(ctx context.Context, q question) (string, error) {
		switch q.Question {
		case "wait":
			asked <- q.Question
			<-ctx.Done()
			released <- ctx.Err()
			return "", ctx.Err()
		case "":
			return "", errors.New("the question is empty")
		}
		return "the answer to " + q.Question, nil
	})}
	a.Warm(spec)
	s := b.start(t, a, spec)
	run := func(name string, test func(*testing.T, talk)) {
		t.Run(name, func(t *testing.T) { test(t, talk{s.Session, t, b.api}) })
	}
	var perRequest float64

	run("text and cost stream", func(t *testing.T, s talk) {
		const words = "Größe ✓ and a sentence that is long enough to come in several pieces."
		b.api.Add(rule{When: "/cost", Text: words})
		got := s.send("/cost of a message that looks like a command").turn()
		if perRequest = got.spent; got.said != words || got.Text != words || got.spent <= 0 || got.Failure != nil || s.Resumed() {
			t.Errorf("got %+v", got)
		}
		holds(t, b.api.Requests()[0].System, "Standing order 17.")
	})

	run("host tools", func(t *testing.T, s talk) {
		request, got := s.try(use("ask_user", args{"question": "which"}), use("ask_user", args{"question": ""}), use("ask_user", args{"question": 7}))
		holds(t, request.Results[0].Text, "the answer to which")
		holds(t, request.Results[1].Text, "the question is empty")
		holds(t, request.Results[2].Text, "bad arguments")
		first := got.started[0]
		if !first.Host || first.Tool != "ask_user" || got.ended[first.ID].Output != "the answer to which" || !got.ended[got.started[1].ID].Failed {
			t.Errorf("got %+v", got)
		}
		if math.Abs(got.spent-2*perRequest) > 1e-9 {
			t.Errorf("two requests cost %v, and one %v", got.spent, perRequest)
		}
	})

	run("an image arrives as an image", func(t *testing.T, s talk) {
		picture := agenttest.Picture()
		path := filepath.Join(folder(t, map[string]string{"shot.png": string(picture)}), "shot.png")
		must(t, s.Send("see the picture", agent.Image{Path: path, MediaType: "image/png", Data: picture}))
		s.turn()
		got := b.api.WaitFor(t, "see the picture").Images
		if len(got) != 1 || got[0].MediaType != "image/png" || !bytes.Equal(got[0].Data, picture) {
			t.Errorf("got %+v", got)
		}
	})

	run("a message in mid-turn shares the turn's end", func(t *testing.T, s talk) {
		hold := make(chan struct{})
		b.api.Add(rule{When: "first message", Text: "One.", Hold: hold}, rule{When: "second message", Text: "Two."})
		s.send("first message")
		b.api.WaitFor(t, "first message")
		s.send("second message")
		close(hold)
		if got := s.turn(); got.Text != "Two." {
			t.Errorf("got %+v", got)
		}
	})

	run("interrupt a question", func(t *testing.T, s talk) {
		b.api.Add(rule{When: "ask now", Calls: []call{use("ask_user", args{"question": "wait"})}})
		ended := s.send("ask now").later()
		receive(t, asked)
		must(t, s.Interrupt())
		if got := receive(t, ended); !got.Interrupted || got.Failure != nil || len(got.ended) != 1 || receive(t, released) == nil {
			t.Errorf("got %+v", got)
		}
	})

	run("interrupt the model, and lose no message", func(t *testing.T, s talk) {
		b.api.Add(rule{When: "think for ever", Hold: make(chan struct{})})
		s.send("think for ever")
		b.api.WaitFor(t, "think for ever")
		s.send("an afterthought")
		must(t, s.Interrupt())
		if got := s.turn(); !got.Interrupted || got.Failure != nil {
			t.Errorf("got %+v", got)
		}
		must(t, s.Interrupt()) // between turns it does nothing
		if got := s.send("carry on").turn(); got.Interrupted || got.Text != "ok" {
			t.Errorf("got %+v", got)
		}
		holds(t, b.api.WaitFor(t, "carry on").Body, "an afterthought")
	})

	run("interrupt at once", func(t *testing.T, s talk) {
		// If the model is never asked in this turn, the rule answers the next one.
		hold := make(chan struct{})
		defer close(hold)
		b.api.Add(rule{When: "hasty", Hold: hold, Text: "ok"})
		must(t, s.send("hasty").Interrupt())
		if got := s.turn(); !got.Interrupted || got.Failure != nil {
			t.Errorf("got %+v", got)
		}
	})

	s.Stop()
	t.Run("resume", func(t *testing.T) {
		if s.Send("too late") == nil {
			t.Error("a stopped session took a message")
		}
		spec.Resume = s.ID()
		again := b.start(t, a, spec)
		got := again.send("where were we").turn()
		if !again.Resumed() || again.ID() != s.ID() || math.Abs(got.spent-perRequest) > 1e-9 {
			t.Errorf("resumed %v, got %+v", again.Resumed(), got)
		}
		holds(t, b.api.WaitFor(t, "where were we").Body, "the answer to which", "Standing order 17.")
	})

	t.Run("an unknown conversation starts afresh", func(t *testing.T) {
		for _, spec.Resume = range []string{s.ID()[:len(s.ID())-6] + "000000", "../../of another agent"} {
			if fresh := b.start(t, a, spec); fresh.Resumed() || fresh.ID() == spec.Resume {
				t.Errorf("resumed %q", spec.Resume)
			}
		}
	})
}

// Agents cut a tool call off after 60 seconds unless told otherwise. While that
// minute passes, other sessions of the same agent run into the service's failures.
func TestSlowAnswerAndFailures(t *testing.T) {
	eachAgent(t, func(t *testing.T, b bench) {
		a, dir := b.Agent(), folder(t, nil)
		asked := make(chan struct{})
		b.api.Add(rule{When: "ask slowly", Calls: []call{use("ask_user", args{"question": "which"})}}, rule{When: "at long last", Text: "Thanks."})
		patient := b.start(t, a, agent.Spec{Dir: dir, Tools: askUser(func(ctx context.Context, _ question) (string, error) {
			close(asked)
			select {
			case <-time.After(63 * time.Second):
				return "at long last", nil
			case <-ctx.Done():
				return "", ctx.Err()
			}
		})}).send("ask slowly").later()
		receive(t, asked)

		other := b.start(t, a, agent.Spec{Dir: dir, Tools: askUser(func(context.Context, question) (string, error) { return "the other lane", nil })})
		for _, test := range []struct {
			name   string
			answer rule
			cause  agent.Cause
		}{
			{"a bad key", rule{Status: http.StatusUnauthorized}, agent.LoggedOut},
			{"a rate limit", rule{Status: http.StatusTooManyRequests, Headers: map[string]string{"Retry-After": "50"}}, agent.RateLimited},
			{"an outage", rule{Status: 529}, agent.Unavailable},
			{"a refusal", rule{Status: http.StatusBadRequest, Text: "the account is closed"}, agent.Rejected},
		} {
			t.Run(test.name, func(t *testing.T) {
				s := talk{other.Session, t, b.api}
				test.answer.When, test.answer.Times = "provoke "+test.name, agenttest.Always
				b.api.Add(rule{When: "retry after " + test.name, Text: "Back."}, test.answer)
				failure := s.send(test.answer.When).turn().Failure
				if failure == nil || failure.Cause != test.cause || strings.Contains(failure.Message, "\n") {
					t.Fatalf("got %+v", failure)
				}
				t.Log(failure.Message)
				lacks(t, failure.Message, "network") // the service has answered
				if test.cause == agent.RateLimited && failure.ResetAt.IsZero() {
					t.Error("the time of the reset is missing")
				}
				if got := s.send("retry after " + test.name).turn(); got.Failure != nil || got.Text != "Back." {
					t.Errorf("the retry gave %+v", got)
				}
			})
		}
		t.Run("lanes stay apart", func(t *testing.T) {
			b.api.Add(rule{When: "ask quickly", Calls: []call{use("ask_user", args{"question": "which"})}})
			talk{other.Session, t, b.api}.send("ask quickly").turn()
			lacks(t, b.api.WaitFor(t, "the other lane").Body, "ask slowly")
		})

		if got := receive(t, patient); got.Text != "Thanks." {
			t.Errorf("got %+v", got)
		}
	})
}
