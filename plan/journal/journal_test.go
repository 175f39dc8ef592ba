package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const journalFile = "state/journal.jsonl"

func newPlace(t testing.TB) Place {
	return Place{disk.At(t.TempDir()), disk.NewTrust(disk.At(t.TempDir()))}
}

// add opens the journal, records events, and returns what the opening found.
func add(t testing.TB, s Place, events ...state.Event) Replay {
	t.Helper()
	j, err := s.Open(t.Context())
	must(t, err)
	defer j.Close()
	must(t, j.Record(events...))
	return j.Opened
}

func contents(t testing.TB, s Place, name string) string {
	t.Helper()
	data, err := s.Folder.Read(name)
	must(t, err)
	return string(data)
}

func approvedPlace(t testing.TB) Place {
	s := newPlace(t)
	add(t, s, state.Started{Task: "task"}, state.Revised{Hash: "h"}, state.Presented{}, state.Approved{Hash: "h"})
	return s
}

func TestAJournalCutAnywhereKeepsItsWholeLines(t *testing.T) {
	s := newPlace(t)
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
	s := approvedPlace(t)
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

func TestAClaimCoversItsWholeEvent(t *testing.T) {
	p := approvedPlace(t)
	add(t, p, state.Compared{Changed: []string{"main.go"}})
	must(t, p.Folder.Write(journalFile, []byte(strings.Replace(contents(t, p, journalFile), `["main.go"]`, `[]`, 1))))
	if got := add(t, p); got.State.Proof != nil {
		t.Errorf("an edited line says: %s", got.State.Proof)
	}
}

func TestAnEarlierReleasesClaimCountsOnce(t *testing.T) {
	p := approvedPlace(t)
	add(t, p, state.ChangeRequested{Text: "stop"})
	appendLine := func(data string) {
		line := `{"time":"2026-01-01T00:00:00Z","type":"approved","data":` + data + "}\n"
		must(t, p.Folder.Write(journalFile, []byte(contents(t, p, journalFile)+line)))
	}
	must(t, p.Trust.Record(p.Folder.Path(""), disk.Approval, "h overrule at 2026-01-01T00:00:00Z"))
	appendLine(`{"hash":"h","overrule":true}`)
	if !add(t, p, state.ChangeRequested{Text: "stop"}).State.Approved() {
		t.Error("the approval is lost")
	}
	appendLine(`{"overrule":true,"hash":"h"}`)
	if add(t, p).State.Approved() {
		t.Error("another spelling of its line brought the approval back")
	}
}

func TestAClaimVouchesForOneRecordInOnePlace(t *testing.T) {
	theirs := approvedPlace(t)
	add(t, theirs, state.ExecutionBegan{}, state.FolderAdded{Path: "/etc"}, state.Conversed{Agent: "claude", ID: "private"})
	ours := Place{disk.At(t.TempDir()), theirs.Trust}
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

func TestTheLeaseKeepsASecondWriterOut(t *testing.T) {
	s := newPlace(t)
	j, err := s.Open(t.Context())
	must(t, err)
	must(t, s.StateFolder().Remove(lockName))
	if times, err := j.Restore(); times != 1 || err != nil {
		t.Fatalf("a deleted lock: %v, %v", times, err)
	}
	if _, err := s.Open(t.Context()); !errors.As(err, new(*Busy)) {
		t.Errorf("got %v", err)
	}
	j.Close()
	if busy := s.Holder(); busy != nil {
		t.Error(busy)
	}
}

func TestThoseWhoAskForTheHolderDoNotTakeEachOtherForIt(t *testing.T) {
	s := newPlace(t)
	add(t, s)
	var askers sync.WaitGroup
	for range 4 {
		askers.Go(func() {
			for range 500 {
				if busy := s.Holder(); busy != nil {
					t.Error(busy)
					return
				}
			}
		})
	}
	askers.Wait()
}

func TestATakeoverEndsTheContextAndLetsTheLastEventsIn(t *testing.T) {
	s := newPlace(t)
	j, err := s.Open(t.Context())
	must(t, err)
	go func() {
		<-j.Context().Done()
		if err := j.Record(state.Spent{Lane: state.Executor, USD: 2}); err != nil || !j.TakenOver() {
			t.Errorf("after the request: %v", err)
		}
		j.Close()
	}()
	must(t, s.TakeOver(t.Context()))
	if cost := add(t, s).State.Usage().USD; cost != 2 {
		t.Errorf("$%v is recorded", cost)
	}
}

func TestANewEventRaisesTheHeader(t *testing.T) {
	s := approvedPlace(t)
	header := func() string { return strings.SplitN(contents(t, s, journalFile), "\n", 2)[0] }
	if header() != `{"format":1}` {
		t.Errorf("planning alone gave %s", header())
	}
	add(t, s, state.StepStarted{Step: 1})
	if got := add(t, s).State; header() != `{"format":2}` || !got.Approved() || !got.Execution.Work[1].Started {
		t.Errorf("%s: %+v", header(), got)
	}
}

func TestAnUnknownEventIsRefusedAndNotRewritten(t *testing.T) {
	s := approvedPlace(t)
	later := contents(t, s, journalFile) + `{"time":"2031-01-01T00:00:00Z","type":"teleported","data":{}}` + "\n"
	must(t, s.Folder.Write(journalFile, []byte(later)))
	_, err := s.Open(t.Context())
	if !errors.As(err, new(Unreadable)) || !strings.Contains(err.Error(), "newer format") || contents(t, s, journalFile) != later {
		t.Errorf("got %v", err)
	}
}

func TestAnExecutionsEventCountsOnceAndOnlyAsItWasWritten(t *testing.T) {
	s := newPlace(t)
	add(t, s, state.Verified{Results: []state.Result{{Command: "go test", ExitCode: 1}}})
	failed := contents(t, s, journalFile)
	must(t, s.Folder.Write(journalFile, []byte(strings.Replace(failed, `"exit_code":1`, `"exit_code":0`, 1))))
	if got := add(t, s); got.State.Execution.Verification != nil || !got.Foreign[disk.Execution] {
		t.Errorf("an altered line counts: %+v", got)
	}
	must(t, s.Folder.Write(journalFile, []byte(failed)))
	add(t, s, state.VerificationOutdated{})
	_, verified, _ := strings.Cut(failed, "\n")
	must(t, s.Folder.Write(journalFile, []byte(contents(t, s, journalFile)+verified)))
	if add(t, s).State.Execution.Verification != nil {
		t.Error("a repeated line counts")
	}
}

// FuzzJournal holds for any bytes: no claim counts unvouched, the state can be
// shown, and mending changes nothing but the file.
func FuzzJournal(f *testing.F) {
	fixture, err := os.ReadFile("../../tui/internal/e2e/testdata/format1/state/journal.jsonl")
	must(f, err)
	f.Add(fixture)
	f.Add([]byte("{\"format\":3}\n"))
	f.Add([]byte(`{"type":"staffed","data":{"missions":["a","b","c","d"]}}` + "\nnull\n\n{\"format\":1}\n" + `{"type":"spent","data":{"usd":1e308}}` + "\n{"))
	f.Fuzz(func(t *testing.T, journal []byte) {
		distrusted, err := fold(journal, func(state.Record, state.State) bool { return false })
		if err != nil {
			return
		}
		if s := distrusted.State; s.Approved() || s.Phase() > state.Validate || s.Folders != nil || s.Conversation != "" || s.Proof != nil || len(s.Explorers) > 3 ||
			s.Execution.Origin != nil || s.Execution.Work != nil || s.Execution.Verification != nil {
			t.Fatalf("it vouches for itself: %+v", s)
		}
		believe := func(state.Record, state.State) bool { return true }
		before, _ := fold(journal, believe)
		format, records := repaired(journal, before.Damaged)
		after, err := fold(fmt.Appendf(nil, "{\"format\":%d}\n%s", format, records), believe)
		show := func(s state.State) string {
			return fmt.Sprint(s.Phase(), s.Asking(), s.NoChange, s.ReviewWanted, s.Outline, s.Execution.Verification.Passed(), s.Usage().USD, s.Assumptions(), s.Decision().Clarifications, s.Messages, s.Current().Hash, s.Approval)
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
		s := approvedPlace(b)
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
				journal, err := s.Open(b.Context())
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

// slowEvent holds up the write that stores it.
type slowEvent struct {
	state.Told
	begun, release chan struct{}
}

func (e slowEvent) MarshalJSON() ([]byte, error) {
	close(e.begun)
	<-e.release
	return json.Marshal(e.Told)
}

func TestReadersDoNotWaitForAWrite(t *testing.T) {
	j, err := newPlace(t).Open(t.Context())
	must(t, err)
	defer j.Close()
	must(t, j.SetWorking("lead", true))
	slow := slowEvent{Told: state.Told{Text: "late"}, begun: make(chan struct{}), release: make(chan struct{})}
	recorded := make(chan error)
	go func() { recorded <- j.Record(slow) }()
	<-slow.begun

	changes := j.Changes(t.Context())
	j.Signal()
	<-changes
	must(t, j.Draft("message").Save("half"))
	if len(j.State().Messages) > 0 {
		t.Error("the state holds an event that the disk has yet to take")
	}
	if j.WorkingSince().IsZero() || !j.Saves() || j.TakenOver() {
		t.Error("the journal looks idle or closed during a write")
	}

	close(slow.release)
	must(t, <-recorded)
	<-changes
	if got := j.State().Messages; !slices.Equal(got, []string{"late"}) {
		t.Errorf("messages after the write: %q", got)
	}
}
