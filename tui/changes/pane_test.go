package changes

import (
	"crypto/sha1"
	"fmt"
	"io/fs"
	"maps"
	"reflect"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"ultraplan/plan/comment"
	"ultraplan/plan/diff"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo/repotest"
	"ultraplan/plan/work"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
	"ultraplan/tui/theme"
)

// driver is a pane with a backend in memory. It runs commands at once.
type driver struct {
	testing.TB
	pane     *Pane
	files    []work.File
	contents map[checkpoint.ID][]byte
	content  Content
	draft    disk.Draft
}

func (d *driver) Changes(work.Scope) (work.Changes, []work.File, error) {
	return work.Changes{Files: d.files}, nil, nil
}

func (d *driver) LocateComments(all []comment.Comment, in []work.File) []comment.Placed {
	return work.LocateWith(all, in, func(id checkpoint.ID) ([]byte, error) { return d.contents[id], nil })
}

func (d *driver) CommentBatch() (string, error) { return "", nil }
func (d *driver) SendComments() error           { return nil }

func (d *driver) SaveComment(c comment.Comment) error {
	d.content.Comments = state.WithComment(d.content.Comments, c)
	return nil
}

func (d *driver) DeleteComment(id string) error {
	d.content.Comments = state.WithoutComment(d.content.Comments, id)
	return nil
}

func (d *driver) MarkSeen(path, content string) error {
	seen := map[string]string{}
	maps.Copy(seen, d.content.Seen)
	seen[path] = content
	d.content.Seen = seen
	return nil
}

func newDriver(t testing.TB) *driver {
	return &driver{TB: t, draft: disk.Draft{Folder: disk.At(t.TempDir()), Name: "draft"}, contents: map[checkpoint.ID][]byte{}}
}

// file is a planned change. An empty text stands for no file.
func (d *driver) file(path, before, after string) work.File {
	version := func(text string) checkpoint.Version {
		if text == "" {
			return checkpoint.Version{}
		}
		id := sha1.Sum([]byte(text))
		d.contents[id] = []byte(text)
		return checkpoint.Version{ID: id, Mode: fs.FileMode(0o644)}
	}
	move := checkpoint.Move{OldPath: path, Change: checkpoint.Change{Path: path, Old: version(before), New: version(after)}}
	lines := diff.Files(before, after)
	if strings.ContainsRune(before+after, 0) {
		lines = &diff.File{Binary: true, OldSize: len(before), NewSize: len(after)}
	}
	return work.File{File: checkpoint.File{Move: move, File: lines}, Owner: work.Run, In: true, Planned: true, PlanLine: 7, Asked: "Change it"}
}

func (d *driver) open(width, height int) {
	d.pane = New(&frame.Host{}, Options{Backend: d, Draft: d.draft})
	d.pane.Layout(frame.Area{Theme: theme.New(true), Width: width, Height: height, Focused: true})
	d.catchUp()
	d.pane.SetContent(d.content, false)
	d.catchUp()
}

// catchUp runs the work that the pane has started, and what follows it.
func (d *driver) catchUp() { d.run(d.pane.host.TakePending()) }

func (d *driver) run(cmd tea.Cmd) {
	if cmd == nil {
		return
	}
	switch msg := cmd().(type) {
	case tea.BatchMsg:
		for _, each := range msg {
			d.run(each)
		}
	default:
		if callback := reflect.ValueOf(msg); callback.Kind() == reflect.Func {
			callback.Call(nil)
			d.catchUp()
		}
	}
}

// press runs the action of each key, or types it.
func (d *driver) press(pressed ...string) {
	d.Helper()
	for _, key := range pressed {
		switch action, ok := keys.Find(d.pane.Actions(), key); {
		case !ok:
			d.pane.Update(tea.PasteMsg{Content: key})
			d.catchUp()
		case action.Off != "":
			d.Fatalf("%s is off: %s", key, action.Off)
		default:
			action.Run()
			d.catchUp()
		}
		if err := d.pane.host.Finish(); err != nil {
			d.Fatal(err)
		}
		d.pane.SetContent(d.content, false)
		d.catchUp()
	}
}

// sees checks for texts on the screen, whatever the spaces within them.
func (d *driver) sees(texts ...string) {
	d.Helper()
	screen := ansi.Strip(d.pane.View())
	for _, want := range texts {
		if !strings.Contains(strings.Join(strings.Fields(screen), " "), want) {
			d.Fatalf("no %q in\n%s", want, screen)
		}
	}
}

func code(lines int, changed func(line int) bool) string {
	var out strings.Builder
	for n := 1; n <= lines; n++ {
		verb := "total"
		if changed != nil && changed(n) {
			verb = "rounded"
		}
		fmt.Fprintf(&out, "\tsum%d := %s(prices, %d)\n", n, verb, n)
	}
	return out.String()
}

