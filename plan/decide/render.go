package decide

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ultraplan/plan/state"
)

// Markdown is the whole decision as a document: the markdown result of finalize.
func (s Session) Markdown() string {
	chosen, _ := s.Approach(s.SelectedApproach)
	var questions, risks [][2]string
	for _, c := range s.Clarifications {
		questions = append(questions, [2]string{c.Question, cmp.Or(c.Answer, "Pending")})
	}
	for _, r := range s.Risks {
		risks = append(risks, [2]string{r.Description, r.Mitigation})
	}
	return blocks(
		"# Plan: "+oneLine(chosen.Name),
		section("## Problem", s.Problem),
		section("## Context", s.Context),
		section("## Constraints", bullets("- ", s.Constraints)),
		section("## Clarifications", table("Question", "Answer", questions)),
		"## Selected Approach: "+oneLine(chosen.Name),
		s.selected(chosen),
		section("## Rejected Approaches", s.rejected()),
		section("## Implementation Steps", s.steps()),
		section("## Risks", table("Risk", "Mitigation", risks)),
		section("## Assumptions", bullets("- ", s.Assumptions)),
		section("## Success Criteria", bullets("- [ ] ", s.SuccessCriteria)),
	) + "\n"
}

func (s Session) selected(a state.Approach) string {
	var verdict, scores string
	if e, ok := s.Evaluation(a.BranchID); ok {
		verdict = lines(field("Score", outOfTen(e)), field("Rationale", e.Rationale), field("Recommendation", e.Recommendation))
		var rows [][2]string
		for _, c := range e.Scores.Criteria() {
			rows = append(rows, [2]string{strings.ToUpper(c.Name[:1]) + c.Name[1:], fmt.Sprintf("%v/10", c.Score)})
		}
		scores = table("Criterion", "Score", rows)
	}
	return blocks(a.Description, verdict, scores, listed("Pros", a.Pros), listed("Cons", a.Cons), listed("Critical files", a.CriticalFiles))
}

func (s Session) rejected() string {
	var parts []string
	for _, a := range s.Approaches {
		if a.BranchID == s.SelectedApproach {
			continue
		}
		parts = append(parts, "### "+oneLine(a.Name), a.Description)
		if e, ok := s.Evaluation(a.BranchID); ok {
			parts = append(parts, lines(field("Score", outOfTen(e))+labelled(" | ", field("Recommendation", e.Recommendation)), field("Rationale", e.Rationale)))
		}
	}
	return blocks(parts...)
}

func (s Session) steps() string {
	var parts []string
	for i, step := range s.Steps {
		facts := []string{field("Files", strings.Join(step.Files, ", ")), field("Depends on", after(step)), field("Complexity", step.Complexity)}
		parts = append(parts, fmt.Sprintf("### Step %d: %s", i+1, oneLine(step.Title)), step.Description, bullets("- ", facts))
	}
	return blocks(parts...)
}

func outOfTen(e state.Evaluation) string { return fmt.Sprintf("%.2f/10", e.WeightedScore) }

// after names the steps that come first, as in "Step 1, Step 3".
func after(s state.DecisionStep) string {
	var names []string
	for _, n := range s.Dependencies {
		names = append(names, "Step "+strconv.Itoa(n))
	}
	return strings.Join(names, ", ")
}

type verdict struct {
	Name           string   `json:"name"`
	BranchID       string   `json:"branchId"`
	Description    string   `json:"description,omitempty"`
	Score          *float64 `json:"score,omitempty"`
	Recommendation string   `json:"recommendation,omitempty"`
	Rationale      *string  `json:"rationale,omitempty"`
}

// JSON is the JSON result of finalize.
func (s Session) JSON() (string, error) {
	var selected verdict
	rejected := []verdict{}
	for _, a := range s.Approaches {
		v := verdict{Name: a.Name, BranchID: a.BranchID, Description: a.Description}
		if e, ok := s.Evaluation(a.BranchID); ok {
			v.Score = &e.WeightedScore
			v.Recommendation = e.Recommendation
			v.Rationale = &e.Rationale
		}
		if a.BranchID == s.SelectedApproach {
			selected, selected.Recommendation = v, ""
		} else {
			rejected = append(rejected, v)
		}
	}
	data, err := json.MarshalIndent(struct {
		Title           string                `json:"title"`
		Problem         string                `json:"problem"`
		Context         string                `json:"context,omitempty"`
		Constraints     state.Sentences       `json:"constraints"`
		Clarifications  []state.Clarification `json:"clarifications"`
		Selected        verdict               `json:"selectedApproach"`
		Rejected        []verdict             `json:"rejectedApproaches"`
		Steps           state.DecisionSteps   `json:"steps"`
		Risks           state.Risks           `json:"risks"`
		Assumptions     state.Sentences       `json:"assumptions"`
		SuccessCriteria state.Sentences       `json:"successCriteria"`
	}{
		selected.Name, s.Problem, s.Context, s.Constraints, state.Filled(s.Clarifications), selected, rejected,
		state.Filled(s.Steps), state.Filled(s.Risks), s.Assumptions, s.SuccessCriteria,
	}, "", "  ")
	return string(data), err
}

// These build markdown. Each gives nothing for nothing, so that an empty part
// takes its heading or label away with it.

func blocks(parts ...string) string { return joinFilled(parts, "\n\n") }

func lines(parts ...string) string { return joinFilled(parts, "\n") }

func joinFilled(parts []string, separator string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), blank), separator)
}

func blank(s string) bool { return strings.TrimSpace(s) == "" }

func labelled(label, body string) string {
	if blank(body) {
		return ""
	}
	return label + body
}

func section(heading, body string) string { return labelled(heading+"\n\n", body) }

func field(name, value string) string { return labelled("**"+name+":** ", value) }

func listed(name string, items []string) string {
	return labelled("**"+name+":**\n", bullets("- ", items))
}

func bullets(marker string, items []string) string {
	var rows []string
	for _, item := range items {
		rows = append(rows, labelled(marker, oneLine(item)))
	}
	return lines(rows...)
}

var cell = strings.NewReplacer("|", `\|`, "\r\n", "<br>", "\n", "<br>", "\r", "<br>")

func table(left, right string, rows [][2]string) string {
	var body []string
	for _, row := range rows {
		body = append(body, "| "+cell.Replace(row[0])+" | "+cell.Replace(row[1])+" |")
	}
	rule := "|" + strings.Repeat("-", len(left)+2) + "|" + strings.Repeat("-", len(right)+2) + "|"
	return labelled("| "+left+" | "+right+" |\n"+rule+"\n", lines(body...))
}

func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }
