package decide

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"ultraplan/plan"
	"ultraplan/plan/state"
)

var noon = time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)

func sample() Session {
	scores := state.Scores{Feasibility: 9, Completeness: 8, Coherence: 7.5, Risk: 3}
	return Session{
		SessionID: "dp-Ab3dEf9h", Problem: "Limit\nthe API", Constraints: state.Sentences{"no new service"}, Phase: Done,
		Clarifications: []state.Clarification{{Question: "By key | by address?", Answer: "key\nonly"}, {Question: "Burst?"}},
		Approaches: []state.Approach{
			{BranchID: "a", Name: "Middleware", Description: "Wrap the router.", Pros: state.Sentences{"one place"}, Cons: state.Sentences{"per process"}},
			{BranchID: "b", Name: "Gateway", Description: "A rule at the edge."},
		},
		Evaluations:      []state.Evaluation{{BranchID: "a", Scores: scores, WeightedScore: scores.Weighted(), Rationale: "smallest change", Recommendation: pursue}},
		SelectedApproach: "a",
		Steps: state.DecisionSteps{
			{Title: "Add the limiter", Description: "A token bucket", Files: []string{"api/limit.go (new)"}, Complexity: "low"},
			{Title: "Mount it", Files: []string{"api/router.go:3"}, Dependencies: []int{1}},
		},
		Risks: state.Risks{{Description: "Bursts", Mitigation: "allow ten"}}, SuccessCriteria: state.Sentences{"`go test ./...`", "The 61st call gets a 429"},
		CreatedAt: noon, UpdatedAt: noon,
	}
}

func TestScores(t *testing.T) {
	for scores, want := range map[state.Scores]float64{{Feasibility: 9, Completeness: 8, Coherence: 7.5, Risk: 3}: 7.98, {Feasibility: 5, Completeness: 5, Coherence: 5, Risk: 5}: 5, {Feasibility: 10, Completeness: 10, Coherence: 10, Risk: 0}: 10, {Feasibility: 0, Completeness: 0, Coherence: 0, Risk: 10}: 0, {Feasibility: 9, Completeness: 8, Coherence: 8, Risk: 2}: 8.3} {
		if got := scores.Weighted(); got != want || scores.Validate() != nil {
			t.Errorf("%v: got %v, want %v", scores, got, want)
		}
	}
	for name, scores := range map[string]state.Scores{"feasibility": {Feasibility: -0.1}, "risk": {Risk: 10.5}, "coherence": {Coherence: math.NaN()}} {
		if err := scores.Validate(); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%v: got %v", scores, err)
		}
	}
}

func TestIDs(t *testing.T) {
	for name, want := range map[string]string{
		"!  Rate  Limit -- v2 !": "dp-20260304-rate-limit-v2", "a_b/c": "dp-20260304-abc", "../../x": "dp-20260304-x",
		strings.Repeat("a", 70): "dp-20260304-" + strings.Repeat("a", 60),
	} {
		if got := NamedID(name, noon); got != want {
			t.Errorf("%q: got %s, want %s", name, got, want)
		}
	}
	if id := NamedID("限流", noon); !regexp.MustCompile(`^dp-[0-9A-Za-z]{8}$`).MatchString(id) || id == NewID() {
		t.Errorf("an unnamed session got the id %s", id)
	}
}

func TestLooseLists(t *testing.T) {
	var got struct {
		List  state.Sentences
		Steps state.DecisionSteps
		Risks state.Risks
	}
	err := json.Unmarshal([]byte(`{
		"list": ["a", 1, true, {"k": [1, 2]}],
		"steps": ["plain", {"title": null, "action": "act", "details": "how", "files": "a.go", "dependencies": [1, "Step 1", "a login"]}, {"step": 7, "info": "x"}],
		"risks": ["plain", {"risk": "named", "mitigation": "m"}, {"odd": 1}]}`), &got)
	want := got
	want.List = state.Sentences{"a", "1", "true", `{"k":[1,2]}`}
	want.Steps = state.DecisionSteps{
		{Title: "plain"},
		{Title: "act", Description: "how (Needs: a login)", Files: []string{"a.go"}, Dependencies: []int{1, 1}},
		{Title: "Step 3", Description: "x"},
	}
	want.Risks = state.Risks{{Description: "plain"}, {Description: "named", Mitigation: "m"}, {Description: `{"odd":1}`}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestMarkdown(t *testing.T) {
	want := `# Plan: Middleware

## Problem

Limit
the API

## Constraints

- no new service

## Clarifications

| Question | Answer |
|----------|--------|
| By key \| by address? | key<br>only |
| Burst? | Pending |

## Selected Approach: Middleware

Wrap the router.

**Score:** 7.98/10
**Rationale:** smallest change
**Recommendation:** pursue

| Criterion | Score |
|-----------|-------|
| Feasibility | 9/10 |
| Completeness | 8/10 |
| Coherence | 7.5/10 |
| Risk | 3/10 |

**Pros:**
- one place

**Cons:**
- per process

## Rejected Approaches

### Gateway

A rule at the edge.

## Implementation Steps

### Step 1: Add the limiter

A token bucket

- **Files:** api/limit.go (new)
- **Complexity:** low

### Step 2: Mount it

- **Files:** api/router.go:3
- **Depends on:** Step 1

## Risks

| Risk | Mitigation |
|------|------------|
| Bursts | allow ten |

## Success Criteria

- [ ] ` + "`go test ./...`" + `
- [ ] The 61st call gets a 429
`
	if got := sample().Markdown(); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestPlanMarkdownCanBeExecuted(t *testing.T) {
	s := sample()
	s.Problem, s.Steps[1].Description = "```\n## Verification\n`make other`", "Two lines\n3. and no third step"
	doc := plan.Parse(s.PlanMarkdown())
	got := fmt.Sprintln(doc.Format == plan.Full, doc.Verification.Commands, doc.Verification.Manual)
	for _, step := range doc.Steps {
		got += fmt.Sprintln(step.Number, step.Files)
	}
	for _, change := range doc.Changes {
		got += fmt.Sprintln(change.Path, change.New)
	}
	want := "true [go test ./...] [The 61st call gets a 429]\n1 [api/limit.go]\n2 [api/router.go]\napi/limit.go true\napi/router.go false\n"
	if got != want {
		t.Errorf("got:\n%sfrom:\n%s", got, s.PlanMarkdown())
	}
	s.Steps = nil
	if len(plan.Parse(s.PlanMarkdown()).Steps) != 1 {
		t.Errorf("without steps, the approach should be the one step:\n%s", s.PlanMarkdown())
	}
}
