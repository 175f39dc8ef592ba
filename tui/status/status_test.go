package status

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"ultraplan/agent/execute"
	"ultraplan/agent/job"
	"ultraplan/agent/planning"
	"ultraplan/agent/workspace"
	"ultraplan/plan/state"
)

// planned is a plan that is before the user, in a workspace with nothing under way.
func planned(change func(*workspace.Snapshot)) workspace.Snapshot {
	s := workspace.Snapshot{Planned: true}
	s.Idle, s.AgentName = true, "claude"
	s.Final, s.WasFinal = true, true
	s.Revisions = []state.Revision{{Number: 1, Hash: "text"}}
	change(&s)
	s.Wait = workspace.LiveWait(s)
	return s
}

func unwritten(s *workspace.Snapshot) { s.Final, s.WasFinal = false, false }

func working(s *workspace.Snapshot, lane string) { s.Idle, s.Busy = false, map[string]bool{lane: true} }

func TestPlanning(t *testing.T) {
	const resume = "run 'ultraplan --resume' to "
	for _, c := range []struct {
		name   string
		change func(*workspace.Snapshot)
		// The JSON's "waits", and the starts of the status row and of the JSON's "next".
		need, row, next string
	}{
		{"interview", func(s *workspace.Snapshot) {
			unwritten(s)
			working(s, state.Lead)
		}, "", "Waiting for claude", resume + "go on with the interview"},
		{"questions", func(s *workspace.Snapshot) {
			unwritten(s)
			s.State = state.Apply(s.State, state.Record{Event: state.Asked{Questions: make([]state.Question, 2)}})
		}, "2 questions", "The lead has 2 questions", resume + "answer the pending questions"},
		{"missions", func(s *workspace.Snapshot) {
			unwritten(s)
			s.Brief, s.Explorers = &state.Brief{}, []state.Lane{{ID: "explorer-1"}}
		}, "a look at the missions", "enter starts these", resume + "go on exploring"},
		{"approval", func(*workspace.Snapshot) {}, "approval", "Execute this plan", "read the plan, then"},
		{"a check under way", func(s *workspace.Snapshot) { s.Idle = false }, "", "Execute this plan", "read the plan, then"},
		{"outline", func(s *workspace.Snapshot) { s.Outline = true }, "approval", "This outline", "finish the outline in your editor"},
		{"review", func(s *workspace.Snapshot) {
			s.ReviewWanted = true
			working(s, state.Reviewer)
		}, "", "A reviewer is reading", "run 'ultraplan approve' for the review"},
		{"failed review", func(s *workspace.Snapshot) {
			s.Reviews = []state.Review{{Hash: "text", Verdict: state.Fail}}
		}, "approval", "The review did not clear", "change the plan, or"},
		{"no verdict", func(s *workspace.Snapshot) {
			s.Reviews = []state.Review{{Hash: "text", Verdict: state.NoVerdict}}
		}, "approval", "The review did not clear", "run 'ultraplan approve' with an agent"},
		{"message", func(s *workspace.Snapshot) {
			s.Answering = true
			working(s, state.Lead)
		}, "", "The lead is reading your message", "read the plan, then"},
		{"no change", func(s *workspace.Snapshot) { s.NoChange = &state.NoChange{} }, "no change is needed", "The lead finds", "run 'ultraplan approve' to accept"},
		{"accepted", func(s *workspace.Snapshot) { s.NoChange = &state.NoChange{Accepted: true} }, "", "Done, with no change", "plan another task"},
		{"missing", func(s *workspace.Snapshot) { s.Problem = planning.ErrPlanMissing }, "plan.md cannot be read", "plan.md is missing", resume + "approve"},
		{"leave", func(s *workspace.Snapshot) {
			s.Leave = &planning.Leave{Folder: "/opt"}
			working(s, state.Lead)
		}, "leave to read outside", "Open that folder", "read the plan, then"},
		{"halt", func(s *workspace.Snapshot) { s.Halt = job.HaltOf(errors.New("it broke")) }, "paused: it broke", "Nothing is lost", "read the plan, then"},
		{"limit", func(s *workspace.Snapshot) { s.LimitedUntil = time.Now().Add(time.Hour) }, "", "Usage limit", "read the plan, then"},
		{"watching", func(s *workspace.Snapshot) { s.Watching = true }, "approval", "Next: approve or change the plan.", "read the plan, then"},
	} {
		now := planned(c.change)
		row, ofPlanning := OfPlanning(now)
		if !ofPlanning || now.Wait.Need() != c.need || !strings.HasPrefix(row.Text, c.row) || !strings.HasPrefix(now.NextCommand(), c.next) {
			t.Errorf("%s: it needs %q, the row is %q, and next is %q", c.name, now.Wait.Need(), row.Text, now.NextCommand())
		}
	}
}

