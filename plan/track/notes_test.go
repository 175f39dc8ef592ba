package track

import (
	"testing"

	"ultraplan/plan/sys/text"
)

func TestNotesGrowUnderTheirHeadings(t *testing.T) {
	notes := ""
	apply := func(edit text.Edit) { notes = notes[:edit.Start] + edit.New + notes[edit.End:] }
	apply(AddFinding(notes, "Routing", "One router"))
	apply(AddError(notes, "Build", "No such package", ""))
	apply(AddFinding(notes, "Tests", "Like so:\n## Errors Encountered\n```go\nopen"))
	apply(AddFinding(notes, "routing", "No middleware"))
	apply(AddFinding(notes, "Routing", "One router"))
	apply(AddError(notes, "Build", "", "Fixed the import"))
	errors := "### Build\n- No such package\n- Resolution: Fixed the import"
	want := "# Research Notes\n\n## Findings\n\n### Routing\n- One router\n- No middleware\n\n" +
		"### Tests\n- Like so:\n    ## Errors Encountered\n    ```go\n    open\n    ```\n\n## Errors Encountered\n\n" + errors + "\n"
	if notes != want {
		t.Errorf("got:\n%s\nwant:\n%s", notes, want)
	}
	if got := Errors(notes); got != errors {
		t.Errorf("errors: %q", got)
	}
}

func TestNotesInAnotherLayoutAreKept(t *testing.T) {
	edit := AddFinding("My own notes\n", "", "A fact")
	if want := (text.Edit{Start: 12, End: 12, New: "\n\n## Findings\n\n### General\n- A fact"}); edit != want {
		t.Errorf("got %+v", edit)
	}
}
