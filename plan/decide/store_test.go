package decide

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
)

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newStore(t *testing.T) Store { return NewStore(disk.At(t.TempDir()).Sub("decisions")) }

func contents(t rapid.TB, st Store, name string) string {
	t.Helper()
	data, err := st.folder.Read(name)
	must(t, err)
	return string(data)
}

func TestSaveAndLoad(t *testing.T) {
	st, want := newStore(t), sample()
	must(t, st.Save(want))
	if got, err := st.Load(want.SessionID); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	record := contents(t, st, "dp-Ab3dEf9h.jsonl")
	if strings.Contains(record, "null") || !strings.Contains(record, `"createdAt":"2026-03-04T12:00:00.000Z"`) {
		t.Errorf("record: %s", record)
	}
	if contents(t, st, "20260304-dp-Ab3dEf9h.md") != want.Markdown() || !strings.Contains(contents(t, st, indexFile), `"markdown": "20260304-dp-Ab3dEf9h.md"`) {
		t.Error("the plan is not saved and indexed")
	}
	want.CreatedAt, want.UpdatedAt = Session{}.CreatedAt, Session{}.UpdatedAt
	must(t, st.Save(want))
	if contents(t, st, "dp-Ab3dEf9h.jsonl") != record {
		t.Error("an unchanged session was written again")
	}
}

func TestATornLineLosesOnlyItself(t *testing.T) {
	st, session := newStore(t), Session{SessionID: "dp-torn", Problem: "first", Phase: Init}
	must(t, st.Save(session))
	first := contents(t, st, "dp-torn.jsonl")
	session.Problem = "第二"
	must(t, st.Save(session))
	whole := contents(t, st, "dp-torn.jsonl")
	for _, torn := range []string{whole[:len(first)+1], whole[:strings.Index(whole, "二")+1], whole[:len(whole)-2], first + "\x00\x00"} {
		must(t, st.folder.Write("dp-torn.jsonl", []byte(torn)))
		loaded, err := st.Load("dp-torn")
		if err != nil || loaded.Problem != "first" {
			t.Fatalf("%q: got %+v, %v", torn, loaded, err)
		}
		_, err = st.Apply(loaded, Request{Phase: Clarify, Clarification: state.Clarification{Question: "q"}})
		must(t, err)
		loaded, _ = st.Load("dp-torn")
		if len(loaded.Clarifications) != 1 {
			t.Errorf("%q swallowed the line after it", torn)
		}
	}
}

func TestAnIDNeverLeavesTheFolder(t *testing.T) {
	st := newStore(t)
	for _, id := range []string{"", "../dp-a", "dp-../../a", "dp-a/b", "/dp-a", "dp-a\n", "dp-a\x00", "dp-" + strings.Repeat("a", 300)} {
		if _, err := st.Load(id); !errors.Is(err, ErrNotFound) || st.Save(Session{SessionID: id}) == nil {
			t.Errorf("%q was accepted: %v", id, err)
		}
	}
	must(t, st.folder.Write("dp-a.jsonl", []byte(`{"session": {"sessionId": "../b", "phase": "init"}}`)))
	if got, err := st.Load("dp-a"); err != nil || got.SessionID != "dp-a" {
		t.Errorf("got %q, %v", got.SessionID, err)
	}
	must(t, os.Symlink("dp-a.jsonl", st.folder.Path("dp-link.jsonl")))
	if err := st.Save(Session{SessionID: "dp-link"}); err == nil || !strings.Contains(err.Error(), "symbolic link") {
		t.Errorf("saving through a link: %v", err)
	}
}

func TestTheIndex(t *testing.T) {
	st := newStore(t)
	must(t, st.folder.Write(indexFile, []byte(`{"other": {"kept": true}}`)))
	must(t, st.Save(Session{SessionID: "dp-a"}))
	if index := contents(t, st, indexFile); !strings.Contains(index, `"kept": true`) {
		t.Errorf("another program's entry is lost: %s", index)
	}
	must(t, st.folder.Write(indexFile, []byte("<<<<<<< conflict")))
	must(t, st.Save(Session{SessionID: "dp-b"}))
	files, _ := st.folder.List()
	if index, err := st.readIndex(); err != nil || len(index) != 2 || contents(t, st, files[3].Name()) != "<<<<<<< conflict" {
		t.Errorf("the index was not rebuilt with the old one kept: %s, %v", index, err)
	}
}

func TestWritersShareASession(t *testing.T) {
	st := newStore(t)
	stale, err := st.Apply(Session{}, Request{Phase: Init, NewID: NewID(), Problem: "p"})
	must(t, err)
	var writers sync.WaitGroup
	for i := range 20 {
		writers.Go(func() {
			if _, err := st.Apply(stale, Request{Phase: Explore, Approach: state.Approach{BranchID: fmt.Sprint(i), Name: "n"}}); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if got, err := st.Load(stale.SessionID); err != nil || len(got.Approaches) != 20 {
		t.Errorf("%d approaches are left: %v", len(got.Approaches), err)
	}
}

// Whatever is sent, memory and disk agree, and a refused move changes neither.
func TestRandomMoves(t *testing.T) {
	st := newStore(t)
	word := rapid.SampledFrom([]string{"", "a", "a", "b", "a|\n\u2028\"b"})
	rapid.Check(t, func(t *rapid.T) {
		session := sample()
		session.Phase = rapid.SampledFrom([]state.DecisionPhase{Init, Explore, Evaluate}).Draw(t, "state")
		must(t, st.Save(session))
		defer func() { must(t, st.folder.Remove(recordFile(session.SessionID))) }()
		for range 4 {
			before, record := fmt.Sprint(session), contents(t, st, recordFile(session.SessionID))
			id := word.Draw(t, "id")
			next, err := st.Apply(session, Request{
				Phase:         rapid.SampledFrom([]state.DecisionPhase{Clarify, Explore, Evaluate, Finalize}).Draw(t, "phase"),
				Clarification: state.Clarification{Question: id}, Approach: state.Approach{BranchID: id, Name: "n"}, SelectedBranch: id,
				Evaluation: state.Evaluation{BranchID: id, Scores: state.Scores{Risk: rapid.Float64Range(0, 15).Draw(t, "risk")}},
				Unreadable: rapid.SampledFrom([]error{nil, nil, errors.New("unreadable")}).Draw(t, "fault"),
			})
			if fmt.Sprint(session) != before || (err != nil && contents(t, st, recordFile(session.SessionID)) != record) {
				t.Fatalf("a move changed what it must not: %v", err)
			}
			if saved, _ := st.Load(session.SessionID); !same(saved, next) {
				t.Fatalf("saved %+v, but returned %+v", saved, next)
			}
			session = next
		}
	})
}
