package claude

import (
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"ultraplan/agent"
	"ultraplan/agent/driver/scaffold"
	"ultraplan/agent/process"
	"ultraplan/plan/sys/disk"
)

// session is one conversation, and the process that holds it.
type session struct {
	scaffold.Session
	id   string
	home string
	proc *process.Process
	link *link

	user    user
	noticed *sync.Map

	login  login // as the handshake has it
	models []offeredModel

	// Only the reader of the CLI's output touches these.
	streamed   string // the ID of the latest message that came in deltas
	whole      string // the ID of the latest that did not
	stopReason string // why that message ended
	used       usage  // by the streamed message so far
	words      string // the turn's latest text
	apiFailure apiFailure
	calls      map[string]agent.Call
	unexpected map[string]bool // whether each of calls is of a tool that must be refused

	mu       sync.Mutex
	working  bool   // between the CLI's init and its result
	unread   []sent // messages that the model has not seen yet
	carried  []sent // unread when their turn was cut short; they go with the next message
	requests map[string]context.CancelFunc
	pieces   map[string][]string      // the instructions that a Read brings, by call
	verdicts map[string]agent.Verdict // by call
	unpriced []agent.Responded        // answers whose cost has been asked for
	owed     agent.Spent              // their tokens, and how they are billed
	cost     float64                  // of the conversation, as last reported
}

type sent struct {
	uuid, text string
	images     []agent.Image
}

func (s *session) ID() string { return s.id }

func (s *session) Resumed() bool { return s.id == s.Spec.Resume }

func (s *session) Send(text string, images ...agent.Image) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.Feed.Begin(&s.mu); err != nil {
		return err
	}
	message := sent{uuid: uuid.NewString(), text: text, images: images}
	for _, earlier := range slices.Backward(s.carried) {
		message.text = earlier.text + "\n\n" + message.text
		message.images = slices.Concat(earlier.images, message.images)
	}
	s.unread = append(s.unread, message)
	s.carried = nil
	content := &userMessage{Role: "user", Content: userContent(message.text, message.images)}
	s.link.write(outgoing{Type: "user", UUID: message.uuid, Verbatim: true, Message: content})
	return nil
}

// Excerpts also tells the CLI that the files to be changed count as read. With some models it would refuse to edit them.
func (s *session) Excerpts(cited []agent.Citation) string {
	for _, citation := range cited {
		path := disk.Locate(citation.Path, s.Spec.Dir, "")
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && citation.Changed && s.Spec.Mode == agent.Execute {
			// If it fails, the model is asked to read the file.
			_, _ = ask[struct{}](s.Feed.Life(), s.link, order{Subtype: "seed_read_state", Path: path, Modified: info.ModTime().UnixMilli()})
		}
	}
	return s.Session.Excerpts(cited)
}

func (s *session) Interrupt() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Feed.Interrupt() {
		// Written here and not in the background, so that it cannot hit a later turn.
		go s.awaitInterrupt(s.link.order(order{Subtype: "interrupt", CancelQueued: true}))
	}
	return nil
}

// awaitInterrupt ends a turn that had not begun. An interrupt withdraws the queued
// messages, and if that leaves the CLI with nothing to do, no result will come.
func (s *session) awaitInterrupt(answered <-chan response) {
	answer, _ := await[struct{ Cancelled []string }](s.Feed.Life(), answered)
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := slices.ContainsFunc(s.unread, func(message sent) bool { return !slices.Contains(answer.Cancelled, message.uuid) })
	if s.Feed.Interrupted() && !s.working && !taken {
		s.carryUnread()
		s.Feed.End(agent.TurnEnded{Interrupted: true})
	}
}

func (s *session) carryUnread() {
	s.carried = append(s.carried, s.unread...)
	s.unread = nil
}

// run reads the CLI's output for as long as the session lasts.
func (s *session) run(leave func()) {
	defer close(s.Over)
	defer leave()
	defer s.Box.Close()
	context.AfterFunc(s.Feed.Life(), s.shutDown)
	if err := s.link.read(s.proc.Stdout, s.handle); err != nil {
		s.Feed.Close(program.Flooded())
	} else {
		s.Feed.Close(diagnoseExit(s.proc.Ending()))
	}
	<-s.proc.Done()
}

// shutDown ends the process as soon as that is safe. The CLI saves its transcript on SIGTERM,
// whereas if its input merely closed it would finish the turn, at the user's expense.
func (s *session) shutDown() {
	defer s.proc.Stop(0)
	if s.user.renewsLogin() {
		s.link.order(order{Subtype: "interrupt", CancelQueued: true})
	}
	for overdue := time.After(renewal); s.user.renewsLogin(); {
		select {
		case <-time.After(50 * time.Millisecond):
		case <-s.proc.Done():
			return
		case <-overdue:
			return
		}
	}
}
