package opencode

import (
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/coder/acp-go-sdk"

	"ultraplan/agent"
	"ultraplan/agent/feed"
	"ultraplan/agent/toolbox"
)

const (
	// tick is how often a turn is looked at, to repeat an interrupt that came before
	// opencode had begun.
	tick = 500 * time.Millisecond
	// windDown is how long a session may take to stop before the process is taken to hang.
	windDown = 15 * time.Second
)

// session is one conversation, in a lane of a shared process.
type session struct {
	lane, dir string
	id        acp.SessionId
	home      string
	model     string
	spec      agent.Spec
	server    *server
	box       *toolbox.Box
	feed      *feed.Feed
	calls     calls
	steps     *steps
	over      chan struct{} // closed when nothing of the session is left

	mu   sync.Mutex
	turn *turn
}

// turn lasts while any prompt is unanswered. A message in mid-turn is one more prompt.
type turn struct {
	prompts int
	message acp.MessageId   // the model's latest
	words   strings.Builder // its text
	failure *agent.Failure
	done    chan struct{}
}

func (s *session) ID() string { return s.lane + ":" + string(s.id) }

func (s *session) Resumed() bool { return s.ID() == s.spec.Resume }

func (s *session) Events() <-chan agent.Event { return s.feed.Events() }

func (s *session) Send(text string) error {
	if strings.HasPrefix(strings.TrimSpace(text), "/") {
		text = "Message: " + text // or opencode would look for a command of that name
	}
	s.feed.Settle()
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.feed.Begin(); err != nil {
		return err
	}
	if s.turn == nil {
		s.turn = &turn{done: make(chan struct{})}
		s.steps.beginTurn()
		go s.follow(s.turn)
	}
	s.turn.prompts++
	go s.prompt(s.turn, text)
	return nil
}

func (s *session) prompt(t *turn, text string) {
	request := acp.PromptRequest{SessionId: s.id, Prompt: []acp.ContentBlock{acp.TextBlock(text)}}
	_, err := acp.SendRequest[acp.PromptResponse](s.server.conn, s.server.life, acp.AgentMethodSessionPrompt, request)
	var failure *agent.Failure
	if err != nil && s.server.lost() {
		s.feed.Close(s.server.failure())
	} else if err != nil && !s.feed.Interrupted() {
		failure = s.explainTurn(err)
	}
	if reason := s.steps.awaitIdle(s.feed.Life()); reason == "content-filter" && failure == nil {
		failure = program.Declined()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.failure == nil {
		t.failure = failure
	}
	if t.prompts--; t.prompts > 0 {
		return
	}
	s.turn = nil
	s.calls.reset()
	s.feed.End(agent.TurnEnded{Text: t.words.String(), Interrupted: t.failure == nil && s.feed.Interrupted(), Failure: t.failure})
	close(t.done)
}

// follow looks after a turn until it ends.
func (s *session) follow(t *turn) {
	for {
		select {
		case <-t.done:
			return
		case <-time.After(tick):
		}
		if s.feed.Interrupted() || s.feed.Life().Err() != nil {
			s.cancel(t)
		} else if s.calls.composing() {
			s.feed.Heard(0) // nothing is streamed while the model writes a call's arguments
		}
	}
}

func (s *session) Interrupt() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.feed.Interrupt() {
		go s.cancel(s.turn)
	}
	return nil
}

// cancel stops a turn, and never a later one.
func (s *session) cancel(t *turn) {
	select {
	case <-t.done:
	default:
		// If it cannot be sent, the process is gone and the turn ends with it.
		_ = s.server.conn.SendNotification(s.server.life, acp.AgentMethodSessionCancel, acp.CancelNotification{SessionId: s.id})
	}
}

func (s *session) Stop() {
	s.feed.Close(nil)
	<-s.over
}

// forget stops a session in which nothing was said, and keeps it out of the user's history.
func (s *session) forget() {
	_, _ = query[bool](s.feed.Life(), s.server.api, http.MethodDelete, "/session/"+string(s.id), s.dir)
	_ = agent.Discard(s)
}

// attend waits for the end of the session or the process, and clears the lane away.
func (s *session) attend(leave func()) {
	defer close(s.over)
	defer leave()
	select {
	case <-s.feed.Life().Done():
	case <-s.server.life.Done():
		s.feed.Close(s.server.failure())
	}
	s.box.Close()
	s.server.route(s.id, nil)
	hung := time.AfterFunc(windDown, func() { s.server.stop(program.Silent(windDown)) })
	defer hung.Stop()
	s.mu.Lock()
	t := s.turn
	s.mu.Unlock()
	if t != nil {
		s.cancel(t)
		<-t.done
	}
	select {
	case <-s.server.ready:
		// This frees the lane's memory, and has its config read anew if it is resumed.
		_, _ = query[bool](s.server.life, s.server.api, http.MethodPost, "/instance/dispose", s.dir)
	default:
	}
	os.RemoveAll(s.dir)
}
