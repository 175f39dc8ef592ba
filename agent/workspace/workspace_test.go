package workspace

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"ultraplan/agent/execute"
	"ultraplan/agent/fake"
	"ultraplan/agent/planning"
	"ultraplan/agent/process"
	"ultraplan/plan/decide"
	"ultraplan/plan/earlier"
	"ultraplan/plan/journal"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/repo/repotest"
)

func TestMain(m *testing.M) {
	process.RunGuard()
	goleak.VerifyTestMain(m)
}

const greeting = "# Implementation Plan: Greet\n\n## Context\nSay hello.\n\n## Changes\n\n### Greeting\n- **File**: `a.txt:1`\n\n" +
	"## Implementation Sequence\n1. Greet in `a.txt`\n\n## Verification\n```sh\ntest -f a.txt\n```\n"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newOptions(t *testing.T) Options {
	dir := repotest.New(t, repotest.Files{"a.txt": "bye\n"})
	return Options{Repo: must(repo.At(dir)), UserState: disk.At(t.TempDir()), Settings: Settings{Sandbox: new(false)}}
}

func enter(t *testing.T, options Options, opening Opening) *Workspace {
	t.Helper()
	w, err := Enter(t.Context(), options, opening)
	ok(t, err)
	t.Cleanup(w.Close)
	return w
}

func until(t *testing.T, w *Workspace, what string, holds func() bool) {
	t.Helper()
	changes, deadline := w.Changes(), time.After(30*time.Second)
	for !holds() {
		select {
		case <-changes:
		case <-deadline:
			t.Fatalf("never saw %s", what)
		}
	}
}

func approve(t *testing.T, w *Workspace) {
	t.Helper()
	ok(t, w.Approve(must(w.Checked(t.Context())).Terms(), Waiver{Errors: true}))
}

func approved(t *testing.T, options Options) *Workspace {
	t.Helper()
	w := enter(t, options, Opening{Task: &planning.Task{Text: "Greet", Plan: greeting}})
	approve(t, w)
	return w
}

func bundleOfPlan(t *testing.T, w *Workspace) *BundleState {
	t.Helper()
	ok(t, w.OpenBundle())
	return w.Snapshot().Bundle
}

func confirm(t *testing.T, w *Workspace) {
	t.Helper()
	hash := bundleOfPlan(t, w).Hash
	ok(t, w.Bundle().Confirm(hash))
}

func runOf(t *testing.T, w *Workspace) *Run {
	t.Helper()
	ok(t, w.OpenRun())
	return w.Snapshot().Run
}

func confirmed(t *testing.T, options Options) (*Workspace, Execution) {
	t.Helper()
	w := approved(t, options)
	confirm(t, w)
	ok(t, w.OpenRun())
	return w, w.Execution()
}

func TestOneProcessHoldsSeveralPlans(t *testing.T) {
	finish := func(s *fake.Session) { _, _ = s.Host("finish_step", `{"status":"done"}`) }
	var all []*Workspace
	for range 2 {
		options := newOptions(t)
		options.Agent = fake.Playing(finish)
		w, run := confirmed(t, options)
		ok(t, run.Start(false))
		all = append(all, w)
	}
	for _, w := range all {
		until(t, w, "the end", func() bool { return w.Snapshot().Phase() == state.Done })
		if now := w.Snapshot(); now.Usage().USD != fake.TurnCost || now.Execution.Origin.Dir != w.Options().Repo.Root {
			t.Errorf("$%v in %s", now.Usage().USD, now.Execution.Origin.Dir)
		}
	}
}

func TestATakeoverStopsTheExecutionAndKeepsItsCost(t *testing.T) {
	options := newOptions(t)
	working := make(chan struct{})
	options.Agent = fake.Playing(func(s *fake.Session) {
		close(working)
		<-s.Turn().Done()
	})
	first, run := confirmed(t, options)
	ok(t, run.Start(false))
	<-working
	if _, err := Open(t.Context(), options); !errors.As(err, new(*journal.Busy)) {
		t.Fatalf("got %v", err)
	}
	second := enter(t, options, Opening{TakeOver: true})
	if !first.TakenOver() || first.Snapshot().RunIsBusy() || second.Snapshot().Usage().USD != fake.TurnCost {
		t.Errorf("the first is at %s, and the second knows of $%v", first.Snapshot().Run.Stage, second.Snapshot().Usage().USD)
	}
	for _, err := range []error{run.Start(false), run.Tick(1, true), first.Planning().Tell("hello")} {
		if !errors.Is(err, journal.ErrClosed) {
			t.Errorf("a command of the first gave %v", err)
		}
	}
	if step := runOf(t, second).Steps[0]; step.State != execute.Interrupted {
		t.Errorf("the step is %s", step.State)
	}
}