func TestRun(t *testing.T) {
	passed := &state.Verification{Results: []state.Result{{Command: "true"}}}
	failed := &state.Verification{Results: []state.Result{{Command: "false", ExitCode: 1}}}
	open, done := []execute.Step{{State: execute.Pending}}, []execute.Step{{State: execute.Done}}
	for _, c := range []struct {
		now        execute.Snapshot
		agent      string
		words, row string // those of the board, and a part of the status row
	}{
		{execute.Snapshot{Stage: execute.Ready, Next: 1, Steps: open}, "claude", "waits: a start", "Ready; x starts"},
		{execute.Snapshot{Stage: execute.Ready, Next: 1, Steps: open}, "", "waits: a start", "do step 1 yourself"},
		{execute.Snapshot{Stage: execute.Ready, Next: 2, Steps: slices.Concat(done, open)}, "claude", "waits: a start", "goes on at step 2"},
		{execute.Snapshot{Stage: execute.Ready, Owed: true, Steps: done}, "claude", "waits: a start", "your follow-up"},
		{execute.Snapshot{Stage: execute.Working, Doing: "Step 1"}, "claude", "working", "Step 1"},
		{execute.Snapshot{Stage: execute.Working, Request: &execute.Request{Call: "make"}}, "claude", "waits: permission", "your permission"},
		{execute.Snapshot{Stage: execute.Working, Request: &execute.Request{Weakenings: []state.Caveat{{}}}}, "claude", "waits: permission", "The fix changes"},
		{execute.Snapshot{Stage: execute.Working, Request: &execute.Request{Questions: make([]state.Question, 1)}}, "claude", "waits: 1 question", "has 1 question"},
		{execute.Snapshot{Stage: execute.Ready, Halt: job.HaltOf(errors.New("it broke"))}, "claude", "paused: it broke", "Paused: it broke"},
		{execute.Snapshot{Stage: execute.Stuck, Next: 1}, "claude", "waits: step 1 is blocked", "Step 1 is blocked"},
		{execute.Snapshot{Stage: execute.Due, Steps: done}, "claude", "waits: a verification", "runs the verification"},
		{execute.Snapshot{Stage: execute.Due, Verification: passed, Stale: "a.txt changed"}, "claude", "waits: a verification", "but a.txt changed"},
		{execute.Snapshot{Stage: execute.Failed, Verification: failed, RoundsLeft: 2}, "claude", "waits: the verification failed", "2 rounds left"},
		{execute.Snapshot{Stage: execute.Failed, Verification: failed}, "claude", "waits: the verification failed", "mend it"},
		{execute.Snapshot{Stage: execute.Finished, Verification: passed, Steps: []execute.Step{{State: execute.Skipped}}}, "", "waits: work was left undone", "shows the report"},
		{execute.Snapshot{Stage: execute.Finished, Verification: passed, Steps: done}, "", "done", "shows the report"},
	} {
		run := workspace.Run{Snapshot: c.now, Setup: &workspace.Setup{AgentName: c.agent}, Wait: workspace.RunWait(c.now)}
		words := workspace.Standing{Wait: run.Wait}.Words(true)
		if row := OfRun(run).Text; words != c.words || !strings.Contains(row, c.row) {
			t.Errorf("want %q and %q, got %q and %q", c.words, c.row, words, row)
		}
	}
}
