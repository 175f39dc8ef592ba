package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"ultraplan/agent"
)

// This file moves Codex's turns along. Its methods are called under the session's lock.

// codexTurn is a turn as Codex counts them.
type codexTurn struct {
	id       string   // empty until it has started
	unread   [][]part // messages that Codex has, and that its model has not been given
	held     []reply  // results that Codex waits for
	steering bool     // a message is on its way, which the held results must follow
	unwanted bool     // it is to be interrupted, though no turn of ours is
	stopping bool     // the interrupt has been sent
	over     bool     // it has ended, and what it leaves is being seen to
	streamed string   // the ID of the latest message that came in pieces
	answer   answer
	expected []expectedCall
	served   chan struct{} // closed when the latest call is done with
}

// reply is the result of a call, with the ID of Codex's request.
type reply struct {
	id     json.RawMessage
	tool   string
	text   string
	failed bool
}

// advance sends Codex whatever is due, and ends our turn once nothing is.
func (s *session) advance() {
	s.mu.Wake()
	t := s.theirs
	stopped := s.Feed.Interrupted() || s.Feed.Life().Err() != nil
	switch {
	case t == nil && s.ours == nil:
	case t == nil && (stopped || s.ours.failure != nil || len(s.unsent) == 0):
		s.endTurn()
	case t == nil:
		s.startCodexTurn()
	case t.id == "" || t.steering || t.stopping || t.over:
	case stopped || t.unwanted:
		t.stopping = true
		// It fails only for a turn that has just ended.
		s.link.request("turn/interrupt", encode(turnParams{Thread: s.thread, Turn: t.id}), func(envelope) {})
	case len(t.held) == 0 || s.ours == nil:
	case len(s.unsent) > 0:
		s.steer(t)
	case t.answer.endsTurn() && len(t.expected) == 0:
		s.endTurn() // Codex asks its model nothing until it has the result
	default:
		s.release(t)
	}
}

func (s *session) endTurn() {
	interrupted := s.ours.failure == nil && s.Feed.Interrupted()
	s.Feed.End(agent.TurnEnded{Text: s.ours.words, Interrupted: interrupted, Failure: s.ours.failure})
	s.ours = nil
}

// takeUnsent hands the waiting messages to a turn, as one.
func (s *session) takeUnsent(t *codexTurn) []part {
	message := slices.Concat(s.unsent...)
	s.unsent = nil
	t.unread = append(t.unread, message)
	return message
}

func (s *session) startCodexTurn() {
	t := &codexTurn{}
	s.theirs = t
	s.link.request("turn/start", encode(turnParams{Thread: s.thread, Input: s.takeUnsent(t)}), func(answer envelope) {
		if answer.Error != nil {
			s.update(func() {
				s.theirs = nil
				s.giveUp(program.Refused(answer.Error.Message))
			})
		}
	})
}

// steer gives Codex the waiting messages and then the held results, so that one request carries both.
func (s *session) steer(t *codexTurn) {
	t.steering, t.answer.closes = true, false
	params := turnParams{Thread: s.thread, ExpectedTurn: t.id, Input: s.takeUnsent(t)}
	// A message that is refused stays unread, and starts the next turn.
	s.link.request("turn/steer", encode(params), func(envelope) {
		s.update(func() {
			t.steering = false
			s.release(t)
		})
	})
}

func (s *session) release(t *codexTurn) {
	for _, held := range t.held {
		s.link.write(envelope{ID: held.id, Result: held.result()})
	}
	t.held = nil
}

// giveUp ends our turn with a failure, unless that is nil.
func (s *session) giveUp(failure *agent.Failure) {
	if failure != nil && s.ours != nil && !s.Feed.Interrupted() {
		s.ours.failure = cmp.Or(s.ours.failure, failure)
		s.Feed.Interrupt()
	}
}

// completed takes the end of Codex's turn.
func (s *session) completed(t *codexTurn, failed *turnError) {
	t.over = true
	s.unsent = slices.Concat(t.unread, s.unsent)
	cutShort := failed != nil && failed.cutShort()
	if cutShort {
		s.Feed.Emit(agent.Responded{CutShort: true})
		s.unsent = append(s.unsent, []part{{Type: "text", Text: "Your answer was cut off at the limit on its length. Go on, in smaller pieces."}})
	} else if failed != nil {
		s.giveUp(failed.explain())
	}
	if !cutShort && len(t.held) == 0 {
		s.theirs = nil
		return
	}
	held := t.held
	go func() {
		s.recordResults(held)
		if cutShort {
			s.Feed.AwaitReader(s.Feed.Life())
		}
		s.update(func() { s.theirs = nil })
	}()
}

// recordResults puts results into the conversation whose calls Codex has written down
// as cancelled. It is called without the lock.
func (s *session) recordResults(held []reply) {
	ctx, cancel := context.WithTimeout(context.Background(), windDown)
	defer cancel()
	for _, each := range held {
		told := "Your last call of " + each.tool + " did run. Its result:\n" + each.told()
		item := historyItem{Type: "message", Role: "user", Content: []part{{Type: "input_text", Text: told}}}
		// Without it the model makes the call once more.
		_, _ = ask[struct{}](ctx, s.link, "thread/inject_items", turnParams{Thread: s.thread, Items: []historyItem{item}})
	}
}
