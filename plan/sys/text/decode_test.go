package text

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"
)

func asUTF16(order binary.AppendByteOrder) func(string) []byte {
	return func(s string) (data []byte) {
		for _, unit := range utf16.Encode([]rune("\ufeff" + s)) {
			data = order.AppendUint16(data, unit)
		}
		return data
	}
}

var encoders = map[string]func(string) []byte{
	"UTF-8":     func(s string) []byte { return []byte(s) },
	"UTF-8 BOM": func(s string) []byte { return []byte("\ufeff" + s) },
	"UTF-16 LE": asUTF16(binary.LittleEndian),
	"UTF-16 BE": asUTF16(binary.BigEndian),
}

// However a text is saved it reads the same, and an edit gives what saving the edited text would.
func TestEditsKeepTheWayOfSaving(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", " ", "\n", "\n", "é", "計", "😀", "- [ ]"}
	some := func() (s string) {
		for range random.IntN(4) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	for range 200 {
		before, after := "#\n", "#\n"
		var edits []Edit
		for range random.IntN(4) {
			kept, old, replacement := "x"+some(), some(), some()
			start := len(before) + len(kept)
			edits = append([]Edit{{start, start + len(old), replacement}}, edits...)
			before, after = before+kept+old, after+kept+replacement
		}
		for name, encode := range encoders {
			for _, ending := range []string{"\n", "\r\n", "\r"} {
				save := func(s string) []byte { return encode(strings.ReplaceAll(s, "\n", ending)) }
				file, err := Decode(save(before))
				if err != nil || file.Text != before {
					t.Fatalf("%s %q: read %q as %q, %v", name, ending, before, file.Text, err)
				}
				if got := file.Apply(edits...); !bytes.Equal(got, save(after)) {
					t.Fatalf("%s %q: %q with %+v gave %q", name, ending, before, edits, got)
				}
			}
		}
	}
}

func TestApplyKeepsMixedEndings(t *testing.T) {
	file, err := Decode([]byte("a\r\nb\nc\rd"))
	if got := string(file.Apply(Edit{4, 5, "C\nC"})); err != nil || got != "a\r\nb\nC\r\nC\rd" {
		t.Errorf("got %q, %v", got, err)
	}
	if got := string(File{}.Apply(Edit{New: "new\n"})); got != "new\n" {
		t.Errorf("a new file holds %q", got)
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for content, want := range map[string]string{
		"\x89PNG\x00":                "binary",
		"#\x00 \x00":                 "byte order mark",
		"one\ncaf\xe9\n":             "line 2 is not UTF-8",
		strings.Repeat("x", 1<<20+1): "limit of 1 MB",
	} {
		path := filepath.Join(t.TempDir(), "plan.md")
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := ReadFile(path, 1<<20); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%.20q: %v, want the path and %q", content, err, want)
		}
	}
	if _, err := ReadFile(filepath.Join(t.TempDir(), "none"), 1); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("missing file: %v", err)
	}
	if file, err := Read(strings.NewReader("four"), 4); file.Text != "four" {
		t.Errorf("exactly at the limit: %v", err)
	}
}

// Whatever is accepted can be written back without losing a byte.
func FuzzDecode(f *testing.F) {
	for _, encode := range encoders {
		f.Add(encode("é\r\n😀\r\r\n"))
	}
	f.Add([]byte("\xfe\xff0"))
	f.Add([]byte("\xef\xbb\xbfcaf\xe9"))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Decode(data)
		if err != nil {
			return
		}
		if strings.ContainsAny(file.Text, "\r\x00") {
			t.Errorf("text %q", file.Text)
		}
		if got := file.Apply(Edit{len(file.Text), len(file.Text), ""}); !bytes.Equal(got, data) {
			t.Errorf("%q came back as %q", data, got)
		}
	})
}
