package frame

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"ultraplan/plan/attach"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo/repotest"
	"ultraplan/tui/theme"
)

func typeInto(f *Field, words string) {
	for _, r := range words {
		f.Update(tea.KeyPressMsg{Code: r, Text: string(r)})
	}
}

func TestALongPasteIsFoldedAndComesBackWhole(t *testing.T) {
	pastes := disk.At(t.TempDir())
	host := &Host{Pastes: &pastes}
	f := host.NewField("", "", func() {})
	trace := strings.Repeat("\tat frame\n", 500)
	typeInto(f, "see ")
	f.Update(tea.PasteMsg{Content: strings.ReplaceAll(trace, "\n", "\r")})
	f.Update(tea.KeyPressMsg{Code: tea.KeyLeft})
	typeInto(f, " now") // inside the label, so it goes after
	if rows := f.Rows(theme.Colourless(), 60, 5); len(rows) != 1 || !strings.Contains(rows[0], "500 lines, 5 KB] now") {
		t.Errorf("the field shows %q", rows)
	}
	// The next run has only the draft and the folder.
	if err := host.Finish(); err != nil {
		t.Fatal(err)
	}
	if whole, err := (&Host{Pastes: &pastes}).Unfold(f.Value()); err != nil || whole != "see "+trace+" now" {
		t.Errorf("it unfolds to %d bytes: %v", len(whole), err)
	}
	if _, err := (&Host{}).Unfold(f.Value()); err == nil {
		t.Error("a paste that is lost went unnoticed")
	}
	for range len(" now") + 1 {
		f.Update(tea.KeyPressMsg{Code: tea.KeyBackspace})
	}
	if f.Value() != "see " || host.message != "The paste is deleted." {
		t.Errorf("the field holds %q, and says %q", f.Value(), host.message)
	}
}

func TestAPasteOverTheLimitIsRefused(t *testing.T) {
	host := &Host{}
	f := host.NewField("", "", func() {})
	f.Update(tea.PasteMsg{Content: strings.Repeat("x", MaxText)})
	before := f.Value()
	f.Update(tea.PasteMsg{Content: strings.Repeat("y", foldBytes+1)})
	if whole, err := host.Unfold(f.Value()); err != nil || len(whole) != MaxText || f.Value() != before || !strings.Contains(host.message, "limit of 2 MB") {
		t.Errorf("the field holds %q, and says %q (%v)", f.Value(), host.message, err)
	}
}

// A key's cost takes in the draft that it saves and the drawing of the field.
func BenchmarkKeyAfterAPaste(b *testing.B) {
	keyAfter := func(paste string) func() {
		folder := disk.At(b.TempDir())
		host := &Host{Pastes: &folder}
		var f *Field
		f = host.NewField("", "", func() { host.Fail(disk.Draft{Folder: folder, Name: "draft"}.Save(f.Value())) })
		f.Update(tea.PasteMsg{Content: paste})
		typeInto(f, "a")
		return func() {
			for range 50 {
				typeInto(f, "x")
				f.Rows(theme.Colourless(), 76, 8)
				f.Update(tea.KeyPressMsg{Code: tea.KeyBackspace})
				f.Rows(theme.Colourless(), 76, 8)
			}
		}
	}
	pasted, empty := keyAfter(strings.Repeat("a line of a log\n", 1<<16)), keyAfter("")
	for b.Loop() {
		b.ReportMetric(repotest.Ratio(pasted, empty), "x-empty-field")
	}
}

func TestAShortPasteKeepsItsTabs(t *testing.T) {
	const recipe = "test:\n\tgo test ./...\n"
	host := &Host{}
	f := host.NewField("", "", func() {})
	f.Update(tea.PasteMsg{Content: recipe})
	if whole, err := host.Unfold(f.Value()); err != nil || whole != recipe {
		t.Errorf("got %q, %v", whole, err)
	}
}

func TestADroppedScreenshotIsFoundThoughItsNarrowSpaceCameAsAPlainOne(t *testing.T) {
	folder := disk.At(t.TempDir())
	const name = "Screenshot at 9.41.07\u202fPM.png"
	if err := folder.Write(name, []byte("image")); err != nil {
		t.Fatal(err)
	}
	f := (&Host{}).NewField("", "", func() {})
	f.ForAgent = true
	f.Update(tea.PasteMsg{Content: folder.Path(`Screenshot\ at\ 9.41.07\ PM.png`)})
	if want := attach.Spell(folder.Path(name)) + " "; f.Value() != want {
		t.Errorf("got %q, want %q", f.Value(), want)
	}
}
