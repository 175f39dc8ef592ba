package store

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"ultraplan/plan/disk"
	"ultraplan/plan/state"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newStore(t testing.TB) Store { return At(t.TempDir(), disk.NewTrust(disk.At(t.TempDir()))) }

// add opens the journal, appends events, and returns what the opening found.
func add(t testing.TB, s Store, events ...state.Event) Replay {
	t.Helper()
	journal, replayed, err := s.Open()
	must(t, err)
	defer journal.Close()
	var records []state.Record
	for _, event := range events {
		records = append(records, state.Record{Time: time.Now(), Event: event})
	}
	must(t, journal.Append(records...))
	return replayed
}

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

func TestAJournalCutAnywhereKeepsItsWholeLines(t *testing.T) {
	s := newStore(t)
	add(t, s, state.Told{Text: "one"}, state.Told{Text: "två"})
	whole := contents(t, s, journalFile)
	for cut := 0; cut < len(whole); cut += 3 {
		must(t, s.Folder.WriteUnsynced(journalFile, []byte(whole[:cut])))
		add(t, s, state.Told{Text: "after"})
		want := slices.Concat([]string{"one", "två"}[:max(strings.Count(whole[:cut], "\n")-1, 0)], []string{"after"})
		if again := add(t, s); !slices.Equal(again.State.Messages, want) || again.Torn || again.Damaged != nil {
			t.Fatalf("cut at %d: %+v", cut, again)
		}
	}
}

func TestADamagedLineWithdrawsTheApprovalForGood(t *testing.T) {
	s := approvedStore(t)
	add(t, s, state.ChangeRequested{Text: "not yet"}, state.Told{Text: "later"})
	damaged := strings.Replace(contents(t, s, journalFile), "change-requested", "\x00\x00", 1)
	must(t, s.Folder.Write(journalFile, []byte(damaged)))
	for _, wantDamaged := range [][]int{{6}, nil} {
		if got := add(t, s); got.State.Approved() || !slices.Equal(got.Damaged, wantDamaged) || !slices.Equal(got.State.Messages, []string{"later"}) {
			t.Errorf("got %+v", got)
		}
	}
	if contents(t, s, journalFile+".damaged") != damaged {
		t.Error("no copy was kept")
	}
}

func TestAClaimVouchesForOneRecordInOnePlace(t *testing.T) {
	theirs := approvedStore(t)
	add(t, theirs, state.ExecutionBegan{}, state.FolderAdded{Path: "/etc"}, state.Conversed{Agent: "claude", ID: "private"})
	ours := At(t.TempDir(), theirs.Trust)
	must(t, os.CopyFS(ours.Folder.Path(""), os.DirFS(theirs.Folder.Path(""))))
	got := add(t, ours, state.Approved{Hash: "h"})
	if got.State.Approved() || got.State.Folders != nil || got.State.Conversation != "" || !got.Foreign[disk.Approval] {
		t.Errorf("the copy counts: %+v", got)
	}
	if got = add(t, ours); got.State.Phase() != state.Bundle || got.Foreign[disk.Approval] {
		t.Errorf("approving the same text woke the copy's records: %+v", got)
	}

	add(t, ours, state.ChangeRequested{Text: "stop"})
	pulled := `{"time":"2030-01-01T00:00:00Z","type":"approved","data":{"hash":"h"}}` + "\n"
	must(t, ours.Folder.Write(journalFile, []byte(contents(t, ours, journalFile)+pulled)))
	if add(t, ours).State.Approved() {
		t.Error("a pulled line brought a withdrawn approval back")
	}
}

func TestTheLockKeepsASecondWriterOut(t *testing.T) {
	s := newStore(t)
	journal, _, err := s.Open()
	must(t, err)
	must(t, s.Folder.Remove(lockFile))
	if restored, err := journal.Restore(); !restored || err != nil {
		t.Fatalf("a deleted lock: %v, %v", restored, err)
	}
	if _, err := s.Archive("task", time.Now()); !errors.As(err, new(*Busy)) {
		t.Errorf("got %v", err)
	}
	journal.Close()
	if busy := s.Holder(); busy != nil {
		t.Error(busy)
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

// FuzzJournal holds for any bytes: no claim counts unvouched, the state can be
// shown, and mending changes nothing but the file.
func FuzzJournal(f *testing.F) {
	fixture, err := os.ReadFile("../../tui/e2e/testdata/format1/state/journal.jsonl")
	must(f, err)
	f.Add(fixture)
	f.Add([]byte("{\"format\":2}\n"))
	f.Add([]byte(`{"type":"staffed","data":{"missions":["a","b","c","d"]}}` + "\nnull\n\n{\"format\":1}\n" + `{"type":"spent","data":{"usd":1e308}}` + "\n{"))
	f.Fuzz(func(t *testing.T, journal []byte) {
		distrusted, err := fold(journal, func(disk.Claim, string) bool { return false })
		if err != nil {
			return
		}
		if s := distrusted.State; s.Approved() || s.Phase() > state.Validate || s.Folders != nil || s.Conversation != "" || s.Proof != nil || len(s.Explorers) > 3 {
			t.Fatalf("it vouches for itself: %+v", s)
		}
		believe := func(disk.Claim, string) bool { return true }
		before, _ := fold(journal, believe)
		after, err := fold(mended(journal, before.Damaged), believe)
		show := func(s state.State) string {
			return fmt.Sprint(s.NextAction(), s.Cost(), s.Assumptions(), s.Decision().Clarifications, s.Messages, s.Current().Hash, s.Approval)
		}
		if err != nil || after.Torn || after.Damaged != nil || show(after.State) != show(before.State) {
			t.Fatalf("mending gave %+v, %v", after, err)
		}
	})
}

// BenchmarkResume opens a journal, and one ten times as long.
func BenchmarkResume(b *testing.B) {
	// The short one is opened ten times in a row, so that both meet the same noise.
	resume := func(rounds, times int) float64 {
		s := approvedStore(b)
		var events []state.Event
		for n := range rounds {
			hash := fmt.Sprintf("%064d", n)
			events = append(events, state.Told{Text: "change it"}, state.Found{Lane: "lead", Topic: "Patterns", Text: hash}, state.Revised{Hash: hash},
				state.Presented{}, state.Spent{Lane: "lead", USD: 0.01}, state.Replied{Handled: n}, state.Worked{Milliseconds: 9})
			if n%10 == 0 {
				events = append(events, state.Approved{Hash: hash})
			}
		}
		add(b, s, events...)
		best := time.Hour
		for range 9 {
			began := time.Now()
			for range times {
				journal, _, err := s.Open()
				must(b, err)
				journal.Close()
			}
			best = min(best, time.Since(began)/time.Duration(times))
		}
		return best.Seconds() * 1000
	}
	for b.Loop() {
		short, long := resume(150, 10), resume(1500, 1)
		b.ReportMetric(short, "ms/1k-events")
		b.ReportMetric(long, "ms/10k-events")
		b.ReportMetric(long/short, "long/short")
	}
}
