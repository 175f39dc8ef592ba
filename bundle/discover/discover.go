// Package discover has an agent search the web for the skills, tools and rules
// that a task needs. What it reads there is hostile, so it gets the task and
// nothing else of the user's: no file, no shell and no repository.
package discover

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/web"
	"ultraplan/bundle"
)

const (
	attempts = 3
	backoff  = 2 * time.Second
	// grace is how long a finished agent may take to end its turn, which brings its cost.
	grace = 30 * time.Second
)

// Request describes a discovery.
type Request struct {
	Task    string
	Sources []string // with none, the agent gets no fetch tool and is told not to search
	// EntriesOnly asks for no texts, because the user has a plan.
	EntriesOnly bool
	Limit       time.Duration // on the whole run, which then fails with context.DeadlineExceeded; 0 for none
	Model       string
	PassEnv     []string
	Dir         string // the bundle folder, which receives the record of what was enforced

	// Progress gets a line, unsafe to print, for each thing that the agent does.
	// Spent gets each cost. Both are called on Run's goroutine.
	Progress func(line string)
	Spent    func(agent.Spent)
}

// Run returns the first valid bundle that the agent hands in. A failure that may
// pass is tried again, after a pause that doubles.
func Run(ctx context.Context, searcher agent.Agent, r Request) (bundle.Bundle, error) {
	if r.Limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, r.Limit)
		defer cancel()
	}
	for attempt, pause := 1, backoff; ; attempt, pause = attempt+1, pause*2 {
		found, err := r.attempt(ctx, searcher)
		if err == nil {
			found.Task = r.Task
			return *found, nil
		}
		if ctx.Err() != nil {
			return bundle.Bundle{}, context.Cause(ctx)
		}
		if attempt == attempts || !passing(err, pause) {
			return bundle.Bundle{}, err
		}
		r.Progress(fmt.Sprintf("trying again in %s (%d of %d), after: %v", pause, attempt+1, attempts, err))
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return bundle.Bundle{}, context.Cause(ctx)
		}
	}
}

func passing(err error, within time.Duration) bool {
	failure, ok := errors.AsType[*agent.Failure](err)
	return ok && failure.Passing() && time.Until(failure.ResetAt) < within
}

func (r Request) attempt(ctx context.Context, searcher agent.Agent) (*bundle.Bundle, error) {
	in := newInbox()
	submit, err := in.tool()
	if err != nil {
		return nil, err
	}
	prompt, err := r.prompt()
	if err != nil {
		return nil, err
	}
	spec := agent.Spec{Mode: agent.Discover, Model: r.Model, System: systemPrompt, PassEnv: r.PassEnv, ConfigDir: r.Dir, Tools: []agent.Tool{submit}}
	if len(r.Sources) > 0 {
		spec.Tools = append(spec.Tools, web.Tool(nil))
	}
	r.Progress("starting " + searcher.Name() + ", with no access to your files")
	session, err := searcher.Start(ctx, spec)
	if err != nil {
		return nil, err
	}
	defer func() { _ = agent.Discard(session) }() // how it ended is known by then
	err = r.converse(ctx, session, in, prompt)
	// A bundle that was accepted counts, however the conversation ended.
	if found, gaveUp := in.result(); found != nil || gaveUp != nil {
		return found, gaveUp
	}
	return nil, err
}

// converse runs until the inbox is closed or the agent will not go on. Its error
// says why there is no bundle, if there is none.
func (r Request) converse(ctx context.Context, session agent.Session, in *inbox, prompt string) error {
	if err := session.Send(prompt); err != nil {
		return err
	}
	closed, calls, reminded := in.closed, map[string]agent.Call{}, false
	var overdue <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-overdue:
			return nil
		case <-closed:
			closed, overdue = nil, time.After(grace)
			if found, _ := in.result(); found == nil {
				_ = session.Interrupt() // if that fails, the grace runs out
			}
		case event, open := <-session.Events():
			if !open {
				return errors.New("the agent stopped before it handed in a bundle; try again")
			}
			ended, ok := event.(agent.TurnEnded)
			if !ok {
				r.report(event, calls)
				continue
			}
			if ended.Failure != nil {
				return ended.Failure
			}
			if found, gaveUp := in.result(); found != nil || gaveUp != nil || reminded {
				return fmt.Errorf("the agent handed in no bundle, and said: %q; try again, or word the task differently", firstLine(ended.Text))
			}
			reminded = true
			if err := session.Send(reminderPrompt); err != nil {
				return err
			}
		}
	}
}

func (r Request) report(event agent.Event, calls map[string]agent.Call) {
	switch event := event.(type) {
	case agent.Spent:
		r.Spent(event)
	case agent.ToolStarted:
		calls[event.Call.ID] = event.Call
		r.Progress(activity(event.Call))
	case agent.ToolEnded:
		if event.Failed {
			r.Progress(cmp.Or(calls[event.ID].Tool, "a call") + " failed: " + firstLine(event.Output))
		}
	}
}

func activity(call agent.Call) string {
	switch call.Tool {
	case "WebSearch":
		return "searching for " + call.Query
	case "fetch":
		var arguments struct{ URL string }
		_ = json.Unmarshal(call.Input, &arguments) // the tool itself answers bad arguments
		return "reading " + arguments.URL
	case submitTool:
		return "checking the bundle"
	}
	return "the agent tries " + call.Tool
}

func firstLine(s string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(s), "\n")
	return fmt.Sprintf("%.300s", line)
}
