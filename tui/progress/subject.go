package progress

import (
	"context"

	"ultraplan/agent/workspace"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
)

// subject is what the parts of the pane share: the workspace to command, and its run as last seen.
type subject struct {
	host      *frame.Host
	workspace *workspace.Workspace
	frame.Base
	now       workspace.Run
	preparing string // what a dialog waits for
}

// byHand reports whether the run has no agent.
func (s *subject) byHand() bool { return s.now.AgentName == "" }

// command queues a command of the execution.
func (s *subject) command(give func(workspace.Execution) error) {
	execution := s.workspace.Execution()
	s.host.Command(func() error { return give(execution) })
}

// action is that of a key that only gives such a command.
func (s *subject) action(key keys.Binding, give func(workspace.Execution) error) keys.Action {
	return key.Do(func() { s.command(give) })
}

// draft keeps the text that is being typed for a purpose.
func (s *subject) draft(purpose string) frame.Draft { return s.workspace.Draft(text.Hash(purpose)) }

// ask opens a prompt for the agent, whose half-typed text outlives esc and a crash.
func (s *subject) ask(prompt frame.Prompt) {
	prompt.ForAgent, prompt.Draft = true, s.draft(prompt.Title+prompt.Hint)
	s.host.Ask(prompt)
}

// prepare runs slow work that a dialog needs, one at a time.
func prepare[T any](s *subject, doing string, slow func(context.Context) (T, error), show func(T, error)) {
	if s.preparing != "" {
		return
	}
	s.preparing = doing
	ctx := s.workspace.Context()
	frame.Slow(s.host, func() (T, error) { return slow(ctx) }, func(result T, err error) {
		s.preparing = ""
		show(result, err)
	})
}
