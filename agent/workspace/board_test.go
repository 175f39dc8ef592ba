package workspace

import (
	"testing"

	"ultraplan/plan/state"
)

func TestTheBoardCallsNoWorkVerifiedWhileItIsUnderWay(t *testing.T) {
	var entry Entry
	entry.Execution.Verification = &state.Verification{Results: []state.Result{{Command: "true"}}}
	for awaited, want := range map[Awaited]string{ForCommit: "verified", ForStep: ""} {
		entry.For = awaited
		if got := entry.Verdict(); got != want {
			t.Errorf("waiting for %q, the verdict is %q, want %q", awaited, got, want)
		}
	}
}
