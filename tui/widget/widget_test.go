package widget

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"ultraplan/tui/theme"
)

func TestRowsKeepToTheirWidth(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "word", " ", " ", "-", "日本", "e\u0301", "🙂", "\x1b[1mbold words\x1b[m", "api/router.go:11"}
	sample := func() (s string) {
		for range random.IntN(20) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	letters := func(s string) string { return strings.Join(strings.Fields(ansi.Strip(s)), "") }
	for range 2000 {
		text, width := sample(), 6+random.IntN(40)
		box := Box(theme.New(true), sample(), text+"\n"+sample(), width, 5, random.IntN(2) == 0)
		for _, row := range append(box, Fit(text, width), Spread(text, sample(), width)) {
			if got := ansi.StringWidth(row); got != width || len(box) != 5 {
				t.Fatalf("%q is %d wide, want %d; the box has %d rows", row, got, width, len(box))
			}
		}
		rows := Wrap(text, width)
		if letters(strings.Join(rows, "")) != letters(text) || slices.ContainsFunc(rows, func(row string) bool { return ansi.StringWidth(row) > width }) {
			t.Fatalf("%q at %d columns became %q", text, width, rows)
		}
	}
}

func TestWrappedRowsCanBeDrawnAlone(t *testing.T) {
	want := []string{"- \x1b[1mone\x1b[m", "  \x1b[1mtwo\x1b[m", "  six"}
	if got := Hang("- ", "\x1b[1mone two\x1b[m six", 6); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestCursorStaysInItsWindow(t *testing.T) {
	var c Cursor
	for _, step := range []struct{ by, count, index, from, to int }{
		{2, 10, 2, 0, 3}, {1, 10, 3, 1, 4}, {-1, 10, 2, 1, 4}, {far, 10, 9, 7, 10}, {0, 2, 1, 0, 2}, {0, 0, 0, 0, 0},
	} {
		c.Move(step.by, step.count)
		if from, to := c.Window(step.count, 3); c.Index != step.index || from != step.from || to != step.to {
			t.Errorf("%+v: row %d in %d to %d", step, c.Index, from, to)
		}
	}
}

func TestScrollFollowsTheTailUntilTheUserLeavesIt(t *testing.T) {
	s := Scroll{Tail: true}
	for _, step := range []struct {
		by         int
		rows, want string
	}{
		{0, "abcde", "c,d,e"}, {0, "abcdef", "d,e,f"}, {-1, "abcdefg", "c,d,↓ 3 more rows"}, {far, "abcdefgh", "f,g,h"}, {0, "a", "a"},
	} {
		s.Move(step.by)
		if got := ansi.Strip(strings.Join(s.View(theme.Colourless(), strings.Split(step.rows, ""), 3), ",")); got != step.want {
			t.Errorf("%+v shows %q", step, got)
		}
	}
}

func TestFieldTakesAWholePasteAsText(t *testing.T) {
	f := NewField("", "")
	if !f.Update(tea.PasteMsg{Content: strings.Repeat("line\r\n", 300) + "\x1b[2Jend"}) {
		t.Fatal("the paste changed nothing")
	}
	if got := f.Value(); strings.Count(got, "line\n") != 300 || strings.ContainsAny(got, "\x1b\r") || !strings.HasSuffix(got, "end") {
		t.Errorf("the field holds %q", got)
	}
	if f.Update(tea.KeyPressMsg{Code: tea.KeyLeft}) {
		t.Error("moving the cursor counts as a change")
	}
	f.Layout(theme.Colourless(), 20, 4)
	if len(f.Rows()) != 4 {
		t.Errorf("it takes %d rows", len(f.Rows()))
	}
}
