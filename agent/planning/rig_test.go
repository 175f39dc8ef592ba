package planning_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/agent/fake"
	"ultraplan/agent/job"
	"ultraplan/agent/planning"
	"ultraplan/plan/state"
	"ultraplan/plan/store"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/repo/repotest"
)

func TestMain(m *testing.M) {
	conversation.FirstWait = time.Millisecond
	goleak.VerifyTestMain(m)
}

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
	budget  conversation.Budget
	agent   *fake.Agent
	lead    *fake.Session
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	in, err := repo.At(repotest.Folder(t, repotest.SampleFiles()))
	must(t, err)
	r := &rig{t: t, agent: &fake.Agent{}}
	r.options = planning.Options{Store: store.At(in.Root, disk.NewTrust(disk.At(t.TempDir()))), Repo: in, Roles: agent.Alone(r.agent)}
	return r
}

// open closes the engine, if one is open, and opens another.
func (r *rig) open() {
	r.t.Helper()
	if r.Engine != nil {
		r.Close()
	}
	j, err := r.options.Store.Open(r.t.Context())
	must(r.t, err)
	r.options.Journal, r.options.Meter = j, conversation.NewMeter(j, r.budget)
	r.Engine, err = planning.Open(r.options)
	must(r.t, err)
	r.t.Cleanup(r.Close)
}

func (r *rig) Close() {
	r.Engine.Close()
	r.options.Journal.Close()
}

func (r *rig) start(task planning.Task) {
	r.t.Helper()
	r.open()
	must(r.t, r.Start(task))
}

func (r *rig) resume() {
	r.t.Helper()
	r.open()
	must(r.t, r.Continue())
}

// BeginExecution does what a run does at its start.
func (r *rig) BeginExecution() error {
	if _, err := r.Handoff(); err != nil {
		return err
	}
	return r.options.Journal.Record(state.ExecutionBegan{})
}

// FinishExecution does what a run does at its end.
func (r *rig) FinishExecution(complete bool, summary string) error {
	outcome := state.Outcome{Complete: complete, Summary: summary}
	return r.options.Journal.Record(state.ExecutionEnded{Hash: r.Snapshot().Approval, Outcome: outcome})
}

func use(s *fake.Session, tool string, arguments args) (string, error) {
	encoded, err := json.Marshal(arguments)
	if err != nil {
		return "", err
	}
	return s.Host(tool, string(encoded))
}

// failsThrice fails the turn with that message at each try.
func (r *rig) failsThrice(first *fake.Session, message string, failure *agent.Failure) {
	r.t.Helper()
	first.Finish(agent.TurnEnded{Failure: failure})
	for range 2 {
		r.sent(message).Finish(agent.TurnEnded{Failure: failure})
	}
}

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

func (r *rig) halts(kind job.Kind, words string) planning.Snapshot {
	r.t.Helper()
	return r.until("a halt with "+words, func(s planning.Snapshot) bool {
		return s.Idle && s.Halt != nil && s.Halt.Kind == kind && strings.Contains(s.Halt.Message, words)
	})
}

// sent waits until some agent is sent a message with text, which must hold the rest too.
func (r *rig) sent(text string, rest ...string) (session *fake.Session) {
	r.t.Helper()
	r.poll("a message with "+text, func() bool {
		for _, session = range r.agent.Started() {
			if message, found := session.Take(text); found {
				holds(r.t, message, rest...)
				return true
			}
		}
		return false
	})
	return session
}

func (r *rig) call(s *fake.Session, tool string, arguments args) string {
	r.t.Helper()
	result, err := use(s, tool, arguments)
	must(r.t, err)
	return result
}

func (r *rig) refused(s *fake.Session, tool string, arguments args, words ...string) {
	r.t.Helper()
	_, err := use(s, tool, arguments)
	fails(r.t, err, words...)
}

// begin starts the task, up to the lead's first turn.
func (r *rig) begin() {
	r.t.Helper()
	r.start(planning.Task{Text: task})
	r.lead = r.sent("Phase: interview")
}

// brief ends the interview with a size, and launches the missions.
func (r *rig) brief(size string, missions ...string) {
	r.t.Helper()
	r.call(r.lead, "finish_interview", args{"summary": "Limit each address.", "size": size, "kind": "feature", "missions": missions, "second_view": true})
	if len(missions) > 0 {
		r.lead.End()
	}
	if len(missions) > 1 {
		r.rests(state.Explore)
		must(r.t, r.Launch())
	}
}

func final(markdown string) args { return args{"markdown": markdown, "final": true} }

func (r *rig) present(markdown string) {
	r.t.Helper()
	r.call(r.lead, "write_plan", final(markdown))
	r.lead.End()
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

func (r *rig) find(explorer *fake.Session, text string) {
	r.t.Helper()
	r.call(explorer, "record_finding", args{"topic": "Patterns", "text": text})
	explorer.End()
}

func (r *rig) approve(overrule bool) error { return r.Approve(r.Snapshot().Current().Hash, overrule) }

func (r *rig) judge(verdict args) {
	r.t.Helper()
	reviewer := r.sent("# The plan to review")
	r.call(reviewer, "report_verdict", verdict)
	reviewer.End()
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