func TestLinesHaveTheirTrueNumbersAndKeysLeadThroughEveryChange(t *testing.T) {
	d := newDriver(t)
	d.files = []work.File{
		d.file("a.go", code(90, nil), "// New.\n"+code(90, func(n int) bool { return n == 50 })),
		d.file("logo.png", "\x00old", "\x00newer"),
		d.file(".env", "", "TOKEN=hidden\n"),
	}
	d.files[1].Planned = false
	d.open(76, 24)
	d.sees("M a.go +2 -1", "! M logo.png binary", "Plan, line 7: Change it", "▸ 1 + // New.", "⋯ 43 unchanged lines", "1 unplanned")
	d.press("}")
	d.sees("▸50 - sum50 := total(prices, 50) 51 + sum50 := rounded(prices, 50) 51 52 sum51")
	if word := theme.New(true).AddedWord.Render("rounded"); !strings.Contains(d.pane.View(), word) {
		t.Errorf("the changed word is not marked in\n%q", d.pane.View())
	}
	d.press("}")
	d.sees("Not in the plan", "It had 4 bytes, and now has 6")
	d.press("l")
	d.sees("named like a secret")
	d.press("l", "space")
	d.sees("✓ M a.go", "1 of 3 seen", "─ logo.png")

	d.pane.ShowCaveat("Caveat 1 of 1", state.Caveat{Path: "a.go", Line: 52})
	d.catchUp()
	d.sees("▸51 52 sum51")

	d.open(166, 40)
	d.sees("50 - sum50 := total(prices, 50) │51 + sum50 := rounded(prices, 50)")
}

func TestACommentStaysWithItsLinesAsTheFileChanges(t *testing.T) {
	d := newDriver(t)
	after := code(60, func(n int) bool { return n == 30 })
	d.files = []work.File{d.file("a.go", code(60, nil), after)}
	d.open(76, 24)
	d.press("c", "Keep this", "enter", "j", "V", "j", "c", "Half up?", "enter")
	old, now := d.content.Comments[0], d.content.Comments[1]
	if !old.Deleted || old.Start != 30 || now.Deleted || now.Start != 30 || now.End != 31 || now.Path != "a.go" ||
		now.Quote != "\tsum30 := rounded(prices, 30)\n\tsum31 := total(prices, 31)" {
		t.Fatalf("the comments are %+v", d.content.Comments)
	}
	d.files = []work.File{d.file("a.go", code(60, nil), "// One.\n// Two.\n"+after)}
	d.content.Edition++
	d.pane.SetContent(d.content, false)
	d.catchUp()
	d.sees("total(prices, 30) » Keep this", "▸31 33 sum31 := total(prices, 31) » Half up? lines 32-33 · unsent", "2 unsent (S)")
}

func TestNothingInAFileReachesTheTerminalOrLeavesTheFrame(t *testing.T) {
	d := newDriver(t)
	d.files = []work.File{
		d.file("dir/\x1b]0;x\x07"+strings.Repeat("long/", 40)+"a.go", "same\r\nend\n", "same\n\x1b[8m\u202e日本語"+strings.Repeat("x", 5000)+"\nend"),
	}
	for _, size := range [][2]int{{36, 8}, {76, 18}, {110, 30}, {156, 44}} {
		d.open(size[0], size[1])
		rows := strings.Split(d.pane.View(), "\n")
		for _, row := range rows {
			if ansi.StringWidth(row) > size[0] || len(rows) != size[1] || strings.Contains(row, "\x1b[8m") || strings.Contains(row, "\x1b]") {
				t.Fatalf("at %v, one of %d rows is %q", size, len(rows), row)
			}
		}
	}
	d.sees("(ends in CRLF)", "<U+001B>[", "8m<U+202E>")
	d.press("G")
	d.sees("more bytes)", "(no line break at the end)")
}

// BenchmarkPane compares a diff of 20,000 lines with one of 200, in one file and in
// many. The first frame is highlighted. The files are compared before, as they are
// when a step ends.
func BenchmarkPane(b *testing.B) {
	sized := func(files, lines int) *driver {
		d := newDriver(b)
		for n := range files {
			d.files = append(d.files, d.file(fmt.Sprint(n, ".go"), code(2*lines, nil), code(2*lines, func(n int) bool { return n%4 == 0 })))
		}
		return d
	}
	first := func(d *driver) func() { return func() { d.open(156, 44); d.pane.View() } }
	moving := func(d *driver) func() {
		return func() {
			for _, key := range strings.Fields(strings.Repeat("j ", 40) + strings.Repeat("k ", 40)) {
				d.press(key)
				d.pane.View()
			}
		}
	}
	small := sized(1, 200)
	long := sized(1, 20_000)
	many := sized(100, 200)
	for b.Loop() {
		b.ReportMetric(repotest.Ratio(first(long), first(small)), "first-frame/small")
		b.ReportMetric(repotest.Ratio(first(many), first(small)), "first-frame-100-files/small")
		b.ReportMetric(repotest.Ratio(moving(long), moving(small)), "key/small")
		b.ReportMetric(repotest.Ratio(moving(many), moving(small)), "key-100-files/small")
	}
}
