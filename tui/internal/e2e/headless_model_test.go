package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ultraplan/agent/agenttest"
	"ultraplan/plan/sys/repo/repotest"
)

// This file has a scripted model that knows every role of planning. It keeps no
// state, so it answers rightly wherever a run was cut off and resumed.

const throttleTask = "Rate-limit the public API"

const throttlePlan = "# Implementation Plan: Rate-limit the public API\n\n## Context\nOne client can exhaust the service, so each address gets a limit.\n\n" +
	"## Changes\n\n### Limiter\n- **File**: `api/limit.go` (new)\n- **Change**: count requests by address and answer 429\n" +
	"- **Reuses**: `clientIP()` from `api/util.go:9`\n\n### Router\n- **File**: `api/router.go:6`\n- **Change**: wrap the mux in the limiter\n\n" +
	"## Implementation Sequence\n1. Write the limiter in `api/limit.go`\n2. Wrap the mux in `api/router.go`\n\n" +
	"## Edge Cases & Risks\n- Several processes: each counts by itself\n\n## Verification\n`go test ./...`\n"

// mendedThrottlePlan is the only text that the scripted reviewer passes.
var mendedThrottlePlan = strings.Replace(throttlePlan, "answer 429", "answer 429 with a retry header", 1)

// throttleFindings are by mission.
var throttleFindings = map[string]string{
	"Trace a request":  "`NewRouter()` in `api/router.go:6` builds the one mux.",
	"Find the address": "`clientIP()` in `api/util.go:9` gives the address.",
	"Find the tests":   "`api/orders_test.go:8` drives the router with a recorder.",
}

type fields = map[string]any

func useTool(name string, input any) agenttest.Rule {
	return agenttest.Rule{Calls: []agenttest.Call{{Name: name, Input: input}}}
}

// roleOf tells the roles apart by their tools.
func roleOf(r agenttest.Request) string {
	for _, role := range [][2]string{{"write_plan", "lead"}, {"record_finding", "explorer"}, {"propose_approach", "designer"}, {"report_verdict", "reviewer"}} {
		if slices.Contains(r.Tools, role[0]) {
			return role[1]
		}
	}
	return ""
}

// missionOf is the mission of an explorer's request, or "".
func missionOf(r agenttest.Request) string {
	for mission := range throttleFindings {
		if strings.Contains(r.Body, "# Your mission\n\n"+mission) {
			return mission
		}
	}
	return ""
}

// methodAnswer is the model's next move in a task of that size.
func methodAnswer(size string, r agenttest.Request) agenttest.Rule {
	switch role := roleOf(r); {
	case role == "lead":
		return leadAnswer(size, r)
	case len(r.Results) > 0 || role == "":
		return agenttest.Rule{Text: "That is all."}
	case role == "explorer":
		return useTool("record_finding", fields{"topic": "Reusable code", "text": throttleFindings[missionOf(r)], "last": true})
	case role == "designer":
		_, perspective, _ := strings.Cut(r.Tail, "# Your perspective\n\n")
		name, _, _ := strings.Cut(perspective, ":")
		return useTool("propose_approach", fields{
			"name": name, "description": "Wrap the mux in `api/router.go:6`.", "pros": []string{"one place"}, "cons": []string{"per process"},
			"critical_files": []string{"api/router.go", "api/util.go", "api/limit.go (new)"},
		})
	case strings.Contains(r.Tail, "retry header"):
		return useTool("report_verdict", fields{"verdict": "PASS"})
	}
	return useTool("report_verdict", fields{"verdict": "FAIL", "issues": []string{"a refused client is not told when to come back"}})
}

var (
	phaseHeading = regexp.MustCompile(`# Phase: (\w+)`)
	approachID   = regexp.MustCompile(`\(id: (designer-\d)\)`)
)

func leadAnswer(size string, r agenttest.Request) agenttest.Rule {
	phase := ""
	for _, match := range phaseHeading.FindAllStringSubmatch(r.Tail, -1) {
		phase = match[1]
	}
	switch answered := strings.Contains(r.Tail, "A: not asked"); {
	case phase == "revise":
		return useTool("write_plan", fields{"markdown": mendedThrottlePlan, "final": true})
	case phase == "plan":
		return useTool("write_plan", fields{"markdown": throttlePlan, "final": true})
	case phase == "design":
		var scores []fields
		for i, id := range approachID.FindAllStringSubmatch(r.Tail[strings.LastIndex(r.Tail, "# Phase: design"):], -1) {
			scores = append(scores, fields{"id": id[1], "feasibility": 9 - i, "completeness": 8, "coherence": 8, "risk": 2, "rationale": "It fits.", "recommendation": "pursue"})
		}
		return useTool("choose_approach", fields{"scores": scores, "chosen": "designer-1", "why": "It changes the least."})
	case answered:
		missions := []string{"Trace a request", "Find the address", "Find the tests"}
		brief := fields{"summary": "Limit each address.", "size": size, "kind": "feature", "missions": []string{}}
		if size != "simple" {
			brief["missions"], brief["second_view"] = missions, true
		}
		return useTool("finish_interview", brief)
	case phase == "interview":
		return useTool("ask_user", `{"questions": [{"question": "Limit by what?", "options": [{"label": "Address"}, {"label": "Key"}]}]}`)
	}
	return agenttest.Rule{Text: "That is done."}
}

func methodRule(size string) agenttest.Rule {
	return agenttest.Rule{Times: agenttest.Always, Answer: func(r agenttest.Request) agenttest.Rule { return methodAnswer(size, r) }}
}

// headless is the sample shop, with a user whose Claude Code talks to the scripted model.
type headless struct {
	*project
	api  *agenttest.API
	user agenttest.Setup
}

func newHeadless(t testing.TB, rules ...agenttest.Rule) headless {
	h := headless{project: newProject(t, repotest.SampleFiles()), api: agenttest.NewAPI(t, rules...)}
	h.user = agenttest.Claude(t, h.api)
	h.env, h.home = h.user.Env, h.user.Home
	return h
}

// asked lists the requests of a role that opened a conversation.
func (h headless) asked(role string) []agenttest.Request {
	return slices.DeleteFunc(h.api.Requests(), func(r agenttest.Request) bool { return roleOf(r) != role || len(r.Results) > 0 })
}

// standing is the JSON of `status` and of a headless run.
type standing struct {
	Task, Phase, Markdown, Error string
	Revision                     int
	Approved, Outline            bool
	CostUSD                      float64 `json:"cost_usd"`
	Costs                        map[string]float64
	Tokens                       int64
	Assumptions                  []string
	Stages                       []struct{ Title, State string }
	Review                       struct{ Verdict string }
	Tree                         *struct{ Changed []string } `json:"working_tree"`
}

// reports runs the program with --json, which must end with that code.
func (p *project) reports(code int, args ...string) (s standing) {
	p.t.Helper()
	got := p.ends(code, append(args, "--json")...)
	if err := json.Unmarshal([]byte(got.stdout), &s); err != nil {
		p.t.Fatalf("%v\n%s%s", err, got.stderr, got.stdout)
	}
	return s
}

// stands checks the phase and the approval that `status` reports.
func (p *project) stands(phase string, approved bool) standing {
	p.t.Helper()
	s := p.reports(0, "status")
	if got, want := fmt.Sprint(s.Phase, " ", s.Approved), fmt.Sprint(phase, " ", approved); got != want {
		p.t.Fatalf("phase and approval are %s, want %s", got, want)
	}
	return s
}
