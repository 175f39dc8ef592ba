package opencode

import (
	"cmp"
	"context"
	"strings"
	"time"

	"ultraplan/agent"
)

const (
	// tick is how often a turn is looked at, to repeat an interrupt that came before
	// opencode had begun.
	tick = 500 * time.Millisecond
	// idleTicks is how long a prompt of an interrupted turn is waited for while opencode is
	// idle. It may never answer one that reaches it together with the interrupt.
	idleTicks = 6
)

// turn lasts while any prompt is unanswered. A message in mid-turn is one more prompt.
type turn struct {
	prompts int
	message string          // the ID of the model's latest
	words   strings.Builder // its text
	failure *agent.Failure
	closed  bool // it is being stopped after a closing call
	done    chan struct{}

	// These follow the event stream.
	idle    bool            // opencode has said that it is not at work
	unpaid  bool            // a request has made a call, and its cost is yet to come
	settled map[string]bool // the IDs of the messages that it is done with
	refusal *agent.Failure  // of the latest request

	brokenOff int // answers in a row that were cut off, with no call

	awaited context.Context // ends when its prompts are no longer waited for
	abandon context.CancelFunc
}

func (s *session) openTurn() *turn {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.turn
}

func (s *session) inTurn(f func(*turn)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turn != nil {
		f(s.turn)
		s.mu.Wake()
	}
}

func (s *session) setIdle(idle bool) { s.inTurn(func(t *turn) { t.idle = idle }) }

func (s *session) settle(message string) { s.inTurn(func(t *turn) { t.settled[message] = true }) }

func (s *session) setRefusal(failure *agent.Failure) { s.inTurn(func(t *turn) { t.refusal = failure }) }

// awaitSettled returns once opencode is idle and done with a message of the open turn, or with "" merely idle, or when ctx ends.
func (s *session) awaitSettled(ctx context.Context, message string) {
	s.mu.Await(ctx, func() bool { return s.turn.idle && (message == "" || s.turn.settled[message]) })
}

// stopping reports whether the open turn was interrupted, or the session is over.
func (s *session) stopping() bool { return s.Feed.Interrupted() || s.Feed.Life().Err() != nil }

func (s *session) Send(text string, images ...agent.Image) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.Feed.Begin(&s.mu); err != nil {
		return err
	}
	if s.turn == nil {
		awaited, abandon := context.WithCancel(s.server.life)
		s.turn = &turn{done: make(chan struct{}), awaited: awaited, abandon: abandon, settled: map[string]bool{}}
		go s.watch(s.turn)
	}
	s.turn.prompts++
	go s.prompt(s.turn, text, images)
	return nil
}

func (s *session) prompt(t *turn, text string, images []agent.Image) {
	err := s.dialect.prompt(t.awaited, text, images)
	var failure *agent.Failure
	s.inTurn(func(t *turn) { failure = t.refusal })
	switch {
	case s.stopping():
		failure = nil
	case failure == nil && err != nil:
		failure = s.server.explain(err)
	}
	if s.server.life.Err() != nil {
		s.Feed.Close(s.server.failure())
	}
	s.aborting.Lock()
	defer s.aborting.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	t.failure = cmp.Or(t.failure, failure)
	t.prompts--
	if t.prompts > 0 {
		return
	}
	s.turn = nil
	s.mu.Wake()
	s.calls.reset()
	interrupted := t.failure == nil && !t.closed && s.Feed.Interrupted()
	s.Feed.End(agent.TurnEnded{Text: t.words.String(), Interrupted: interrupted, Failure: t.failure})
	close(t.done)
}

// watch looks after a turn until it ends.
func (s *session) watch(t *turn) {
	defer t.abandon()
	for idle := 0; idle < idleTicks; {
		select {
		case <-t.done:
			return
		case <-time.After(tick):
		}
		if s.stopping() {
			s.abort(t)
			idle++
			s.inTurn(func(t *turn) {
				if !t.idle {
					idle = 0
				}
			})
		}
	}
}

func (s *session) Interrupt() error {
	s.giveUp(nil)
	return nil
}

// giveUp ends the open turn, if there is one, with a failure or with nil as interrupted.
func (s *session) giveUp(failure *agent.Failure) {
	s.inTurn(func(t *turn) {
		if s.Feed.Interrupt() {
			t.failure = cmp.Or(t.failure, failure)
			go s.abort(t)
		}
	})
}

// abort stops the work of a turn, or with nil what is done between turns, and never that of a later one.
func (s *session) abort(t *turn) {
	s.aborting.Lock()
	defer s.aborting.Unlock()
	if s.openTurn() == t {
		_ = s.dialect.abort(s.server.life) // a turn that goes on is aborted again
	}
}
