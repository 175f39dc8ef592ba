package feed

import (
	"reflect"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/fault"
)

// inTurn runs a test in an open turn, on a clock that is not real.
func inTurn(t *testing.T, test func(*testing.T, *Feed)) {
	synctest.Test(t, func(t *testing.T) {
		f := New(t.Context(), fault.Program{Name: "The agent"})
		if err := f.Begin(nil); err != nil {
			t.Fatal(err)
		}
		test(t, f)
	})
}

func drain(f *Feed) (events []agent.Event) {
	for event := range f.Events() {
		events = append(events, event)
	}
	return events
}

func TestSilence(t *testing.T) {
	for says, before := range map[string]func(*Feed){
		"30 minutes": func(*Feed) {},
		"20 seconds": func(f *Feed) { f.Interrupt() },
	} {
		inTurn(t, func(t *testing.T, f *Feed) {
			before(f)
			events := drain(f)
			if failure := events[len(events)-1].(agent.TurnEnded).Failure; failure == nil || !strings.Contains(failure.Message, "no sign of life for "+says) {
				t.Errorf("got %v, want %s", failure, says)
			}
			if f.Begin(nil) == nil {
				t.Error("a turn began after the end")
			}
		})
	}
}

func TestAPersonIsNeverTimedOut(t *testing.T) {
	inTurn(t, func(t *testing.T, f *Feed) {
		const week = 7 * 24 * time.Hour
		ctx, done := f.Serve(t.Context())
		time.Sleep(week)
		if ctx.Err() != nil {
			t.Fatal("the question was withdrawn")
		}
		done()
		for range 10 {
			time.Sleep(20 * time.Minute) // a long thought, of which the agent shows nothing
			f.Heard(1)
		}
		f.End(agent.TurnEnded{Text: "done"})
		time.Sleep(week) // nor between turns
		f.Close(nil)
		if got := drain(f); !reflect.DeepEqual(got, []agent.Event{agent.TurnEnded{Text: "done"}}) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestClosingEndsTheTurnAndItsCalls(t *testing.T) {
	inTurn(t, func(t *testing.T, f *Feed) {
		started := agent.ToolStarted{Call: agent.Call{ID: "a"}}
		f.Emit(started)
		f.Emit(agent.ToolEnded{ID: "never started"})
		ctx, done := f.Serve(t.Context())
		defer done()
		f.Close(nil)
		f.Close(&agent.Failure{Message: "a consequence"})
		<-ctx.Done()
		want := []agent.Event{started, agent.ToolEnded{ID: "a", Output: "interrupted", Failed: true}, agent.TurnEnded{Interrupted: true}}
		if got := drain(f); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v", got)
		}
		if late, _ := f.Serve(t.Context()); late.Err() == nil {
			t.Error("a call could run outside a turn")
		}
	})
}

func TestAnInterruptAtTheLastEventIsNotOutrun(t *testing.T) {
	inTurn(t, func(t *testing.T, f *Feed) {
		go func() {
			<-f.Events()
			time.Sleep(time.Second)
			f.Interrupt()
			drain(f)
		}()
		f.Emit(agent.ToolStarted{})
		f.AwaitReader(t.Context())
		if !f.Interrupted() {
			t.Error("the agent was let go before the reader had handled its call")
		}
	})
}

func TestAnInterruptEndsACallAtOnce(t *testing.T) {
	inTurn(t, func(t *testing.T, f *Feed) {
		go drain(f)
		ctx, done := f.Serve(t.Context())
		defer done()
		f.Interrupt()
		if ctx.Err() == nil {
			t.Error("the call could still run, and its answer lead to a further request")
		}
	})
}

func TestAMessageWaitsForTheEndOfAnInterruptedTurn(t *testing.T) {
	inTurn(t, func(t *testing.T, f *Feed) {
		var session sync.Mutex
		f.Interrupt()
		session.Lock()
		go func() {
			session.Lock() // as a driver does to end a turn
			defer session.Unlock()
			f.End(agent.TurnEnded{Interrupted: true})
		}()
		if err := f.Begin(&session); err != nil || f.Turns() != 2 || f.Interrupted() {
			t.Errorf("got %v, in turn %d", err, f.Turns())
		}
		f.Close(nil)
		drain(f)
	})
}
