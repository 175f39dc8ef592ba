package conversation

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/fake"
)

// downUntil is a model that fails for a cause until a time.
func downUntil(cause agent.Cause, end time.Time) *fake.Agent {
	return fake.Playing(slices.Repeat([]func(*fake.Session){func(s *fake.Session) {
		if time.Now().Before(end) {
			s.Failure = &agent.Failure{Cause: cause, Message: string(cause)}
		}
	}}, 100)...)
}

func TestAnOutageIsWaitedOutForHalfAnHour(t *testing.T) {
	for _, cause := range []agent.Cause{agent.Unavailable, agent.RateLimited} {
		for lasts, ends := range map[time.Duration]bool{22 * time.Second: true, 29 * time.Minute: true, time.Hour: false} {
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				_, err := newRig(t, 0, downUntil(cause, began.Add(lasts))).Run(t.Context(), work)
				late := time.Since(began) - min(lasts, outagePatience)
				if (err == nil) != ends || late < 0 || late > longestWait {
					t.Errorf("%s for %s: after %s, %v", cause, lasts, time.Since(began), err)
				}
			})
		}
	}
}

func TestASecondRejectionReplacesTheConversation(t *testing.T) {
	rejected := func(s *fake.Session) {
		s.Failure = &agent.Failure{Cause: agent.Rejected, Message: "words never seen before"}
	}
	for times, want := range map[int]string{
		2: `["" "conversation-0" ""] <nil>, and conversation-2 is kept`,
		3: `["" "conversation-0" ""] words never seen before, and conversation-1 is kept`,
	} {
		r := newRig(t, 0, fake.Playing(slices.Repeat([]func(*fake.Session){rejected}, times)...))
		var kept string
		r.options.OnStart = func(id string, _ agent.Account) error {
			kept = id
			return nil
		}
		_, err := r.Run(t.Context(), work)
		var resumed []string
		for _, session := range r.agent.Started() {
			resumed = append(resumed, session.Spec.Resume)
		}
		if got := fmt.Sprintf("%q %v, and %s is kept", resumed, err, kept); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTheTriesOfAnOutageAreReportedAsUnanswered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := func(s *fake.Session) {
			<-time.After(10 * time.Second)
			s.Failure = &agent.Failure{Cause: agent.Unavailable}
		}
		r := newRig(t, 0, fake.Playing(slow, slow, func(*fake.Session) {}))
		var unanswered time.Duration
		r.options.OnUnanswered = func(took time.Duration) { unanswered += took }
		if _, err := r.Run(t.Context(), work); err != nil || unanswered != 20*time.Second {
			t.Errorf("%s were unanswered: %v", unanswered, err)
		}
	})
}
