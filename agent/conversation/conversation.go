// Package conversation is the one way to hold a conversation with an agent, for the
// lead, the lanes, discovery and execution. It starts and replaces sessions, sends,
// drains, reminds, tries again, meters and logs.
package conversation

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"ultraplan/agent"
	"ultraplan/plan/state"
)

// Options describe a conversation. The functions may be nil, and are called on the goroutine of Run or Close.
type Options struct {
	Agent agent.Agent
	Spec  agent.Spec
	// Resumes means that a session that fails is resumed. Otherwise a new one is briefed.
	Resumes bool

	Role  state.Role // for which the user may choose another model than the Spec's
	Lane  string     // under which its cost is recorded
	Meter *Meter
	Log   *Log

	// OnStart gets the ID and the account of each session that starts. An error ends the turn.
	OnStart func(id string, account agent.Account) error
	// OnEvent gets each event, after the log and the meter.
	OnEvent func(agent.Event)
	// OnWait gets a sentence before each wait for another try.
	OnWait func(waiting string)
	// OnLimit is called before a usage limit or an outage is waited out, and its result afterwards.
	OnLimit func() (lifted func())
	// OnUnanswered gets how long a try took that an outage left without any answer.
	OnUnanswered func(time.Duration)
}

// Turn is one piece of work for the agent.
type Turn struct {
	// Message gives the text for each try, or "" if there is nothing left to do. A
	// fresh session, which is a new one or one just compacted, must be told all that it needs.
	Message func(fresh bool) (string, error)
	// Cited, which may be nil, gives the code that the latest Message relies on. What the agent has not seen of it goes first.
	Cited func() []agent.Citation
	// Done, which may be nil, reports that the work is done, so that a failure needs no further try.
	Done func() bool
	// Addition, which may be nil, gives what to tell the agent in mid-turn after Wake, or "".
	Addition func() string
	// Reminder, which may be nil, gives what to tell an agent that has stopped before
	// it should, or "". No reminder is sent twice in a try, and none once it is Done.
	Reminder func() string
}

func (t Turn) done() bool { return t.Done != nil && t.Done() }

// Conversation outlives its sessions, and starts one when a turn needs it. It is safe for concurrent use.
type Conversation struct {
	options Options
	life    context.Context
	end     context.CancelFunc
	wake    chan struct{}

	mu      sync.Mutex // held by Run and Close
	session *session   // nil if none is open
	resume  string     // the ID that the next session resumes
}

// New makes a conversation that lasts until Close or the end of ctx. It starts nothing.
func New(ctx context.Context, options Options) *Conversation {
	c := &Conversation{options: options, wake: make(chan struct{}, 1), resume: options.Spec.Resume}
	c.life, c.end = context.WithCancel(ctx)
	context.AfterFunc(c.life, c.Close)
	return c
}

// Run sees a turn through, and returns the agent's last words. The error is a *Pause
// if a limit stopped a turn that is not Done, and the cause of ctx if that ended it. The
// conversation stays usable after any error.
func (c *Conversation) Run(ctx context.Context, turn Turn) (words string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.life, func() { cancel(context.Cause(c.life)) })()
	limits := newTurnLimits(c.options.Meter)
	retries := retries{Conversation: c}
	for {
		requests, began := limits.requests, time.Now()
		words, err = c.try(ctx, turn, limits)
		if stopped := cmp.Or(context.Cause(ctx), context.Cause(c.life)); stopped != nil {
			return words, stopped
		}
		if turn.done() {
			return words, nil
		}
		if errors.Is(err, errCompacted) {
			c.options.Log.Add(Aside, "The agent has condensed its conversation, and is briefed again.")
			continue
		}
		failure, failed := errors.AsType[*agent.Failure](err)
		if !failed {
			return words, err
		}
		if limits.requests > requests {
			retries.outage = outage{}
		} else if isOutage(failure) && c.options.OnUnanswered != nil {
			c.options.OnUnanswered(time.Since(began))
		}
		again := retries.prepare(ctx, failure)
		if !again {
			return words, cmp.Or(context.Cause(ctx), err)
		}
	}
}

// try sends the turn's message and then its reminders.
func (c *Conversation) try(ctx context.Context, turn Turn, limits *turnLimits) (words string, err error) {
	if err := cmp.Or(context.Cause(ctx), c.options.Meter.Check()); err != nil {
		return "", err
	}
	if err := c.open(ctx); err != nil {
		return "", err
	}
	message, err := turn.Message(!c.session.briefed)
	if err == nil && message != "" && turn.Cited != nil {
		message = c.session.Excerpts(turn.Cited()) + message
	}
	var reminders []string
	for err == nil && message != "" {
		var said string
		said, err = c.exchange(ctx, message, turn, limits)
		if said != "" {
			words = said
		}
		if err != nil || turn.Reminder == nil || turn.done() {
			break
		}
		message = turn.Reminder()
		if message == "" || slices.Contains(reminders, message) {
			break
		}
		reminders = append(reminders, message)
		err = c.options.Meter.Check()
	}
	return words, err
}

// Wake has a turn under way ask for its Addition. It never waits.
func (c *Conversation) Wake() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// Close ends any turn, and waits for the agent's processes and its last costs. It may be called twice.
func (c *Conversation) Close() {
	c.end()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closeSession()
}
