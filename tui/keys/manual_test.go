package keys

import (
	"cmp"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode"
)

var update = flag.Bool("update", false, "rewrite the manual's list of keys")

func TestTheManualListsEveryKey(t *testing.T) {
	const page = "../../docs/settings.md"
	manual, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	prose, _, _ := strings.Cut(string(manual), "- **Everywhere:**")
	want := prose + Markdown()
	if *update {
		if err := os.WriteFile(page, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(manual) != want {
		t.Error("the list of keys in docs/settings.md is out of date; run: go test ./tui/keys -update")
	}
}

// Dialogs, banners and the board spell out their own keys, so only the tabs are held to this.
func TestALetterKeepsItsMeaningFromTabToTab(t *testing.T) {
	meanings := map[string][]string{
		"a": {"approve", "confirm"}, "d": {"diff", "since"}, "D": {"delete", "delete comment"}, "e": {"edit", "edit mission"},
		"h": {"older", "previous file", "previous list", "scroll left"}, "l": {"newer", "next file", "next list", "scroll right"},
		"H": {"history", "steps"},
		"r": {"retry", "rerun"}, "u": {"undo", "restore", "revert"}, "y": {"copy", "copy for a pull request"},
		"s": {"size", "source", "side by side", "allow/ask/deny"}, // each switches to the next of a few
		"v": {"select", "verify"},                                 // the one exception: the Execute tab has no selection
	}
	banner := []string{PutBack.Help, GoAlone.Help, GiveLeave.Help, RefuseLeave.Help, LeaveRunning.Help}
	first := map[string]string{}
	for _, g := range []*group{everywhere, moving, workbench, researching, reading, commenting, revising, validating, reviewing, executing, changing} {
		for _, b := range g.bindings {
			for _, key := range b.Keys {
				if len(key) != 1 || !unicode.IsLetter(rune(key[0])) || slices.Contains(banner, b.Help) {
					continue
				}
				first[key] = cmp.Or(first[key], b.Label)
				if first[key] != b.Label && (!slices.Contains(meanings[key], b.Label) || !slices.Contains(meanings[key], first[key])) {
					t.Errorf("%s means both %q and %q", key, first[key], b.Label)
				}
			}
		}
	}
}
