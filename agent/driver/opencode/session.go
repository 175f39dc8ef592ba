package opencode

import (
	"cmp"
	"context"
	"net/http"
	"os"
	"strings"

	"ultraplan/agent"
	"ultraplan/agent/driver/acp"
)

// session is one conversation, in a lane of a shared process. It is its own acp.Dialect.
type session struct {
	*acp.Session
	lane, dir string
	account   agent.Account
	spec      agent.Spec
	server    *server
	steps     *steps
}

func (s *session) ID() string { return s.lane + ":" + s.Conversation() }

func (s *session) Resumed() bool { return s.ID() == s.spec.Resume }

func (s *session) Account() agent.Account { return s.account }

func (s *session) Tool(title string) (name string, origin acp.Origin) {
	if name, served := strings.CutPrefix(title, hostPrefix); served {
		return name, acp.Served
	}
	folded := strings.ToLower(title) // opencode forgives a model the wrong case
	own := builtIns(s.spec.Mode)[folded]
	if own == "" && !strings.HasPrefix(folded, hostPrefix) {
		return title, acp.Forbidden
	}
	return cmp.Or(own, title), acp.BuiltIn
}

func (s *session) BeginTurn() { s.steps.beginTurn() }

func (s *session) BeforeCall(ctx context.Context, id string) { s.steps.awaitCall(ctx, id) }

func (s *session) EndPrompt(err error) *agent.Failure {
	switch last := s.steps.awaitIdle(s.Feed.Life()); {
	case last.reason == "content-filter":
		return program.Declined()
	case acp.NeedsLogin(err):
		return program.LoggedOut()
	case err != nil:
		return explainTurn(last.err.Data.StatusCode, acp.Detail(err))
	case last.err.Name != "" && !s.Feed.Interrupted():
		// Older versions answer the prompt as if all had gone well.
		return explainTurn(last.err.Data.StatusCode, cmp.Or(last.err.Data.Message, last.err.Name))
	}
	return nil
}

func (s *session) Idle() bool { return s.steps.idle() }

func (s *session) CleanUp() {
	if s.server.Version() != "" {
		// This frees the lane's memory, and has its config read anew if it is resumed.
		_, _ = query[bool](s.server.Life(), s.server.api, http.MethodPost, "/instance/dispose", s.dir)
	}
	os.RemoveAll(s.dir)
	s.server.release()
}

// path is that of the conversation in the process's API.
func (s *session) path() string { return "/session/" + s.Conversation() }

// forget stops a session in which nothing was said, and keeps it out of the user's history.
func (s *session) forget() {
	_, _ = query[bool](s.Feed.Life(), s.server.api, http.MethodDelete, s.path(), s.dir)
	_ = agent.Discard(s)
}
