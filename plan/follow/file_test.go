package follow

import (
	"errors"
	"io/fs"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnAbsenceIsBelievedOnceASaveHasHadItsTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		folder := disk.At(t.TempDir())
		f := NewFile(folder, "plan.md")
		reads := func(want error) {
			t.Helper()
			if _, err := f.Read("known"); !errors.Is(err, want) {
				t.Fatalf("got %v, want %v", err, want)
			}
		}
		reads(ErrSaving)
		began := time.Now()
		<-f.overdue.C
		if waited := time.Since(began); waited != slowestSave {
			t.Errorf("told after %v", waited)
		}
		reads(fs.ErrNotExist)
		must(t, os.WriteFile(folder.Path("plan.md"), nil, 0o644))
		reads(ErrSaving)
		<-f.overdue.C
		reads(nil)
	})
}

func TestAnEditKeepsLineEndingsAndYieldsToALaterSave(t *testing.T) {
	folder := disk.At(t.TempDir())
	f := NewFile(folder, "plan.md")
	holds := func(want string) {
		t.Helper()
		if got, _ := folder.Read("plan.md"); string(got) != want {
			t.Fatalf("it holds %q, want %q", got, want)
		}
	}
	must(t, folder.Write("plan.md", []byte("one\r\n")))
	base, err := f.Read("")
	must(t, err)
	edits := []text.Edit{{New: "zero\n"}}
	base, err = f.Edit(base, edits, func(text.File) error { return nil })
	must(t, err)
	holds("zero\r\none\r\n")
	_, err = f.Edit(base, edits, func(text.File) error { return folder.Write("plan.md", []byte("theirs")) })
	if !errors.Is(err, ErrChanged) {
		t.Errorf("got %v", err)
	}
	holds("theirs")
}
