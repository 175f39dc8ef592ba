package attach_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ultraplan/plan/attach"
	"ultraplan/plan/journal"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/repo/repotest"
)

// places is a repository, and a home beside it.
func places(t *testing.T) attach.Source {
	t.Helper()
	small := string(picture(t, 4))
	r, err := repo.At(repotest.Folder(t, repotest.Files{
		"cart/cart.go": "package cart\n\nfunc Total() int {\n\treturn 1\n}\n\nfunc Other() {}\n", "my notes.md": "notes\n",
		".env": "KEY=1\n", "logo.png": small,
	}))
	if err != nil {
		t.Fatal(err)
	}
	home, err := filepath.EvalSymlinks(repotest.Folder(t, repotest.Files{
		"Screen Shot.png": small, "crash.log": "it crashed\n", "broken.png": small[:20], "wide.png": string(picture(t, 8001)),
		".ssh/config": "Host a\n", "denied.txt": "no\n", "big.log": strings.Repeat("x", attach.MaxFile+1),
	}))
	if err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(filepath.Join(home, ".ssh/config"), filepath.Join(r.Root, "innocent.txt")); err != nil {
		t.Fatal(err)
	}
	return attach.Source{Repo: r, Home: home, Unreadable: []string{home + "/denied.txt"}}
}

func picture(t *testing.T, width int) []byte {
	var file bytes.Buffer
	if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, width, 1))); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestWhatATextAttaches(t *testing.T) {
	s := places(t)
	for _, c := range []struct {
		words, want string
		origin      attach.Origin
	}{
		{words: "see @cart/cart.go, and @cart/.", want: "cart/cart.go cart"},
		{words: "(@cart/cart.go#Total) and @cart/cart.go:3-4", want: "cart/cart.go#Total cart/cart.go:3-4"},
		{words: `@"my notes.md" and logo.png`, want: "my notes.md logo.png (image)"},
		{words: `like ~/Screen\ Shot.png`, want: "Screen Shot.png (image)"},
		{words: "'" + s.Home + "/Screen Shot.png'", want: "Screen Shot.png (image)"},
		{words: "it says ~/crash.log.", want: s.Home + "/crash.log"},
		{words: "@Override, me@example.com, /v1/orders and cart/cart.go are only words"},
		{words: "~/crash.log is only quoted", origin: attach.Quoted},
		{words: "@~/crash.log", origin: attach.Quoted, want: "only text that you typed"},
		{words: "@.env", want: "may hold secrets"},
		{words: "@~/.ssh/config", want: "may hold secrets"},
		{words: "@innocent.txt", want: "may hold secrets"},
		{words: "@~/denied.txt", want: "a rule of yours"},
		{words: "@cart/cart.go#Ghost", want: "does not define Ghost"},
		{words: "@cart/cart.go:99", want: "has 7 lines"},
		{words: "~/broken.png", want: "damaged"},
		{words: "~/wide.png", want: "scale it down"},
		{words: "@~/big.log", want: "over 20 MB"},
		{words: "/Users/me/Desktop/shot.png", want: "over SSH, copy it here"},
	} {
		found := s.Find(c.words, c.origin)
		var labels []string
		for _, a := range found.Attachments {
			labels = append(labels, a.Label())
		}
		refused := len(labels) == 0 && len(found.Refused) == 1 && c.want != "" && strings.Contains(found.Refused[0], c.want)
		if !refused && (strings.Join(labels, " ") != c.want || len(found.Refused) > 0) {
			t.Errorf("%q: attached %q and refused %q, want %q", c.words, labels, found.Refused, c.want)
		}
	}
}

func TestAnOutsideFileIsShownAsItWasCopied(t *testing.T) {
	s := places(t)
	place := journal.Place{Folder: disk.At(s.Repo.Root).Sub(".ultraplan"), Trust: disk.NewTrust(disk.At(t.TempDir()))}
	j, err := place.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer j.Close()
	s.Mask = strings.NewReplacer("crashed", "[masked]").Replace
	if err := s.Keep(j, s.Find(`~/crash.log ~/Screen\ Shot.png @cart/cart.go#Total`, attach.Typed).Attachments); err != nil {
		t.Fatal(err)
	}
	if err := os.RemoveAll(s.Home); err != nil {
		t.Fatal(err)
	}
	shown := s.Show(t.Context(), place, j.State().Attachments, nil)
	if !strings.Contains(shown.Text, "1\tit [masked]") || !strings.Contains(shown.Text, "4\t\treturn 1") || strings.Contains(shown.Text, "Other") ||
		len(shown.Failed) > 0 || len(shown.Images) != 1 || !bytes.Equal(shown.Images[0].Data, picture(t, 4)) {
		t.Errorf("shown: %+v", shown)
	}
	place.Trust = disk.NewTrust(disk.At(t.TempDir()))
	if cloned, err := place.Replay(); err != nil || len(cloned.State.Attachments) > 0 {
		t.Errorf("another user's journal attaches %v (%v)", cloned.State.Attachments, err)
	}
}

func TestCompletion(t *testing.T) {
	s := places(t)
	index, err := s.Files(t.Context())
	if err == nil {
		index, err = s.WithSymbols(t.Context(), index)
	}
	if err != nil {
		t.Fatal(err)
	}
	for typed, want := range map[string]string{
		"car": "[cart/ cart/cart.go]", "total": "[cart/cart.go#Total]", "cart#o": "[cart/cart.go#Other cart/cart.go#Total]",
		"~/cr": "[~/crash.log]", ".env": "[]",
	} {
		if got := fmt.Sprint(s.Complete(index, typed, 2)); got != want {
			t.Errorf("@%s offers %s, want %s", typed, got, want)
		}
	}
}

func FuzzMentions(f *testing.F) {
	f.Add(`@a/b.go#C, '/x y.png' file:///z\ w @"q" ~/é.jpg).`)
	r, err := repo.At(f.TempDir())
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, words string) {
		for _, a := range (attach.Source{Repo: r}).Find(words, attach.Quoted).Attachments {
			if !strings.Contains(words, a.Name) || (filepath.IsAbs(a.Path) && a.MediaType == "") {
				t.Errorf("%q attaches %+v", words, a)
			}
		}
	})
}
