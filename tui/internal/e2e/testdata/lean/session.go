package main

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"sync"

	"ultraplan/agent"
	"ultraplan/agent/driver/feed"
	"ultraplan/agent/host"
	"ultraplan/agent/toolbox"
)

// session is one conversation, which is kept in the file that is its ID.
type session struct {
	spec    agent.Spec
	box     *toolbox.Box
	feed    *feed.Feed
	file    string
	turns   sync.WaitGroup
	history []message // only the open turn uses it

	mu     sync.Mutex
	unread []block
	inTurn bool
}

func (s *session) ID() string                 { return s.file }
func (s *session) Account() agent.Account     { return account }
func (s *session) Resumed() bool              { return s.file == s.spec.Resume }
func (s *session) Turns() int                 { return s.feed.Turns() }
func (s *session) Events() <-chan agent.Event { return s.feed.Events() }

func (s *session) Excerpts(cited []agent.Citation) string { return s.box.Excerpts(cited) }

func (s *session) Interrupt() error {
	s.feed.Interrupt()
	return nil
}

func (s *session) Stop() {
	s.feed.Close(nil)
	s.turns.Wait()
	s.box.Close()
}

func (s *session) Send(text string, _ ...agent.Image) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.feed.Begin(&s.mu); err != nil {
		return err
	}
	s.unread = append(s.unread, block{Type: "text", Text: text})
	if !s.inTurn {
		s.inTurn = true
		s.turns.Go(s.runTurn)
	}
	return nil
}

func (s *session) runTurn() {
	ctx, done := s.feed.Serve(s.feed.Life())
	defer done()
	for {
		ended, finished := s.request(ctx)
		s.feed.AwaitReader(ctx)
		if s.endIfDue(ended, finished) {
			return
		}
	}
}

// endIfDue ends a turn that was interrupted, that failed, or in which the model has finished and read every message.
func (s *session) endIfDue(ended agent.TurnEnded, finished bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.feed.Interrupted() || s.feed.Life().Err() != nil {
		ended = agent.TurnEnded{Interrupted: true}
	} else if ended.Failure == nil && (!finished || len(s.unread) > 0) {
		return false
	}
	s.inTurn = false
	s.feed.End(ended)
	return true
}

// request asks the model once, and serves its calls.
func (s *session) request(ctx context.Context) (ended agent.TurnEnded, finished bool) {
	s.mu.Lock()
	s.remember("user", s.unread)
	s.unread = nil
	s.mu.Unlock()
	question := request{Model: s.spec.Model, System: s.spec.System, Messages: s.history}
	for _, tool := range s.box.Served() {
		question.Tools = append(question.Tools, offer{Name: tool.Name, Description: tool.Description, Schema: tool.Schema})
	}
	got, err := ask(ctx, question)
	if err != nil {
		return agent.TurnEnded{Failure: &agent.Failure{Cause: agent.Refused, Message: err.Error()}}, true
	}
	s.remember("assistant", got.Content)
	s.feed.Report(agent.Spent{USD: got.cost(), PricedTokens: got.Usage.Input + got.Usage.Output})
	s.feed.Emit(agent.Responded{})
	var results []block
	for _, each := range got.Content {
		if each.Type == "text" {
			ended.Text = each.Text
			s.feed.Emit(agent.Text{Delta: each.Text})
		} else {
			results = append(results, s.serve(ctx, each))
		}
	}
	s.remember("user", results)
	return ended, s.feed.EndsHere(ctx) || len(results) == 0
}

func (s *session) serve(ctx context.Context, use block) block {
	call, tools := s.box.Describe(use.ID, use.Name, use.Input), s.box.Served()
	result := block{Type: "tool_result", CallID: use.ID, Content: "No such tool available: " + use.Name, Failed: true}
	s.feed.Emit(agent.ToolStarted{Call: call})
	s.feed.AwaitReader(ctx)
	if i := slices.IndexFunc(tools, func(tool agent.Tool) bool { return tool.Name == use.Name }); i >= 0 {
		judged := agent.Tool{Run: func(ctx context.Context, _ json.RawMessage) (string, error) { return s.box.Judged(ctx, tools[i], call) }}
		result.Content, result.Failed = host.Call(ctx, judged, call.Input, s.feed)
	}
	s.feed.Emit(agent.ToolEnded{ID: use.ID, Output: result.Content, Failed: result.Failed})
	return result
}

func (s *session) remember(role string, content []block) {
	s.history = append(s.history, message{Role: role, Content: content})
	saved, _ := json.Marshal(s.history)    // its types cannot fail
	_ = os.WriteFile(s.file, saved, 0o600) // a conversation that is lost starts afresh
}
