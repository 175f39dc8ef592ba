package progress

import (
	"testing"
	"time"

	"ultraplan/agent/execute"
	"ultraplan/agent/workspace"
	"ultraplan/plan/state"
)

func TestAFollowUpThatEndsBetweenTwoSnapshotsStillChoosesThePane(t *testing.T) {
	verified := func(second int64, followUps int) execute.Snapshot {
		s := execute.Snapshot{
			Steps:        []execute.Step{{State: execute.Done, Files: []string{"a.txt"}}},
			Verification: &state.Verification{At: time.Unix(second, 0), Results: []state.Result{{Command: "true"}}},
		}
		for range followUps {
			s.Extras = append(s.Extras, execute.Step{State: execute.Done, Kind: state.FollowUp})
		}
		return s
	}
	var p Pane
	var was workspace.Snapshot
	setup := &workspace.Setup{}
	for _, c := range []struct {
		after   string
		now     execute.Snapshot
		changes bool
	}{
		{"the plan's steps", verified(1, 0), true},
		{"a question", verified(1, 1), false},
		{"nothing", verified(1, 1), false},
		{"a follow-up that was verified", verified(2, 2), true},
	} {
		now := workspace.Snapshot{Run: &workspace.Run{Snapshot: c.now, Setup: setup}}
		p.now = *now.Run
		p.followWork(now.Since(was))
		was = now
		if p.WantsChanges() != c.changes {
			t.Errorf("after %s, the Changes pane is wanted: %v", c.after, p.WantsChanges())
		}
	}
}

func TestWorkIsNotCalledVerifiedDuringAFollowUp(t *testing.T) {
	var p Pane
	p.now.Verification = &state.Verification{Results: []state.Result{{Command: "true"}}}
	for step, want := range map[execute.State]string{execute.Running: "follow-up not verified", execute.Done: "verified"} {
		p.now.Extras = []execute.Step{{State: step, Kind: state.FollowUp}}
		if got := p.headline(); got != want {
			t.Errorf("with a follow-up that is %s the work is %q, want %q", step, got, want)
		}
	}
}
