package planning

import (
	"errors"
	"fmt"
	"strings"

	"ultraplan/plan/follow"
	"ultraplan/plan/state"
	"ultraplan/plan/survey"
	"ultraplan/plan/sys/text"
)

// This file writes the draft that stands in plan.md until the lead's plan does.

const (
	draftLabel      = "Draft: this page grows while the task is explored, and the plan then replaces it."
	findingsHeading = "## Findings so far"
	likelyFiles     = 5
)

func isDraft(markdown string) bool { return strings.Contains(markdown, draftLabel) }

func summarise(result survey.Result) state.Surveyed {
	summary := state.Surveyed{Total: result.Total, TestCommand: result.TestCommand}
	for _, hit := range result.Files {
		summary.Files = append(summary.Files, fmt.Sprintf("%s:%d", hit.Path, hit.Line))
	}
	return summary
}

// redraft writes the skeleton from what is known, unless someone has begun to write.
func (e *Engine) redraft() error {
	s := e.state
	outlineFollows := s.Survey != nil && e.options.Roles == nil
	if !e.untouched() || len(s.Findings) > 0 || outlineFollows {
		return nil
	}
	var out strings.Builder
	fmt.Fprintf(&out, "# Implementation Plan: %s\n\n## Context\n%s\n\n", clip(s.Task, 100), draftLabel)
	if s.Survey != nil && len(s.Survey.Files) > 0 {
		out.WriteString("## Likely files\n")
		for _, file := range s.Survey.Files[:min(len(s.Survey.Files), likelyFiles)] {
			fmt.Fprintf(&out, "- `%s`\n", text.Line(file))
		}
		out.WriteString("\n")
	}
	out.WriteString("## Changes\n\n## Implementation Sequence\n\n## Edge Cases & Risks\n\n## Verification\n")
	return e.rewrite(state.ByProgram, out.String())
}

// growDraft adds a finding to the end of a plan that is not yet written.
func (e *Engine) growDraft(finding state.Finding) error {
	if e.state.WasFinal || e.state.Bounces > 0 || e.problem != nil {
		return nil
	}
	addition := fmt.Sprintf("- **%s**: %s\n", clip(finding.Topic, 60), clip(finding.Text, 240))
	if !strings.Contains(e.file.Text, findingsHeading) {
		addition = "\n" + findingsHeading + "\n" + addition
	}
	if !strings.HasSuffix(e.file.Text, "\n") {
		addition = "\n" + addition
	}
	end := len(e.file.Text)
	if err := e.write(state.ByProgram, text.Edit{Start: end, End: end, New: addition}); !errors.Is(err, follow.ErrChanged) {
		return err
	}
	return nil // the user's save wins, and the notes have the finding
}

// clip gives text on one line, cut between words to about limit characters.
func clip(s string, limit int) string {
	runes := []rune(text.Line(s))
	if len(runes) <= limit {
		return string(runes)
	}
	kept := string(runes[:limit])
	if space := strings.LastIndex(kept, " "); space > len(kept)/2 {
		kept = kept[:space]
	}
	return kept + " …"
}
