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

func TestReachableKeepsOneActionForAKeyAndAllThatHaveNone(t *testing.T) {
	do := func(b Binding) Action { return b.Do(func() {}) }
	var labels []string
	for _, a := range Reachable([]Action{do(Undo.As("off")).Unless(true, "no"), do(Models), do(Undo.As("on")), do(Undo.As("later")), do(Mouse), do(Models)}) {
		labels = append(labels, a.Label)
	}
	if want := []string{"models", "on", "mouse"}; !slices.Equal(labels, want) {
		t.Errorf("got %q, want %q", labels, want)
	}
}
