package planning_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"ultraplan/agent"
)

// fakeAgent hands its sessions to the test, which plays the model.
type fakeAgent struct {
	agent.Agent // what planning never calls

	mu       sync.Mutex
	sessions []*fakeSession
	refusal  error
}

func (*fakeAgent) Name() string { return "fake" }

func (a *fakeAgent) Start(ctx context.Context, spec agent.Spec) (agent.Session, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.refusal != nil {
		return nil, a.refusal
	}
	s := &fakeSession{spec: spec, id: fmt.Sprint("conversation-", len(a.sessions)), events: make(chan agent.Event, 64)}
	s.life, s.stop = context.WithCancel(ctx)
	context.AfterFunc(s.life, s.Stop)
	a.sessions = append(a.sessions, s)
	return s, nil
}

func (a *fakeAgent) refuse(err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.refusal = err
}

func (a *fakeAgent) started() []*fakeSession {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.sessions)
}

type fakeSession struct {
	spec   agent.Spec
	id     string
	events chan agent.Event
	life   context.Context
	stop   context.CancelFunc

	mu      sync.Mutex
	unread  []string
	turn    context.Context // nil between turns
	endTurn context.CancelFunc
	over    bool
}

func (s *fakeSession) ID() string                 { return s.id }
func (s *fakeSession) Resumed() bool              { return s.spec.Resume != "" }
func (s *fakeSession) Events() <-chan agent.Event { return s.events }

func (s *fakeSession) Send(text string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turn == nil {
		s.turn, s.endTurn = context.WithCancel(s.life)
	}
	s.unread = append(s.unread, text)
	return nil
}

func (s *fakeSession) Interrupt() error {
	s.finish(agent.TurnEnded{Interrupted: true})
	return nil
}

func (s *fakeSession) Stop() {
	s.stop()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.over {
		s.over = true
		close(s.events)
	}
}

func (s *fakeSession) emit(event agent.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.over {
		s.events <- event
	}
}

func (s *fakeSession) finish(ended agent.TurnEnded) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turn != nil && !s.over {
		s.endTurn()
		s.turn = nil
		s.events <- ended
	}
}

func (s *fakeSession) end() { s.finish(agent.TurnEnded{Text: "Done."}) }

// take removes and returns the first unread message that holds text.
func (s *fakeSession) take(text string) (string, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.unread, func(message string) bool { return strings.Contains(message, text) })
	if i < 0 || s.over {
		return "", false
	}
	message := s.unread[i]
	s.unread = slices.Delete(s.unread, i, i+1)
	return message, true
}

// use calls a host tool within the open turn.
func (s *fakeSession) use(name string, arguments map[string]any) (string, error) {
	i := slices.IndexFunc(s.spec.Tools, func(tool agent.Tool) bool { return tool.Name == name })
	s.mu.Lock()
	turn := s.turn
	s.mu.Unlock()
	raw, err := json.Marshal(arguments)
	if i < 0 || turn == nil || err != nil {
		return "", fmt.Errorf("%s is not offered, or no turn is open: %w", name, err)
	}
	return s.spec.Tools[i].Run(turn, raw)
}
