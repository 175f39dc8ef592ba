package bundle

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"
)

// TestValidateAgreesWithTheLibrary puts each kind of value in each place of the
// sample, and leaves each key out.
func TestValidateAgreesWithTheLibrary(t *testing.T) {
	library, err := parsedSchema().Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	var document any
	if err := json.Unmarshal([]byte(sample(t)), &document); err != nil {
		t.Fatal(err)
	}
	verdicts := map[bool]int{}
	compare := func() {
		source, _ := json.Marshal(document)
		ours, theirs := validate(string(source)), library.Validate(document)
		verdicts[ours == nil]++
		if (ours == nil) != (theirs == nil) {
			t.Fatalf("validate gives %v, and the library %v", ours, theirs)
		}
	}
	var vary func(value any, set func(any))
	vary = func(value any, set func(any)) {
		for _, other := range []any{nil, true, 7.0, "", "cli", []any{}, []any{7.0}, map[string]any{"x": "y"}, value} {
			set(other)
			compare()
		}
		switch value := value.(type) {
		case []any:
			for i := range value {
				vary(value[i], func(other any) { value[i] = other })
			}
		case map[string]any:
			for key, member := range maps.Clone(value) {
				delete(value, key)
				compare()
				vary(member, func(other any) { value[key] = other })
			}
		}
	}
	vary(document, func(other any) { document = other })
	if verdicts[true] == 0 || verdicts[false] == 0 {
		t.Errorf("the variants were all judged alike: %v", verdicts)
	}
	if err := validate(`{"task": "x"}`); err == nil || !strings.Contains(err.Error(), "missing properties 'expected_outcome', 'skills'") {
		t.Errorf("got %v", err)
	}
}
