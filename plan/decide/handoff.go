package decide

import (
	"cmp"
	"fmt"
	"strings"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// PlanMarkdown is the chosen approach in the workbench's own plan format, to be
// checked, approved and executed. Each field stays on one line, so no text of
// the record can start a section or a step.
func (s Session) PlanMarkdown() string {
	chosen, _ := s.Approach(s.SelectedApproach)
	steps := s.Steps
	if len(steps) == 0 {
		steps = state.DecisionSteps{{Title: chosen.Name, Description: chosen.Description, Files: chosen.CriticalFiles}}
	}
	var changes, sequence, risks []string
	for i, step := range steps {
		title, change := summary(step, i+1)
		if files := codeSpans(step.Files); len(files) > 0 {
			changes = append(changes, lines("### "+title, bullets("- **File**: ", files), labelled("- **Change**: ", change)))
		}
		sequence = append(sequence, fmt.Sprintf("%d. %s", i+1, instruction(step, i+1)))
	}
	for _, risk := range s.Risks {
		risks = append(risks, risk.Description+labelled(": ", risk.Mitigation))
	}
	return blocks(
		"# Implementation Plan: "+oneLine(cmp.Or(chosen.Name, s.Problem)),
		labelled("## Context\n", prose(s.Problem)),
		section("## Changes", blocks(changes...)),
		labelled("## Implementation Sequence\n", lines(sequence...)),
		labelled("## Edge Cases & Risks\n", lines(
			bullets("- ", risks), bullets("- Constraint: ", s.Constraints), bullets("- Assumption: ", s.Assumptions),
		)),
		labelled("## Verification\n", bullets("- ", s.SuccessCriteria)),
	) + "\n"
}

// summary gives a step's title, and what it changes.
func summary(s state.DecisionStep, number int) (title, change string) {
	title = cmp.Or(oneLine(s.Title), state.UntitledStep(number))
	return title, cmp.Or(oneLine(s.Description), title)
}

func instruction(s state.DecisionStep, number int) string {
	title, instruction := summary(s, number)
	if title != instruction && title != state.UntitledStep(number) {
		instruction = title + ": " + instruction
	}
	if files := codeSpans(s.Files); len(files) > 0 {
		instruction += " (" + strings.Join(files, ", ") + ")"
	}
	return prose(instruction) + labelled(", after ", strings.ToLower(after(s)))
}

// prose is one line that markdown cannot take for a heading, a fence or a comment.
func prose(s string) string {
	s = oneLine(s)
	if text.HasAnyPrefix(s, "#", "```", "~~~", "<") {
		return `\` + s
	}
	return s
}

// codeSpans quotes paths. A note after one, as in "a.go (new)", stays outside the quotes.
func codeSpans(files []string) []string {
	var spans []string
	for _, file := range files {
		path, note, _ := strings.Cut(oneLine(strings.ReplaceAll(file, "`", "")), " (")
		if path != "" {
			spans = append(spans, "`"+path+"`"+labelled(" (", note))
		}
	}
	return spans
}
