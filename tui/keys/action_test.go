package keys

import (
	"slices"
	"testing"
)

func TestFindPrefersAnActionThatWorks(t *testing.T) {
	action := func(label string) Action { return Down.Do(func() {}).As(label) }
	off, alsoOff := action("off").Unless(true, "first").Unless(true, "second"), action("also off").Unless(true, "third")
	if found, _ := Find([]Action{off, action("on"), action("later")}, "down"); found.Label != "on" {
		t.Errorf("found %q", found.Label)
	}
	if found, ok := Find([]Action{off, alsoOff}, "j"); !ok || found.Off != "first" {
		t.Errorf("the reason is %q", found.Off)
	}
	if found, ok := Find([]Action{action("on")}, "J"); ok {
		t.Errorf("a capital found %q", found.Label)
	}
}

func TestSpellingShortensARunOfDigits(t *testing.T) {
	if got := GoToTab.Spelling(); !slices.Equal(got, []string{"1-8"}) {
		t.Errorf("got %q", got)
	}
}

// The overlay tells bindings apart by their help.
func TestEveryBindingHasItsOwnHelp(t *testing.T) {
	seen := map[string]bool{}
	for _, g := range table {
		for _, b := range g.bindings {
			if len(b.Keys) == 0 || b.Label == "" || b.Help == "" || seen[b.Help] {
				t.Errorf("%+v is incomplete, or repeats another's help", b)
			}
			seen[b.Help] = true
		}
	}
}
