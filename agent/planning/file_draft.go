package planning

import (
	"errors"
	"fmt"
	"strings"

	"ultraplan/plan/follow"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/track"
)

// This file writes the draft that stands in plan.md until the lead's plan does, and the notes beside it.

const (
	draftLabel      = "Draft: this page grows while the task is explored, and the plan then replaces it."
	findingsHeading = "## Findings so far"
	likelyFiles     = 5
)

func isDraft(markdown string) bool { return strings.Contains(markdown, draftLabel) }

// redraft writes the skeleton from what is known, unless someone has begun to write.
func (f *planFile) redraft() error {
	s := f.core.now()
	if !untouched(s) || len(s.Findings) > 0 {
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
	return f.rewrite(state.ByProgram, out.String())
}

// growDraft adds a finding to the end of a plan that is not yet written.
func (f *planFile) growDraft(finding state.Finding) error {
	if s := f.core.now(); s.WasFinal || s.Bounces > 0 || f.problem != nil {
		return nil
	}
	addition := fmt.Sprintf("- **%s**: %s\n", clip(finding.Topic, 60), clip(finding.Text, 240))
	if !strings.Contains(f.text(), findingsHeading) {
		addition = "\n" + findingsHeading + "\n" + addition
	}
	if !strings.HasSuffix(f.text(), "\n") {
		addition = "\n" + addition
	}
	end := len(f.text())
	err := f.write(state.ByProgram, text.Edit{Start: end, End: end, New: addition})
	if errors.Is(err, follow.ErrChanged) {
		return nil // the user's save wins, and the notes have the finding
	}
	return err
}

// addToNotes adds a finding to notes.md. Planning can go on without that file.
func (f *planFile) addToNotes(finding state.Finding) {
	err := track.Change(f.store.Folder, track.NotesFile, func(notes string) ([]text.Edit, error) {
		return []text.Edit{track.AddFinding(notes, finding.Topic, finding.Text)}, nil
	})
	if err != nil {
		f.core.notice("findings are not reaching the notes: %v", err)
	}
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
