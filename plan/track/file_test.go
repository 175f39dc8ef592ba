package track

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

var noon = time.Date(2026, 1, 7, 12, 0, 0, 0, time.UTC)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func saved(t *testing.T, content []byte) File {
	t.Helper()
	file := File{Folder: disk.At(t.TempDir()), Name: ListFile, State: disk.At(t.TempDir())}
	if err := file.Folder.Write(file.Name, content); err != nil {
		t.Fatal(err)
	}
	return file
}

func flip(t *testing.T, file File, number int) {
	t.Helper()
	item := must(file.Read()).Items[number-1]
	if err := file.Tick(item, !item.Done, noon); err != nil {
		t.Fatal(err)
	}
}

func randomBoxes(random *rand.Rand) string {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	var out strings.Builder
	for i := range 1 + random.IntN(8) {
		out.WriteString(pick("", "", "\n## Phase 2\n", "```\n- [ ] code\n```\n", "prose [x]  \n"))
		fmt.Fprintf(&out, "%s%s [%s] %s %d%s\n", pick("", "  ", "\t", "> "), pick("-", "*", "+", "1.", "2)"),
			pick(" ", "x", "X", "", "/", "~", "-", "pending", "in_progress", "completed", "done", "✅", "blocked"),
			pick("Wire up", "确认 😀", "[link](x)"), i, pick("", "  ", " <!-- id: 4 -->"))
	}
	return out.String()
}

func TestTickAndUntickRestoreTheBytes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var lists []string
	for _, name := range slices.Sorted(maps.Keys(shapes)) {
		lists = append(lists, shapes[name].markdown)
	}
	for range 50 {
		lists = append(lists, randomBoxes(random))
	}
	for _, markdown := range lists {
		content := []byte(strings.ReplaceAll(markdown, "\n", []string{"\n", "\r\n", "\r"}[random.IntN(3)]))
		switch random.IntN(3) {
		case 1:
			content = append([]byte("\xef\xbb\xbf"), content...)
		case 2:
			content = must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(content))
		}
		file := saved(t, content)
		before := must(file.Read())
		for _, item := range before.Items {
			flip(t, file, item.Number)
			want := slices.Clone(before.Items)
			want[item.Number-1].Done = !item.Done
			if got := describe(must(file.Read())); !slices.Equal(got, describe(&List{Items: want})) {
				t.Fatalf("task %d of %q flipped gives %q", item.Number, markdown, got)
			}
			flip(t, file, item.Number)
			if got := must(file.Folder.Read(file.Name)); !bytes.Equal(got, content) {
				t.Fatalf("task %d:\n got %q\nwant %q", item.Number, got, content)
			}
		}
	}
}

func TestLastTickCompletesTheList(t *testing.T) {
	file := saved(t, []byte("---\r\nstatus: in_progress\r\n---\r\n- [ ] One\r\n\r\n## Status Updates\r\n\r\n## Notes\r\nMine"))
	flip(t, file, 1)
	want := "---\r\nstatus: completed\r\n---\r\n- [x] One\r\n\r\n## Status Updates\r\n\r\n- 2026-01-07 12:00: Completed: One\r\n\r\n## Notes\r\nMine"
	if got := string(must(file.Folder.Read(file.Name))); got != want {
		t.Errorf("got %q\nwant %q", got, want)
	}
	flip(t, file, 1)
	if list := must(file.Read()); list.Front.Status != "in_progress" || len(list.Updates()) != 2 {
		t.Errorf("after unticking: %q, %q", list.Front.Status, list.Updates())
	}
}

func TestTickRefusesATaskThatMoved(t *testing.T) {
	file := saved(t, []byte("- [ ] New\n- [ ] One\n"))
	if err := file.Tick(Parse("- [ ] One\n").Items[0], true, noon); err == nil || must(file.Read()).Done() != 0 {
		t.Errorf("the wrong task was ticked; error %v", err)
	}
}

func TestInitNeverOverwrites(t *testing.T) {
	folder := disk.At(t.TempDir())
	if err := folder.Write(NotesFile, []byte("mine")); err != nil {
		t.Fatal(err)
	}
	if made := must(Init(folder.Path(""), "First", noon)); !slices.Equal(made, []string{ListFile}) {
		t.Errorf("made %q", made)
	}
	if _, err := Init(folder.Path(""), "Second", noon); err == nil {
		t.Error("a second list was accepted")
	}
	if title := must(File{Folder: folder, Name: ListFile}.Read()).Title; title != "First" || string(must(folder.Read(NotesFile))) != "mine" {
		t.Errorf("a file was overwritten; the title is %q", title)
	}
}

func TestChangeKeepsASaveThatCameMeanwhile(t *testing.T) {
	file := saved(t, []byte("- [ ] one\n"))
	const typed = "- [ ] one\n- [ ] typed by hand\n"
	err := Change(file.Folder, file.Name, func(current string) ([]text.Edit, error) {
		list := Parse(current)
		return []text.Edit{list.Tick(list.Items[0], true)}, file.Folder.Write(file.Name, []byte(typed))
	})
	if got := string(must(file.Folder.Read(file.Name))); err != nil || got != "- [x] one\n- [ ] typed by hand\n" {
		t.Errorf("the file holds %q, and the error is %v", got, err)
	}
}
