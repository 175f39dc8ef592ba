package conversation

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"ultraplan/agent"
)

// interruptWait is how long an interrupted agent has to end its turn before it is stopped.
const interruptWait = 5 * time.Second

// session is an open agent.Session. Its events wait in the driver between turns.
type session struct {
	agent.Session
	model       string // as the Spec had it
	attachments *attachments
	cancel      context.CancelFunc
	briefed     bool // the model has had a message in it, and no compaction since
	ended       int  // how many turns have
}

// open starts a session if there is none with the role's model. The session outlives ctx, but a slow start does not.
func (c *Conversation) open(ctx context.Context) error {
	spec := c.options.Spec
	spec.Model = cmp.Or(c.options.Meter.journal.State().ModelOf(c.options.Role, c.options.Agent.Name()), spec.Model)
	if c.session != nil && c.session.model == spec.Model {
		return nil
	}
	c.closeSession()
	// An idle session is stopped by Close, and so can still tell what its last request cost.
	life, cancel := context.WithCancel(context.WithoutCancel(c.life))
	detach := context.AfterFunc(ctx, cancel)
	spec.Resume = c.resume
	attached := &attachments{life: c.life, spec: spec, role: c.options.Role, journal: c.options.Meter.journal, log: c.options.Log, sent: map[int]bool{}}
	spec.Tools = attached.wrap(spec.Tools)
	started, err := c.options.Agent.Start(life, spec)
	detach()
	if err != nil {
		cancel()
		return err
	}
	attached.started(started)
	c.session = &session{Session: started, model: spec.Model, cancel: cancel, attachments: attached}
	if c.options.Resumes {
		c.resume = started.ID()
	}
	if err := c.announce(ctx, started); err != nil {
		c.closeSession()
		return err
	}
	return nil
}

// announce tells the journal and the owner of a new session, unless the turn has ended meanwhile.
func (c *Conversation) announce(ctx context.Context, started agent.Session) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := c.admit(started); err != nil || c.options.OnStart == nil {
		return err
	}
	return c.options.OnStart(started.ID(), started.Account())
}

// closeSession stops the session, and takes in what it still has to report.
func (c *Conversation) closeSession() {
	s := c.session
	if s == nil {
		return
	}
	c.session = nil
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		s.Stop()
	}()
	for event := range s.Events() {
		_ = c.observe(event, true) // whoever records next meets the same fault
	}
	<-stopped
	s.cancel()
	c.options.Log.closeEntries()
}

// observe gives an event to the meter, the log and the owner. The calls of a turn
// that is being stopped fail for that reason alone, which is not logged.
func (c *Conversation) observe(event agent.Event, stopping bool) (err error) {
	if spent, isCost := event.(agent.Spent); isCost {
		err = c.options.Meter.spend(c.options.Lane, c.options.Role, spent)
	}
	if _, compacted := event.(agent.Compacted); compacted && c.session != nil {
		c.session.briefed = false
		c.session.attachments.forget()
	}
	c.options.Log.observe(event, stopping)
	if c.options.OnEvent != nil {
		c.options.OnEvent(event)
	}
	return err
}

// exchange sends a message, and drains the session until the turn is over.
func (c *Conversation) exchange(ctx context.Context, message string, turn Turn, limits *turnLimits) (string, error) {
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	s := c.session
	defer context.AfterFunc(c.life, s.cancel)()
	defer c.options.Log.closeEntries()
	if err := s.Send(message); err != nil {
		return "", c.abandon(err)
	}
	for {
		select {
		case <-ctx.Done():
			return "", c.interrupt(context.Cause(ctx))
		case <-c.wake:
			if err := s.add(turn); err != nil {
				return "", c.abandon(err)
			}
		case event, open := <-s.Events():
			ended, isEnd := event.(agent.TurnEnded)
			switch {
			case !open:
				return "", c.abandon(nil)
			case ended.Failure != nil:
				return "", c.abandon(ended.Failure)
			}
			s.briefed = true
			if isEnd {
				s.ended++
				if s.idle() {
					return strings.TrimSpace(ended.Text), nil
				}
			} else if err := cmp.Or(c.observe(event, false), limits.observe(event)); err != nil {
				return "", c.interrupt(err)
			}
		}
	}
}

func (s *session) add(turn Turn) error {
	if turn.Addition == nil {
		return nil
	}
	if addition := turn.Addition(); addition != "" {
		return s.Send(addition)
	}
	return nil
}

// idle reports whether every turn that has begun has ended. An addition that crosses the end of one begins another.
func (s *session) idle() bool { return s.ended >= s.Turns() }

// abandon closes a session that has failed or died, and gives the failure.
func (c *Conversation) abandon(err error) *agent.Failure {
	c.closeSession()
	if failure, known := errors.AsType[*agent.Failure](err); known {
		return failure
	}
	return &agent.Failure{Cause: agent.Crashed, Message: c.options.Agent.Name() + " ended in the middle of its turn"}
}

// interrupt ends the turn for a cause, which it returns. A session that does not
// heed that is closed, and one that made no progress is not resumed either.
func (c *Conversation) interrupt(cause error) error {
	stuck := IsPause(cause) && !IsOverBudget(cause)
	heeded := c.interruptSession()
	if stuck || !heeded {
		c.closeSession()
	}
	if stuck {
		c.resume = ""
	}
	return cause
}

// interruptSession reports whether the turn ended in time, and left the session usable.
func (c *Conversation) interruptSession() (heeded bool) {
	if err := c.session.Interrupt(); err != nil {
		return false
	}
	overdue := time.After(interruptWait)
	for {
		select {
		case <-overdue:
			return false
		case event, open := <-c.session.Events():
			ended, isEnd := event.(agent.TurnEnded)
			switch {
			case !open || ended.Failure != nil:
				return false
			case !isEnd:
				_ = c.observe(event, true) // the turn is ending anyway
			default:
				c.session.ended++
				if c.session.idle() {
					return true
				}
			}
		}
	}
}
