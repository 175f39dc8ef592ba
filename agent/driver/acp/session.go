package acp

import (
	"context"
	"encoding/base64"
	"strings"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"ultraplan/agent"
	"ultraplan/agent/driver/feed"
	"ultraplan/agent/toolbox"
)

const (
	// tick is how often a turn is looked at, to repeat an interrupt that came before
	// the program had begun.
	tick = 500 * time.Millisecond
	// idleTicks is how long a prompt of an interrupted turn is waited for while the program is
	// idle. opencode may never answer one that reaches it together with the interrupt.
	idleTicks = 6
	// windDown is how long a session may take to stop before the process is taken to hang.
	windDown = 15 * time.Second
)

// Dialect is what the protocol leaves to each agent.
type Dialect interface {
	// Tool says what the title of a call names: a served tool, by its own name, or
	// one of the agent's, by its name in an agent.Call.
	Tool(title string) (name string, origin Origin)
	// BeginTurn is called before a turn's first prompt is sent.
	BeginTurn()
	// BeforeCall returns when all that preceded a served call has been emitted.
	BeforeCall(ctx context.Context, id string)
	// EndPrompt is given the error of a prompt, or nil. It returns when all of the
	// prompt has been emitted, with its failure if any.
	EndPrompt(err error) *agent.Failure
	// Idle reports whether the program is known to have stopped work since the turn began.
	Idle() bool
	// CleanUp is called last, when no turn is open.
	CleanUp()
}

// Origin says whose a tool is.
type Origin int

// The origins.
const (
	Served    Origin = iota // by this program
	BuiltIn                 // the agent's own, and meant for the session's mode
	Forbidden               // any other; the session ends if one runs
)

// Session is one conversation. With ID and Resumed from its driver it is an agent.Session.
type Session struct {
	// Feed takes the events that a driver learns of outside the protocol.
	Feed *feed.Feed

	id      sdk.SessionId
	spec    agent.Spec
	process *Process
	dialect Dialect
	box     *toolbox.Box
	calls   *calls
	over    chan struct{} // closed when nothing of the session is left

	mu    sync.Mutex
	turn  *turn
	muted sdk.MessageId
}

// turn lasts while any prompt is unanswered. A message in mid-turn is one more prompt.
type turn struct {
	prompts int
	message sdk.MessageId   // the model's latest
	words   strings.Builder // its text
	failure *agent.Failure
	closed  bool // it is being stopped after a closing call
	done    chan struct{}

	awaited context.Context // ends when its prompts are no longer waited for
	abandon context.CancelFunc
}

// NewSession makes a session that owns box and lasts until Stop or the end of ctx.
// The driver has its Tools served, calls Open and then, whatever came of that, Attend.
func (p *Process) NewSession(ctx context.Context, spec agent.Spec, box *toolbox.Box, dialect Dialect) *Session {
	return &Session{
		Feed: feed.New(ctx, p.program), spec: spec, process: p, dialect: dialect, box: box,
		calls: newCalls(), over: make(chan struct{}),
	}
}

// Conversation is the program's own ID of the conversation, once it is open.
func (s *Session) Conversation() string { return string(s.id) }

// Events implements agent.Session.
func (s *Session) Events() <-chan agent.Event { return s.Feed.Events() }

// Turns implements agent.Session.
func (s *Session) Turns() int { return s.Feed.Turns() }

