package planning_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"ultraplan/agent/planning"
	"ultraplan/plan/disk"
	"ultraplan/plan/repo"
	"ultraplan/plan/repo/repotest"
	"ultraplan/plan/state"
	"ultraplan/plan/store"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const task = "Rate-limit the public API"

// soundPlan passes the strict check and, since it touches a router, is due a review.
const soundPlan = "# Implementation Plan: Rate-limit the public API\n\n## Context\nEach address gets a limit.\n\n" +
	"## Changes\n\n### Router\n- **File**: `api/router.go:6`\n- **Change**: wrap the mux\n- **Reuses**: `clientIP()` from `api/util.go:9`\n\n" +
	"## Implementation Sequence\n1. Wrap the mux in `api/router.go`\n\n## Edge Cases & Risks\n- Several processes: each counts alone\n\n" +
	"## Verification\n`go test ./...`\n"

func variant(words string) string { return strings.Replace(soundPlan, "wrap the mux", words, 1) }

type args = map[string]any

// rig is an engine on the sample repository, with the test as its user and its model.
type rig struct {
	*planning.Engine
	t       *testing.T
	options planning.Options
	agent   *fakeAgent
	lead    *fakeSession
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	in, err := repo.At(repotest.Folder(t, repotest.SampleFiles()))
	must(t, err)
	r := &rig{t: t, agent: &fakeAgent{}}
	r.options = planning.Options{Store: store.At(in.Root, disk.NewTrust(disk.At(t.TempDir()))), Repo: in, Agent: r.agent}
	return r
}

// enter closes the engine, if one is open, and opens another.
func (r *rig) enter(opening planning.Opening) {
	r.t.Helper()
	if r.Engine != nil && !opening.TakeOver {
		r.Close()
	}
	engine, err := planning.Enter(r.t.Context(), r.options, opening)
	must(r.t, err)
	r.Engine = engine
	r.t.Cleanup(engine.Close)
}

func (r *rig) resume() { r.t.Helper(); r.enter(planning.Opening{}) }

func (r *rig) poll(what string, holds func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			s := r.Snapshot()
			r.t.Fatalf("never saw %s; phase %s, halt %v, busy %v, notices %q", what, s.Phase(), s.Halt, s.Busy, s.Notices)
		}
	}
}

func (r *rig) until(what string, holds func(planning.Snapshot) bool) (s planning.Snapshot) {
	r.t.Helper()
	r.poll(what, func() bool { s = r.Snapshot(); return holds(s) })
	return s
}

// rests waits until nothing more will happen in that phase.
func (r *rig) rests(phase state.Phase) planning.Snapshot {
	r.t.Helper()
	return r.until("rest in "+phase.String(), func(s planning.Snapshot) bool { return s.Idle && s.Halt == nil && s.Phase() == phase })
}

func (r *rig) halts(kind planning.HaltKind, words string) planning.Snapshot {
	r.t.Helper()
	return r.until("a halt with "+words, func(s planning.Snapshot) bool {
		return s.Idle && s.Halt != nil && s.Halt.Kind == kind && strings.Contains(s.Halt.Message, words)
	})
}

// sent waits until some agent is sent a message with text, which must hold the rest too.
func (r *rig) sent(text string, rest ...string) (session *fakeSession) {
	r.t.Helper()
	r.poll("a message with "+text, func() bool {
		for _, session = range r.agent.started() {
			if message, found := session.take(text); found {
				holds(r.t, message, rest...)
				return true
			}
		}
		return false
	})
	return session
}

func (r *rig) call(s *fakeSession, tool string, arguments args) string {
	r.t.Helper()
	result, err := s.use(tool, arguments)
	must(r.t, err)
	return result
}

func (r *rig) refused(s *fakeSession, tool string, arguments args, words ...string) {
	r.t.Helper()
	_, err := s.use(tool, arguments)
	fails(r.t, err, words...)
}

// begin starts the task, up to the lead's first turn.
func (r *rig) begin() {
	r.t.Helper()
	r.enter(planning.Opening{Task: &planning.Task{Text: task}})
	r.lead = r.sent("Phase: interview")
}

// brief ends the interview with a size, and launches the missions.
func (r *rig) brief(size string, missions ...string) {
	r.t.Helper()
	r.call(r.lead, "finish_interview", args{"summary": "Limit each address.", "size": size, "kind": "feature", "missions": missions})
	if len(missions) > 0 {
		r.lead.end()
		r.rests(state.Explore)
		must(r.t, r.Launch())
	}
}

func final(markdown string) args { return args{"markdown": markdown, "final": true} }

func (r *rig) present(markdown string) {
	r.t.Helper()
	r.call(r.lead, "write_plan", final(markdown))
	r.lead.end()
}

// planned is a rig whose simple plan is before the user.
func planned(t *testing.T) *rig {
	t.Helper()
	r := newRig(t)
	r.begin()
	r.brief("simple")
	r.present(soundPlan)
	r.rests(state.Validate)
	return r
}

func (r *rig) find(explorer *fakeSession, text string) {
	r.t.Helper()
	r.call(explorer, "record_finding", args{"topic": "Patterns", "text": text})
	explorer.end()
}

func (r *rig) approve(overrule bool) error { return r.Approve(r.Snapshot().Current().Hash, overrule) }

func (r *rig) judge(verdict args) {
	r.t.Helper()
	reviewer := r.sent("# The plan to review")
	r.call(reviewer, "report_verdict", verdict)
	reviewer.end()
}

func (r *rig) path(name string) string { return r.options.Store.Folder.Path(name) }

func (r *rig) read(name string) string {
	data, _ := os.ReadFile(r.path(name))
	return string(data)
}

// save changes plan.md as an editor would.
func (r *rig) save(markdown string) {
	r.t.Helper()
	must(r.t, r.options.Store.Folder.Write(store.PlanFile, []byte(markdown)))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fails(t testing.TB, err error, words ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", words)
	}
	holds(t, err.Error(), words...)
}

func holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func same[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
