package keys

import (
	"slices"
	"testing"
)

func TestTheTableIsSmallAndAKeyHasOneMeaning(t *testing.T) {
	bound, meanings := 0, map[string]string{}
	for _, b := range table {
		bound += min(len(b.Keys), 1)
		if b.Label == "" || (b.Help == "" && len(b.Keys) == 0) {
			t.Errorf("%+v is incomplete", b)
		}
		if b.Label == Submit.Label { // in a text field, enter ends the text
			continue
		}
		for _, key := range append(slices.Clone(b.Keys), b.Label+" as a label") {
			if other, taken := meanings[key]; taken {
				t.Errorf("%s means both %q and %q", key, other, b.Label)
			}
			meanings[key] = b.Label
		}
	}
	if bound > 80 {
		t.Errorf("there are %d bindings; make a rare one an action without a key", bound)
	}
}