// Send implements agent.Session.
func (s *Session) Send(text string, images ...agent.Image) error {
	if strings.HasPrefix(strings.TrimSpace(text), "/") {
		text = "Message: " + text // or the program would look for a command of that name
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.Feed.Interrupted() {
		s.mu.Unlock()
		s.Feed.AwaitInterrupted()
		s.mu.Lock()
	}
	if err := s.Feed.Begin(); err != nil {
		return err
	}
	if s.turn == nil {
		awaited, abandon := context.WithCancel(s.process.life)
		s.turn = &turn{done: make(chan struct{}), awaited: awaited, abandon: abandon}
		s.dialect.BeginTurn()
		go s.watch(s.turn)
	}
	s.turn.prompts++
	go s.prompt(s.turn, text, images)
	return nil
}

func (s *Session) prompt(t *turn, text string, images []agent.Image) {
	request := sdk.PromptRequest{SessionId: s.id, Prompt: []sdk.ContentBlock{sdk.TextBlock(text)}}
	for _, image := range images {
		request.Prompt = append(request.Prompt, sdk.ImageBlock(base64.StdEncoding.EncodeToString(image.Data), image.MediaType))
	}
	_, err := sdk.SendRequest[sdk.PromptResponse](s.process.conn, t.awaited, sdk.AgentMethodSessionPrompt, request)
	if err != nil && s.process.Lost() {
		s.Feed.Close(s.process.failure())
	}
	if s.Feed.Interrupted() || s.Feed.Life().Err() != nil {
		err = nil
	}
	failure := s.dialect.EndPrompt(err)
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.failure == nil {
		t.failure = failure
	}
	t.prompts--
	if t.prompts > 0 {
		return
	}
	s.turn = nil
	s.calls.reset()
	interrupted := t.failure == nil && !t.closed && s.Feed.Interrupted()
	s.Feed.End(agent.TurnEnded{Text: t.words.String(), Interrupted: interrupted, Failure: t.failure})
	close(t.done)
}

// watch looks after a turn until it ends.
func (s *Session) watch(t *turn) {
	defer t.abandon()
	for idle := 0; idle < idleTicks; {
		select {
		case <-t.done:
			return
		case <-time.After(tick):
		}
		closed := false
		s.inTurn(func(*turn) { closed = t.closed })
		switch {
		case s.Feed.Interrupted() || s.Feed.Life().Err() != nil:
			if !closed || s.Feed.Life().Err() != nil {
				s.cancel(t)
			}
			idle++
			if !s.dialect.Idle() {
				idle = 0
			}
		case s.calls.composing():
			s.Feed.Heard(0) // nothing is streamed while the model writes a call's arguments
		}
	}
}

// Interrupt implements agent.Session.
func (s *Session) Interrupt() error {
	s.GiveUp(nil)
	return nil
}

// GiveUp ends the open turn, if there is one, with a failure or with nil as interrupted.
func (s *Session) GiveUp(failure *agent.Failure) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turn == nil || !s.Feed.Interrupt() {
		return
	}
	if s.turn.failure == nil {
		s.turn.failure = failure
	}
	go s.cancel(s.turn)
}

// BeforeRequest is for a driver that can hold its program before each request. After a
// closing call it stops the turn, unless a message has joined it that the model may not
// have read. It returns when the program may go on.
func (s *Session) BeforeRequest(ctx context.Context) {
	if !s.Feed.EndsHere(ctx) {
		return
	}
	var closing *turn
	s.inTurn(func(t *turn) {
		if t.prompts == 1 && !s.Feed.Interrupted() {
			t.closed = s.Feed.Interrupt()
			closing = t
		}
	})
	if closing == nil {
		return
	}
	s.cancel(closing)
	select {
	case <-closing.done:
	case <-ctx.Done():
	}
}

// cancel stops a turn, and never a later one.
func (s *Session) cancel(t *turn) {
	select {
	case <-t.done:
	default:
		// If it cannot be sent, the process is gone and the turn ends with it.
		_ = s.process.conn.SendNotification(s.process.life, sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: s.id})
	}
}

// Stop implements agent.Session.
func (s *Session) Stop() {
	s.Feed.Close(nil)
	<-s.over
}

// Attend waits for the end of the session or the process, releases all that the
// session holds, and calls leave.
func (s *Session) Attend(leave func()) {
	defer close(s.over)
	defer leave()
	select {
	case <-s.Feed.Life().Done():
	case <-s.process.life.Done():
		s.Feed.Close(s.process.failure())
	}
	s.box.Close()
	s.process.unroute(s)
	hung := time.AfterFunc(windDown, func() { s.process.Stop(s.process.program.Silent(windDown)) })
	defer hung.Stop()
	s.mu.Lock()
	t := s.turn
	s.mu.Unlock()
	if t != nil {
		s.cancel(t)
		<-t.done
	}
	s.dialect.CleanUp()
}