func TestAWatcherSeesAndChangesNothing(t *testing.T) {
	options := newOptions(t)
	w := enter(t, options, Opening{Task: &planning.Task{Text: "Greet", Plan: greeting}})
	options.Watch = true
	watcher := enter(t, options, Opening{})
	if err := watcher.Planning().Tell("hello"); !errors.Is(err, planning.ErrWatching) {
		t.Errorf("got %v", err)
	}
	approve(t, w)
	until(t, watcher, "the approval, from outside", func() bool { return watcher.Snapshot().Cleared() })
}

func TestErrorsAreApprovedOnlyIfWaived(t *testing.T) {
	w := enter(t, newOptions(t), Opening{Task: &planning.Task{Text: "Greet", Plan: strings.Replace(greeting, "a.txt:1", "a.txt:9", 1)}})
	terms := must(w.Checked(t.Context())).Terms()
	if err := w.Approve(terms, Waiver{Review: true}); !errors.As(err, new(NotApproved)) || w.Snapshot().Approved() {
		t.Errorf("got %v", err)
	}
	ok(t, w.Approve(terms, Waiver{Errors: true}))
}

func TestABundleFolderRunsInOnePlace(t *testing.T) {
	options := newOptions(t)
	review := must(ReadBundle(bundleOfPlan(t, approved(t, options)).Folder, options.Trust()))
	defer must(OpenToExecute(t.Context(), options, review)).Close()
	if _, err := OpenToExecute(t.Context(), options, review); !strings.Contains(fmt.Sprint(err), "another terminal") {
		t.Errorf("got %v", err)
	}
}

func TestAnArchivedPlanComesBackWhole(t *testing.T) {
	options := newOptions(t)
	first, run := confirmed(t, options)
	ok(t, run.Tick(1, true))
	first.Close()
	enter(t, options, Opening{Task: &planning.Task{Text: "Add refunds"}}).Close()
	if _, err := os.Stat(options.Store().Bundle().Path("")); err == nil {
		t.Error("the new plan has the old one's bundle")
	}
	w := enter(t, options, Opening{Archived: must(options.Store().FindArchived("greet"))})
	names := must(options.Store().Archived())
	if w.Snapshot().Text != greeting || runOf(t, w).Done() != 1 || len(names) != 1 || !strings.HasSuffix(names[0], "-add-refunds") {
		t.Errorf("the archive holds %v", names)
	}
}

func TestADecisionRecordIsTakenUp(t *testing.T) {
	options := newOptions(t)
	record := decide.Session{
		SessionID: decide.NewID(), Problem: "Greet", Phase: decide.Done, SelectedApproach: "a", Constraints: []string{"no new module"},
		Approaches:     []state.Approach{{BranchID: "a", Name: "Middleware", Description: "Wrap the mux."}},
		Clarifications: []state.Clarification{{Question: "By what?", Answer: "address"}},
	}
	ok(t, decide.NewStore(options.Store().Decisions()).Save(record))
	w := enter(t, options, must(Resume(options.Store(), earlier.Plan{Kind: earlier.Decision, Name: record.SessionID, Markdown: record.PlanMarkdown()})))
	approve(t, w)
	handoff := must(w.engine.Handoff())
	for _, part := range []string{"Middleware: Wrap the mux.", "A: address", "no new module"} {
		if all := fmt.Sprint(handoff.Decision, handoff.Answers, handoff.Constraints); !strings.Contains(all, part) {
			t.Errorf("no %q in %s", part, all)
		}
	}
}

func TestOthersKnowAtOnceWhetherAPlanOutlivesItsTerminal(t *testing.T) {
	options := newOptions(t)
	held := NewHeld(t.Context(), Hooks{OnOpen: func(*Workspace) {}, OnUnseen: func(Snapshot, Standing) {}})
	defer held.Close()
	told := func() Standing { return options.StandingAt(options.Repo.Root, state.State{}) }
	held.SetOutlives(true)
	must(held.Enter(options, Opening{Task: &planning.Task{Text: "Greet", Plan: greeting}}))
	if !told().Outlives {
		t.Errorf("once it is open, they read %+v", told())
	}
	for _, outlives := range []bool{false, true} {
		if held.SetOutlives(outlives); told().Outlives != outlives {
			t.Errorf("once it is set to %v, they read %+v", outlives, told())
		}
	}
	held.Close()
	if held.SetOutlives(false); options.Running(options.Repo.Root).Exists(standingFile) {
		t.Error("a closed plan has a standing")
	}
}
