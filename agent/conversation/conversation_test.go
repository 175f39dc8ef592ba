package conversation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/fake"
	"ultraplan/plan/journal"
)

type rig struct {
	*Conversation
	agent   *fake.Agent
	journal *journal.Journal
}

func newRig(t *testing.T, budget float64, model *fake.Agent) rig {
	j := journal.Unsaved(t.Context())
	log := NewLog(LogOptions{Limit: 100, Subject: func(agent.Call) (string, bool) { return "", true }, OnChange: func() {}})
	c := New(t.Context(), Options{Agent: model, Resumes: true, Lane: "lane", Meter: NewMeter(j, Budget{USD: budget}), Log: log})
	t.Cleanup(c.Close)
	return rig{c, model, j}
}

// work is a turn whose message says whether the session is fresh.
var work = Turn{Message: func(fresh bool) (string, error) { return fmt.Sprint("fresh: ", fresh), nil }}

// forEver is a model that answers each request with events, for as long as it may.
func forEver(requests *int, answer func(n int) []agent.Event) func(*fake.Session) {
	return func(s *fake.Session) {
		for turn := s.Turn(); turn.Err() == nil; {
			*requests++
			for _, event := range answer(*requests) {
				s.Emit(event)
			}
			s.Emit(agent.Text{}) // is received only once the events before it are handled
		}
	}
}

func reads(path string, usd float64) []agent.Event {
	return []agent.Event{agent.Spent{USD: usd}, agent.Responded{}, agent.ToolStarted{Call: agent.Call{Tool: "Read", Path: path}}, agent.ToolEnded{}}
}

func TestATurnThatWouldNeverEndIsPaused(t *testing.T) {
	cut := []agent.Event{agent.Spent{USD: 1}, agent.Responded{CutShort: true}}
	for name, c := range map[string]struct {
		budget   float64
		answer   func(n int) []agent.Event
		reason   string
		requests int
	}{
		"one call":              {0, func(int) []agent.Event { return reads("a", 1) }, "same calls 10 times in a row, last Read a", 11},
		"a cycle of calls":      {0, func(n int) []agent.Event { return reads(fmt.Sprint(n%3), 1) }, "same calls", 13},
		"cut short":             {0, func(int) []agent.Event { return cut }, "4 of its answers were cut short", 4},
		"ever new calls":        {0, func(n int) []agent.Event { return reads(fmt.Sprint(n), 1) }, "200 model requests", 200},
		"a budget":              {3, func(n int) []agent.Event { return reads(fmt.Sprint(n), 1) }, "budget of $3.00", 4},
		"a budget, cut short":   {1, func(int) []agent.Event { return cut }, "budget of $1.00", 1},
		"a budget, far off":     {250, func(n int) []agent.Event { return reads(fmt.Sprint(n), 1) }, "budget", 251},
		"a budget, no price":    {3, func(n int) []agent.Event { return reads(fmt.Sprint(n), 0) }, "200 model requests", 200},
		"a budget, and no call": {1, func(int) []agent.Event { return reads("", 1)[:2] }, "budget", 3},
	} {
		t.Run(name, func(t *testing.T) {
			requests := 0
			_, err := newRig(t, c.budget, fake.Playing(forEver(&requests, c.answer))).Run(t.Context(), work)
			if !IsPause(err) || !strings.Contains(err.Error(), c.reason) || requests != c.requests {
				t.Errorf("after %d requests: %v", requests, err)
			}
		})
	}
}

func TestTheRequestAfterTheBudgetMayCloseTheTurn(t *testing.T) {
	r := newRig(t, 1, fake.Playing(func(s *fake.Session) {
		for _, event := range slices.Concat(reads("a", 1), reads("", 1)[:2]) {
			s.Emit(event)
		}
	}))
	if words, err := r.Run(t.Context(), work); err != nil || words == "" {
		t.Errorf("got %q, %v", words, err)
	}
	if _, err := r.Run(t.Context(), work); !IsOverBudget(err) || len(r.agent.Heard()) != 1 {
		t.Errorf("the next turn gave %v", err)
	}
}

