package opencode

import (
	"context"
	"os"
	"sync"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/driver/feed"
	"ultraplan/agent/driver/scaffold"
)

// windDown is how long a session may take to stop before the process is taken to hang.
const windDown = 15 * time.Second

// dialect is one major version's HTTP API, for one lane.
type dialect interface {
	// load has opencode read the lane's config, checks that its agent is there, and gives the models.
	load(ctx context.Context, u user) (offer, error)
	// catalogue is every provider that opencode knows, with only its ID and variables.
	catalogue(ctx context.Context) ([]provider, error)
	// open resumes the conversation with that ID, or with "" begins one, and gives its ID.
	open(ctx context.Context, id string) (string, error)
	// events is the path of the stream whose events hear takes.
	events() string
	// hear reports one event, and says whether it was about the conversation. It must not wait.
	hear(event []byte) bool
	// prompt sends a message, and returns once all that it led to has been reported.
	prompt(ctx context.Context, text string, images []agent.Image) error
	// abort stops the work on the conversation, if there is any.
	abort(ctx context.Context) error
	// dispose frees the lane's memory, and has its config read anew if it is resumed.
	dispose(ctx context.Context) error
}

// session is one conversation, in a lane of a shared process.
type session struct {
	scaffold.Session
	lane         string
	conversation string // opencode's own ID, once it is open

	server  *server
	api     api
	dialect dialect // nil until the process is ready
	calls   calls

	aborting sync.Mutex // held while an abort is on its way, which must not hit a later message
	mu       feed.Monitor
	turn     *turn
}

func (s *session) ID() string { return s.lane + ":" + s.conversation }

func (s *session) Resumed() bool { return s.ID() == s.Spec.Resume }

// attend waits for the end of the session or the process, releases all that the
// session holds, and calls leave.
func (s *session) attend(leave func()) {
	defer close(s.Over)
	defer leave()
	select {
	case <-s.Feed.Life().Done():
	case <-s.server.life.Done():
		s.Feed.Close(s.server.failure())
	}
	s.Box.Close()
	hung := time.AfterFunc(windDown, func() { s.server.stop(program.Silent(windDown)) })
	defer hung.Stop()
	if t := s.openTurn(); t != nil {
		s.abort(t)
		<-t.done
	}
	if s.dialect != nil {
		_ = s.dialect.dispose(s.server.life) // at worst the memory is freed with the process
	}
	os.RemoveAll(s.api.dir)
	s.server.release()
}
