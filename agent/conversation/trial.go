package conversation

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"ultraplan/agent"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// The bounds on a trial, which needs one request.
const (
	trialTime     = 3 * time.Minute
	trialRequests = 3
)

// Trial is how far one small real request got.
type Trial struct {
	Started, Answered, Called bool
	Used                      state.Usage
	Notices                   []string // such as that another model answered
	Err                       error    // nil if all worked
}

type confirmation struct {
	Word string `json:"word"`
}

// Try asks the model of a spec's account to call one host tool. It sends nothing of the project, and never tries again.
func Try(ctx context.Context, subject agent.Agent, account agent.Spec) (trial Trial) {
	ctx, cancel := context.WithTimeoutCause(ctx, trialTime,
		fmt.Errorf("the request did not end within %.0f minutes; check the network and any proxy, then try again", trialTime.Minutes()))
	defer cancel()
	var called atomic.Bool
	confirm := agent.NewTool("confirm", "Confirm the connection.", func(ctx context.Context, _ confirmation) (string, error) {
		called.Store(true)
		agent.EndTurn(ctx)
		return "Confirmed.", nil
	})
	spec := agent.Spec{Mode: agent.Discover, Access: account.Access, Model: account.Model, PassEnv: account.PassEnv, NoSearch: true, Tools: []agent.Tool{confirm}}
	session, err := subject.Start(ctx, spec)
	if err != nil {
		return Trial{Err: cmp.Or(context.Cause(ctx), err)}
	}
	defer agent.Discard(session) //nolint:errcheck // a failure has ended the turn
	trial.Started = true
	if err := session.Send("This tests the connection. Call the tool `confirm` with the word ready, and do nothing else."); err != nil {
		trial.Err = err
		return trial
	}
	ended := trial.follow(session)
	trial.Called = called.Load()
	trial.Err = cmp.Or(context.Cause(ctx), trial.explain(ended))
	return trial
}

// follow reads a session to the end of its turn.
func (t *Trial) follow(session agent.Session) agent.TurnEnded {
	requests := 0
	for event := range session.Events() {
		switch event := event.(type) {
		case agent.Spent:
			t.Used = t.Used.Plus(state.Usage{USD: event.USD, Tokens: event.Tokens, PricedTokens: event.PricedTokens})
		case agent.Notice:
			t.Notices = append(t.Notices, event.Text)
		case agent.Responded:
			t.Answered = true
			requests++
			if requests == trialRequests {
				_ = session.Interrupt() // the time limit ends a session that does not heed it
			}
		case agent.TurnEnded:
			return event
		}
	}
	return agent.TurnEnded{}
}

func (t *Trial) explain(ended agent.TurnEnded) error {
	switch {
	case ended.Failure != nil:
		return ended.Failure
	case t.Called:
		return nil
	}
	return fmt.Errorf("the model did not call the tool that it was asked to, and said %q; "+
		"choose a model that can call tools, or check that your gateway passes them on", text.Clip(strings.TrimSpace(ended.Text), 200))
}
