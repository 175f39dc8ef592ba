// Package fake is an agent without a process, for tests in which the test plays the model.
package fake

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"ultraplan/agent"
	"ultraplan/agent/toolbox"
)

// TurnCost is what each scripted turn costs, in US dollars.
const TurnCost = 0.25

// Agent is an agent.Agent. With Scripted, each message is answered by the next
// function of Script, or by nothing once that has run out. Otherwise the test
// answers through the sessions that Started gives.
type Agent struct {
	agent.Agent // what no conversation calls

	Scripted bool
	Script   []func(*Session)

	mu       sync.Mutex
	sessions []*Session
	heard    []string
	refusal  error
}

// Playing is a scripted Agent.
func Playing(script ...func(*Session)) *Agent { return &Agent{Scripted: true, Script: script} }

// Name implements agent.Agent.
func (*Agent) Name() string { return "fake" }

// Warm implements agent.Agent.
func (*Agent) Warm(agent.Spec) {}

// Caveats implements agent.Agent.
func (*Agent) Caveats(agent.Rules) []string { return nil }

// Restrictions implements agent.Agent.
func (*Agent) Restrictions(agent.Access) (agent.Restrictions, error) {
	return agent.Restrictions{}, nil
}

// Start implements agent.Agent.
func (a *Agent) Start(ctx context.Context, spec agent.Spec) (agent.Session, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.refusal != nil {
		return nil, a.refusal
	}
	s := &Session{Spec: spec, agent: a, id: fmt.Sprint("conversation-", len(a.sessions)), events: make(chan agent.Event)}
	if !a.Scripted {
		s.events = make(chan agent.Event, 256) // the test must not wait for a reader
	}
	s.Life, s.stop = context.WithCancel(ctx)
	context.AfterFunc(s.Life, s.Stop)
	a.sessions = append(a.sessions, s)
	return s, nil
}

// Refuse makes Start fail with err, or with nil work again.
func (a *Agent) Refuse(err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.refusal = err
}

// Started lists the sessions so far.
func (a *Agent) Started() []*Session {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.sessions)
}

// Heard lists the messages to all sessions so far.
func (a *Agent) Heard() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.heard)
}

// hear notes a message, and gives the script's answer.
func (a *Agent) hear(message string) func(*Session) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.heard = append(a.heard, message)
	if n := len(a.heard); n <= len(a.Script) {
		return a.Script[n-1]
	}
	return func(*Session) {}
}

// Session is an agent.Session.
type Session struct {
	Spec agent.Spec
	Life context.Context // ends with the session
	// Failure, if a script sets it, ends the turn.
	Failure *agent.Failure

	agent   *Agent
	id      string
	stop    context.CancelFunc
	playing sync.WaitGroup

	mu         sync.Mutex
	unread     []string
	images     []agent.Image
	turns      int
	closing    bool
	turn       context.Context // nil between turns
	cancelTurn context.CancelFunc

	sending sync.Mutex
	events  chan agent.Event
	closed  bool
}

// ID implements agent.Session.
func (s *Session) ID() string { return s.id }

// Account implements agent.Session.
func (s *Session) Account() agent.Account { return agent.Account{Model: s.Spec.Model} }

// Resumed implements agent.Session.
func (s *Session) Resumed() bool { return s.Spec.Resume != "" }

// Events implements agent.Session.
func (s *Session) Events() <-chan agent.Event { return s.events }

// Excerpts implements agent.Session. Unlike a real one, it forgets what it has shown.
func (s *Session) Excerpts(cited []agent.Citation) string {
	box, err := toolbox.OpenSearch(s.Spec, nil)
	if err != nil {
		return ""
	}
	return box.Excerpts(cited)
}

// Turns implements agent.Session.
func (s *Session) Turns() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.turns
}

// Send implements agent.Session.
func (s *Session) Send(message string, images ...agent.Image) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Life.Err() != nil {
		return &agent.Failure{Cause: agent.Crashed, Message: "the session is over"}
	}
	if s.turn == nil {
		s.turns++
		s.turn, s.cancelTurn = context.WithCancel(s.Life)
	}
	s.unread = append(s.unread, message)
	s.images = append(s.images, images...)
	if play := s.agent.hear(message); s.agent.Scripted {
		s.playing.Go(func() {
			play(s)
			s.Emit(agent.Spent{USD: TurnCost})
			s.Finish(agent.TurnEnded{Text: "My last words.", Failure: s.Failure})
		})
	}
	return nil
}

// Images lists those sent so far.
func (s *Session) Images() []agent.Image {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.images)
}

// Interrupt implements agent.Session. A script ends its turn itself.
func (s *Session) Interrupt() error {
	s.mu.Lock()
	if s.turn != nil {
		s.cancelTurn()
	}
	s.mu.Unlock()
	if !s.agent.Scripted {
		s.Finish(agent.TurnEnded{Interrupted: true})
	}
	return nil
}

// Stop implements agent.Session.
func (s *Session) Stop() {
	s.mu.Lock()
	s.stop()
	s.mu.Unlock()
	s.playing.Wait()
	s.sending.Lock()
	defer s.sending.Unlock()
	if !s.closed {
		s.closed = true
		close(s.events)
	}
}

// Turn is the context of the open turn, or nil.
func (s *Session) Turn() context.Context {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.turn
}

// Emit reports an event. In a script it waits until the event is received.
func (s *Session) Emit(event agent.Event) {
	s.sending.Lock()
	defer s.sending.Unlock()
	if !s.closed {
		s.events <- event
	}
}

// Finish ends the open turn, if there is one.
func (s *Session) Finish(ended agent.TurnEnded) {
	s.mu.Lock()
	open := s.turn != nil
	if open {
		s.cancelTurn()
		s.turn = nil
	}
	s.mu.Unlock()
	if open {
		s.Emit(ended)
	}
}

// End is Finish for a turn that went well.
func (s *Session) End() { s.Finish(agent.TurnEnded{Text: "Done."}) }

// Take removes and returns the first unread message that holds text.
func (s *Session) Take(text string) (string, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.unread, func(message string) bool { return strings.Contains(message, text) })
	if i < 0 || s.Life.Err() != nil {
		return "", false
	}
	message := s.unread[i]
	s.unread = slices.Delete(s.unread, i, i+1)
	return message, true
}

// Host calls a host tool within the open turn.
func (s *Session) Host(name, arguments string) (string, error) {
	i := slices.IndexFunc(s.Spec.Tools, func(tool agent.Tool) bool { return tool.Name == name })
	turn := s.Turn()
	if s.Life.Err() != nil {
		turn = s.Life // a call can outlast its session
	}
	if i < 0 || turn == nil {
		return "", fmt.Errorf("%s is not offered, or no turn is open", name)
	}
	ctx, closes := agent.ForCall(turn)
	result, err := s.Spec.Tools[i].Run(ctx, json.RawMessage(arguments))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closing = err == nil && *closes
	return result, err
}

// Closing reports whether the latest call of a host tool was a closing one. The test ends the turn itself.
func (s *Session) Closing() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.closing
}
