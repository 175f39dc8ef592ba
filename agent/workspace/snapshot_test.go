package workspace

import (
	"errors"
	"testing"

	"ultraplan/agent/fake"
	"ultraplan/bundle"
	"ultraplan/plan/sys/disk"
)

func TestOnlyAnAttendedPlanOpensItsBundleAndItsRun(t *testing.T) {
	options := newOptions(t)
	w := approved(t, options)
	if now := w.Snapshot(); now.Bundle != nil || now.Run != nil || options.Store().Bundle().Exists(bundle.File) {
		t.Fatal("a snapshot has opened something")
	}
	w.Attend()
	until(t, w, "the bundle", func() bool { return w.Snapshot().Bundle != nil })
	before := w.Snapshot()
	ok(t, w.Bundle().Confirm(before.Bundle.Hash))
	if now := w.Snapshot(); now.Confirmation != before.Bundle.Hash || !now.Bundle.Confirmed || before.Bundle.Confirmed {
		t.Errorf("the plan has the confirmation %q; the earlier snapshot is confirmed: %v", now.Confirmation, before.Bundle.Confirmed)
	}
	until(t, w, "the run", func() bool { return w.Snapshot().Run != nil })
	if now := w.Snapshot(); now.Run.Begun() || now.Wait.For != ForStart || !now.Since(before).RunOpened {
		t.Errorf("the run is at %s, and waits for %s", now.Run.Stage, now.Wait.For)
	}
}

func TestAnEditOfTheBundleWithdrawsThePlansConfirmation(t *testing.T) {
	w, _ := confirmed(t, newOptions(t))
	shown := w.Snapshot().Bundle.Content
	edited := shown.Clone()
	edited.Switch(bundle.Ref{Section: bundle.Rules}, !shown.Rules[0].Enabled)
	ok(t, w.Bundle().Replace("switched", shown, edited))
	if now := w.Snapshot(); now.Confirmation != "" || now.Wait.For != ForConfirmation {
		t.Errorf("it waits for %s, with the confirmation %q", now.Wait.For, now.Confirmation)
	}
	if err := w.Bundle().Replace("switched again", shown, edited); !errors.Is(err, bundle.ErrChanged) {
		t.Errorf("an edit of what is no longer there gave %v", err)
	}
	if must(w.Bundle().Undo()) != "switched" || w.Snapshot().Confirmation == "" {
		t.Error("the undo did not bring the confirmation back")
	}
}

func TestTheBundleStaysAsItIsWhileAStepRuns(t *testing.T) {
	options := newOptions(t)
	options.Agent = fake.Playing(func(s *fake.Session) { <-s.Turn().Done() })
	w, run := confirmed(t, options)
	ok(t, run.Start(false))
	shown := w.Snapshot().Bundle.Content
	if err := w.Bundle().Replace("emptied", shown, bundle.Bundle{}); !errors.Is(err, ErrStepRunning) {
		t.Errorf("got %v", err)
	}
}

func TestAWorkspaceWithNoPlanningHasASnapshot(t *testing.T) {
	options := newOptions(t)
	read := must(CreateBundle(disk.At(t.TempDir()), options.Trust(), bundle.Bundle{Task: "Greet", PlanMarkdown: greeting}))
	w := must(OpenToExecute(t.Context(), options, read))
	defer w.Close()
	confirm(t, w)
	runOf(t, w)
	if now := w.Snapshot(); now.Planned || now.Run.Task != "Greet" || now.Wait.Need() != "a start" {
		t.Errorf("it waits for %+v", now.Wait)
	}
}
