package opencode

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"sync"
	"time"

	"ultraplan/agent"
)

// streamLag is the longest that anything waits for the event stream to catch up with ACP.
const streamLag = 2 * time.Second

// steps follows the lane's own event stream, since ACP tells nothing of single
// requests: what each cost, why it ended, and whether it is being retried.
type steps struct {
	mu      sync.Mutex
	changed chan struct{}   // closed and replaced at each change
	called  map[string]bool // the IDs of the turn's tool calls
	busy    bool            // from a message until opencode is idle again
	ended   bool            // the stream is over, or never began
	last    ending          // of the latest request
	cost    float64         // of the whole conversation
}

// ending is how a request ended: for a reason of the model's, or with an error.
type ending struct {
	reason string
	err    serviceError
}

type serviceError struct {
	Name string
	Data struct {
		Message    string
		StatusCode int
	}
}

type streamEvent struct {
	Type       string
	Properties struct {
		SessionID string
		Status    status
		Error     serviceError
		Info      struct{ ID, Mode string }
		Part      struct {
			Type, SessionID, CallID, Reason string
			Cost                            float64
			Tokens                          tokens
		}
	}
}

// tokens are those of one request. The input leaves out the cache's, and the output the reasoning.
type tokens struct {
	Input, Output, Reasoning int64
	Cache                    struct{ Write int64 }
}

func (t tokens) counted() int64 { return t.Input + t.Cache.Write + t.Output + t.Reasoning }

// followSteps reads the event stream for as long as the session lasts. Without the
// stream, the cost still comes at the end of each turn.
func (s *session) followSteps(earlierCost float64) {
	stream, err := s.server.api.open(s.Feed.Life(), http.MethodGet, "/event", s.dir)
	s.steps.change(func() {
		s.steps.cost = earlierCost
		s.steps.ended = err != nil
	})
	if err == nil {
		go s.readSteps(stream)
	}
}

func (s *session) readSteps(stream io.ReadCloser) {
	defer stream.Close()
	defer s.steps.change(func() { s.steps.ended = true })
	for lines := bufio.NewReader(stream); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		var event streamEvent
		if data, isData := bytes.CutPrefix(line, []byte("data:")); isData && json.Unmarshal(data, &event) == nil {
			s.onStreamEvent(event)
		}
	}
}

func (s *session) onStreamEvent(event streamEvent) {
	about, part := event.Properties, event.Properties.Part
	switch {
	case about.SessionID != s.Conversation() && part.SessionID != s.Conversation():
	case event.Type == "session.status" && about.Status.Type == "idle":
		s.steps.change(func() { s.steps.busy = false })
	case event.Type == "session.status" && about.Status.Type == "busy":
		s.steps.change(func() { s.steps.busy = true })
	case event.Type == "session.status" && about.Status.Type == "retry":
		s.onRetry(about.Status)
	case event.Type == "session.error" && about.Error.Name != "MessageAbortedError":
		s.steps.change(func() { s.steps.last.err = about.Error })
	case event.Type == "message.updated" && about.Info.Mode == "compaction":
		s.Mute(about.Info.ID)
	case event.Type == "session.compacted":
		s.Feed.NoteCompaction()
	case part.Type == "tool":
		s.steps.change(func() { s.steps.called[part.CallID] = true })
	case part.Type == "step-finish":
		s.steps.change(func() {
			s.steps.last = ending{reason: part.Reason}
			s.steps.cost += part.Cost
			if part.Cost > 0 {
				s.Feed.NoteCost(s.steps.cost, part.Tokens.counted())
			} else {
				s.Feed.NoteTokens(part.Tokens.counted())
			}
			s.Feed.Emit(agent.Responded{CutShort: part.Reason == "length"})
		})
	}
}

func newSteps() *steps { return &steps{changed: make(chan struct{}), called: map[string]bool{}} }

func (s *steps) change(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *steps) beginTurn() {
	s.change(func() {
		s.busy = true
		s.last = ending{}
		clear(s.called)
	})
}

func (s *steps) idle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.busy
}

// awaitCall returns once every request before the one that made a call is reported.
func (s *steps) awaitCall(ctx context.Context, id string) {
	s.await(ctx, func() bool { return s.called[id] })
}

// awaitIdle returns once the turn's last request is reported, with how it ended.
func (s *steps) awaitIdle(ctx context.Context) (last ending) {
	s.await(ctx, func() bool {
		last = s.last
		return !s.busy
	})
	return last
}

func (s *steps) await(ctx context.Context, holds func() bool) {
	ctx, cancel := context.WithTimeout(ctx, streamLag)
	defer cancel()
	for ctx.Err() == nil {
		s.mu.Lock()
		done, changed := holds() || s.ended, s.changed
		s.mu.Unlock()
		if done {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}
