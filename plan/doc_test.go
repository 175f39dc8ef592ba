package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

var fullPlan = strings.ReplaceAll(`# Implementation Plan: Limit requests

## Context
One client can exhaust the API.

## Changes
### Limiter
- **File**: 'api/limit.go' (new)
- **Reuses**: 'clientIP()' from 'api/util.go:9'
### Router
- **File**: 'api/router.go:6'

## Implementation Sequence
1. Write 'limit.go'
2. Wrap the routes in 'api/router.go' (after step 1)
   - keep their order
3. Remove 'api/old.go'

## Edge Cases & Risks
- Proxies: else update 'proxy.go'

## Verification
'go test ./...'
- Send a burst and watch for 429
`, "'", "`")

const quickPlan = `## Plan: Limit requests

### GOAL
Stop one client from exhausting the API

### Files to Modify
1. api/router.go - wrap the routes

### Approach
1. First, count requests
2. Then refuse the excess

### Risks
- None

### Questions
- Which limit?

### Verification
go test ./...
`

func TestFormats(t *testing.T) {
	full := Parse(fullPlan)
	got := fmt.Sprint(full.Title, "|", full.Goal, "|", full.Format == Full, full.Lines, full.Changes, full.Verification)
	want := "Limit requests|One client can exhaust the API.|true 19 [{api/limit.go true false 8} {api/router.go false false 11} {api/old.go false true 17}] " +
		"{[go test ./...] [Send a burst and watch for 429]}"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if s := full.Steps[1]; s.Number != 2 || s.Line != 15 || !strings.Contains(s.Body, "keep their order") || fmt.Sprint(s.Files, s.After) != "[api/router.go] [1]" {
		t.Errorf("step 2 is %+v", s)
	}
	quick := Parse(quickPlan)
	got = fmt.Sprint(quick.Title, "|", quick.Format == Quick, len(quick.Steps), quick.Changes, quick.Questions, quick.Verification.Commands)
	if want = "Limit requests|true 2 [{api/router.go false false 7}] [Which limit?] [go test ./...]"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestStepsOfOtherPlans(t *testing.T) {
	for markdown, want := range map[string]string{
		"# P\n### Task 1: a\n- [ ] **Step 1: x**\n### Task 2: b\n":                                            "Task 1: a|Task 2: b",
		"# Phase 3: billing\n## Phase 1: a\n### 1. x\n## Phase 2: b\n":                                        "Phase 1: a|Phase 2: b",
		"## Phase 1\n- [ ] T001 a\n## Phase 2\n- [x] T002 b\n":                                                "T001 a|T002 b",
		"## 1. Model\n- [ ] 1.1 a\n- [ ] 1.2 b\n":                                                             "1.1 a|1.2 b",
		"---\ntodos:\n  - id: x\n    content: a\n  - content: b\n---\n# P\n":                                  "a|b",
		"# P\n## Steps\n### a\n1. x\n### b\n":                                                                 "a|b",
		"# P\n### Task 1: a\n### Final Task: b\nx\n":                                                          "Task 1: a|Final Task: b",
		"## Phase 1\n- [ ] T001 a\n## Phase 2\n- [ ] b\n":                                                     "T001 a|Phase 2",
		"# P\n### Task 1: a\n### Task N: b\nx\n":                                                              "Task 1: a|Task N: b",
		"# P\n## Backend\n1. a\n2. b\n## Worker\n1. Add logging in `jobs.py`\n":                               "a|b|Worker",
		"# P\n## Tasks\n• a\n• b\n":                                                                           "a|b",
		"# P\n**Step 1: a**\n\ntext\n\n**Step 2: b**\n":                                                       "**Step 1: a**|**Step 2: b**",
		"# P\n- [ ] a\n- [ ] b\n## Verification\n- [ ] c\n":                                                   "a|b",
		"# P\n## 1. a\n## 2. b\n## 3. Risks\n":                                                                "a|b",
		"# P\n## Risks\n1. x\n2. y\n3. z\n## What to do\n1. a\n2. b\n":                                        "a|b",
		"# P\n## Changes\n### a\ntext\n### b\n":                                                               "a|b",
		"# P\n## Units\n### U1. a\n### U2. b\n":                                                               "U1. a|U2. b",
		"# 計画\n## 実装手順\n### タスク1：a\n### タスク2：b\n## リスク\n1. x\n":                                               "タスク1：a|タスク2：b",
		"# 계획\n## 1단계: a\n## 2단계: b\n## 위험\n1. x\n":                                                           "1단계: a|2단계: b",
		"# План\n## Риски\n1. x\n2. y\n3. z\n## Шаги\n1. a\n2. b\n":                                           "a|b",
		"# 计划\n## 一、实施步骤\n1. a\n2. b\n## 风险\n1. x\n2. y\n3. z\n":                                              "a|b",
		"- [ ] 1. Model\n- [ ] 1.1 a\n- [ ]* 1.2 b\n- [ ] 2. c\n":                                             "1.1 a|1.2 b|2. c",
		"# P\n## Phase 1: a\n## Testing\n### Manual Testing\n#### Step 1: x\n":                                "Phase 1: a",
		"# P\n## Phase 1: a\n```md\n```sh\nls\n```\n```\n## Phase 2: b\n":                                     "Phase 1: a|Phase 2: b",
		"# P\n## Phase 1\n### Task 1: a\n### Last\nEdit `x.go`\n## Phase 2\n- more\n## Notes\nEdit `x.go`\n":  "Task 1: a|Last|Phase 2",
		"# P\n## Steps\n1. a\n## Docs too\n- Modify: `x.md`\n":                                                "a|Docs too",
		"<task>\n  <name>a</name>\n</task>\n<task><name>b</name></task>\n<output>\n# Phase 1: x\n</output>\n": "a|b",
		"# Implementation Tasks\n## Checklist\n- [ ] a\n- [ ] b\n## Notes\nx\n":                               "a|b",
		"# P\n## Changes\n- File: a\n- Change: x\n- File: b\n":                                                "File: a|File: b",
		"# P\n## Validation\n- x\n### Task 1: a\n### Task 2: b\n":                                             "Task 1: a|Task 2: b",
		"# P\n## Phase 1: deferred loading\n## Phase 2 (a separate PR)\n- Modify: `x.go`\n":                   "Phase 1: deferred loading",
		"- [ ] 1. a\n  - do this\n  - [ ] 1.1 b\n- [ ] 2. c\n  - _Requirements: 4_\n- [ ] 2.1 d\n":            "1. a|1.1 b|2.1 d",
		"<task>\n<files>x.go</files>\n<action>a</action>\n</task>\n":                                          "a",
		"# P\n## What to do\n1. a\n## Background\n### Flow\n1. x\n2. y\n":                                     "a",
		"# P\nJust words.\n": "",
	} {
		var got []string
		for _, step := range Parse(markdown).Steps {
			got = append(got, step.Text)
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%q has steps %q, want %s", markdown, got, want)
		}
	}
}

func TestANoBreakSpaceMayFollowAMark(t *testing.T) {
	doc := Parse("#\u00a0Dim it\n\n##\u00a0Steps\n1.\u00a0Edit `lamp.go`\n2.\u00a0Test it\n\n##\u00a0Verification\n-\u00a0`go test ./...`\n")
	if doc.Title != "Dim it" || len(doc.Steps) != 2 || doc.Steps[1].Text != "Test it" {
		t.Errorf("the title is %q, and the steps are %+v", doc.Title, doc.Steps)
	}
}

func TestABareTitleIsNotTheSectionOfSteps(t *testing.T) {
	doc := Parse("# Implementation Plan\n\n## Implementation Sequence\n1. Add the flag\n\n## Edge Cases & Risks\n- It may clash\n")
	if len(doc.Steps) != 1 || doc.Steps[0].Text != "Add the flag" {
		t.Errorf("the steps are %+v", doc.Steps)
	}
}

func TestNoBreakSpacesReadAsPlainOnes(t *testing.T) {
	markdown := "# Dim it\n\n## Steps\n\n1. Modify `Dim` in lamp.go at line 4\n2. Create `dial.go`\n\n## Verification\n\n" +
		"- `go test ./...`\n- Run go vet ./... to be sure\n\n```sh\ngo build ./...\nssh prod.example.com uptime\n```\n"
	reading := func(markdown string) (read []string) {
		doc := Parse(markdown)
		for _, r := range doc.References {
			read = append(read, fmt.Sprint(r.Path, len(r.Lines), len(r.Symbols)))
		}
		for _, c := range doc.Checks {
			read = append(read, c.Command, c.Why)
		}
		return append(read, fmt.Sprint(doc.Changes, doc.Verification.Commands, len(doc.Steps)))
	}
	got, want := reading(strings.ReplaceAll(markdown, " ", "\u00a0")), reading(markdown)
	if !slices.Equal(got, want) {
		t.Errorf("it is read as %q, want %q", got, want)
	}
}
