package keys

import (
	"flag"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the manual's list of keys")

func TestTheManualListsEveryKey(t *testing.T) {
	const page = "../../docs/settings.md"
	manual, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	prose, _, _ := strings.Cut(string(manual), "### ")
	want := prose + strings.TrimSuffix(Markdown(), "\n")
	if *update {
		if err := os.WriteFile(page, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(manual) != want {
		t.Error("the list of keys in docs/settings.md is out of date; run: go test ./tui/keys -update")
	}
}
