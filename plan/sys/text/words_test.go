package text

import (
	"regexp"
	"strings"
	"testing"
)

func TestWords(t *testing.T) {
	for _, c := range [][2]string{
		{Slug("Rate-limit the API!"), "rate-limit-the-api"},
		{Slug("../../etc"), "etc"},
		{Slug("計画"), "task"},
		{Slug(strings.Repeat("a", 59) + " b"), strings.Repeat("a", 59)},
		{Count(0, "file"), "0 files"},
		{Count(1, "file"), "1 file"},
		// Approvals on disk are filed under this hash, so it may never change.
		{Hash("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestDistance(t *testing.T) {
	for pair, want := range map[[2]string]int{
		{"", "abc"}: 3, {"check", "check"}: 0, {"check", "chekc"}: 1, {"status", "staus"}: 1, {"café", "cafe"}: 1, {"kitten", "sitting"}: 3,
	} {
		if there, back := Distance(pair[0], pair[1]), Distance(pair[1], pair[0]); there != want || back != want {
			t.Errorf("%q: %d and %d, want %d", pair, there, back, want)
		}
	}
}

func FuzzSlug(f *testing.F) {
	f.Add("-Ünï/..\\\x00 9-")
	folderName := regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	f.Fuzz(func(t *testing.T, task string) {
		if slug := Slug(task); !folderName.MatchString(slug) || len(slug) > 60 {
			t.Errorf("slug %q", slug)
		}
	})
}

func TestClipCutsBetweenCharacters(t *testing.T) {
	for limit, want := range map[int]string{3: "caf…", 4: "caf…", 5: "café"} {
		if got := Clip("café", limit); got != want {
			t.Errorf("Clip to %d bytes gives %q, not %q", limit, got, want)
		}
	}
}