func TestAFailureIsTriedAgainOnlyIfThatCanHelp(t *testing.T) {
	for name, c := range map[string]struct {
		failure agent.Failure
		resetIn time.Duration
		resumes string // what the second session resumes, or "-" if there is none
		waited  time.Duration
	}{
		"a crash":           {agent.Failure{Cause: agent.Crashed}, 0, "conversation-0", FirstWait},
		"a short limit":     {agent.Failure{Cause: agent.RateLimited}, 30 * time.Second, "conversation-0", 30 * time.Second},
		"a long limit":      {agent.Failure{Cause: agent.RateLimited}, time.Hour, "-", 0},
		"no login":          {agent.Failure{Cause: agent.LoggedOut}, 0, "-", 0},
		"a first rejection": {agent.Failure{Cause: agent.Rejected}, 0, "conversation-0", 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				c.failure.ResetAt = began.Add(c.resetIn)
				r := newRig(t, 0, fake.Playing(func(s *fake.Session) { s.Failure = &c.failure }))
				_, err := r.Run(t.Context(), work)
				resumes := "-"
				if sessions := r.agent.Started(); len(sessions) > 1 && r.agent.Heard()[1] == "fresh: true" {
					resumes = sessions[1].Spec.Resume
				}
				if resumes != c.resumes || (err == nil) != (resumes != "-") || time.Since(began) != c.waited {
					t.Errorf("resumed %q after %s: %v", resumes, time.Since(began), err)
				}
			})
		})
	}
}

func TestEachReminderIsSentOnce(t *testing.T) {
	r := newRig(t, 0, fake.Playing())
	owed := []string{"first", "second", "second", "third"}
	turn := work
	turn.Reminder = func() string { return owed[len(r.agent.Heard())-1] }
	_, err := r.Run(t.Context(), turn)
	if heard := r.agent.Heard(); err != nil || !slices.Equal(heard, []string{"fresh: true", "first", "second"}) {
		t.Errorf("%q, %v", heard, err)
	}
}

func TestAnAdditionThatCrossesTheEndOfATurnIsSeenThrough(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 0, &fake.Agent{})
		turn := work
		turn.Addition = func() string {
			r.agent.Started()[0].Finish(agent.TurnEnded{Text: "first"})
			return "and this"
		}
		r.Wake()
		go func() {
			synctest.Wait()
			r.agent.Started()[0].Finish(agent.TurnEnded{Text: "second"})
		}()
		if words, err := r.Run(t.Context(), turn); words != "second" || err != nil {
			t.Errorf("got %q, %v", words, err)
		}
	})
}

func TestAnInterruptedTurnKeepsItsSessionAndItsCost(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	r := newRig(t, 0, fake.Playing(func(s *fake.Session) {
		s.Emit(agent.Text{Delta: "Looking."})
		interrupt()
		<-s.Turn().Done()
	}))
	if _, err := r.Run(ctx, work); !errors.Is(err, context.Canceled) || r.journal.State().Usage().USD != fake.TurnCost {
		t.Errorf("$%v, %v", r.journal.State().Usage().USD, err)
	}
	if _, err := r.Run(t.Context(), work); err != nil || r.agent.Heard()[1] != "fresh: false" {
		t.Errorf("%q, %v", r.agent.Heard(), err)
	}
}

func TestABriefThatFillsTheContextIsNotSentForEver(t *testing.T) {
	compacts := func(s *fake.Session) {
		turn := s.Turn()
		s.Emit(agent.Compacted{})
		<-turn.Done()
	}
	r := newRig(t, 0, fake.Playing(compacts, compacts, compacts, compacts))
	_, err := r.Run(t.Context(), work)
	if heard := r.agent.Heard(); !IsPause(err) || !slices.Equal(heard, slices.Repeat([]string{"fresh: true"}, maxCompactions)) {
		t.Errorf("%q, %v", heard, err)
	}
}
