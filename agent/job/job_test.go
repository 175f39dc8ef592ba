package job_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/agent/job"
	"ultraplan/plan/journal"
	"ultraplan/plan/state"
)

// rig is a core whose settle function publishes the halt and the jobs.
type rig struct {
	*job.Core
	journal *journal.Journal
	meter   *conversation.Meter
	halt    *job.Halt
	names   []string
}

func test(t *testing.T, run func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{journal: journal.Unsaved(t.Context())}
		r.meter = conversation.NewMeter(r.journal, conversation.Budget{USD: 1})
		r.Core = job.New(r.journal, r.meter, func() { r.halt, r.names = r.Halt(), r.Names() })
		defer r.Close()
		run(t, r)
	})
}

func untilCancelled(ctx context.Context) error {
	<-ctx.Done()
	return nil
}

func TestHowAJobEnds(t *testing.T) {
	failure, cause := errors.New("it failed"), errors.New("it was called off")
	for name, c := range map[string]struct {
		work               func(context.Context) error
		cancel             bool
		err, stopped, halt string
	}{
		"done":      {work: func(context.Context) error { return nil }},
		"failed":    {work: func(context.Context) error { return failure }, err: "it failed", halt: "it failed"},
		"cancelled": {work: untilCancelled, cancel: true, stopped: "it was called off"},
		"panicked":  {work: func(context.Context) error { panic("a bug") }, stopped: "(a bug)", halt: "(a bug)"},
	} {
		t.Run(name, func(t *testing.T) {
			test(t, func(t *testing.T, r *rig) {
				var ends []job.Result
				r.Do(func() {
					r.Start("work", c.work, func(result job.Result) error {
						ends = append(ends, result)
						return result.Err
					})
					if c.cancel {
						r.Cancel("work", cause)
					}
				})
				synctest.Wait()
				if len(ends) != 1 || len(r.names) != 0 {
					t.Fatalf("it ended %d times, and %q are running", len(ends), r.names)
				}
				says(t, ends[0].Err, c.err)
				says(t, ends[0].Stopped, c.stopped)
				says(t, r.halt.Cause(), c.halt)
			})
		})
	}
}

// says wants an error with the words, or none if they are "".
func says(t *testing.T, err error, words string) {
	t.Helper()
	if (err == nil) != (words == "") || !strings.Contains(fmt.Sprint(err), words) {
		t.Errorf("got %v, want %q", err, words)
	}
}

func TestANameRunsOnceAndCloseWaits(t *testing.T) {
	test(t, func(t *testing.T, r *rig) {
		ends := 0
		start := func() (started bool) {
			r.Do(func() {
				started = r.Start("work", untilCancelled, func(job.Result) error {
					ends++
					return nil
				})
			})
			return started
		}
		if first, second := start(), start(); !first || second {
			t.Errorf("started: %v and then %v", first, second)
		}
		r.Close()
		if ends != 1 || start() {
			t.Errorf("after Close there are %d ends, or a job still starts", ends)
		}
		if err := r.Command(func() error { return nil }); !errors.Is(err, journal.ErrClosed) {
			t.Errorf("a command after Close gave %v", err)
		}
	})
}

func TestAChangeIsPublishedAndSignalled(t *testing.T) {
	test(t, func(t *testing.T, r *rig) {
		changes := r.journal.Changes(t.Context())
		r.Go(func() { panic("a bug") })
		<-changes
		says(t, r.halt.Cause(), "(a bug)")
		r.Update(func() error { return errors.New("a later failure") })
		says(t, r.halt.Cause(), "(a bug)")
	})
}

func TestKindsOfHalt(t *testing.T) {
	for err, want := range map[error]job.Kind{
		errors.New("disk full"):                  job.Faulted,
		&agent.Failure{Cause: agent.Crashed}:     job.Faulted,
		&agent.Failure{Cause: agent.TooOld}:      job.LoggedOut,
		&agent.Failure{Cause: agent.RateLimited}: job.Limited,
		&conversation.Pause{OverBudget: true}:    job.OverBudget,
		&conversation.Pause{}:                    job.NoProgress,
		job.ErrInterrupted:                       job.Interrupted,
		job.ErrStalled:                           job.Stalled,
	} {
		if halt := job.HaltOf(fmt.Errorf("wrapped: %w", err)); !halt.Is(want) {
			t.Errorf("%#v: got kind %d, want %d", err, halt.Kind, want)
		}
	}
}

func TestOnlyGoingOnExtendsTheBudget(t *testing.T) {
	test(t, func(t *testing.T, r *rig) {
		says(t, r.journal.Record(state.Spent{Lane: state.Lead, USD: 1}), "")
		r.Update(r.meter.Check)
		r.Do(r.ClearHalt)
		r.Update(r.meter.Check)
		says(t, r.halt.Cause(), "the budget of $1.00 is reached")
		r.Do(r.GoOn)
		r.Update(r.meter.Check)
		says(t, r.halt.Cause(), "")
	})
}

func TestQuestions(t *testing.T) {
	test(t, func(t *testing.T, r *rig) {
		granted := map[string]bool{}
		queue := job.NewQuestions(r.Core, func(question string) (string, bool) { return "known", granted[question] })
		answers := make([]string, 5)
		ask := func(ctx context.Context, slot int, question string) {
			go func() {
				answer, err := queue.Ask(ctx, question)
				answers[slot] = fmt.Sprint(answer, " ", err)
			}()
			synctest.Wait()
		}
		waiting := func(want ...string) {
			t.Helper()
			synctest.Wait()
			r.Read(func() {
				if got := queue.Waiting(); !slices.Equal(got, want) {
					t.Errorf("waiting: %q, want %q", got, want)
				}
			})
		}
		brief, withdraw := context.WithCancel(t.Context())
		ask(t.Context(), 0, "a")
		ask(brief, 1, "b")
		ask(t.Context(), 2, "a")
		ask(t.Context(), 3, "c")
		waiting("a", "b", "a", "c")
		withdraw()
		waiting("a", "a", "c")
		r.Do(func() {
			granted["a"] = true
			queue.Answer("a", "always")
		})
		ask(t.Context(), 4, "a")
		waiting("c")
		r.Do(func() {
			queue.Answer("b", "too late")
			queue.Answer("c", "no")
		})
		waiting()
		if want := []string{"always <nil>", " context canceled", "known <nil>", "no <nil>", "known <nil>"}; !slices.Equal(answers, want) {
			t.Errorf("answers: %q, want %q", answers, want)
		}
	})
}
