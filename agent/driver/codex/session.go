package codex

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/driver/feed"
	"ultraplan/agent/driver/scaffold"
	"ultraplan/agent/process"
)

// windDown is how long Codex has to save a conversation that is being stopped.
const windDown = 3 * time.Second

// session is one conversation, and the process that holds it.
type session struct {
	scaffold.Session
	user    user
	dir     string // where the conversation is kept
	workDir string // empty, and Codex's working folder
	resumes string // the thread to resume, or empty
	proc    *process.Process
	link    *link

	mu     feed.Monitor
	thread string
	total  usage // as Codex last reported it
	// unsent are the messages that wait for Codex to be idle or to be answered, since
	// it drops one that it still holds at an interrupt.
	unsent [][]part
	ours   *turn      // nil between the turns of Send
	theirs *codexTurn // nil while Codex is idle
}

// turn lasts from a Send to its TurnEnded. It may span several of Codex's, or end in the middle of one.
type turn struct {
	words   string // the model's latest message
	failure *agent.Failure
}

func (s *session) ID() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return filepath.Base(s.dir) + ":" + s.thread
}

func (s *session) Resumed() bool { return s.resumes != "" }

func (s *session) Send(text string, images ...agent.Image) error {
	message := []part{{Type: "text", Text: text}}
	for _, image := range images {
		message = append(message, part{Type: "image", URL: image.URL()})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.Feed.Begin(&s.mu); err != nil {
		return err
	}
	if s.ours == nil {
		s.ours = &turn{}
	}
	s.unsent = append(s.unsent, message)
	s.advance()
	return nil
}

func (s *session) Interrupt() error {
	s.update(func() { s.Feed.Interrupt() })
	return nil
}

// update changes the session's state, and does what follows from the change.
func (s *session) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.advance()
}

func (s *session) Stop() {
	s.endCodexTurn(s.Feed.Life()) // first, while the tokens of its last request can still be reported
	s.Session.Stop()
}

// endCodexTurn interrupts Codex, and waits until it has saved what it was told.
func (s *session) endCodexTurn(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, windDown)
	defer cancel()
	s.update(func() {
		s.Feed.Interrupt()
		if s.theirs != nil {
			s.theirs.unwanted = true
		}
	})
	s.mu.Await(ctx, func() bool { return s.theirs == nil })
}

// run reads Codex's output for as long as the session lasts.
func (s *session) run(leave func()) {
	defer close(s.Over)
	defer leave()
	reading, stopReading := context.WithCancel(context.Background())
	context.AfterFunc(s.Feed.Life(), func() {
		s.endCodexTurn(reading)
		s.proc.Stop(windDown)
	})
	err := s.link.read(s.proc.Stdout, s.handle)
	stopReading()
	if err != nil {
		s.Feed.Close(program.Flooded())
	} else {
		s.Feed.Close(explainExit(s.proc.Ending(), s.user))
	}
	<-s.proc.Done()
	s.Box.Close()
	maskRecords(s.dir, s.Box.Mask())
	os.Remove(s.dir) // only if nothing was said
}
