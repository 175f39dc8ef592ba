package plan

import (
	"fmt"
	"testing"
)

func TestTheWordsOfAChangeAddNoFileThatNoStepNames(t *testing.T) {
	const layout = "# Implementation Plan: X\n\n## Context\nY.\n\n## Changes\n\n### A\n- **File**: `a.go:3`\n- **Change**: %s\n\n" +
		"## Implementation Sequence\n1. Do it in `a.go`, and then `c.go`\n\n## Edge Cases & Risks\n- None\n\n## Verification\n`go test ./...`\n"
	for words, want := range map[string]string{
		"test it with `helper()` from `b.go:3`":        "[a.go]",
		"replace the loop with `helper()` in `b.go:3`": "[a.go]",
		"add a check like the one in `b.go:3`":         "[a.go]",
		"write the result as `b.go:3` does":            "[a.go]",
		"add a check, as `c.go:3` does":                "[a.go]",
		"call `helper()` from `c.go:3`":                "[a.go]",
		"put the rest in `b.go` (new)":                 "[a.go b.go]",
		"update `c.go` to match":                       "[a.go c.go]",
	} {
		var paths []string
		for _, change := range Parse(fmt.Sprintf(layout, words)).Changes {
			paths = append(paths, change.Path)
		}
		if got := fmt.Sprint(paths); got != want {
			t.Errorf("%s: %s, want %s", words, got, want)
		}
	}
}

func TestAnyNameAfterTheFileLabelIsAChangedFile(t *testing.T) {
	doc := Parse("## Changes\n- **File**: `VERSION:1`\n- **File**: `requirements.in`\n- **Change**: set `gradlew` free\n")
	if got := fmt.Sprint(doc.Changes, doc.References[0].Lines[0].From.Value); got != "[{VERSION false false 2} {requirements.in false false 3}] 1" {
		t.Errorf("got %s", got)
	}
}
