package opencode

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"ultraplan/agent"
	"ultraplan/agent/process"
)

// follow passes the lane's events to the dialect until the session is over.
func (s *session) follow(starting context.Context) error {
	ctx, cancel := context.WithCancel(s.server.life)
	go func() {
		<-s.Over
		cancel()
	}()
	defer context.AfterFunc(starting, cancel)()
	stream, err := s.api.open(ctx, http.MethodGet, s.dialect.events(), nil)
	if err != nil {
		return err
	}
	// The first event says that the stream is connected, and that none will be missed.
	first := make([]byte, 1)
	if _, err := io.ReadFull(stream, first); err != nil {
		return errors.Join(err, stream.Close())
	}
	go s.read(stream)
	return nil
}

func (s *session) read(stream io.ReadCloser) {
	defer stream.Close()
	err := process.ReadLines(stream, func(line []byte) bool {
		if event, isEvent := bytes.CutPrefix(line, []byte("data:")); isEvent && s.dialect.hear(event) {
			s.Feed.Heard(len(event))
		}
		return true
	})
	if s.Feed.Life().Err() == nil {
		s.Feed.Close(s.server.explain(cmp.Or(err, errors.New("its stream of events broke off"))))
	}
	s.inTurn(func(t *turn) { t.abandon() })
}

// said reports a piece of one of the model's messages.
func (s *session) said(message, delta string) {
	s.inTurn(func(t *turn) {
		if message != t.message {
			t.message = message
			t.words.Reset()
		}
		t.words.WriteString(delta)
	})
	s.Feed.Emit(agent.Text{Delta: delta})
}

// usage is what one request took.
type usage struct {
	Cost   float64
	Tokens struct {
		Input, Output, Reasoning int64
		Cache                    struct{ Read, Write int64 }
	}
}

func (s *session) spent(used usage) {
	defer s.inTurn(func(t *turn) { t.unpaid = false })
	tokens := used.Tokens.Input + used.Tokens.Cache.Write + used.Tokens.Output + used.Tokens.Reasoning
	spent := agent.Spent{USD: used.Cost, PricedTokens: tokens, CachedTokens: used.Tokens.Cache.Read}
	if used.Cost == 0 {
		spent.Tokens, spent.PricedTokens = tokens, 0
	}
	s.Feed.Report(spent)
}

// responded reports a request that the model has answered, with the reason why the answer ended.
func (s *session) responded(used usage, reason string) {
	s.spent(used)
	s.Feed.Emit(agent.Responded{CutShort: reason == "length"})
	s.countBrokenOff(reason)
	s.setRefusal(nil)
	if reason == "content-filter" {
		s.setRefusal(program.Declined())
	}
}

// announced reports a call whose arguments the model has yet to write.
func (s *session) announced(id, tool string) {
	s.inTurn(func(t *turn) {
		t.unpaid, t.brokenOff = true, 0
		s.calls.announce(id, tool)
	})
}

// called reports a call's arguments. The event goes out before the call may run, so that it precedes the judge's prompt.
func (s *session) called(id string, input json.RawMessage) {
	s.calls.advance(id, input, false, func(tool string, started bool) {
		if started {
			s.Feed.Emit(agent.ToolStarted{Call: s.describe(id, tool, input)})
		}
	})
}

// returned reports a call's result. The session ends if a tool has run that the lane denies.
func (s *session) returned(result agent.ToolEnded) {
	unwritten := json.RawMessage("{}")
	s.calls.advance(result.ID, unwritten, true, func(tool string, started bool) {
		folded := strings.ToLower(tool) // opencode forgives a model the wrong case
		allowed := strings.HasPrefix(folded, hostPrefix) || builtIns(s.Spec)[folded] != ""
		switch {
		case !allowed && !result.Failed:
			s.Feed.Close(program.Unlocked("it ran its own tool " + tool))
		case started:
			s.Feed.Emit(agent.ToolStarted{Call: s.describe(result.ID, tool, unwritten)})
		}
	})
	s.Feed.Emit(result)
}

// asked is for a question to the user. The lane's rules ask none, and nobody is there to answer.
func (s *session) asked() {
	s.giveUp(program.Unlocked("it waited for an answer in its own interface"))
}

func (s *session) describe(id, tool string, input json.RawMessage) agent.Call {
	if name, served := strings.CutPrefix(tool, hostPrefix); served {
		return s.Box.Describe(id, name, input)
	}
	name := cmp.Or(builtIns(s.Spec)[strings.ToLower(tool)], tool)
	return agent.Call{ID: id, Tool: name, Input: input}.Describe(s.Spec.Dir, s.Spec.Access.Home)
}

// tools are those to serve. Each waits for the calls before it and for the reader of
// the events, and in execution is judged.
func (s *session) tools() []agent.Tool {
	tools := s.Box.Served()
	for i, tool := range tools {
		tools[i].Run = func(ctx context.Context, input json.RawMessage) (string, error) {
			id, done := s.calls.claim(ctx, hostPrefix+tool.Name, input)
			defer done()
			s.Feed.AwaitReader(ctx)
			return s.Box.Judged(ctx, tool, s.Box.Describe(id, tool.Name, input))
		}
	}
	return tools
}
