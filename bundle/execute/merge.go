package execute

import (
	"slices"
	"strings"

	"ultraplan/plan/diff"
)

// merge makes to base both the changes that lead to ours and those that lead to
// theirs, unless they touch the same lines.
func merge(base, ours, theirs string) (merged string, ok bool) {
	type change struct {
		diff.Span
		lines []string
	}
	lines := slices.Collect(strings.Lines(base))
	var changes []change
	for _, side := range []string{ours, theirs} {
		changed := slices.Collect(strings.Lines(side))
		for _, hunk := range diff.Compare(lines, changed) {
			changes = append(changes, change{hunk.Old, changed[hunk.New.Start:hunk.New.End]})
		}
	}
	slices.SortStableFunc(changes, func(a, b change) int { return (a.Start + a.End) - (b.Start + b.End) })
	var out []string
	at := 0
	for i, c := range changes {
		if c.Start < at || i > 0 && c.Span == changes[i-1].Span {
			return "", false
		}
		out, at = append(append(out, lines[at:c.Start]...), c.lines...), c.End
	}
	return strings.Join(append(out, lines[at:]...), ""), true
}
