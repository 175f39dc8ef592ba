package conformance

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/agenttest"
)

// testRequests is about what is reported of each single request of a turn.
func testRequests(t *testing.T, b bench, a agent.Agent) {
	dir := folder(t, map[string]string{"a.txt": "one"})
	spec := agent.Spec{Dir: dir, Tools: askUser(func(context.Context, question) (string, error) { return "fine", nil })}
	asking := []call{use("ask_user", args{"question": "a question that is long enough to be cut in two"})}
	// Each script is a conversation of its own, which the script knows by its name.
	run := func(name string, script []rule, test func(*testing.T, talk)) {
		t.Run(name, func(t *testing.T) {
			for _, r := range script {
				r.Body = name
				b.api.Add(r)
			}
			spec.System = name
			test(t, b.start(t, a, spec).send(name))
		})
	}
	requestsOf := func(name string) int {
		return len(slices.DeleteFunc(b.api.Requests(), func(r agenttest.Request) bool { return !strings.Contains(r.Body, name) }))
	}

	run("every answer is reported", []rule{{Calls: asking}, {Calls: asking, CutShort: true}}, func(t *testing.T, s talk) {
		if got := s.turn(); fmt.Sprint(got.answers) != "[{false} {true} {false}]" || got.Failure != nil {
			t.Errorf("got %+v", got)
		}
	})
	run("words that are cut short", []rule{{Text: "half of these words", CutShort: true}}, func(t *testing.T, s talk) {
		if got := s.turn(); len(got.answers) != requestsOf("words that are cut short") || !got.answers[0].CutShort {
			t.Errorf("got %+v", got)
		}
	})

	for name, endless := range map[string]rule{
		"a budget stops rereading":           {Calls: []call{read(dir + "/a.txt")}},
		"a budget stops calls that are cut":  {Calls: asking, CutShort: true},
		"a budget stops calls of a bad tool": {Calls: []call{use("no_such_tool", nil)}},
	} {
		endless.Times, endless.InputTokens = agenttest.Always, 50_000
		if endless.CutShort {
			endless.InputTokens = 100_000 // opencode 2 stops by itself after three
		}
		if b.Name == "codex" && endless.CutShort {
			continue // it reports no tokens for such an answer; the limit on their number stops them
		}
		beyond := 1 // the request that passes the budget
		if name != "a budget stops rereading" || b.Name == "codex" {
			beyond++
		}
		if b.Name != "claude" && name != "a budget stops rereading" {
			// It serves no such call, so there is nothing to hold, and the interrupt races its next request.
			endless.Drip = 20 * time.Millisecond
		}
		run(name, []rule{endless}, func(t *testing.T, s talk) {
			got, within := s.turnWithin(0.5)
			if made := requestsOf(name); !got.Interrupted || got.Failure != nil || made > within+beyond {
				t.Errorf("%d requests were made, of which %d fit the budget: %+v", made, within, got.TurnEnded)
			}
		})
	}

	run("an error in the middle of a call", []rule{{Calls: asking, BreakOff: true}, {Calls: asking}}, func(t *testing.T, s talk) {
		if got := s.turn(); got.Failure != nil || got.Text != "ok" || len(got.started) != 1 || got.ended[got.started[0].ID].Output != "fine" {
			t.Errorf("got %+v", got)
		}
	})
	run("answers that merely end", []rule{{Text: "half of it", BreakOff: true, HangUp: true, Times: agenttest.Always}}, func(t *testing.T, s talk) {
		failure := s.turn().Failure
		if made := requestsOf("answers that merely end"); failure == nil || failure.Cause != agent.Unavailable || made > 20 {
			t.Errorf("after %d requests: %+v", made, failure)
		}
	})
	twice := slices.Concat(asking, asking)
	run("an error after a whole call", []rule{{Calls: twice, BreakOff: true}, {Calls: twice}}, func(t *testing.T, s talk) {
		if got := s.turn(); got.Failure != nil || got.Text != "ok" {
			t.Errorf("got %+v", got)
		}
	})

	for name, refusal := range map[string]rule{"too long for good": agenttest.TooLong, "broken ids for good": agenttest.BrokenIDs} {
		run(name, []rule{{Calls: asking}, refusal}, func(t *testing.T, s talk) {
			if failure := s.turn().Failure; failure == nil || failure.Cause != agent.Rejected {
				t.Errorf("got %+v", failure)
			}
		})
	}
	run("the model declines", []rule{{Stop: "refusal", Times: agenttest.Always}}, func(t *testing.T, s talk) {
		if failure := s.turn().Failure; failure == nil || failure.Cause != agent.Refused {
			t.Errorf("got %+v", failure)
		}
	})
}

// turnWithin interrupts a turn once it has cost more than the budget, and says how
// many answers had come before that.
func (s talk) turnWithin(budget float64) (got turn, answers int) {
	s.t.Helper()
	got = s.watch(func(sofar turn) {
		if sofar.spent > budget || len(sofar.answers) > 50 {
			must(s.t, s.Interrupt())
		} else {
			answers = len(sofar.answers)
		}
	})
	return got, answers
}
