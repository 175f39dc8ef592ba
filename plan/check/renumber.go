package check

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"ultraplan/plan"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// Renumbered is a plan with its references moved to where the lines of its baseline are now, and a note where those are lost.
// It reads the cited files afresh and lists no others, so its cost does not grow with the repository.
func Renumbered(ctx context.Context, r *repo.Repo, markdown string, baseline Baseline) (string, error) {
	var files []string
	for _, cited := range baseline.Cited {
		files = append(files, cited.Path)
	}
	slices.Sort(files)
	c := checker{
		resolver: newResolver(newTree(r, slices.Compact(files)), plan.Parse(markdown), ".", false),
		opts:     Options{Baseline: baseline}, markdown: markdown,
	}
	if err := c.resolveAll(ctx); err != nil {
		return "", err
	}
	var edits []text.Edit
	for i, drifts := range c.trackDrift(ctx) {
		reference := c.doc.References[i]
		for j, d := range drifts {
			span := reference.Lines[j]
			switch {
			case d.status == "", c.doc.Waivers[reference.PlanLine]:
			case d.from != 0:
				edits = append(edits, *c.pointAt(span, d.from, cmp.Or(d.to, d.from+span.To.Value-span.From.Value)))
			default:
				line, _, _ := strings.Cut(markdown[reference.End:], "\n")
				end := reference.End + len(strings.TrimSuffix(line, "\r"))
				edits = append(edits, text.Edit{Start: end, End: end, New: plan.LostNote})
			}
		}
	}
	slices.SortFunc(edits, func(a, b text.Edit) int { return b.Start - a.Start })
	for _, edit := range slices.Compact(edits) {
		markdown = markdown[:edit.Start] + edit.New + markdown[edit.End:]
	}
	return markdown, nil
}
