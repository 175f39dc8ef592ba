package store

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"ultraplan/plan/journal"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newStore(t testing.TB) Store { return At(t.TempDir(), disk.NewTrust(disk.At(t.TempDir()))) }

func contents(t testing.TB, s Store, name string) string {
	t.Helper()
	data, err := s.Folder.Read(name)
	must(t, err)
	return string(data)
}

func approvedStore(t testing.TB) Store {
	s := newStore(t)
	add(t, s, state.Started{Task: "task"}, state.Revised{Hash: "h"}, state.Presented{}, state.Approved{Hash: "h"})
	return s
}

// add opens the store, and records events.
func add(t testing.TB, s Store, events ...state.Event) {
	t.Helper()
	j, err := s.Open(t.Context())
	must(t, err)
	defer j.Close()
	must(t, j.Record(events...))
}

func TestAnOpenPlanIsNotArchived(t *testing.T) {
	s := newStore(t)
	j, err := s.Open(t.Context())
	must(t, err)
	defer j.Close()
	if _, err := s.Archive("task", time.Now()); !errors.As(err, new(*journal.Busy)) {
		t.Errorf("got %v", err)
	}
}

func TestAMoveThatWasCutOffIsGathered(t *testing.T) {
	for _, left := range [][]string{nil, {"notes.md"}, {"notes.md", PlanFile}} {
		s := approvedStore(t)
		must(t, errors.Join(s.Folder.Write(PlanFile, []byte("plan")), s.Folder.Write("notes.md", []byte("notes")), s.Folder.Write(movingFile, []byte("half"))))
		must(t, os.MkdirAll(s.Folder.Path("archive/half"), 0o755))
		must(t, s.move(".", "archive/half", left))
		add(t, s)
		if names, _ := s.Archived(); contents(t, s, PlanFile)+contents(t, s, "notes.md") != "plannotes" || names != nil || s.Folder.Exists(movingFile) {
			t.Errorf("with %v moved, the archive holds %v", left, names)
		}
	}
}

func TestUnarchivingOverwritesNothing(t *testing.T) {
	s := approvedStore(t)
	must(t, errors.Join(s.Folder.Write("notes.md", []byte("old")), s.Folder.Write("task_plan.md", []byte("old"))))
	name, err := s.Archive("../Café task", time.Date(2030, 1, 2, 0, 0, 0, 0, time.UTC))
	must(t, errors.Join(err, s.Folder.Write("task_plan.md", []byte("new"))))
	if err := s.Unarchive(name); err == nil || !strings.Contains(err.Error(), "task_plan.md is in the way") {
		t.Errorf("got %v", err)
	}
	if got := contents(t, s, "archive/"+name+"/notes.md") + contents(t, s, "task_plan.md"); got != "oldnew" || !strings.HasPrefix(name, "2030-01-02-caf") {
		t.Errorf("%s: %s", name, got)
	}
}

func TestOnlyOldTemporaryFilesAreSwept(t *testing.T) {
	s := newStore(t)
	kept := map[string]bool{".AAAAAAAAAA.tmp": false, ".BBBBBBBBBB.tmp": true, "mine.tmp": true}
	for name := range kept {
		must(t, s.Folder.Write(name, nil))
		if name != ".BBBBBBBBBB.tmp" {
			must(t, os.Chtimes(s.Folder.Path(name), time.Time{}, time.Now().Add(-time.Hour)))
		}
	}
	add(t, s)
	for name, want := range kept {
		if s.Folder.Exists(name) != want {
			t.Errorf("%s: kept is %v", name, !want)
		}
	}
}
